"""The `aie` kernel, as the rest of dse sees it."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from dse.core.devices import EngineArray, Platform
from dse.core.errors import SpecError
from dse.core.graph import Graph, Streams
from dse.core.kernel import GraphKernel, Inputs, Run, Spells, View
from dse.core.metrics import Metric
from dse.core.space import Columns, Params, Space
from dse.kernels.aie import choices, data, datapath, reference, sim, vectors
from dse.kernels.aie.architecture import GENERATIONS
from dse.kernels.aie.costs import Costs, costs, is_calibrated, overheads_for
from dse.kernels.aie.floorplan import Floorplan
from dse.kernels.aie.geometry import Geometry
from dse.kernels.aie.metrics import METRICS, TIMED
from dse.kernels.aie.model import ADVICE, Estimate
from dse.kernels.aie.space import TiledSpace
from dse.kernels.aie.workload import PARAMETERS, AieWorkload


class Aie(GraphKernel[AieWorkload]):
    name = "aie"
    summary = "C = A·B on a grid of AI Engine tiles"
    version = 2
    workload_type = AieWorkload
    parameters = PARAMETERS
    metrics = METRICS
    objectives = ("latency_us", "aie_tiles")
    advice = ADVICE
    views: ClassVar = {
        "array": "Kernels are squares and PLIOs triangles, coloured by the share of a period that "
        "each is busy. A bar shows how full a tile's memory is. Arrows are cascades, and dotted "
        "lines lead to buffers in a neighbour's memory.",
    }
    starter_device = "ve2802"
    starter = """\
workload:                 # C (m × n) = A (m × k) · B (k × n)
  m: 128
  k: 256
  n: 128
  dtype: int8             # int8, int16, int32, a narrower integer such as int24, bf16 or float32
  # out_dtype: int16      # int32 or float32 by default; an integer that does not fit saturates
  # shift: 8              # low bits dropped from each sum of integers

space:                    # a value, a list or a range; one left out keeps its own range
  distribution: sliced
  double_buffer: true
  # grid_m: [1, 2, 4]     # kernels along M; so too grid_k and grid_n
"""

    def __init__(
        self, workload: AieWorkload, platform: Platform[EngineArray], interface: str = "stream"
    ) -> None:
        super().__init__(workload, platform, interface)
        family = platform.device.family
        self.core = GENERATIONS[family]
        if workload.operand not in self.core.shapes:
            cause = f"{platform.device.name} has {', '.join(self.core.shapes)}"
            raise SpecError(f"{cause}, but not {workload.dtype}", ("workload", "dtype"))
        self.overheads = overheads_for(family, workload.operand)
        self.calibrated = is_calibrated(family, workload.operand)
        self.sum_widths = {shape.sum_bits for shape in self.core.shapes[workload.operand].values()}
        self.can_be_exact = max(self.sum_widths) >= workload.needed_bits
        if workload.is_float:
            self.metrics = tuple(metric for metric in METRICS if metric.name != "spare_bits")
        if workload.data is not None:
            self.inputs({})  # a bad file should not wait for the search to end

    def prepare(self, fidelity: str) -> None:
        # Not when it is made, so that a stored result of such a workload still opens.
        if not self.can_be_exact:
            raise self.geometry(self.complete({})).too_narrow()

    def implied(self, bounded: set[str]) -> list[str]:
        has_choice = self.can_be_exact and min(self.sum_widths) < self.workload.needed_bits
        return ["spare_bits >= 0"] * has_choice

    def described(self, metric: Metric) -> Metric:
        remark = "estimate" if self.calibrated else "uncalibrated"
        return replace(metric, remark=remark) if metric.name in TIMED else metric

    def caveats(self, params: Params | None = None) -> list[str]:
        w, core = self.workload, self.core.title
        basis = f"fitted to published simulator runs of {w.operand} on {core}"
        if not self.calibrated:
            basis = f"uncalibrated, since no run of {w.operand} on {core} is published"
        caveats = [f"Times are estimates from a model of the machine, {basis}."]
        g = self.geometry(params or self.complete({}))
        if g.mmul.sum_bits < w.needed_bits:
            caveats.append(f"It has no export, since {g.too_narrow().cause}.")
        return caveats

    def geometry(self, designs: Columns | Params) -> Geometry:
        return Geometry(self.workload, self.platform, designs)

    def machine(self, designs: Columns | Params) -> tuple[Geometry, Costs]:
        geometry = self.geometry(designs)
        return geometry, costs(geometry, self.overheads)

    def ranges(self) -> dict[str, list[Any]]:
        return choices.ranges(self.workload, self.platform)

    def space(self, values: dict[str, list[Any]]) -> Space:
        return TiledSpace(values, self.workload)

    def complete(self, given: Columns) -> Columns:
        return choices.complete(self.workload, self.platform, given)

    def rules(self, designs: Columns) -> Iterable[tuple[Any, str]]:
        return self.geometry(designs).rules()

    def model(self, designs: Columns) -> Columns:
        g, costs = self.machine(designs)
        estimate = Estimate(g, costs)
        spare = g.mmul.sum_bits - self.workload.needed_bits
        return {
            **self.timing(designs, estimate.cycles),
            **self._steady(g, estimate.period),
            **Floorplan(g).metrics(),
            "macs": np.array(float(self.workload.macs)),
            "iterations": g.rounds * g.passes_k,
            "bound": estimate.bound,
            "calibration": np.array(int(not self.calibrated)),
            "aie_tiles": g.kernels,
            **({} if self.workload.is_float else {"spare_bits": spare}),
            "copies_a": np.where(g.broadcast, g.kernels, g.grid_n),
            "copies_b": np.where(g.broadcast, g.kernels, g.grid_m),
        }

    def timing(self, designs: Columns | Params, cycles: Any) -> dict[str, Any]:
        kernels = designs["grid_m"] * designs["grid_k"] * designs["grid_n"]
        least = self.workload.macs / self.core.peak(self.workload.operand) / kernels
        latency = cycles / self.platform.clock_mhz
        return {"cycles": cycles, "latency_us": latency, "utilization": least / cycles}

    def _steady(self, g: Geometry, period: Any) -> dict[str, Any]:
        gops = self.workload.macs * self.platform.clock_mhz / 500 / (period * g.rounds * g.passes_k)
        return {
            "period_cycles": period,
            "throughput": gops,
            "throughput_per_tile": gops / g.kernels,
        }

    def view(self, name: str, params: Params) -> View:
        from dse.kernels.aie.views import array

        return array(*self.machine(params))

    def inputs(self, given: dict[str, Any]) -> Inputs:
        if given:
            return data.checked(self.workload, given)
        if self.workload.data is not None:
            return data.users_inputs(self.workload)
        return data.random_inputs(self.workload, min(self.sum_widths))

    def reference(self, params: Params, inputs: Inputs) -> NDArray[Any]:
        return reference.product(inputs["a"], inputs["b"], self.workload)

    def measure(self, params: Params) -> dict[str, Any]:
        g, costs = self.machine(params)
        cycles, period = sim.measure(g, costs)
        return self.timing(params, cycles) | self._steady(g, period)

    def spells(self, params: Params) -> Spells:
        return sim.spells(*self.machine(params))

    def simulate(self, params: Params, inputs: Inputs) -> Run:
        c = datapath.multiply(inputs["a"], inputs["b"], self.geometry(params))
        return Run(c, self.measure(params)["cycles"], "sim", lambda: self.spells(params))

    def graph(self, params: Params) -> Graph:
        from dse.kernels.aie.graph import graph

        return graph(self.geometry(params))

    def cases(self, params: Params) -> list[Streams]:
        return vectors.cases(self.geometry(params))
