"""Whole-number helpers that take a number or a column alike."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from dse.core.errors import SpecError
from dse.kernels.shared.jit import formula

MAX_MACS = 2**60  # so that cycles and bytes fit in 64 bits
_WORTH_NARROWING = 1000  # elements


def check_macs(macs: int, most: int = MAX_MACS) -> None:
    if macs > most:
        raise SpecError(f"has {macs:.2e} MACs; the limit is {most:.2e}")


@formula
def ceil_div(top: Any, bottom: Any) -> Any:
    return -(-top // bottom)


def round_up(value: Any, multiple: Any) -> Any:
    return ceil_div(value, multiple) * multiple


def clog2(value: Any) -> Any:
    """SystemVerilog's $clog2."""
    if isinstance(value, np.ndarray):
        return narrowed(np.frexp(value - 1)[1]).astype(np.int64)
    return np.int64(math.frexp(value - 1)[1])


def narrowed(grid: Any) -> Any:
    """Cut to length 1 along each axis that it does not vary on, so that what follows is cheap."""
    for axis in range(grid.ndim if grid.ndim > 1 and grid.size > _WORTH_NARROWING else 0):
        if grid.shape[axis] > 1:
            first = grid.take([0], axis)
            if (first == grid.take([-1], axis)).all() and (first == grid).all():
                grid = first
    return grid


def tabulated(function: Callable[..., Any], *columns: Any) -> Any:
    """A slow function of whole numbers, called once for each combination of them that occurs."""
    arrays = np.broadcast_arrays(*columns)
    if arrays[0].ndim == 0:
        return function(*(int(array) for array in arrays))
    sizes = [int(array.max()) + 1 for array in arrays]
    keys, inverse = np.unique(np.ravel_multi_index(arrays, sizes), return_inverse=True)
    combinations = (axis.tolist() for axis in np.unravel_index(keys, sizes))
    table = np.array(list(map(function, *combinations)))
    return table[inverse.reshape(arrays[0].shape)]


def coded(column: Any, words: tuple[Any, ...]) -> Any:
    """Each word's position among `words`."""
    return sum((number * (column == word) for number, word in enumerate(words)), np.array(0))


def floor_power_of_two(value: Any) -> Any:
    return 1 << (clog2(value + 1) - 1)
