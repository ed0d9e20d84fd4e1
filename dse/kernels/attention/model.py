"""The `model` fidelity's traffic and bound, and the fewest cycles that a design could take."""

from typing import Any

import numpy as np

from dse.core.devices import WORD
from dse.kernels.attention.geometry import Geometry
from dse.kernels.gemm.geometry import Core
from dse.kernels.shared.arithmetic import ceil_div, round_up
from dse.kernels.shared.traffic import longest

# The bounds, in the order of `Estimate.bound`.
ADVICE = {
    "scores": "Q·Kᵀ takes longest. Enlarge the array, or run more heads side by side.",
    "softmax": "The softmax takes longest. Add lanes; it can use as many as the array has columns.",
    "context": "P·V takes longest. Enlarge the array, or run more heads side by side.",
    "read": "Reading Q, K and V takes longest. A wider bus, or 8 bits for them, helps.",
    "write": "Writing the output takes longest. A wider bus helps, and for scores more lanes do.",
}


class Estimate:
    """What each stage would take if it never waited for another."""

    def __init__(self, g: Geometry) -> None:
        w, unit = g.workload, g.softmax
        turns, queries = ceil_div(w.heads, g.head_par) * 1.0, w.heads * w.tokens * 1.0

        def product(core: Core) -> Any:
            period = np.maximum(round_up(core.tile_k, core.group), core.block_gap)
            blocks = turns * ceil_div(w.tokens, g.rows) * ceil_div(core.tile_n, g.cols)
            return blocks * period - core.block_gap

        keys = w.head_dim * g.k_stride // g.bus_bytes
        read = w.heads * keys + queries * ((g.q_stride + g.v_stride * w.context) // g.bus_bytes)
        written = queries * (g.out_stride // g.bus_bytes)
        beats = ceil_div(w.head_dim, g.cols) if w.context else unit.beats
        shared = (read + written) * (WORD / g.rate)
        busy = (
            product(g.scores),
            turns * w.tokens * np.maximum(unit.beats, ceil_div(w.tokens, g.cols)),
            product(g.context) if w.context else 0,
            np.maximum(read, shared * (read >= written)),
            np.maximum(np.maximum(written, queries * beats), shared * (read < written)),
        )
        self.bound, _ = longest(busy)
        self.dram_bytes = (read + written) * g.bus_bytes
        # Nothing is computed until the first head's K has been read.
        first = np.maximum(keys, w.head_dim * ceil_div(w.tokens, g.cols))
        _, after = longest([*busy[:3], np.maximum(written, queries * beats)])
        self.least_cycles = np.floor(np.maximum(first + after, shared)) + 2 * g.latency
