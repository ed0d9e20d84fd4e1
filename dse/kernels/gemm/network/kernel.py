"""The `gemm` kernel for a network, as the rest of dse sees it."""

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from dse.core.devices import Platform
from dse.core.errors import SpecError
from dse.core.hardware import Case, Hardware, Hls, Job
from dse.core.kernel import Inputs, LayeredKernel, Run, Spells
from dse.core.metrics import AREA, Metric
from dse.core.space import Columns, Params, as_columns, shape_of
from dse.kernels.gemm.kernel import Gemm
from dse.kernels.gemm.network import choices, export
from dse.kernels.gemm.network.tiling import TILES, Tiled, Tiler
from dse.kernels.gemm.network.workload import MAX_K, NetworkWorkload, Sizes, split

if TYPE_CHECKING:
    import pandas as pd

_LOWERING = Metric(
    "lowering_bytes", "Host's im2col", "read and written by the host; not in dram_bytes", "bytes"
)
_BOUNDS = tuple(Gemm.advice)
_PAIRS_AT_ONCE = 1 << 18  # of a design and a size


class Network(LayeredKernel[NetworkWorkload]):
    name, summary, version = Gemm.name, Gemm.summary, Gemm.version
    workload_type = NetworkWorkload
    parameters = Gemm.parameters
    metrics = (*Gemm.metrics, _LOWERING)
    objectives = Gemm.objectives
    flattered = Gemm.flattered
    advice = Gemm.advice

    def __init__(
        self, workload: NetworkWorkload, platform: Platform, interface: str = "memory"
    ) -> None:
        super().__init__(workload, platform, interface)
        runs = workload.runs()
        self.sizes, self.repeats = list(runs), np.array(list(runs.values()), float)
        self.macs = float(sum(layer.macs for layer in workload.layers))
        self.lowering_bytes = sum(x.lowering for x in workload.layers) * workload.operand.itemsize
        # The hardware does not depend on sizes, so that of any product will do.
        self.largest = self.gemm(Sizes(*map(max, zip(*self.sizes, strict=True))))
        self._tiler = Tiler(workload, platform, self.sizes)
        self._totals: dict[tuple[Any, ...], tuple[float, float, int]] = {}
        self._simulated = lru_cache(64)(self._simulate_sizes)

    def gemm(self, sizes: Sizes) -> Gemm:
        return Gemm(self.workload.product(sizes), self.platform)

    def search_defaults(self) -> dict[str, Any]:
        return choices.search_defaults(self.sizes)

    @property
    def model_budget(self) -> int:
        return choices.model_budget(self.sizes)

    def caveats(self, params: Params | None = None) -> list[str]:
        w, notes = self.workload, ["The figures leave out the host's work between runs."]
        if self.lowering_bytes:
            notes.append(
                "The host lowers the convolutions (im2col). It reads and writes "
                f"{self.lowering_bytes:,} bytes, which are in neither cycles nor dram_bytes."
            )
        if long := sum(layer.k > MAX_K for layer in w.layers):
            notes.append(f"Layers with K over {MAX_K:,}, whose parts the host adds: {long}.")
        if w.uncounted:
            listed = ", ".join(f"{name} × {count}" for name, count in w.uncounted.items())
            notes.append(f"Operators that are not counted: {listed}.")
        return notes

    def ranges(self) -> dict[str, list[Any]]:
        return choices.ranges(self.largest)

    def complete(self, given: Columns) -> Columns:
        return self.largest.complete(given)

    def rules(self, designs: Columns) -> Iterable[tuple[Any, str]]:
        return self.largest.rules(designs)

    def model(self, designs: Columns) -> Columns:
        shape, names = shape_of(designs), [parameter.name for parameter in self.parameters]
        flat = (np.broadcast_to(designs[name], shape).ravel().tolist() for name in names)
        keys = list(zip(*flat, strict=True))
        new = [key for key in dict.fromkeys(keys) if key not in self._totals]
        step = max(_PAIRS_AT_ONCE // len(self.sizes), 1)
        for batch in (new[start : start + step] for start in range(0, len(new), step)):
            columns = dict(zip(names, map(np.array, zip(*batch, strict=True)), strict=True))
            totals = self._summed(self._tiler.best(columns))
            self._totals.update(zip(batch, zip(*totals, strict=True), strict=True))
        cycles, traffic, bound = np.array([self._totals[key] for key in keys]).T.reshape(3, *shape)
        metrics = self._metrics(designs, cycles, traffic, best_case=False)
        return metrics | {"bound": bound.astype(np.int8)}

    def _summed(self, tiled: Tiled) -> tuple[Any, Any, Any]:
        """A network's bound is the one under which it spends the most cycles."""
        spent = [
            tiled.cycles * (tiled.bound == code) @ self.repeats for code in range(len(_BOUNDS))
        ]
        return sum(spent), tiled.dram_bytes @ self.repeats, np.argmax(spent, axis=0)

    def best_case(self, designs: Columns) -> Columns:
        cycles = traffic = 0
        for repeats, least in zip(self.repeats, self._tiler.least(designs), strict=True):
            cycles, traffic = cycles + repeats * least[0], traffic + repeats * least[1]
        return self._metrics(designs, cycles, traffic, best_case=True)

    def _metrics(self, designs: Columns, cycles: Any, traffic: Any, *, best_case: bool) -> Columns:
        geometry, names = self.largest.geometry(designs), [metric.name for metric in AREA]
        return {
            **self.timing(designs, cycles),
            "macs": np.array(self.macs),
            "dram_bytes": traffic,
            "lowering_bytes": np.array(self.lowering_bytes),
            **self.largest.resources(designs, geometry, names, best_case=best_case),
        }

    def timing(self, designs: Columns | Params, cycles: Any, macs: Any = None) -> dict[str, Any]:
        timing = self.largest.timing(designs, cycles)
        share = (self.macs if macs is None else macs) / float(self.largest.workload.macs)
        return timing | {"utilization": timing["utilization"] * share}

    def bandwidth(self, params: Params) -> float | None:
        return self.largest.bandwidth(params)

    def tiled(self, params: Params) -> Tiled:
        """By the model, with one value for each of `sizes`."""
        return Tiled(*(row for [row] in self._tiler.best(as_columns(params))))

    def settings(self, params: Params) -> list[Params]:
        """For each of `sizes`, the design with its tiles as the registers set them."""
        tilings = np.transpose(self.tiled(params)[: len(TILES)]).tolist()
        return [params | dict(zip(TILES, tiles, strict=True)) for tiles in tilings]

    def _simulate_sizes(self, **params: Any) -> Columns:
        pairs = zip(self.sizes, self.settings(params), strict=True)
        found = [self.gemm(sizes).measure(setting) for sizes, setting in pairs]
        return {name: np.array([run[name] for run in found]) for name in ("cycles", "dram_bytes")}

    def measure(self, params: Params) -> dict[str, Any]:
        totals = {name: each @ self.repeats for name, each in self._simulated(**params).items()}
        return totals | self.timing(params, totals["cycles"])

    def layers(self) -> "pd.DataFrame":
        import pandas as pd

        table = pd.DataFrame([dict(layer) for layer in self.workload.layers])
        return table[["name", "m", "k", "n", "count"]].rename_axis("layer")

    def layer_runs(self) -> tuple[NDArray[Any], NDArray[Any]]:
        """For each layer: its place in `sizes`, and how many runs it takes."""
        place = {sizes: index for index, sizes in enumerate(self.sizes)}
        runs = [(place[sizes], repeats) for sizes, repeats in map(split, self.workload.layers)]
        places, repeats = np.transpose(runs)
        return places, repeats

    def layer_figures(self, params: Params, fidelity: str) -> "pd.DataFrame":
        table, (places, repeats) = self.layers(), self.layer_runs()
        each = self.tiled(params)._asdict()
        if fidelity == "sim":
            each |= self._simulated(**params)
        cycles, traffic = (each[n][places].astype(int) * repeats for n in ("cycles", "dram_bytes"))
        macs = np.array([layer.macs for layer in self.workload.layers])
        element = self.workload.operand.itemsize
        return table.assign(
            **{name: each[name][places] for name in TILES},
            cycles=cycles,
            utilization=self.timing(params, cycles, macs)["utilization"],
            bound=np.take(_BOUNDS, each["bound"][places]),
            dram_bytes=traffic,
            lowering_bytes=[layer.lowering * element for layer in self.workload.layers],
        )

    def layer(self, row: int) -> Self:
        layer = self.workload.layers[row]
        sizes, repeats = split(layer)
        once = {"count": 1, "lowering": layer.lowering // repeats}
        update = {"layers": [layer.model_copy(update=sizes._asdict() | once)], "uncounted": None}
        return type(self)(self.workload.model_copy(update=update), self.platform)

    def runs(self) -> list[tuple[Self, int]]:
        _, rows = np.unique(self.layer_runs()[0], return_index=True)
        return [(self.layer(row), int(n)) for row, n in zip(rows, self.repeats, strict=True)]

    @property
    def _only(self) -> Gemm:
        """Data and timelines belong to one run."""
        if self.repeats.sum() > 1:
            name = self.workload.layers[0].name
            raise SpecError(
                f"a network runs one layer at a time; choose one, as in design.layer({name!r})"
            )
        return self.largest

    def inputs(self, given: dict[str, Any]) -> Inputs:
        return self._only.inputs(given)

    def reference(self, params: Params, inputs: Inputs) -> NDArray[Any]:
        return self._only.reference(params, inputs)

    def spells(self, params: Params) -> Spells:
        return self._only.spells(self.settings(params)[0])

    def simulate(self, params: Params, inputs: Inputs) -> Run:
        return self._only.simulate(self.settings(params)[0], inputs)

    def job(self, params: Params, inputs: Inputs) -> Job:
        return self._only.job(self.settings(params)[0], inputs)

    def hardware(self, params: Params) -> Hardware:
        hardware = self.largest.hardware(params)
        return replace(hardware, usage=f"{hardware.usage}\n\n{export.USAGE}")

    def hls(self, params: Params) -> Hls:
        return self.largest.hls(params)

    def cases(self, params: Params) -> list[Case]:
        return export.cases(self, params)

    def host_files(self, params: Params) -> dict[str, bytes]:
        return {"layers.csv": export.registers(self, params).encode()}
