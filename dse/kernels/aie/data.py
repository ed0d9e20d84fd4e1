"""The operands: the user's, or random ones."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dse.core.errors import SpecError, under
from dse.core.formats import Format, finite
from dse.core.kernel import Inputs
from dse.kernels.aie.datapath import as_float
from dse.kernels.aie.workload import AieWorkload
from dse.kernels.shared.arrays import checked_arrays, read_arrays

MAX_VALUES = 1 << 28
EXACT_FLOAT_SUM = 1 << 22  # whole numbers add up to this in any order with no rounding


def shapes(workload: AieWorkload) -> dict[str, tuple[int, ...]]:
    return {"a": (workload.m, workload.k), "b": (workload.k, workload.n)}


def checked(workload: AieWorkload, given: dict[str, Any]) -> Inputs:
    def encode(values: Any) -> NDArray[Any]:
        if not workload.is_float:
            return Format.parse(workload.dtype).encode(values)
        with np.errstate(over="ignore"):
            rounded = as_float(finite(values), workload.dtype)
        if np.isinf(rounded).any():
            raise SpecError(f"{np.abs(values).max():g} does not fit {workload.dtype}")
        return rounded

    return checked_arrays(given, shapes(workload), encode)


def users_inputs(workload: AieWorkload) -> Inputs:
    assert workload.data is not None
    with under("workload", "data"):
        return checked(workload, read_arrays(workload.data))


def random_inputs(workload: AieWorkload, sum_bits: int) -> Inputs:
    """Small enough that few results saturate, since a saturated result hides mistakes."""
    if workload.is_float:
        rng = _generator(workload)
        return {
            name: as_float(2 * rng.random(shape, np.float32) - 1, workload.dtype)
            for name, shape in shapes(workload).items()
        }
    room = np.iinfo(workload.result).max * 2**workload.shift / workload.k**0.5
    safe = 1 << workload.safe_operand_bits(sum_bits) - 1
    return _whole(workload, min(max(math.isqrt(int(room)), 1), _largest(workload), safe))


def extreme_inputs(workload: AieWorkload, sum_bits: int) -> Inputs:
    """The first two rows of A and columns of B give the largest sums of either sign.

    Every other one of the rest is coarse, so that many of their sums tie when they are rounded.
    """
    largest = _largest(workload)
    inputs = _whole(workload, largest)
    if workload.shift:
        modest = random_inputs(workload, sum_bits)
        step = min(1 << (workload.shift - 1) // 2, largest // 2)
        for name, lines in (("a", np.s_[::2]), ("b", np.s_[:, ::2])):
            inputs[name][lines] = modest[name][lines] - np.fmod(modest[name][lines], step)
    for matrix in (inputs["a"], inputs["b"].T):
        matrix[:1], matrix[1:2] = -largest, largest - 1
    return inputs


def _largest(workload: AieWorkload) -> int:
    """An operand's magnitude. For floating point, one whose sums need no rounding."""
    if workload.is_float:
        return min(math.isqrt(EXACT_FLOAT_SUM // workload.k), 256)
    return -Format.parse(workload.dtype).low


def _whole(workload: AieWorkload, magnitude: int) -> Inputs:
    """Whole numbers about zero: a bias would make long sums saturate."""
    rng = _generator(workload)
    kind = "float32" if workload.is_float else workload.operand
    most = max(magnitude - 1, 1)
    return {
        name: rng.integers(-most, most, shape, np.int32, endpoint=True).astype(kind)
        for name, shape in shapes(workload).items()
    }


def _generator(workload: AieWorkload) -> np.random.Generator:
    if max(workload.m * workload.n, *map(math.prod, shapes(workload).values())) > MAX_VALUES:
        raise SpecError(f"random data stops at {MAX_VALUES:,} values in a matrix")
    return np.random.default_rng(0)
