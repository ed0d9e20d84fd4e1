"""The guided sampler: it proposes from the model's front and from just behind it."""

from abc import abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray
from optuna import Study
from optuna.distributions import BaseDistribution
from optuna.samplers import BaseSampler
from optuna.trial import FrozenTrial, TrialState

from dse.core.space import Columns, Params
from dse.core.task import Task
from dse.search import pareto
from dse.search.diagnosis import nothing_feasible, sample_points
from dse.search.screen import Points, Screening, cost_rows, model_at, nearest, thinned, total_excess
from dse.search.trials import distributions, metrics_of, tried

_POOL_PER_TRIAL = 10
_MAX_POOL = 50_000
# While nothing feasible is known, a design that the model says misses by this much is worth a try.
_NEAR_MISS = 0.05


class Proposer(BaseSampler):
    """A sampler that chooses whole designs, and can say that it has none to offer."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self._proposal: Params | None = None

    @abstractmethod
    def _next(self, study: Study) -> Params | None: ...

    def propose(self, study: Study) -> Params | None:
        """The design that the next trial will take, or None when no promising one is left."""
        self._proposal = self._next(study)
        return self._proposal

    def infer_relative_search_space(
        self, study: Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        return distributions(self._task.space)

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        proposal, self._proposal = self._proposal or self._next(study), None
        return proposal or {}

    def sample_independent(
        self,
        study: Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        raise ValueError(f"the guided sampler has no value left to propose for {param_name}")


def first_hopes(task: Task, screening: Screening) -> Points:
    """The model's front or, if it has none, the design that it says misses narrowly."""
    if len(screening.points):
        return screening.points
    points = nearest(task, sample_points(task))[None]
    if total_excess(task, model_at(task, points)).min() > _NEAR_MISS:
        raise nothing_feasible(task)
    return points


def ends_and_knee(task: Task, front: Columns) -> list[int]:
    costs = cost_rows(task, front)
    if len(costs) == 0:
        return []
    signs = [sign for name, sign in task.objectives.items() if name in front]
    best = [pareto.best_in(costs, objective) for objective in range(len(signs))]
    return [pareto.knee(costs, signs), *best, *np.argmax(costs, axis=0).tolist()]


class GuidedSampler(Proposer):
    def __init__(self, task: Task, screening: Screening) -> None:
        super().__init__(task)
        space, front = task.space, screening.points
        pool = first_hopes(task, screening)
        wanted = min(_POOL_PER_TRIAL * task.search.trials, _MAX_POOL, space.size)
        pool = space.neighbours(pool)
        while len(pool) < wanted:
            pool = space.neighbours(pool)
        pool = thinned(task, pool)
        # The front goes first, so that it wins ties.
        points = list(dict.fromkeys(map(tuple, np.vstack([front, pool]).tolist())))
        self._points = np.array(points)
        self._row_of = {point: row for row, point in enumerate(points)}
        self._places = self._points / np.maximum(np.array(space.shape) - 1, 1)

        self._model = model_at(task, self._points)
        used = [*task.objectives, *(c.metric for c in task.limits if c.metric in self._model)]
        self._learned = [name for name in dict.fromkeys(used) if not task.metrics[name].words]
        # A metric that the model lacks is learned from the trials alone.
        ones = np.ones(len(self._points))
        self._predicted = np.stack([self._model.get(n, ones) for n in self._learned], axis=1)
        self._log_errors = np.zeros(self._predicted.shape)
        self._weights = np.full(self._predicted.shape, 1e-9)
        self._arithmetic = self._points[
            :, [name in task.kernel.arithmetic for name in space.values]
        ]
        self._numeric = np.array([task.metrics[name].numeric for name in self._learned])

        self._untried = np.ones(len(self._points), bool)
        self._seen: set[int] = set()
        self._feasible_costs = np.empty((0, len(task.objectives)))
        self._landmarks = ends_and_knee(task, {n: c[: len(front)] for n, c in self._model.items()})

    def _learn(self, study: Study) -> None:
        """Takes in new trials. Each corrects the model most for the designs nearest to it."""
        for trial in tried(study):
            if trial.number in self._seen or trial.params.keys() != self._task.space.values.keys():
                continue
            row = self._row_of.get(self._task.space.point(trial.params))
            if row is not None:
                self._untried[row] = False
            if trial.state.is_finished():
                self._seen.add(trial.number)
            if trial.state != TrialState.COMPLETE:
                continue
            metrics = metrics_of(trial)
            if metrics["feasible"]:
                costs = list(self._task.costs(metrics).values())
                self._feasible_costs = np.vstack([self._feasible_costs, costs])
            if row is not None:
                measured = np.array([metrics[name] for name in self._learned])
                usable = (measured > 0) & (self._predicted[row] > 0)
                ratio = np.divide(
                    measured, self._predicted[row], np.ones(len(usable)), where=usable
                )
                distance = np.square(self._places - self._places[row]).sum(axis=1, keepdims=True)
                alike = self._numeric & (self._arithmetic == self._arithmetic[row]).all(
                    axis=1, keepdims=True
                )
                weight = np.where(alike, 1e30, 1 / np.square(distance + 1e-4))
                self._log_errors += weight * np.log(ratio)
                self._weights += weight

    def _next_row(self) -> int | None:
        for row in self._landmarks:
            if self._untried[row]:
                return row
        corrected = self._predicted * np.exp(self._log_errors / self._weights)
        metrics = self._model | dict(zip(self._learned, corrected.T, strict=True))
        excess = np.where(self._untried, total_excess(self._task, metrics), np.inf)
        if excess.min() > 0:
            worth_it = len(self._feasible_costs) == 0 and excess.min() <= _NEAR_MISS
            return int(np.argmin(excess)) if worth_it else None
        rows = np.flatnonzero(excess == 0)
        costs = cost_rows(self._task, metrics)[rows]
        leading = pareto.nondominated(costs)
        return int(rows[leading][self._most_useful(costs[leading])])

    def _most_useful(self, costs: NDArray[np.float64]) -> np.intp:
        """The one that would extend the front furthest from any trial; or else the least behind."""
        known = self._feasible_costs[pareto.nondominated(self._feasible_costs)]
        if len(known) == 0:
            return np.intp(0)
        both = pareto.scaled(np.vstack([costs, known]), list(self._task.objectives.values()))
        lead = np.full((len(costs), len(known)), -np.inf)
        distance = np.zeros_like(lead)
        for column in both.T:
            ahead = column[len(costs) :] - column[: len(costs), None]
            lead, distance = np.maximum(lead, ahead), distance + ahead * ahead
        extends, gap = lead.min(axis=1) > 0, distance.min(axis=1)
        return np.argmax(gap * extends) if extends.any() else np.argmin(gap)

    def _next(self, study: Study) -> Params | None:
        self._learn(study)
        row = self._next_row()
        return None if row is None else self._task.space.params(self._points[row])
