"""Timelines from a simulation that notes, in a byte for each cycle, which stages are busy."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dse.core.errors import SpecError
from dse.core.kernel import Spells

MAX_CYCLES = 10**10
MAX_TIMELINE_CYCLES = 10**8

LOADS, STORES, COMPUTES = 1, 2, 4  # a kernel with more stages goes on from COMPUTES
UNRECORDED = np.zeros(0, np.uint8)


def ended(cycles: int) -> int:
    if cycles == MAX_CYCLES:
        raise SpecError(f"`sim` stops at {MAX_CYCLES:.0e} cycles; use `fidelity: model`")
    return cycles


def spells(run: Callable[[NDArray[Any]], Any], stages: Mapping[str, int] | None = None) -> Spells:
    """`run` fills in the bytes, and gives the cycles first. It stalls when no stage computes."""
    if (cycles := run(UNRECORDED)[0]) > MAX_TIMELINE_CYCLES:
        raise SpecError(
            f"it takes {cycles:,} cycles, and timelines stop at {MAX_TIMELINE_CYCLES:,}"
        )
    run(activity := np.zeros(cycles, np.uint8))
    bits = {"load": LOADS, **(stages or {"compute": COMPUTES})}
    busy = {name: activity & bit > 0 for name, bit in bits.items()}
    busy |= {"stall": activity < COMPUTES, "store": activity & STORES > 0}
    return {
        name: np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)
        for name, flags in busy.items()
    }
