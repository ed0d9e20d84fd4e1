"""One design."""

import itertools
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from dse.api import display
from dse.api.tables import labelled, layered, model_table, tried
from dse.core import yaml_file
from dse.core.errors import Infeasible, SpecError, choose
from dse.core.files import write_whole
from dse.core.kernel import Run, SimulatedKernel, View, timeline_frame
from dse.core.metrics import FIDELITIES, Metrics
from dse.core.schema import whole_number
from dse.core.space import Params, as_column
from dse.core.task import Task
from dse.search.evaluate import evaluate, judged

if TYPE_CHECKING:
    import pandas as pd

    from dse.export.verification import Verification

_SAVED = "# One design. To search a parameter again, give it a list or a range, or delete it.\n"


class Design:
    """Get one from `Problem.design` or `Result.pick`."""

    def __init__(self, task: Task, params: Params, tried: Metrics | None = None) -> None:
        self.task, self._params, self._tried = task, params, tried
        self._metrics: dict[str, Metrics] = {}

    @property
    def params(self) -> Params:
        return dict(self._params)

    @property
    def feasible(self) -> bool:
        """Whether, by the best figures so far, it fits the device and meets the constraints."""
        return bool(self.metrics["feasible"])

    def evaluate(self, fidelity: str | None = None) -> Metrics:
        """Its metrics, each from the highest fidelity up to this one that yields it.

        By default that is `model` or, if there is none, `measured`.
        """
        fidelity = self.task.fidelity(fidelity)
        if fidelity not in self._metrics:
            self._metrics[fidelity] = evaluate(self.task, self._params, fidelity)
        return self._metrics[fidelity]

    @property
    def metrics(self) -> Metrics:
        """The best figures so far, from its trial and calls of `evaluate`; or else the model's."""
        sources = list(filter(None, [self._tried, *self._metrics.values()]))
        if not sources and self.task.has_model:
            try:
                return self.evaluate("model")
            except Infeasible:  # as a user's own estimate may say
                return Metrics({"feasible": False}, {"feasible": "model"})
        known = Metrics({}, {})
        for fidelity, found in itertools.product(FIDELITIES, sources):
            measured = {name: found[name] for name in found if found.fidelity[name] == fidelity}
            known = known.refined(measured, fidelity)
        return judged(self.task, known)

    def recall(self, trials: "pd.DataFrame") -> None:
        """Takes its figures from a result's `trials`, if it is among them."""
        self._tried = self._tried or tried(trials, self._params)

    def misses(self, fidelity: str | None = None) -> list[str]:
        """The constraints and device limits that it breaks, each with its figure."""
        return self.task.misses(self.evaluate(fidelity))

    def layers(self, fidelity: str | None = None) -> "pd.DataFrame":
        """A network's figures by layer, from `model` or `sim`; by default, the best so far."""
        kernel = layered(self.task)
        best = "model" if self.metrics.fidelity["cycles"] == "model" else "sim"
        fidelity = choose("fidelity for layers", fidelity or best, ("model", "sim"))
        table, sources = kernel.layer_figures(self._params, fidelity), self.evaluate(fidelity)
        return labelled(self.task, table, {n: sources.fidelity[n] for n in sources if n in table})

    def layer(self, which: str | int) -> "Design":
        """The same hardware, set for one run of a layer: give its name or its row."""
        kernel = layered(self.task)
        names = list(kernel.layers()["name"])
        if isinstance(which, str):
            name = which if which in names else choose("layer", which, names)
            rows = [row for row, other in enumerate(names) if other == name]
            if len(rows) > 1:
                raise SpecError(f"{len(rows)} layers are named {name!r}; give a row, as {rows[0]}")
            which = rows[0]
        if not 0 <= (row := whole_number(which)) < len(names):
            raise SpecError(f"the layers' rows are 0 to {len(names) - 1}, not {row}")
        return Design(self.task.with_kernel(kernel.layer(row)), self._params)

    def simulate(
        self, *, fidelity: str = "sim", layer: str | int | None = None, **inputs: Any
    ) -> Run:
        """Runs it on `inputs`; with none, on the workload's data, or else on random data.

        A network runs one `layer` at a time.
        """
        if layer is not None:
            return self.layer(layer).simulate(fidelity=fidelity, **inputs)
        kernel, fidelity = self.task.kernel, self.task.fidelity(fidelity)
        if not isinstance(kernel, SimulatedKernel):
            raise SpecError(f"{kernel.name} has no sim, so only your own flow can run it on data")
        if fidelity not in ("sim", "rtl"):
            raise SpecError(f"{fidelity} does not run on data; simulate with sim or rtl")
        if fidelity == "sim":
            return kernel.simulate(self._params, kernel.inputs(inputs))
        from dse.export.measure import simulate_rtl

        return simulate_rtl(self.task, self._params, kernel.inputs(inputs))[0]

    def timeline(self) -> "pd.DataFrame":
        """When each stage is busy in `sim`, without the cost of running on data."""
        if not isinstance(self.task.kernel, SimulatedKernel):
            raise SpecError(f"a timeline comes from sim, which {self.task.kernel.name} lacks")
        return timeline_frame(self.task.kernel.spells(self._params))

    def view(self, name: str) -> View:
        """One of the kernel's own pictures."""
        kernel = self.task.kernel
        return kernel.view(choose(f"{kernel.name} view", name, kernel.views), self._params)

    def steps(self) -> "pd.DataFrame":
        """The model's metrics one step away in each `parameter`, which is moved `to` a value."""
        self.task.need_model("a table of steps")
        moves = []
        for name, now in self._params.items():
            values = self.task.options(name, now)
            at = values.index(now)
            moves += [(name, value) for value in values[max(at - 1, 0) : at + 2] if value != now]
        designs = {
            name: as_column([value if moved == name else now for moved, value in moves] + [now])
            for name, now in self._params.items()
        }
        table = model_table(self.task, [designs]).iloc[:-1].drop(columns=list(designs))
        table.insert(0, "parameter", [name for name, _ in moves])
        table.insert(1, "to", np.array([value for _, value in moves], object))
        return table

    def save(self, path: str | PathLike[str]) -> Path:
        """Writes a new spec whose space is this design alone, so that `dse run` reproduces it."""
        (spec, inputs), path = self.task.portable, Path(path)
        if path.exists():
            raise SpecError("is there already; choose another name", place=str(path))
        for name, content in inputs.items():
            write_whole(path.parent / name, content)
        write_whole(path, _SAVED + yaml_file.dump(spec | {"space": self._params}))
        return path

    def exported_metrics(self) -> Metrics:
        """The figures that an export records: those of `sim`, or else the best so far."""
        return self.evaluate("sim") if "sim" in self.task.kernel.fidelities else self.metrics

    def export(
        self, folder: str | PathLike[str], target: str | None = None, *, force: bool = False
    ) -> Path:
        """Writes it to `folder`. Files there that were edited are overwritten only with `force`."""
        from dse.export import export

        target = self.task.target(target or None)
        metrics = self.exported_metrics()
        export(self.task, self._params, metrics, target, Path(folder), force=force)
        return Path(folder)

    def _repr_html_(self) -> str:
        return display.design_card(self)

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in self._params.items())
        return f"Design({self.task.kernel.name}: {settings})"


def verify(folder: str | PathLike[str], *, vitis: bool = False) -> "Verification":
    """Simulates the files that are in an export now. Raises `Mismatch` if they fail.

    With `vitis`, an HLS export's script is run too.
    """
    from dse import export

    return export.verify(Path(folder), vitis=vitis)
