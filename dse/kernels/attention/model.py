"""The `model` fidelity's traffic and bound, and the fewest cycles that a design could take."""

from typing import Any

import numpy as np

from dse.core.devices import WORD
from dse.kernels.attention import pipeline
from dse.kernels.attention.geometry import Geometry
from dse.kernels.gemm.geometry import Core
from dse.kernels.shared.arithmetic import ceil_div, round_up
from dse.kernels.shared.jit import for_each
from dse.kernels.shared.traffic import Flow, longest, read_cost

# The bounds, in the order of `Estimate.busy`.
ADVICE = {
    "scores": "Q·Kᵀ takes longest. Enlarge the array, or run more heads side by side.",
    "softmax": "The softmax takes longest. Add lanes; it can use as many as the array has columns.",
    "context": "P·V takes longest. Enlarge the array, or run more heads side by side.",
    "read": "Reading Q, K and V takes longest. A wider bus, or 8 bits for them, helps.",
    "write": "Writing the output takes longest. A wider bus helps, and for scores more lanes do.",
}


def _block(g: Geometry, core: Core) -> Any:
    """The period of a product's blocks of queries."""
    period = np.maximum(round_up(core.tile_k, core.group), core.block_gap)
    return ceil_div(core.tile_n, g.cols) * period


class Estimate(Flow):
    """Of one design, or of columns of designs."""

    def __init__(self, g: Geometry) -> None:
        self._geometry, w, unit = g, g.workload, g.softmax
        turns, queries = ceil_div(w.heads, g.head_par) * 1.0, w.heads * w.tokens * 1.0

        blocks = turns * ceil_div(w.tokens, g.rows)
        keys = w.head_dim * g.k_stride // g.bus_bytes
        read = w.heads * keys + queries * ((g.q_stride + g.v_stride * w.context) // g.bus_bytes)
        written = queries * (g.out_stride // g.bus_bytes)
        beats = ceil_div(w.head_dim, g.cols) if w.context else unit.beats
        shared = (read + written) * (WORD / g.rate)
        self.busy = (
            blocks * _block(g, g.scores) - g.scores.block_gap,
            turns * w.tokens * np.maximum(unit.beats, ceil_div(w.tokens, g.cols)),
            blocks * _block(g, g.context) - g.context.block_gap if w.context else 0,
            np.maximum(read, shared * (read >= written)),
            np.maximum(np.maximum(written, queries * beats), shared * (read < written)),
        )
        self.least_bytes = (read + written) * g.bus_bytes
        # Nothing is computed until the first head's K has been read.
        first = np.maximum(keys, w.head_dim * ceil_div(w.tokens, g.cols))
        after = longest(*self.busy[:3], np.maximum(written, queries * beats))
        self.least_cycles = (
            np.floor(longest(first + after, shared, self._in_turn())) + 2 * g.latency
        )

    def _in_turn(self) -> Any:
        """One engine's first block up to a stage, all its blocks there, and its last from there on.

        It is never more than `pipeline` finds.
        """
        g, w, unit = self._geometry, self._geometry.workload, self._geometry.softmax
        turns, ahead = ceil_div(w.heads, g.head_par), (w.heads - 1) % g.head_par

        def load(rows: int, width: int, element_bytes: Any) -> Any:
            cost = read_cost(0, width * element_bytes, g.bus_bytes, g.cols * element_bytes)
            return rows * np.maximum(cost.cycles, cost.words * WORD / g.rate)

        loads = (ahead + 1) * load(w.head_dim, w.tokens, g.qk_bytes)
        pace = read_cost(0, w.tokens, g.cols, unit.lanes).cycles
        first_rows, last_rows = np.minimum(g.rows, w.tokens), (w.tokens - 1) % g.rows + 1
        scores, context = _block(g, g.scores) - g.scores.block_gap, 0
        if w.context:
            loads = loads + ahead * load(w.tokens, w.head_dim, g.v_bytes)
            beats = read_cost(0, unit.beats * unit.lanes, unit.lanes, g.context.group).cycles
            pace, context = np.maximum(pace, beats), _block(g, g.context) - g.context.block_gap
        return loads + longest(
            self.busy[0] + last_rows * pace + context,
            scores + turns * w.tokens * pace + context,
            scores + first_rows * pace + self.busy[2],
        )

    @property
    def cycles(self) -> Any:
        g = self._geometry
        [cycles] = for_each(pipeline.estimate, g.plans(*g.workload.shape[:2]), outputs=1)
        return np.maximum(self.least_cycles, cycles)
