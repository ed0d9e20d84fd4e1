"""How far probabilities are from float64's."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dse.core.metrics import ERRORS, Metric, error_metric

METRICS = (
    *ERRORS,
    error_metric("kl_divergence", "KL divergence", "of a row from float64's, on average, in nats"),
    error_metric("argmax_agreement", "Arg-max agreement", "share of rows with the same top", -1),
)
DEFAULT_BOUND = 0.01


def default_bound(name: str, errors: Iterable[Metric], bounded: set[str]) -> list[str]:
    """On the metric of that name, unless the spec bounds one of the errors itself."""
    stated = bounded & {metric.name for metric in errors}
    return [] if stated else [f"{name} <= {DEFAULT_BOUND}"]


def errors(found: NDArray[Any], truth: NDArray[Any]) -> list[float]:
    misses = np.abs(found - truth)
    return [float(misses.max()), float(np.sqrt(np.square(misses).mean()))]


def row_errors(found: NDArray[Any], truth: NDArray[Any], place: float) -> list[float]:
    """The figures of `METRICS`. For the divergence, probabilities are at least half a `place`."""
    floored = np.maximum(found, place / 2)
    floored /= floored.sum(axis=-1, keepdims=True)
    divergence = (truth * np.log(np.maximum(truth, 1e-300) / floored)).sum(axis=-1).mean()
    top = np.take_along_axis(truth, found.argmax(axis=-1, keepdims=True), axis=-1)
    agreement = (top == truth.max(axis=-1, keepdims=True)).mean()
    return [*errors(found, truth), max(float(divergence), 0.0), float(agreement)]


def hardest_rows(logits: NDArray[Any], truth: NDArray[Any], most_logits: int) -> NDArray[np.intp]:
    """A fixed sample: the rows that are worst for each kind of error, and others evenly spread."""
    count = max(most_logits // logits.shape[1], 16)
    if len(logits) <= count:
        return np.arange(len(logits))
    top = truth.max(axis=1)
    tail = np.where(truth < 1e-3, truth, 0).sum(axis=1)
    # An error in a logit moves p by p(1 - p), and weights that round to zero move it by p·tail.
    # Equal logits, such as those of repeated keys, move together.
    others = 1 - top * (truth >= top[:, None] * (1 - 1e-9)).sum(axis=1)
    hardness = (top * others, top * tail, tail, np.abs(logits).max(axis=1))
    shares = (count // 2, count // 8, count // 16, count // 16)
    # Rows that repeat, as the sample data's do at larger sizes, count once.
    ranked = (np.unique(-key.astype(np.float32), return_index=True)[1] for key in hardness)
    hardest = [rows[:share] for rows, share in zip(ranked, shares, strict=True)]
    spread = np.linspace(0, len(logits) - 1, count // 4).astype(np.intp)
    return np.unique(np.concatenate([*hardest, spread]))
