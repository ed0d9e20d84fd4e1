"""Whole-number helpers that take a number or a column alike."""

from collections.abc import Callable
from typing import Any

import numpy as np

from dse.kernels.shared.jit import formula


@formula
def ceil_div(top: Any, bottom: Any) -> Any:
    return -(-top // bottom)


def round_up(value: Any, multiple: Any) -> Any:
    return ceil_div(value, multiple) * multiple


def clog2(value: Any) -> Any:
    """SystemVerilog's $clog2."""
    return np.frexp(value - 1)[1].astype(np.int64)


def tabulated(function: Callable[..., Any], *columns: Any) -> Any:
    """A slow function of whole numbers, called once for each combination of them that occurs."""
    arrays = np.broadcast_arrays(*columns)
    if arrays[0].ndim == 0:
        return function(*(int(array) for array in arrays))
    sizes = [int(array.max()) + 1 for array in arrays]
    keys, inverse = np.unique(np.ravel_multi_index(arrays, sizes), return_inverse=True)
    combinations = np.stack(np.unravel_index(keys, sizes), axis=1).tolist()
    table = np.array([function(*numbers) for numbers in combinations])
    return table[inverse.reshape(arrays[0].shape)]


def coded(column: Any, words: tuple[Any, ...]) -> Any:
    """Each word's position among `words`."""
    return sum((number * (column == word) for number, word in enumerate(words)), np.array(0))


def floor_power_of_two(value: Any) -> Any:
    return 1 << (clog2(value + 1) - 1)
