"""The `sim` fidelity's arithmetic: a core's accumulators, then its shift, round and saturate."""

import logging
from typing import Any

import numpy as np
from ml_dtypes import bfloat16
from numpy.typing import NDArray

from dse.kernels.aie.workload import AieWorkload

_log = logging.getLogger("dse")


def as_float(values: NDArray[Any], dtype: str) -> NDArray[np.float32]:
    """Rounded to the nearest `dtype`. Users get bf16 as float32, which holds it exactly."""
    single = values.astype(np.float32)
    return single.astype(bfloat16).astype(np.float32) if dtype == "bf16" else single


def multiply(a: NDArray[Any], b: NDArray[Any], w: AieWorkload, sum_bits: int) -> NDArray[Any]:
    if w.is_float:
        return as_float(a @ b, w.result)
    # Sums that wrap give the same bits in any order, so the cascade's order does not matter.
    sums = _exact(a, b)
    if w.can_overflow(sum_bits):
        exact, sums = sums, _wrapped(sums, sum_bits)
        if count := np.count_nonzero(exact != sums):
            _log.warning(
                f"{count:,} of the results are wrong, as they would be on the device: their sums "
                f"wrapped in its {sum_bits}-bit accumulators. Scale the operands down"
            )
    if w.shift and w.rounding != "floor":
        stays_even = w.rounding == "half_even" and (sums >> w.shift) & 1 == 0
        sums = sums + (1 << w.shift - 1) - stays_even
    scaled, limits = sums >> w.shift, np.iinfo(w.result)
    if w.overflow == "wrap":
        return _wrapped(scaled, limits.bits).astype(w.result)
    return np.asarray(scaled.clip(limits.min, limits.max), w.result)


def _exact(a: NDArray[Any], b: NDArray[Any]) -> Any:
    """As on the device, a 32-bit product is four of 16 bits."""
    if a.itemsize < 4:
        return (a.astype(np.float64) @ b.astype(np.float64)).astype(np.int64)
    halves_a, halves_b = (
        [(x & 0xFFFF).astype(np.uint16), (x >> 16).astype(np.int16)] for x in (a, b)
    )
    (low, cross), (other_cross, high) = ([_exact(x, y) for y in halves_b] for x in halves_a)
    return (((high.astype(object) << 16) + (cross + other_cross)) << 16) + low


def _wrapped(values: Any, bits: int) -> NDArray[Any]:
    half = 1 << bits - 1
    return np.asarray(((values + half) & (2 * half - 1)) - half)
