"""The values to search and the defaults, for the softmax unit wherever it is used."""

from typing import Any

import numpy as np

from dse.core.space import Columns
from dse.kernels.shared.arithmetic import clog2
from dse.kernels.softmax.workload import EXPS, NORMALIZERS


def _out_bits(length: int, spare: int) -> int:
    """With no bits to spare, an even row's probabilities are one last place each."""
    return min(max(int(clog2(length)), 8) + spare, 16)


def ranges(length: int, whole_bits: int) -> dict[str, list[Any]]:
    return {
        "exp": list(EXPS),
        "degree": [1, 2, 3, 4],
        "table_bits": [4, 5, 6, 8],
        "normalize": list(NORMALIZERS),
        "lanes": [n for n in (*range(1, 17), 20, 25, 32, 40, 50, 64) if n <= length],
        "partial_sums": [1, 2, 4, 8],
        "in_bits": sorted({min(whole_bits + frac, 24) for frac in (4, 6, 8, 10, 12)}),
        "out_bits": sorted({_out_bits(length, spare) for spare in (0, 2, 4, 8)}),
    }


def defaults(given: Columns, length: int, whole_bits: int) -> Columns:
    return {
        "exp": np.array("base2"),
        "degree": np.where(given.get("exp") == np.array("taylor"), 3, 2),
        "table_bits": np.array(6),
        "normalize": np.array("max"),
        "lanes": np.array(min(4, length)),
        "partial_sums": np.array(1),
        "in_bits": np.array(min(whole_bits + 8, 24)),
        "out_bits": np.array(_out_bits(length, 4)),
    }
