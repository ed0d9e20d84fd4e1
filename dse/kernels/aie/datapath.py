"""The `sim` fidelity's arithmetic: a core's accumulators, then its shift, round and saturate."""

from typing import Any

import numpy as np
from ml_dtypes import bfloat16
from numpy.typing import NDArray

from dse.core.formats import bits_for
from dse.kernels.aie.geometry import Geometry


def as_float(values: NDArray[Any], dtype: str) -> NDArray[np.float32]:
    """Rounded to the nearest `dtype`. Users get bf16 as float32, which holds it exactly."""
    single = values.astype(np.float32)
    return single.astype(bfloat16).astype(np.float32) if dtype == "bf16" else single


def multiply(a: NDArray[Any], b: NDArray[Any], g: Geometry) -> NDArray[Any]:
    """Refuses operands whose sums would wrap, which only a design with no export can meet."""
    w, bits = g.workload, int(g.mmul.sum_bits)
    if w.is_float:
        return as_float(a @ b, w.result)
    sums = _exact(a, b, np.int64 if w.sum_bits < 64 else object)
    if bits < w.needed_bits and bits_for(min(int(sums.min()), -1), int(sums.max())) > bits:
        raise g.too_narrow()
    if w.shift and w.rounding != "floor":
        stays_even = w.rounding == "half_even" and (sums >> w.shift) & 1 == 0
        sums = sums + (1 << w.shift - 1) - stays_even
    scaled, limits = sums >> w.shift, np.iinfo(w.result)
    if w.overflow == "wrap":
        return np.asarray((scaled - limits.min & (1 << limits.bits) - 1) + limits.min, w.result)
    return np.asarray(scaled.clip(limits.min, limits.max), w.result)


def _exact(a: NDArray[Any], b: NDArray[Any], holder: type = np.int64) -> Any:
    """As on the device, a 32-bit product is four of 16 bits."""
    if a.itemsize < 4:
        return (a.astype(np.float64) @ b.astype(np.float64)).astype(np.int64)
    halves_a, halves_b = (
        [(x & 0xFFFF).astype(np.uint16), (x >> 16).astype(np.int16)] for x in (a, b)
    )
    (low, cross), (other_cross, high) = ([_exact(x, y) for y in halves_b] for x in halves_a)
    return (((high.astype(holder) << 16) + (cross + other_cross)) << 16) + low
