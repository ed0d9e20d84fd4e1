"""The logits: the user's, or the sample that we ship."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dse.core.errors import SpecError, under
from dse.core.formats import finite, numeric
from dse.kernels.shared.arrays import read_array, repeated, vit_heads
from dse.kernels.softmax.arithmetic import MASKED
from dse.kernels.softmax.workload import MAX_LENGTH, MAX_LOGITS, SoftmaxWorkload

# With its sign. The sample stays within ±32, but other heads of the same model reach 101.
USUAL_WHOLE_BITS = 8


def as_rows(given: Any) -> NDArray[np.float64]:
    if (x := numeric(given)).size > MAX_LOGITS:
        raise SpecError(f"has {x.size:,} logits, and they stop at {MAX_LOGITS:,}")
    x = x.astype(float, copy=False)
    if not np.isfinite(x).all():
        x = finite(np.maximum(x, MASKED))
    if x.size == 0 or x.ndim == 0:
        raise SpecError("it is empty: it has no rows")
    return x.reshape(-1, x.shape[-1])


def logits(workload: SoftmaxWorkload) -> NDArray[np.float64]:
    if workload.data is None:
        heads = vit_heads()
        q, k = (heads[name].astype(float) for name in "qk")
        sample = as_rows(q @ k.transpose(0, 2, 1) / math.sqrt(q.shape[-1]))
        rows, length = workload.rows or len(sample), workload.length or sample.shape[1]
        if rows * length > MAX_LOGITS:
            raise SpecError(f"rows × length stops at {MAX_LOGITS:,}", ("workload", "rows"))
        return repeated(sample[:: max(len(sample) // rows, 1)], (rows, length))
    with under("workload", "data"):
        x = as_rows(read_array(workload.data))
        if (workload.rows or len(x), workload.length or x.shape[1]) != x.shape:
            raise SpecError(f"has {len(x)} rows of {x.shape[1]}; leave `rows` and `length` out")
        if x.shape[1] > MAX_LENGTH:
            raise SpecError(f"its rows have {x.shape[1]:,} values, and stop at {MAX_LENGTH:,}")
    return x


def whole_bits(workload: SoftmaxWorkload, x: NDArray[Any]) -> int:
    """Enough for every logit that has any weight. Masked ones, far below the rest, saturate."""
    if workload.data is None:
        return USUAL_WHOLE_BITS
    peaks = x.max(axis=1)
    lows = np.maximum(x.min(axis=1), peaks - 20)[peaks > MASKED]
    reach = max(peaks.max(), -lows.min(initial=0), 1.0)
    return min(math.frexp(reach)[1] + 1, 20)
