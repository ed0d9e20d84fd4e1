"""Pareto fronts. Costs are arrays of designs × objectives, in which less is better."""

from collections.abc import Sequence
from typing import Any

import moocore
import numpy as np
from numpy.typing import NDArray

Costs = NDArray[np.float64]

_TABLE_CELLS = 1 << 16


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
