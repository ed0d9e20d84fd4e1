"""The sizes that follow from a design. The model, the simulation and the RTL all read them here."""

from collections.abc import Mapping
from functools import lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dse.core.devices import Platform
from dse.core.formats import Format
from dse.kernels.attention.data import MOST_SHIFT
from dse.kernels.attention.reference import to_power
from dse.kernels.attention.workload import AttentionWorkload
from dse.kernels.gemm import geometry as gemm
from dse.kernels.shared.arithmetic import clog2, round_up
from dse.kernels.shared.circuit.unit import Unit
from dse.kernels.shared.fabric import FABRICS
from dse.kernels.shared.jit import record, records
from dse.kernels.softmax import core
from dse.kernels.softmax import geometry as softmax
from dse.kernels.softmax.shell import held_bytes
from dse.kernels.softmax.units import Units

PLAN = record(
    *core.TIMING,
    *("heads", "tokens", "head_dim", "context", "head_par", "rows", "cols", "softmax_latency"),
    *("qk_bytes", "v_bytes", "p_bytes", "out_bytes", "bus_bytes", "latency", "rate"),
    *(
        "q_stride",
        "k_stride",
        "v_stride",
        "built_tokens",
        "s_group",
        "c_group",
        "block_gap",
        "drain",
    ),
)


@lru_cache(1024)
def _scaler(power: Format, score_bits: int, family: str) -> Unit:
    score = Format(score_bits, signed=True)
    spans = {"score": (score.low, score.high), "shift": (0, MOST_SHIFT), "present": (0, 1)}
    return Unit(partial(to_power, power.high), FABRICS[family], **spans)


def scaler(units: Units, score_bits: int) -> Unit:
    return _scaler(units.arithmetic.power, score_bits, units.family)


def _scaler_latency(units: Units, score_bits: int) -> list[int]:
    return [scaler(units, score_bits).latency]


def multipliers(workload: AttentionWorkload, design: Mapping[str, Any]) -> Any:
    return design["rows"] * design["cols"] * design["head_par"] * (1 + workload.context)


class Geometry:
    """Of one design, or of columns of designs. Each head's engine has two GEMM cores."""

    def __init__(
        self,
        workload: AttentionWorkload,
        arithmetics: softmax.Arithmetics,
        platform: Platform,
        design: Mapping[str, Any],
    ) -> None:
        self.workload, w, device = workload, workload, platform.device
        self.rows, self.cols, self.head_par = design["rows"], design["cols"], design["head_par"]
        self.qk_bits, self.v_bits, p_bits = design["qk_bits"], design["v_bits"], design["out_bits"]
        self.qk_bytes, self.v_bytes, self.p_bytes = map(
            held_bytes, (self.qk_bits, self.v_bits, p_bits)
        )
        self.bus_bytes = design["bus_bits"] // 8
        self.latency, self.rate = platform.latency, platform.rate(design["bus_bits"])

        self.score_bits = 2 * self.qk_bits + clog2(w.head_dim)
        self.design = {**design, "score_bits": self.score_bits}
        [lead] = arithmetics.table(_scaler_latency, self.design, "score_bits")
        self.softmax = unit = softmax.Core(arithmetics, self.design, lead + 1)
        # Probabilities add up to about 1, unless some are negative.
        self.context_bits = p_bits + self.v_bits + np.where(unit.signed, clog2(w.tokens), 2)

        array = {"rows": self.rows, "cols": self.cols, "tile_m": self.rows, "double_buffer": True}
        self.scores = gemm.Core(
            device,
            array | {"tile_k": w.head_dim, "tile_n": w.tokens},
            (self.qk_bits, self.qk_bits, self.score_bits, self.score_bits),
            port=self.bus_bytes // self.qk_bytes,
        )
        self.context = gemm.Core(
            device,
            array | {"tile_k": w.tokens, "tile_n": w.head_dim},
            (p_bits, self.v_bits, self.context_bits, self.context_bits),
            port=np.maximum(1 << clog2(unit.lanes), 8),
            a_row=unit.beats * unit.lanes,
        )

        self.out_bytes = held_bytes(self.context_bits) if w.context else self.p_bytes
        self.q_stride = round_up(w.head_dim * self.qk_bytes, self.bus_bytes)
        self.k_stride = round_up(w.tokens * self.qk_bytes, self.bus_bytes)
        self.v_stride = round_up(w.head_dim * self.v_bytes, self.bus_bytes)
        width = w.head_dim if w.context else w.tokens
        self.out_stride = round_up(width * self.out_bytes, self.bus_bytes)

    @property
    def size_bits(self) -> Any:
        """Holds any count of rows or of a row's bytes, and what they are compared with."""
        row = max(self.workload.tokens, self.workload.head_dim, 64)
        row_bytes = 8 * np.maximum(np.maximum(self.cols, self.softmax.lanes), row)
        return clog2(np.maximum(row_bytes, 2 * self.rows) + 1)

    @property
    def units(self) -> Units:
        """Of one design."""
        return self.softmax.units

    def plans(self, heads: int, tokens: int) -> NDArray[Any]:
        w, scores = self.workload, self.scores
        sizes = {"heads": heads, "tokens": tokens, "head_dim": w.head_dim, "built_tokens": w.tokens}
        cores = {"s_group": scores.group, "c_group": self.context.group, "context": w.context}
        cores |= {"block_gap": scores.block_gap, "drain": scores.drain}
        unit = self.softmax.timing() | {"softmax_latency": self.softmax.latency}
        return records(PLAN, vars(self) | sizes | cores | unit)
