"""The right answer, in plain NumPy."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dse.kernels.aie.workload import AieWorkload


def product(a: NDArray[Any], b: NDArray[Any], workload: AieWorkload) -> NDArray[Any]:
    """Integers are exact until they are scaled to fit. Floating point is left in float64."""
    if workload.operand == "int32":
        upper, lower = (half @ b.astype(np.int64) for half in np.divmod(a.astype(np.int64), 2**16))
        sums = upper.astype(object) * 2**16 + lower
    else:
        sums = a.astype(np.float64) @ b.astype(np.float64)
        if workload.is_float:
            return np.asarray(sums)
        sums = sums.astype(np.int64)  # exact: no sum of 65,535 16-bit products reaches 2**53
    unit = 2**workload.shift
    scaled, twice_the_rest = sums // unit, 2 * (sums % unit)
    if workload.rounding != "floor":
        tie_goes_up = workload.rounding == "half_up" or scaled % 2 == 1
        scaled = scaled + ((twice_the_rest > unit) | (twice_the_rest == unit) & tie_goes_up)
    limits = np.iinfo(workload.result)
    if workload.overflow == "wrap":
        scaled = (scaled - limits.min) % 2**limits.bits + limits.min
    return np.asarray(np.clip(scaled, limits.min, limits.max), workload.result)
