"""The `model` fidelity: a round's period from its slowest part, and the time to fill and drain."""

from typing import Any

import numpy as np

from dse.kernels.aie.costs import Costs
from dse.kernels.aie.geometry import Geometry

ADVICE = {
    "compute": "The cores limit it. Use more of them, or a deeper tile_k, which spreads each "
    "group's overhead over more products.",
    "read": "It is I/O-bound: the cores wait for their input streams. Larger tile_m and tile_n do "
    "more with each byte, and `sliced` sends a kernel only its own blocks.",
    "write": "It is I/O-bound: the cores wait for C to leave. Use a deeper tile_k, more kernels "
    "along M or N, or a narrower out_dtype.",
}


class Estimate:
    def __init__(self, g: Geometry, costs: Costs) -> None:
        call, body, take, give = costs.call, costs.body, costs.take, costs.give
        groups, passes, links = g.groups, g.passes_k, g.grid_k - 1
        load, unload = np.maximum(costs.load_a, costs.load_b), costs.unload
        is_double = g.copies == 2

        # A call that takes sums in and hands them on, and the slowest of those that end a round.
        between = call + groups * (take + body + give)
        storing = ((links > 0) | (passes > 1)) * take + costs.store
        passing = (links > 0) * give + ((links > 1) | (passes > 1) & (links > 0)) * take
        last = call + groups * (body + np.maximum(storing, passing))
        spared = (passes > 1) * (groups * take)  # a chain's first pass starts from zero
        compute = last + (passes - 1) * between - (links == 0) * spared

        # Each stage of a cascade runs a group behind the one before, and holds a broadcast so long.
        lag = links * (body + take)
        reads, pace = passes * load, np.maximum(load, between)
        in_turn = compute + reads + g.broadcast * lag
        # With two buffers, a call and the load that follows it span two passes.
        paired = np.where(passes > 1, last + load + (passes - 2) * pace, in_turn / 2)
        overlapped = np.maximum(np.maximum(compute, reads), np.maximum(paired, unload))
        round_cycles = np.where(is_double, overlapped, np.maximum(in_turn, last + unload))

        # With several passes, a stage starts a round as the one before it ends that round.
        earlier = passes - 1
        waits, works = earlier * load, earlier * between - spared
        first_stage = np.where(is_double, np.maximum(waits, works), waits + works)
        later_stage = (earlier > 0) * between + np.where(
            is_double,
            np.maximum(earlier - 1, 0) * pace,
            waits + np.maximum(earlier - 1, 0) * between,
        )
        first_round = load + first_stage + links * later_stage + lag + last + unload

        self.period: Any = round_cycles / passes
        self.cycles: Any = np.rint(first_round + (g.rounds - 1) * round_cycles)
        streams = np.maximum(reads, unload)
        self.bound: Any = (streams > compute) * (1 + (unload > reads))
