"""Softmax in float64, and bit for bit as the hardware does it, in plain NumPy."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dse.kernels.shared.arithmetic import ceil_div
from dse.kernels.softmax.arithmetic import MASKED, Arithmetic

_BLOCK = 1 << 16  # logits worked on at once, which keeps them in the cache


class Steps(NamedTuple):
    """Those of `Arithmetic`, or the pipelines that were traced from them."""

    power: Callable[..., Any]  # from the rows as they are given
    weight: Callable[..., Any]
    inverse: Callable[..., Any]
    probability: Callable[..., Any]


def softmax(x: NDArray[Any]) -> NDArray[np.float64]:
    """A masked logit gets zero, even in a row that has no other."""
    weights = np.exp(x - x.max(axis=-1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True) * (x > MASKED))


def plain_steps(a: Arithmetic, power: Callable[..., Any]) -> Steps:
    def inverse(total: NDArray[Any]) -> Any:
        return a.to_inverse(total.astype(object)).astype(np.int64)

    def probability(weight: NDArray[Any], inverse: NDArray[Any]) -> Any:
        overflows = int(np.abs(weight).max()) * int(np.abs(inverse).max()) >= 2**62
        return a.to_probability(weight.astype(object if overflows else np.int64), inverse)

    return Steps(power, a.to_weight, inverse, probability)


def probabilities(
    a: Arithmetic, steps: Steps, x: NDArray[Any], lanes: int, partial_sums: int
) -> NDArray[np.int32]:
    """Along the last axis. Only `online` depends on the order in which the sum is taken."""
    rows = x.reshape(-1, x.shape[-1])
    count = max(1, _BLOCK // rows.shape[1])
    blocks = [slice(first, first + count) for first in range(0, len(rows), count)]
    weights, totals = np.empty(rows.shape, np.int32), np.empty((len(rows), 1), np.int64)
    for block in blocks:
        powers = steps.power(rows[block])
        if a.normalize == "online":
            peak, totals[block] = _online(a, steps, powers, lanes, partial_sums)
            weights[block] = steps.weight(powers, peak)
        else:
            peak = powers.max(axis=1, keepdims=True) * (a.normalize == "max")
            weights[block] = steps.weight(powers, peak)
            totals[block] = weights[block].sum(axis=1, keepdims=True, dtype=np.int64)
    inverses = steps.inverse(totals)
    for block in blocks:
        weights[block] = steps.probability(weights[block], inverses[block])
    return weights.reshape(x.shape)


def _online(
    a: Arithmetic, steps: Steps, rows: NDArray[Any], lanes: int, partial_sums: int
) -> tuple[NDArray[Any], NDArray[Any]]:
    """The running peak rises by whole powers of two, so that rescaling a sum is a shift."""
    count, length = rows.shape
    beats = np.full((ceil_div(length, lanes), lanes, count), a.power.low, rows.dtype)
    beats.reshape(-1, count)[:length] = rows.T  # NumPy is fast only along a long last axis
    peaks = np.maximum.accumulate(beats.max(axis=1)) | (1 << a.power_frac) - 1
    sums = steps.weight(beats, peaks[:, None]).sum(axis=1, dtype=np.int64)
    rises = np.minimum(np.diff(peaks.astype(np.int64) >> a.power_frac, axis=0), 63)
    totals = np.zeros((partial_sums, count), np.int64)
    totals[0] = sums[0]
    for beat, rise in enumerate(rises, 1):
        totals >>= rise
        totals[beat % partial_sums] += sums[beat]
    return peaks[-1][:, None], totals.sum(axis=0)[:, None]
