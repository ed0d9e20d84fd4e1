"""How the sequencers pace one step's blocks."""

from typing import NamedTuple

import numpy as np

from dse.kernels.gemm.geometry import OS, WS
from dse.kernels.shared.jit import formula


class Array(NamedTuple):
    """The fields of `Core` that set the pace."""

    flow: float
    rows: float
    cols: float
    group: float
    block_gap: float
    drain: float


class Pace(NamedTuple):
    """Each block has a gate, where the first can be held up. The rest follow `period` apart."""

    blocks: float
    period: float
    opening: float  # cycles of a block before its gate
    closing: float  # and from there on
    tail: float  # from the step's last cycle until its sums are all in C's buffer


@formula
def pace(array: Array, m: float, k: float, n: float) -> Pace:
    flow, rows, cols, group, block_gap, drain = array
    if flow == OS:
        down, depth = np.ceil(m / rows), np.ceil(k / group) * group
        blocks, tail = down * np.ceil(n / cols), drain + m - (down - 1) * rows
        return Pace(blocks, max(depth, block_gap), depth - group, group, tail)
    deep, words = np.ceil(k / rows), np.ceil(n / cols)
    if flow == WS:
        period = max(m, block_gap)
        return Pace(words * deep, period, 0.0, period, drain + m + 1 - period)
    across, period = np.ceil(m / cols), max(np.ceil(n / group) * group, words * cols, block_gap)
    last_word = (words - 1) * cols + m - (across - 1) * cols
    return Pace(across * deep, period, 0.0, period, drain + last_word + 1 - period)
