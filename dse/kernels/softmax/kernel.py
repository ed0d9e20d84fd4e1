"""The `softmax` kernel, as the rest of dse sees it."""

from collections.abc import Iterable
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dse.core.devices import Platform
from dse.core.errors import SpecError, under
from dse.core.formats import Format
from dse.core.hardware import Case, Hardware, Hls, Job
from dse.core.kernel import Inputs, Run, Spells
from dse.core.metrics import AREA, CLOCK, TIMING, bound_metric
from dse.core.space import Columns, Params
from dse.kernels.shared import activity, bus_rule, bus_widths, skeleton
from dse.kernels.shared.arithmetic import clog2, floor_power_of_two
from dse.kernels.shared.arrays import check_input_names
from dse.kernels.shared.fabric import Area, Fabric
from dse.kernels.shared.jit import records
from dse.kernels.shared.traffic import Flow
from dse.kernels.softmax import accuracy, choices, data, hardware, reference, resources, sim
from dse.kernels.softmax.geometry import ARITHMETIC, Arithmetics
from dse.kernels.softmax.model import ADVICE, Estimate, StreamEstimate
from dse.kernels.softmax.shell import Geometry, held_bytes
from dse.kernels.softmax.units import Units
from dse.kernels.softmax.workload import PARAMETERS, SoftmaxWorkload

_ADVICE = ADVICE | skeleton.ADVICE
_SAMPLE_LOGITS = 1 << 15
_CASE_LOGITS = 1 << 19
_TYPICAL_ORDER = (8, 1)  # lanes and partial sums, for the model's estimate of `online`


class Softmax(skeleton.StreamKernel[SoftmaxWorkload]):
    name = "softmax"
    summary = "Softmax along rows, with a choice of exponentials"
    version = 3
    workload_type = SoftmaxWorkload
    parameters = PARAMETERS
    metrics = (*TIMING, bound_metric(*_ADVICE), *accuracy.METRICS, *AREA, *CLOCK)
    objectives = ("latency_us", "lut", "dsp")
    lanes = "lanes"
    arithmetic = ARITHMETIC
    advice = _ADVICE
    starter = """\
interface: memory         # or stream, or skeleton

workload:
  rows: 394
  length: 197
  # data: logits.npy      # or .npz or .csv, with no rows or length; by default, real ViT logits

space:                    # a value, a list or a range; one left out keeps its own range
  exp: [base2, table, ibert, shiftmax]
  lanes: {min: 1, max: 16}
"""

    def __init__(
        self, workload: SoftmaxWorkload, platform: Platform, interface: str = "memory"
    ) -> None:
        super().__init__(workload, platform, interface)
        self._x = data.logits(workload)
        self._rows, self._length = self._x.shape
        self._whole_bits = data.whole_bits(workload, self._x)
        self._arithmetics = Arithmetics(self._whole_bits, self._length, platform.device.family)
        self._measured = cache(self._measure)

    def implied(self, bounded: set[str]) -> list[str]:
        return accuracy.default_bound("max_error", accuracy.METRICS, bounded)

    def geometry(self, designs: Columns | Params) -> Geometry:
        return Geometry(self._arithmetics, self.platform, designs)

    def ranges(self) -> dict[str, list[Any]]:
        buses = [32] if self.streams else bus_widths(self.platform.device)
        own = choices.ranges(self._length, self._whole_bits)
        return own | {"bus_bits": buses} | self.shell_ranges()

    def complete(self, given: Columns) -> Columns:
        design = (
            choices.defaults(given, self._length, self._whole_bits) | self.shell_defaults() | given
        )
        beat = 8 * design["lanes"] * held_bytes(np.maximum(design["in_bits"], design["out_bits"]))
        widest = 32 if self.streams else floor_power_of_two(self.platform.device.port_bits)
        return {"bus_bits": np.clip(2 << clog2(beat), 32, widest)} | design

    def rules(self, designs: Columns) -> Iterable[tuple[Any, str]]:
        if not self.streams:
            yield bus_rule(designs, self.platform.device)
        yield from self.shell_rules(designs)

    def frames(self, designs: Columns | Params) -> skeleton.Frames:
        return skeleton.Frames(designs["in_bits"], self._x.size, designs["out_bits"], self._x.size)

    def formats(self, params: Params) -> tuple[Format, Format]:
        a = self._arithmetics.of(params).arithmetic
        return Format(a.in_bits, frac=a.in_frac, signed=True), a.out

    def samples(self, params: Params, x: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        a = self._arithmetics.of(params).arithmetic
        return a.quantised(x), a.out.encode(self.reference(params, {"x": x}))

    @cached_property
    def _truth(self) -> NDArray[np.float64]:
        return reference.softmax(self._x)

    @cached_property
    def _sample(self) -> NDArray[np.intp]:
        return accuracy.hardest_rows(self._x, self._truth, _SAMPLE_LOGITS)

    def _estimate(self, units: Units) -> list[float]:
        found = _plain(units, self._x[self._sample], *_TYPICAL_ORDER)
        return accuracy.row_errors(
            found, self._truth[self._sample], 2.0**-units.arithmetic.out.frac
        )

    def _measure(self, units: Units, *order: int) -> list[float]:
        found = _piped(units, self._x, *order)
        return accuracy.row_errors(found, self._truth, 2.0**-units.arithmetic.out.frac)

    @property
    def macs(self) -> float:
        return float(self._x.size)

    def ideal_cycles(self, designs: Columns | Params) -> Any:
        return self.macs / designs["lanes"]

    def flow(self, geometry: Geometry) -> Flow:
        return (StreamEstimate if self.streams else Estimate)(geometry, self._rows)

    def logic(self, fabric: Fabric, geometry: Geometry) -> Area:
        return resources.estimate(fabric, geometry, self.platform.device, self.streams)

    def errors(self, designs: Columns) -> Any:
        return self._arithmetics.table(self._estimate, designs)

    def inputs(self, given: dict[str, Any]) -> Inputs:
        """Any number of rows, of any length up to the built one."""
        check_input_names(given, ["x"])
        if not given:
            return {"x": self._x}
        with under("x"):
            rows = data.as_rows(given["x"])
            if (length := rows.shape[1]) > self._length:
                raise SpecError(
                    f"its rows have {length} values, and the design holds {self._length}"
                )
            return {"x": rows.reshape(np.shape(given["x"]))}

    def reference(self, params: Params, inputs: Inputs) -> NDArray[Any]:
        return _plain(
            self._arithmetics.of(params), inputs["x"], params["lanes"], params["partial_sums"]
        )

    def _plan(self, params: Params, shape: tuple[int, ...]) -> Any:
        g, sizes = self.geometry(params), {"rows": np.prod(shape[:-1]), "length": shape[-1]}
        return records(sim.PLAN, vars(g) | g.core.timing() | sizes)[()]

    def measure(self, params: Params) -> dict[str, Any]:
        counts = sim.timing(self._plan(params, self._x.shape), self.streams)
        order = (
            (params["lanes"], params["partial_sums"]) if params["normalize"] == "online" else (1, 1)
        )
        errors = self._measured(self._arithmetics.of(params), *order)
        return self.measured(params, *counts) | self.named_errors(errors)

    def spells(self, params: Params) -> Spells:
        return activity.spells(partial(sim.timing, self._plan(params, self._x.shape), self.streams))

    def simulate(self, params: Params, inputs: Inputs) -> Run:
        run = partial(sim.timing, self._plan(params, inputs["x"].shape), self.streams)
        found = _piped(
            self._arithmetics.of(params), inputs["x"], params["lanes"], params["partial_sums"]
        )
        return Run(found, run()[0], "sim", partial(activity.spells, run))

    def hardware(self, params: Params) -> Hardware:
        return hardware.hardware(self.geometry(params), self.platform.device, self.streams)

    def hls(self, params: Params) -> Hls:
        from dse.kernels.softmax.hls import sources

        return sources(self, params)

    def job(self, params: Params, inputs: Inputs) -> Job:
        job = hardware.job(self.geometry(params), data.as_rows(inputs["x"]), self.streams)
        return Job(
            job.memory, job.arguments, lambda after: job.output(after).reshape(inputs["x"].shape)
        )

    def cases(self, params: Params) -> list[Case]:
        part = self._x[: max(_CASE_LOGITS // self._length, 1)]
        origin = "real ViT logits" if self.workload.data is None else "the workload's data"
        if len(part) < self._rows:
            origin += f"; smaller than the workload, {self._rows}×{self._length}"
        extremes = np.random.default_rng(0).uniform(-1, 1, (8, self._length))
        extremes *= np.array([0, 0, 1, 4, 30, 100, 1e6, 1e6])[:, None]
        extremes[1], extremes[7] = -100, np.sort(extremes[4])
        return [
            self._case(params, "workload", origin, part),
            self._case(params, "extremes", "equal, rising and huge logits", extremes),
            self._case(params, "edges", "rows of one value", extremes[:, :1]),
        ]

    def _case(self, params: Params, name: str, about: str, x: NDArray[Any]) -> Case:
        g, out = self.geometry(params), self._arithmetics.of(params).arithmetic.out
        job, (_, y) = hardware.job(g, x, self.streams), hardware.regions(g, x.shape, self.streams)
        expected = job.memory.copy()
        if self.streams:
            expected[y.address :] = 0
        y.view(expected)[...] = out.encode(self.reference(params, {"x": x}))
        cycles, _ = sim.timing(self._plan(params, x.shape), self.streams)
        padded = () if self.streams else (y,)  # a stream's spare lanes must be zero
        return Case(name, f"{len(x)}×{x.shape[1]}, {about}", job, expected, cycles, padded)


def _plain(units: Units, x: NDArray[Any], *order: int) -> NDArray[Any]:
    a = units.arithmetic
    steps = reference.plain_steps(a, lambda rows: a.to_power(a.quantised(rows)))
    return a.out.decode(reference.probabilities(a, steps, x, *order))


def _piped(units: Units, x: NDArray[Any], *order: int) -> NDArray[Any]:
    a = units.arithmetic
    steps = units.steps(lambda rows: units.power(a.quantised(rows)))
    return a.out.decode(reference.probabilities(a, steps, x, *order))
