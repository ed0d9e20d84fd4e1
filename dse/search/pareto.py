"""Pareto fronts. Costs are arrays of designs × objectives, in which less is better."""

from collections.abc import Sequence
from typing import Any

import moocore
import numpy as np
from numpy.typing import NDArray

Costs = NDArray[np.float64]

_TABLE_CELLS = 1 << 16
_RIVALS = 1024  # rows of a front that are compared at once


def nondominated(costs: Costs) -> NDArray[np.bool_]:
    """Of rows that are equal, only the first counts."""
    if len(costs) == 0 or costs.shape[1] == 1:
        return np.isin(np.arange(len(costs)), np.argsort(costs[:, 0], kind="stable")[:1])
    mask: NDArray[np.bool_] = moocore.is_nondominated(costs, keep_weakly=False)
    return mask


def front_order(costs: Costs, tie_breaks: Sequence[NDArray[Any]] = ()) -> NDArray[np.intp]:
    """The front's rows, sorted by cost: for each cost vector, the least in `tie_breaks`."""
    order = np.lexsort([*tie_breaks[::-1], *costs.T[::-1]])
    ordered = costs[order]
    is_new = np.ones(len(order), bool)
    is_new[1:] = (ordered[1:] != ordered[:-1]).any(axis=1)
    return order[is_new][nondominated(ordered[is_new])]


def scaled(costs: Costs, signs: Sequence[int], span: Costs | None = None) -> Costs:
    """The objectives' logarithms, min-max scaled so that `span` runs from 0 (best) to 1.

    An objective that is not positive throughout is scaled as it is.
    """
    both = np.vstack([costs, costs if span is None else span]) * signs
    both = np.log(both, out=both, where=(both > 0).all(axis=0)) * signs
    low, high = both[len(costs) :].min(axis=0), both[len(costs) :].max(axis=0)
    result: Costs = (both[: len(costs)] - low) / np.where(high > low, high - low, 1)
    return result


def knee(costs: Costs, signs: Sequence[int]) -> int:
    return int(np.argmin(np.square(scaled(costs, signs)).sum(axis=1)))


def best_in(costs: Costs, objective: int) -> int:
    return int(np.lexsort([*costs.T[::-1], costs[:, objective]])[0])


def unbeaten(front: Costs, costs: Costs) -> NDArray[np.intp]:
    """The rows of `costs` that no row of `front` dominates.

    Sets of the front's rows are bits. Those that are no worse in an objective are the first few in
    its order, and one that is no worse in any, and less in their sum, dominates.
    """
    rows = np.arange(len(costs))
    for start in range(0, len(front), _RIVALS):
        rivals, own = front[start : start + _RIVALS], costs[rows]
        beaten_by = _at_most(sum(rivals.T), np.nextafter(sum(own.T), -np.inf))
        for theirs, limits in zip(rivals.T, own.T, strict=True):
            beaten_by &= _at_most(theirs, limits)
        rows = rows[~beaten_by.any(axis=1)]
    return rows


def _at_most(values: Any, limits: Any) -> Any:
    """For each limit, the set of the values that are within it."""
    order = np.argsort(values)
    sets = np.zeros((len(values) + 1, -(-len(values) // 64)), np.uint64)
    sets[np.arange(len(values)) + 1, order // 64] = 1 << (order % 64).astype(np.uint64)
    return np.bitwise_or.accumulate(sets).take(values[order].searchsorted(limits, "right"), axis=0)


def could_join(front: Costs, costs: Sequence[NDArray[Any]]) -> NDArray[np.bool_]:
    """False only for designs that `front` dominates. `costs` are broadcastable columns.

    It looks up, for each design, the best that the front does in one objective while being no
    worse in the others.
    """
    if len(front) == 0:
        return np.array(True)
    levels = [np.unique(column) for column in front.T]
    finest = int(np.argmax([len(level) for level in levels]))
    others = [j for j in range(len(levels)) if j != finest]
    most = int(_TABLE_CELLS ** (1 / max(len(others), 1)))
    edges = [levels[j][::-1][:: -(-len(levels[j]) // most)][::-1] for j in others]
    best = np.full([len(edge) + 1 for edge in edges] + [1], np.inf)
    cells = [np.searchsorted(edge, front[:, j]) + 1 for j, edge in zip(others, edges, strict=True)]
    np.minimum.at(best, (*cells, np.zeros(len(front), int)), front[:, finest])
    cell: Any = 0
    for axis, (j, edge) in enumerate(zip(others, edges, strict=True)):
        np.minimum.accumulate(best, axis=axis, out=best)
        cell = cell * (len(edge) + 1) + np.searchsorted(edge, costs[j], side="right")
    joins: NDArray[np.bool_] = costs[finest] <= best.ravel()[cell]
    return joins
