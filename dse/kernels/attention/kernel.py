"""The `attention` kernel, as the rest of dse sees it."""

import math
from collections.abc import Iterable
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dse.core.devices import Platform
from dse.core.hardware import Case, Hardware, Hls, Job
from dse.core.kernel import Inputs, Run, Spells
from dse.core.metrics import AREA, CLOCK, TIMING, bound_metric
from dse.core.space import Columns, Params
from dse.kernels.attention import (
    accuracy,
    choices,
    data,
    hardware,
    reference,
    resources,
    sim,
    vectors,
)
from dse.kernels.attention.accuracy import Accuracy
from dse.kernels.attention.geometry import Geometry, multipliers, scaler
from dse.kernels.attention.model import ADVICE, Estimate
from dse.kernels.attention.workload import PARAMETERS, AttentionWorkload
from dse.kernels.gemm.array import run_array
from dse.kernels.shared import activity, bus_rule
from dse.kernels.shared.fabric import Area, Fabric
from dse.kernels.shared.fpga import FpgaKernel
from dse.kernels.softmax.accuracy import default_bound
from dse.kernels.softmax.data import USUAL_WHOLE_BITS
from dse.kernels.softmax.geometry import ARITHMETIC, Arithmetics
from dse.kernels.softmax.reference import probabilities

_SAMPLE_LOGITS = 1 << 15


class Attention(FpgaKernel[AttentionWorkload]):
    name = "attention"
    summary = "softmax(Q·Kᵀ / √d)·V on two systolic arrays and a softmax unit"
    version = 3
    workload_type = AttentionWorkload
    parameters = PARAMETERS
    metrics = (*TIMING, bound_metric(*ADVICE), *accuracy.METRICS, *AREA, *CLOCK)
    objectives = ("latency_us", "dsp", "bram")
    arithmetic = (*ARITHMETIC, "qk_bits", "v_bits")
    advice = ADVICE
    starter = """\
workload:
  tokens: 64
  head_dim: 32
  heads: 2
  output: context         # or scores: the probabilities
  # data: qkv.npz         # q, k and v, each heads × tokens × head_dim; by default, from a real ViT

space:                    # a value, a list or a range; one left out keeps its own range
  exp: [base2, table]
  normalize: max
"""

    def __init__(
        self, workload: AttentionWorkload, platform: Platform, interface: str = "memory"
    ) -> None:
        super().__init__(workload, platform, interface)
        self._data = data.workload_inputs(workload)
        reach = math.frexp(np.abs(reference.logits(self._data)).max())[1] + 1
        self._whole_bits = min(max(reach, USUAL_WHOLE_BITS), 20)
        self._arithmetics = Arithmetics(self._whole_bits, workload.tokens, platform.device.family)

    def implied(self, bounded: set[str]) -> list[str]:
        return default_bound("score_error", accuracy.METRICS, bounded)

    def geometry(self, designs: Columns | Params) -> Geometry:
        return Geometry(self.workload, self._arithmetics, self.platform, designs)

    def ranges(self) -> dict[str, list[Any]]:
        return choices.ranges(self.workload, self.platform.device, self._whole_bits)

    def complete(self, given: Columns) -> Columns:
        return choices.complete(self.workload, self.platform.device, self._whole_bits, given)

    def rules(self, designs: Columns) -> Iterable[tuple[Any, str]]:
        yield bus_rule(designs, self.platform.device)
        yield designs["head_par"] <= self.workload.heads, "head_par is more than the heads"

    @cached_property
    def _estimate(self) -> Any:
        return Accuracy(self._data, _SAMPLE_LOGITS).figures

    @cached_property
    def _measure(self) -> Any:
        return cache(Accuracy(self._data).figures)

    @property
    def macs(self) -> float:
        return float(self.workload.macs)

    def ideal_cycles(self, designs: Columns | Params) -> Any:
        return self.macs / multipliers(self.workload, designs)

    def flow(self, geometry: Geometry) -> Estimate:
        return Estimate(geometry)

    def logic(self, fabric: Fabric, geometry: Geometry) -> Area:
        return resources.estimate(fabric, geometry, self.platform.device)

    def errors(self, designs: Columns) -> Any:
        return self._arithmetics.table(self._estimate, designs, "qk_bits", "v_bits")

    def inputs(self, given: dict[str, Any]) -> Inputs:
        return data.checked(self.workload, given) if given else self._data

    def reference(self, params: Params, inputs: Inputs) -> NDArray[Any]:
        g = self.geometry(params)
        whole = reference.output(g.units.arithmetic, params, inputs)
        return np.asarray(whole * hardware.scales(g, inputs)["y"])

    def measure(self, params: Params) -> dict[str, Any]:
        timing = sim.timing(self.geometry(params), *self.workload.shape[:2])
        order = (params["lanes"], params["partial_sums"]) if params["normalize"] == "online" else ()
        errors = self._measure(
            self._arithmetics.of(params), params["qk_bits"], params["v_bits"], *order
        )
        return self.measured(params, timing.cycles, timing.dram_bytes) | self.named_errors(errors)

    def _spells(self, g: Geometry, heads: int, tokens: int) -> Spells:
        stages = {"scores": sim.SCORES, "softmax": sim.SOFTMAX, "context": sim.CONTEXT}
        return activity.spells(partial(sim.timing, g, heads, tokens), stages)

    def spells(self, params: Params) -> Spells:
        return self._spells(self.geometry(params), *self.workload.shape[:2])

    def simulate(self, params: Params, inputs: Inputs) -> Run:
        g, (heads, tokens, _) = self.geometry(params), inputs["q"].shape
        timing, operands = sim.timing(g, heads, tokens), hardware.operands(g, inputs)
        units, a = g.units, g.units.arithmetic

        def product(which: int, left: NDArray[Any], right: NDArray[Any]) -> NDArray[Any]:
            schedules = (timing.schedule(head, which) for head in range(heads))
            return np.stack([run_array(*each) for each in zip(schedules, left, right, strict=True)])

        shift = np.full((1, 1), hardware.shift(g, inputs))
        scale, present = scaler(units, int(g.score_bits)), np.ones_like(shift)
        steps = units.steps(lambda rows: scale(rows, shift, present))
        scores = product(0, operands["q"], operands["k"])
        found = probabilities(a, steps, scores, params["lanes"], params["partial_sums"])
        if "v" in operands:
            found = product(1, found, operands["v"])
        output = found * hardware.scales(g, inputs)["y"]
        return Run(output, timing.cycles, "sim", partial(self._spells, g, heads, tokens))

    def hardware(self, params: Params) -> Hardware:
        return hardware.hardware(self.geometry(params), self.platform.device, self._data)

    def hls(self, params: Params) -> Hls:
        from dse.kernels.attention.hls import sources

        return sources(self, params)

    def job(self, params: Params, inputs: Inputs) -> Job:
        return hardware.job(self.geometry(params), inputs)

    def cases(self, params: Params) -> list[Case]:
        return vectors.cases(self.geometry(params), self._data)
