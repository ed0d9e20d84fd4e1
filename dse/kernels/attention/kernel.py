"""The `attention` kernel, as the rest of dse sees it."""

import math
from collections.abc import Iterable
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dse.core.devices import Platform
from dse.core.hardware import Case, Hardware, Job
from dse.core.kernel import Inputs, RtlKernel, Run, Spells
from dse.core.metrics import AREA, FMAX, TIMING, bound_metric
from dse.core.space import Columns, Params
from dse.kernels.attention import accuracy, data, hardware, pipeline, reference, resources, sim
from dse.kernels.attention.accuracy import Accuracy
from dse.kernels.attention.geometry import Geometry, scaler
from dse.kernels.attention.model import ADVICE, Estimate
from dse.kernels.attention.workload import PARAMETERS, AttentionWorkload
from dse.kernels.gemm.array import run_array
from dse.kernels.shared import activity, bus_rule, bus_widths
from dse.kernels.shared.arithmetic import ceil_div, floor_power_of_two
from dse.kernels.shared.jit import for_each
from dse.kernels.softmax import choices
from dse.kernels.softmax.accuracy import DEFAULT_BOUND
from dse.kernels.softmax.data import USUAL_WHOLE_BITS
from dse.kernels.softmax.geometry import ARITHMETIC, Arithmetics
from dse.kernels.softmax.reference import probabilities

_SAMPLE_LOGITS = 1 << 15
_MAX_WORK = 130_000_000  # of a case: cycles × (PEs + the rest, counted as 200 PEs)


class Attention(RtlKernel[AttentionWorkload]):
    name = "attention"
    summary = "softmax(Q·Kᵀ / √d)·V on two systolic arrays and a softmax unit"
    version = 1
    workload_type = AttentionWorkload
    parameters = PARAMETERS
    metrics = (*TIMING, bound_metric(*ADVICE), *accuracy.METRICS, *AREA, FMAX)
    objectives = ("latency_us", "dsp", "bram")
    flattered = (("cycles", 1), ("latency_us", 1), ("utilization", -1))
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
        stated = bounded & {metric.name for metric in accuracy.METRICS}
        return [] if stated else [f"score_error <= {DEFAULT_BOUND}"]

    def geometry(self, designs: Columns | Params) -> Geometry:
        return Geometry(self.workload, self._arithmetics, self.platform, designs)

    def ranges(self) -> dict[str, list[Any]]:
        w, unit = self.workload, choices.ranges(self.workload.tokens, self._whole_bits)
        sides = (2, 4, 6, 8, 10, 11, 12, 13, 16, 18, 20, 22, 25, 32)
        return (
            unit
            | {
                "rows": sorted({min(side, w.tokens) for side in sides}),
                "cols": sorted({min(side, w.tokens) for side in (2, 4, 8, 11, 13, 16, 22, 32)}),
                "head_par": [n for n in (1, 2, 3, 4) if n <= w.heads],
                "qk_bits": [8, 10, 12, 16],
                "v_bits": [8, 12] if w.context else [8],
                "exp": unit["exp"][1:],  # Taylor's series fails on real logits
                "degree": [1, 2],
                "table_bits": [5, 7],
                "normalize": ["max", "online"],
                "lanes": [n for n in (1, 2, 3, 4, 6, 8, 12, 16) if n <= w.tokens],
                "partial_sums": [1],
                "in_bits": unit["in_bits"][1:3],
                "out_bits": [10, 12, 16]
                if w.context
                else [8, 10, 12, 16],  # at 8, many keys vanish
                "bus_bits": bus_widths(self.platform.device)[-2:],
            }
        )

    def complete(self, given: Columns) -> Columns:
        w, device = self.workload, self.platform.device
        head_par = given.get("head_par", np.array(1))
        share = np.maximum(device.dsp * 0.8 // ((1 + w.context) * head_par), 1)
        side = np.minimum(floor_power_of_two(np.sqrt(share).astype(np.int64)), min(16, w.tokens))
        rows, cols = given.get("rows", side), given.get("cols", side)
        # Lanes for the scores that the array makes in a cycle, and one to spare.
        lanes = np.minimum(
            rows * cols // np.maximum(w.head_dim, rows) + 1, np.minimum(cols, w.tokens)
        )
        own = {"rows": rows, "cols": cols, "head_par": head_par, "lanes": lanes}
        own |= {"qk_bits": np.array(14), "v_bits": np.array(12 if w.context else 8)}
        own["bus_bits"] = np.array(min(floor_power_of_two(device.port_bits), 256))
        return choices.defaults(given, w.tokens, self._whole_bits) | own | given

    def rules(self, designs: Columns) -> Iterable[tuple[Any, str]]:
        yield bus_rule(designs, self.platform.device)
        yield designs["head_par"] <= self.workload.heads, "head_par is more than the heads"

    @cached_property
    def _estimate(self) -> Any:
        return Accuracy(self._data, _SAMPLE_LOGITS).figures

    @cached_property
    def _measure(self) -> Any:
        return cache(Accuracy(self._data).figures)

    def model(self, designs: Columns) -> Columns:
        return self._metrics(designs, detailed=True)

    def best_case(self, designs: Columns) -> Columns:
        return self._metrics(designs, detailed=False)

    def _metrics(self, designs: Columns, *, detailed: bool) -> Columns:
        g, w = self.geometry(designs), self.workload
        estimate = Estimate(g)
        cycles = estimate.least_cycles
        if detailed:
            cycles = np.maximum(cycles, *for_each(pipeline.estimate, g.plans(w.heads, w.tokens), 1))
        errors = self._arithmetics.table(self._estimate, designs, "qk_bits", "v_bits")
        return {
            **self.timing(designs, cycles),
            "macs": np.array(float(w.macs)),
            "dram_bytes": estimate.dram_bytes,
            "bound": estimate.bound,
            **{
                metric.name: column for metric, column in zip(accuracy.METRICS, errors, strict=True)
            },
            **resources.estimate(g, self.platform.device).columns(),
        }

    def _multipliers(self, designs: Columns | Params) -> Any:
        return designs["rows"] * designs["cols"] * designs["head_par"] * (1 + self.workload.context)

    def timing(self, designs: Columns | Params, cycles: Any) -> dict[str, Any]:
        return {
            "cycles": cycles,
            "latency_us": cycles / self.platform.clock_mhz,
            "utilization": float(self.workload.macs) / self._multipliers(designs) / cycles,
        }

    def bandwidth(self, params: Params) -> float:
        return self.platform.bandwidth(params["bus_bits"])

    def inputs(self, given: dict[str, Any]) -> Inputs:
        return data.checked(self.workload, given) if given else self._data

    def _integers(self, params: Params, inputs: Inputs) -> NDArray[Any]:
        a, scales = (
            self._arithmetics.of(params).arithmetic,
            data.Scales.of(inputs, params["qk_bits"]),
        )
        order = params["lanes"], params["partial_sums"]
        found = reference.probabilities(a, reference.scores(inputs, scales), scales, *order)
        return reference.context(found, inputs["v"], params["v_bits"]) if "v" in inputs else found

    def reference(self, params: Params, inputs: Inputs) -> NDArray[Any]:
        scale = hardware.scales(self.geometry(params), inputs)["y"]
        return np.asarray(self._integers(params, inputs) * scale)

    def measure(self, params: Params) -> dict[str, Any]:
        timing = sim.timing(self.geometry(params), *self.workload.shape[:2])
        order = (params["lanes"], params["partial_sums"]) if params["normalize"] == "online" else ()
        errors = self._measure(
            self._arithmetics.of(params), params["qk_bits"], params["v_bits"], *order
        )
        figures = {
            metric.name: value for metric, value in zip(accuracy.METRICS, errors, strict=True)
        }
        return self.timing(params, timing.cycles) | figures | {"dram_bytes": timing.dram_bytes}

    def _spells(self, g: Geometry, heads: int, tokens: int) -> Spells:
        stages = {"scores": sim.SCORES, "softmax": sim.SOFTMAX, "context": sim.CONTEXT}
        return activity.spells(partial(sim.timing, g, heads, tokens), stages)

    def spells(self, params: Params) -> Spells:
        return self._spells(self.geometry(params), *self.workload.shape[:2])

    def simulate(self, params: Params, inputs: Inputs) -> Run:
        g, units, (heads, tokens, _) = (
            self.geometry(params),
            self._arithmetics.of(params),
            inputs["q"].shape,
        )
        timing, operands, a = (
            sim.timing(g, heads, tokens),
            hardware.operands(g, inputs),
            units.arithmetic,
        )

        def product(which: int, left: NDArray[Any], right: NDArray[Any]) -> NDArray[Any]:
            schedules = (timing.schedule(head, which) for head in range(heads))
            return np.stack(
                [run_array(*each)[0] for each in zip(schedules, left, right, strict=True)]
            )

        shift = np.full((1, 1), data.Scales.of(inputs, g.qk_bits).shift(a.power_frac))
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

    def job(self, params: Params, inputs: Inputs) -> Job:
        return hardware.job(self.geometry(params), inputs)

    def cases(self, params: Params) -> list[Case]:
        g, w = self.geometry(params), self.workload
        heads, tokens, cost = w.heads, w.tokens, self._multipliers(params) + 200
        while sim.timing(g, heads, tokens).cycles * cost > _MAX_WORK and tokens > 1:
            heads, tokens = (
                (ceil_div(heads, 2), tokens) if heads > g.head_par else (heads, ceil_div(tokens, 2))
            )
        origin = "real ViT heads" if w.data is None else "the workload's data"
        if (heads, tokens) != w.shape[:2]:
            origin += f"; smaller than the workload, {'×'.join(map(str, w.shape))}"
        part = {name: values[:heads, :tokens] for name, values in self._data.items()}
        # One more head than engines, and a block that is not full; the largest scores of each sign.
        shape, rng = (
            (g.head_par + 1, min(g.rows + 2, w.tokens), w.head_dim),
            np.random.default_rng(0),
        )
        extremes = {
            name: rng.uniform(-9, 9, shape) * rng.random((*shape[:2], 1)) ** 4 for name in part
        }
        for values in extremes.values():
            values[:, 0], values[:, -1] = -9, 9
        return [
            self._case(params, "workload", origin, part),
            self._case(params, "extremes", "fewer tokens, and huge scores", extremes),
        ]

    def _case(self, params: Params, name: str, about: str, inputs: Inputs) -> Case:
        g, shape = self.geometry(params), inputs["q"].shape
        job = hardware.job(g, inputs)
        expected = job.memory.copy()
        hardware.regions(g, *shape[:2])["y"].view(expected)[...] = self._integers(params, inputs)
        description = f"{'×'.join(map(str, shape))}, {about}"
        return Case(name, description, job, expected, sim.timing(g, *shape[:2]).cycles)
