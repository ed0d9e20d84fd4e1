"""The `stencil` kernel, as the rest of dse sees it."""

import math
from collections.abc import Iterable
from functools import cache, cached_property, partial
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from dse.core.devices import Platform
from dse.core.errors import under
from dse.core.formats import Format
from dse.core.hardware import Case, Hardware, Hls, Job
from dse.core.kernel import Inputs, Run, Spells, View
from dse.core.metrics import AREA, CLOCK, TIMING, bound_metric
from dse.core.space import Columns, Params
from dse.kernels.shared import activity, skeleton
from dse.kernels.shared.arithmetic import tabulated
from dse.kernels.shared.arrays import check_input_names
from dse.kernels.shared.circuit.cost import cost
from dse.kernels.shared.circuit.netlist import Netlist
from dse.kernels.shared.fabric import Area, Fabric
from dse.kernels.shared.traffic import Flow
from dse.kernels.stencil import accuracy, choices, data, hardware, resources, sim, vectors
from dse.kernels.stencil.accuracy import Accuracy
from dse.kernels.stencil.geometry import Geometry, of_rule
from dse.kernels.stencil.model import ADVICE, Estimate, StreamEstimate
from dse.kernels.stencil.recipe import Recipe
from dse.kernels.stencil.workload import PARAMETERS, StencilWorkload

_MOST_FRAC_BITS = 60
_ADVICE = ADVICE | skeleton.ADVICE


class Stencil(skeleton.StreamKernel[StencilWorkload]):
    name = "stencil"
    summary = "A rule applied to each window of a grid, on line buffers"
    version = 3
    workload_type = StencilWorkload
    parameters = PARAMETERS
    metrics = (*TIMING, bound_metric(*_ADVICE), *accuracy.METRICS, *AREA, *CLOCK)
    objectives = ("latency_us", "lut", "bram", "dsp")
    lanes = "par"
    arithmetic = ("frac_bits",)
    advice = _ADVICE
    views: ClassVar = {
        "window": "The first engine's first core, in the first pass. Cells enter in raster order, "
        "wait in the line buffers, and shift through the window."
    }
    starter = """\
interface: memory         # or stream, or skeleton

workload:
  shape: [240, 320]       # 1 to 3 axes
  dtype: uint8            # bool, int8, uint12, q16.16 and so on
  rule: sobel             # life, differentiator, {eca: 110}, {taps: [[...]]} or file.py:name
  # window: 5             # for a rule of your own; 3 if left out
  boundary: edge          # periodic, reflect, {constant: 0}, valid, causal; or one for each axis
  steps: 1
  # data: photo.png       # .npy, .csv or an image; random if left out

space:                    # a value, a list or a range; one left out keeps its own range
  par: {min: 1, max: 16}
"""

    def __init__(
        self, workload: StencilWorkload, platform: Platform, interface: str = "memory"
    ) -> None:
        super().__init__(workload, platform, interface)
        with under("workload"):
            self.recipe = Recipe(workload, self.fabric.multiplier)
        self._data = data.from_file(workload, self.recipe)
        self.rule_cost = cache(partial(cost, fabric=self.fabric))
        self._timings: dict[bytes, sim.Timing] = {}

    def implied(self, bounded: set[str]) -> list[str]:
        if not self.recipe.rounds or bounded & {metric.name for metric in accuracy.METRICS}:
            return []
        return [f"step_error <= {self._tolerance!r}"]

    @property
    def _tolerance(self) -> float:
        return 0.5 if self.recipe.out.is_bool else 2.0**-self.recipe.out.frac

    @cached_property
    def _estimated(self) -> Accuracy:
        r = self.recipe
        shape, steps = accuracy.sample_of(r)
        if self._data is None:
            return Accuracy(r, data.random_grid(r.given, shape), steps, r.integer)
        # Rounded weights do most harm around the largest cell.
        largest = np.unravel_index(np.argmax(np.abs(self._data)), r.shape)
        corner = np.clip(np.subtract(largest, np.array(shape) // 2), 0, np.subtract(r.shape, shape))
        return Accuracy(r, self._data[*map(slice, corner, corner + shape)], steps, r.integer)

    @cached_property
    def _measured(self) -> Accuracy:
        r = self.recipe
        return Accuracy(r, self.inputs({})["x"], r.steps, lambda bits: r.netlist(bits, r.taps).root)

    @cached_property
    def needed_frac_bits(self) -> int:
        """The fewest that keep a step's error in bounds, with a margin for the rest of the grid."""
        for bits in range(_MOST_FRAC_BITS + 1 if self.recipe.rounds else 0):
            if self._estimated.step_error(bits) <= 0.75 * self._tolerance:
                return bits
        return 24 * self.recipe.rounds

    def geometry(self, designs: Columns | Params) -> Geometry:
        return Geometry(self.recipe, self.platform, self.streams, designs)

    def netlist(self, params: Params) -> Netlist:
        r = self.recipe
        return r.netlist(params["frac_bits"] * r.rounds, min(params["tap_par"], r.taps))

    def ranges(self) -> dict[str, list[Any]]:
        return choices.ranges(self) | self.shell_ranges()

    def complete(self, given: Columns) -> Columns:
        return choices.complete(self, self.shell_defaults() | given)

    def rules(self, designs: Columns) -> Iterable[tuple[Any, str]]:
        return [*choices.rules(self, designs), *self.shell_rules(designs)]

    def frames(self, designs: Columns | Params) -> skeleton.Frames:
        r = self.recipe
        results = math.prod(r.shape_after(r.steps))
        return skeleton.Frames(r.cell.bits, math.prod(r.shape), r.out.bits, results)

    def formats(self, params: Params) -> tuple[Format, Format]:
        return self.recipe.cell, self.recipe.out

    def samples(self, params: Params, x: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        r, cells = self.recipe, self.recipe.cells(x)
        return cells, r.stepped(r.integer(params["frac_bits"]), cells, r.steps)

    @property
    def macs(self) -> float:
        return float(self.recipe.updates * self.recipe.products)

    def ideal_cycles(self, designs: Columns | Params) -> Any:
        fold = of_rule(self.recipe, designs, lambda rule: rule.fold)
        lanes = designs["par"] * designs["row_par"] * designs["chain"]
        return float(self.recipe.updates) * fold / lanes

    def flow(self, geometry: Geometry) -> Flow:
        return StreamEstimate(geometry) if self.streams else Estimate(geometry)

    def logic(self, fabric: Fabric, geometry: Geometry) -> Area:
        return resources.estimate(fabric, geometry, self.platform.device, self.rule_cost)

    def errors(self, designs: Columns) -> Iterable[Any]:
        table = tabulated(self._estimated.errors, designs["frac_bits"] * self.recipe.rounds)
        return np.moveaxis(np.asarray(table), -1, 0)

    def view(self, name: str, params: Params) -> View:
        from dse.kernels.stencil import views

        return views.window(self.geometry(params), self.inputs({})["x"])

    def inputs(self, given: dict[str, Any]) -> Inputs:
        check_input_names(given, ["x"])
        if given:
            with under("x"):
                return {"x": data.checked(self.recipe, given["x"])}
        r = self.recipe
        return {"x": data.random_grid(r.given, r.shape) if self._data is None else self._data}

    def reference(self, params: Params, inputs: Inputs) -> NDArray[Any]:
        return self.recipe.out.decode(self.samples(params, inputs["x"])[1])

    def _plan(self, params: Params) -> Any:
        return self.geometry(params).plans()[()]

    def _timing(self, params: Params) -> sim.Timing:
        """Designs that differ only in their kind of RAM, say, share a plan."""
        if (key := (plan := self._plan(params)).tobytes()) not in self._timings:
            self._timings[key] = sim.timing(plan, self.streams)
        return self._timings[key]

    def measure(self, params: Params) -> dict[str, Any]:
        errors = self._measured.errors(params["frac_bits"] * self.recipe.rounds)
        return self.measured(params, *self._timing(params)) | self.named_errors(errors)

    def spells(self, params: Params) -> Spells:
        return activity.spells(partial(sim.timing, self._plan(params), self.streams))

    def simulate(self, params: Params, inputs: Inputs) -> Run:
        r, cycles = self.recipe, sim.timing(self._plan(params), self.streams).cycles
        cells = r.stepped(self.netlist(params).root, r.cells(inputs["x"]), r.steps)
        return Run(r.out.decode(cells), cycles, "sim", partial(self.spells, params))

    def hardware(self, params: Params) -> Hardware:
        return hardware.hardware(self.geometry(params), self.netlist(params), self.platform.device)

    def hls(self, params: Params) -> Hls:
        from dse.kernels.stencil.hls import sources

        return sources(self, params)

    def job(self, params: Params, inputs: Inputs) -> Job:
        return hardware.job(self.geometry(params), self.recipe.cells(inputs["x"]))

    def cases(self, params: Params) -> list[Case]:
        origin = "random data" if self._data is None else "the workload's data"
        root, operations = self.recipe.integer(params["frac_bits"]), len(self.netlist(params).nodes)
        return vectors.cases(self.geometry(params), root, operations, self.inputs({})["x"], origin)
