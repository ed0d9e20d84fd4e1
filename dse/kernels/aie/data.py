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

_MAX_VALUES = 1 << 28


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


def workload_inputs(workload: AieWorkload, sum_bits: int) -> Inputs:
    """What `workload.data` names, or else random operands."""
    if workload.data is None:
        return random_inputs(workload, sum_bits)
    with under("workload", "data"):
        return checked(workload, read_arrays(workload.data))


def random_inputs(workload: AieWorkload, sum_bits: int) -> Inputs:
    """Small enough that few results saturate, since a saturated result hides mistakes."""
    if workload.is_float:
        return _drawn(workload, 1)
    room = np.iinfo(workload.result).max * 2**workload.shift
    fitting = math.isqrt(int(room / math.sqrt(workload.k)))
    return _drawn(workload, min(max(fitting, 1), _largest(workload, sum_bits)))


def extreme_inputs(workload: AieWorkload, sum_bits: int) -> Inputs:
    """The first rows of A and columns of B give the largest sums of either sign."""
    largest = 2**20 if workload.is_float else _largest(workload, sum_bits)
    inputs = _drawn(workload, largest)
    for lines in (inputs["a"], inputs["b"].T):
        lines[:1], lines[1:2] = -largest, largest - (not workload.is_float)
    return inputs


def _largest(workload: AieWorkload, sum_bits: int) -> int:
    """The magnitude of operands whose sums the accumulators always hold."""
    return min(-np.iinfo(workload.dtype).min, math.isqrt((2 ** (sum_bits - 1) - 1) // workload.k))


def _drawn(workload: AieWorkload, magnitude: int) -> Inputs:
    if max(workload.m * workload.n, *map(math.prod, shapes(workload).values())) > _MAX_VALUES:
        raise SpecError(f"random data stops at {_MAX_VALUES:,} values in a matrix")
    rng = np.random.default_rng(0)
    return {
        name: as_float(rng.uniform(-magnitude, magnitude, shape), workload.dtype)
        if workload.is_float
        else rng.integers(-magnitude, magnitude, shape, workload.dtype)
        for name, shape in shapes(workload).items()
    }
