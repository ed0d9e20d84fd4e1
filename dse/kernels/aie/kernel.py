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
from dse.core.space import Columns, Params
from dse.kernels.aie import choices, data, datapath, reference, sim, vectors
from dse.kernels.aie.architecture import GENERATIONS
from dse.kernels.aie.costs import Costs, costs, is_calibrated, overheads_for
from dse.kernels.aie.floorplan import Floorplan
from dse.kernels.aie.geometry import Geometry
from dse.kernels.aie.metrics import METRICS, TIMED
from dse.kernels.aie.model import ADVICE, Estimate
from dse.kernels.aie.workload import PARAMETERS, AieWorkload


class Aie(GraphKernel[AieWorkload]):
    name = "aie"
    summary = "C = A·B on a grid of AI Engine tiles"
    version = 1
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
  dtype: int8             # int8, int16, int32, bf16 or float32
  out_dtype: int16        # a result that does not fit saturates
  shift: 8                # bits dropped from each sum

space:                    # a value, a list or a range; one left out keeps its own range
  grid_m: [1, 2, 4]
  grid_k: [1, 2, 4]
  grid_n: [1, 2, 4]
"""

    def __init__(
        self, workload: AieWorkload, platform: Platform[EngineArray], interface: str = "stream"
    ) -> None:
        super().__init__(workload, platform, interface)
        family = platform.device.family
        self.core = GENERATIONS[family]
        if workload.dtype not in self.core.shapes:
            cause = f"{platform.device.name} has {', '.join(self.core.shapes)}"
            raise SpecError(f"{cause}, but not {workload.dtype}", ("workload", "dtype"))
        self.overheads = overheads_for(family, workload.dtype)
        self.calibrated = is_calibrated(family, workload.dtype)
        if workload.data is not None:
            self.inputs({})  # a bad file should not wait for the search to end

    def described(self, metric: Metric) -> Metric:
        remark = "estimate" if self.calibrated else "uncalibrated"
        return replace(metric, remark=remark) if metric.name in TIMED else metric

    def caveats(self, params: Params | None = None) -> list[str]:
        w, core = self.workload, self.core.title
        basis = f"fitted to published simulator runs of {w.dtype} on {core}"
        if not self.calibrated:
            basis = f"uncalibrated, since no run of {w.dtype} on {core} is published"
        caveats = [f"Times are estimates from a model of the machine, {basis}."]
        if params and w.can_overflow(bits := int(self.geometry(params).mmul.sum_bits)):
            caveats.append(f"Its accumulators have {bits} bits, and a larger sum wraps.")
        if w.dtype == "float32" and "bf16" in self.core.shapes:
            caveats.append(f"{core} emulates float32 with bf16, less accurately than `sim` shows.")
        return caveats

    def geometry(self, designs: Columns | Params) -> Geometry:
        return Geometry(self.workload, self.platform, designs)

    def machine(self, designs: Columns | Params) -> tuple[Geometry, Costs]:
        geometry = self.geometry(designs)
        return geometry, costs(geometry, self.overheads)

    def ranges(self) -> dict[str, list[Any]]:
        return choices.ranges(self.workload, self.platform.device)

    def complete(self, given: Columns) -> Columns:
        return choices.complete(self.workload, self.platform, given)

    def rules(self, designs: Columns) -> Iterable[tuple[Any, str]]:
        return self.geometry(designs).rules()

    def model(self, designs: Columns) -> Columns:
        g, costs = self.machine(designs)
        estimate = Estimate(g, costs)
        return {
            **self.timing(designs, estimate.cycles),
            **self._steady(g, estimate.period),
            **Floorplan(g).metrics(),
            "macs": np.array(float(self.workload.macs)),
            "iterations": g.rounds * g.passes_k,
            "bound": estimate.bound,
            "calibration": np.array(int(not self.calibrated)),
            "aie_tiles": g.kernels,
            "copies_a": np.where(g.broadcast, g.kernels, g.grid_n),
            "copies_b": np.where(g.broadcast, g.kernels, g.grid_m),
        }

    def timing(self, designs: Columns | Params, cycles: Any) -> dict[str, Any]:
        kernels = designs["grid_m"] * designs["grid_k"] * designs["grid_n"]
        least = self.workload.macs / self.core.peak(self.workload.dtype) / kernels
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
        shapes = self.core.shapes[self.workload.dtype].values()
        return data.workload_inputs(self.workload, min(shape.sum_bits for shape in shapes))

    def reference(self, params: Params, inputs: Inputs) -> NDArray[Any]:
        return reference.product(inputs["a"], inputs["b"], self.workload)

    def measure(self, params: Params) -> dict[str, Any]:
        g, costs = self.machine(params)
        cycles, period = sim.measure(g, costs)
        return self.timing(params, cycles) | self._steady(g, period)

    def spells(self, params: Params) -> Spells:
        return sim.spells(*self.machine(params))

    def simulate(self, params: Params, inputs: Inputs) -> Run:
        bits = int(self.geometry(params).mmul.sum_bits)
        c = datapath.multiply(inputs["a"], inputs["b"], self.workload, bits)
        return Run(c, self.measure(params)["cycles"], "sim", lambda: self.spells(params))

    def graph(self, params: Params) -> Graph:
        from dse.kernels.aie.graph import graph

        return graph(self.geometry(params))

    def cases(self, params: Params) -> list[Streams]:
        return vectors.cases(self.geometry(params))
