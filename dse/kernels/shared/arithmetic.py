"""Whole-number helpers that take a number or a column alike."""

from typing import Any

import numpy as np


def ceil_div(top: Any, bottom: Any) -> Any:
    return -(-top // bottom)


def round_up(value: Any, multiple: Any) -> Any:
    return ceil_div(value, multiple) * multiple


def clog2(value: Any) -> Any:
    """SystemVerilog's $clog2."""
    return np.frexp(value - 1)[1].astype(np.int64)


def floor_power_of_two(value: Any) -> Any:
    return 1 << (clog2(value + 1) - 1)
