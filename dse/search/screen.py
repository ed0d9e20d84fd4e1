"""The model's Pareto front over a whole space."""

import itertools
import logging
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dse.core.errors import SpecError
from dse.core.space import Columns, distinct, shape_of
from dse.core.task import Task
from dse.search.pareto import Costs, could_join, front_order, nondominated, unbeaten

EXACT_UP_TO = 10**8
BLOCK = 1 << 18  # designs in one call of the model
_WARM_UP = 1 << 13
_WORTH_CHECKING = 0.005  # a limit that rules out this share of designs saves more than it costs
# Once it has freed this much in one piece, glibc keeps twice that for reuse. Otherwise it returns
# each block's arrays to the system, and a third of the time goes on page faults.
_KEPT_BYTES = 31 << 20
_MAX_HOPES = 1 << 21  # designs whose best case is held at once

_log = logging.getLogger("dse")

Points = NDArray[np.int64]
Progress = Callable[[str, int, int], None]  # stage, done, total


def quiet(stage: str, done: int, total: int) -> None:
    """Progress that nobody watches."""


@dataclass(frozen=True)
class Screening:
    points: Points  # one for each distinct vector of objectives, sorted by them
    exact: bool


def model_at(task: Task, points: Points) -> Columns:
    """The model's metrics, each as long as `points`."""
    metrics = task.model(task.space.columns(points))
    return {name: np.broadcast_to(column, len(points)) for name, column in metrics.items()}


def thinned(task: Task, rows: Points) -> Points:
    """As many as the model can afford at once, evenly spread."""
    places = np.linspace(0, len(rows) - 1, task.affordable(len(rows)))
    return np.take(rows, places.round().astype(np.int64), axis=0)


def cost_rows(task: Task, metrics: Mapping[str, Any]) -> Costs:
    costs = list(task.costs(metrics).values())
    if not costs:
        raise SpecError("the model knows none of the objectives; add one that it does")
    return np.stack(costs, axis=1).astype(np.float64)


def tie_breaks(task: Task, metrics: Mapping[str, Any]) -> list[NDArray[Any]]:
    """Among designs that tie in the objectives, take the one that is best in other ways."""
    return [
        np.asarray(metrics[name]) for name in (*task.kernel.objectives, "lut") if name in metrics
    ]


class _Front:
    def __init__(self, task: Task) -> None:
        self.task = task
        self.points: Points = np.empty((0, len(task.space.shape)), np.int64)
        self.costs: Costs = np.empty((0, 0))
        self._ties: Costs = np.empty((0, 0))
        self._climbed = np.empty(0, bool)

    def offer(self, points: Points) -> None:
        if len(points) == 0:
            return
        metrics = model_at(self.task, points)
        costs = cost_rows(self.task, metrics)
        rows = np.flatnonzero(metrics["feasible"] & could_join(self.costs, list(costs.T)))
        ties = np.column_stack([*tie_breaks(self.task, metrics), points])
        found = [points[rows], costs[rows], ties[rows], np.zeros(len(rows), bool)]
        if len(self.points):
            held = self.points, self.costs, self._ties, self._climbed
            found = [np.concatenate(pair) for pair in zip(held, found, strict=True)]
        order = front_order(found[1], list(found[2].T))
        self.points, self.costs, self._ties, self._climbed = (part[order] for part in found)

    def offer_hopeful(self, points: Points, hopes: Costs) -> None:
        """Only those that could join with these costs."""
        self.offer(points[unbeaten(self.costs, hopes)])

    def frontier(self) -> Points:
        """The neighbours of the designs that have joined since it was last asked."""
        rows = np.flatnonzero(~self._climbed)[: BLOCK // 16]
        self._climbed[rows] = True
        return self.task.space.neighbours(self.points[rows]) if len(rows) else self.points[:0]


def screen(task: Task, progress: Progress = quiet) -> Screening:
    task.need_model("screening")
    front, rng = _Front(task), np.random.default_rng(task.search.seed)
    if task.kernel.model_budget < EXACT_UP_TO:
        if not (exact := _best_first(front, rng, progress)):
            _log.warning(
                f"this workload's model is too slow for all {task.space.size:,} designs, "
                "so only the most promising are modelled and its front is approximate"
            )
        return Screening(front.points, exact)
    front.offer(sample := task.space.random(_WARM_UP, rng))
    exact = task.space.size <= EXACT_UP_TO
    if not exact:
        _log.warning(
            f"{task.space.size:,} designs are too many to screen one by one, "
            "so the model is searched in batches and its front is approximate"
        )
        _explore(front, rng, progress)
    elif task.space.size > _WARM_UP:
        names = _deciding(front, sample)
        _climb(front, names, rounds=min(task.space.size // (4 * BLOCK), 8))
        _enumerate(front, names, progress)
    return Screening(front.points, exact)


def _hopeful(
    front: _Front, designs: Columns, names: Iterable[str] | None = None
) -> tuple[tuple[NDArray[np.intp], ...], Costs]:
    """Where the front's quick test lets designs through, and their costs at best."""
    task = front.task
    hopes = task.best_case(designs, names)
    costs = task.costs(hopes)
    passed = hopes["feasible"] & could_join(front.costs, list(costs.values()))
    where = np.unravel_index(np.flatnonzero(passed), passed.shape)
    known = {name: np.broadcast_to(hopes[name], passed.shape)[where] for name in costs}
    return where, cost_rows(task, known)


def _deciding(front: _Front, sample: Points) -> set[str]:
    """The objectives, and the metrics whose limits rule out many designs that those let through."""
    task, names = front.task, set(front.task.objectives)
    hopes = task.best_case(task.space.columns(sample))
    left = hopes["legal"] & could_join(front.costs, list(task.costs(hopes).values()))
    for limit in sorted(task.limits, key=lambda limit: limit.metric not in task.objectives):
        if limit.metric in hopes:
            holds = limit.holds(hopes[limit.metric])
            if limit.metric in names or np.mean(left & ~holds) > _WORTH_CHECKING:
                names.add(limit.metric)
                left = left & holds
    return names


def _climb(front: _Front, names: set[str], rounds: int) -> None:
    """A good front from the start rules out more of each block."""
    for _ in range(rounds):
        if len(near := front.frontier()):
            where, hopes = _hopeful(front, front.task.space.columns(near), names)
            front.offer_hopeful(near[where], hopes)


def _enumerate(front: _Front, names: set[str], progress: Progress) -> None:
    """Every design gets its best case in `names`, and those that could then join get the model."""
    task, done = front.task, 0
    np.empty(_KEPT_BYTES, np.uint8)
    points, hopes = [], []
    for block in task.space.blocks(2 * BLOCK):  # few of a grid's arrays are as large as it is
        where, costs = _hopeful(front, block.columns, names)
        points.append(block.points(where))
        hopes.append(costs)
        done += math.prod(shape_of(block.columns))
        if sum(map(len, points)) >= _WARM_UP or done == task.space.size:
            front.offer_hopeful(np.vstack(points), np.vstack(hopes))
            points, hopes = [], []
        progress("screen", done, task.space.size)


def _hopes(task: Task, rng: np.random.Generator) -> tuple[Points, Costs, bool]:
    """The designs that may be feasible and their best case; false if they are only a sample."""
    space, most = task.space, _MAX_HOPES if task.has_best_case else task.kernel.model_budget
    parts: Iterable[tuple[Columns, Callable[[Any], Points]]]
    if space.size <= most:
        parts = ((block.columns, block.points) for block in space.blocks(BLOCK))
    else:
        drawn = space.random(min(most, BLOCK), rng)
        parts = [(space.columns(drawn), drawn.__getitem__)]
    points, costs = [], []
    for designs, points_at in parts:
        where, hopes = _hopeful(_Front(task), designs)
        points.append(points_at(where))
        costs.append(hopes)
    return np.vstack(points), np.vstack(costs), space.size <= most


def _best_first(front: _Front, rng: np.random.Generator, progress: Progress) -> bool:
    """For a slow model. True if, within its budget, no design is left that could join the front.

    It takes turns between the designs with the best hopes and those next to the front.
    """
    task, budget = front.task, front.task.kernel.model_budget
    points, hopes, whole = _hopes(task, rng)
    tried: set[tuple[int, ...]] = set()

    def untried(some: Points) -> Points:
        return some.compress([tuple(point) not in tried for point in some.tolist()], axis=0)

    for turn in itertools.count():
        batch = points[:0]
        if turn % 3 and len(front.points) and task.has_best_case:
            near = untried(task.space.neighbours(front.points))
            batch = near[_hopeful(front, task.space.columns(near))[0]] if len(near) else near
        if len(batch) == 0:
            left = np.broadcast_to(could_join(front.costs, list(hopes.T)), len(hopes))
            points, hopes = points[left], hopes[left]
            if len(points) == 0:
                break
            rows = thinned(task, np.flatnonzero(nondominated(hopes)))
            batch = untried(points[rows])
            points, hopes = np.delete(points, rows, axis=0), np.delete(hopes, rows, axis=0)
        if len(tried) >= budget:
            whole = False
            break
        front.offer(batch := thinned(task, batch))
        tried.update(map(tuple, batch.tolist()))
        progress("screen", min(len(tried), budget), budget)
    progress("screen", budget, budget)
    return whole


def _explore(
    front: _Front, rng: np.random.Generator, progress: Progress, batches: int = 40
) -> None:
    """Breeds the front's designs with each other and with random ones."""
    space, size = front.task.space, BLOCK // 4
    for batch in range(batches):
        children = space.random(size, rng)
        if len(front.points) == 0:
            front.offer(nearest(front.task, children)[None])
        else:
            mothers, fathers = front.points[rng.integers(len(front.points), size=(2, size))]
            draw = rng.random(children.shape)
            children = np.where(draw < 0.2, children, np.where(draw < 0.4, fathers, mothers))
        front.offer(distinct(children))
        for _ in range(20):  # steps in one parameter, for as long as they improve the front
            front.offer(front.frontier())
        progress("screen", batch + 1, batches)


def total_excess(task: Task, metrics: Mapping[str, Any]) -> NDArray[np.float64]:
    """How far designs are from feasible: the sum of the shares by which they miss each limit."""
    total: NDArray[np.float64] = sum(task.excesses(metrics).values(), np.zeros(1))
    return np.where(metrics["legal"], total, np.inf)


def nearest(task: Task, points: Points) -> Points:
    """The design that misses its limits by least, found by descent from the best of `points`."""
    least = np.inf
    while True:
        excess = total_excess(task, model_at(task, points))
        best = points[np.argsort(excess, kind="stable")[:64]]
        if not 0 < excess.min() < least:
            found: Points = best[0]
            return found
        least, points = excess.min(), task.space.neighbours(best)
