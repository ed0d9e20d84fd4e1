"""The guided sampler for expensive trials.

It learns each metric, or the model's error in it, and tries the designs that are likeliest to lie
on the front.
"""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
from optuna import Study
from scipy.special import ndtr
from threadpoolctl import ThreadpoolController

from dse.core.space import Columns, Params, distinct
from dse.core.task import Task
from dse.search import pareto
from dse.search.guided import Proposer, ends_and_knee, first_hopes
from dse.search.screen import Points, Screening, model_at
from dse.search.surrogate import Floats, Surrogate
from dse.search.trials import metrics_of, tried

_POOL = 1500  # designs that get the full prediction for each batch
_DRAWS = 24
_REMEMBERED = 400  # trials in a surrogate, whose cost is cubic in them
_HOPELESS = 0.01  # chance of being feasible
# Batches take turns to trust the surrogate's spread in full, hardly at all, and in part.
_BOLDNESS = (1, 0.15, 0.4)


class LearningSampler(Proposer):
    def __init__(self, task: Task, screening: Screening | None) -> None:
        super().__init__(task)
        self._space, self._rng = task.space, np.random.default_rng(task.search.seed)
        self._surrogates: dict[str, Surrogate] = {}
        self._tried: set[tuple[int, ...]] = set()
        self._results: dict[int, tuple[tuple[int, ...], Any]] = {}  # by trial
        self._leaders = np.empty((0, len(task.space.shape)), np.int64)  # the predicted front
        self._batch: list[tuple[int, ...]] = []
        self._moods = itertools.cycle(_BOLDNESS)
        self._modelled = screening is not None
        self._threads = ThreadpoolController()
        if screening:
            self._leaders = first_hopes(task, screening)
            rows = ends_and_knee(task, model_at(task, self._leaders))
            self._batch = list(map(tuple, self._leaders[rows].tolist()))

    def _next(self, study: Study) -> Params | None:
        for trial in tried(study):
            if trial.number in self._results or trial.params.keys() != self._space.values.keys():
                continue
            self._tried.add(point := self._space.point(trial.params))
            if trial.state.is_finished():
                self._results[trial.number] = point, metrics_of(trial)
        self._batch = [point for point in self._batch if point not in self._tried]
        if not self._batch:
            with self._threads.limit(limits=1):  # the cores are for the trials
                self._batch = list(map(tuple, self._plan().tolist()))
        return self._space.params(self._batch[0]) if self._batch else None

    def _untried(self, points: Points) -> Points:
        points = distinct(points)
        points = points[[tuple(point) not in self._tried for point in points.tolist()]]
        return points[model_at(self._task, points)["legal"]] if len(points) else points

    def _plan(self) -> Points:
        """The next few designs."""
        task, results = self._task, list(self._results.values())
        enough = 2 if self._modelled else 3 + len(self._space.shape)
        built = [(p, m) for p, m in results if task.objectives.keys() <= m.keys()]
        if len(built) == 1 and len(results) > enough:
            near = self._untried(self._space.neighbours(np.array([built[0][0]])))
            if len(near):
                return self._rng.permutation(near)[:1]
        if len(built) < 2 or len(results) < enough:
            return self._unexplored()
        front, self._boldness = self._front(built), next(self._moods)
        self._fit(results, built, front)
        pool = self._pool(np.array([built[row][0] for row in front] or [p for p, _ in built]))
        if len(pool) == 0:
            return pool
        known = np.array([[*task.costs(built[row][1]).values()] for row in front])
        known = known.reshape(-1, len(task.objectives))
        wins, chances = np.zeros(len(pool)), np.zeros(len(pool))
        for costs, feasible in self._drawn(pool, _DRAWS):
            rows = np.flatnonzero(feasible)
            leading = pareto.nondominated(np.vstack([known, costs[rows]]))[len(known) :]
            wins[rows[leading]] += 1
            chances[rows] += 1 / _DRAWS
        hopeful = (chances > _HOPELESS) | (len(front) == 0)
        order = np.lexsort([self._rng.random(len(pool)), -chances, -wins])
        order = order[hopeful[order]]
        self._leaders = pool[order[:100]]
        size = max(min(len(results) // 20, 3), task.search.workers)
        return pool[order[:size]]

    def _unexplored(self) -> Points:
        """While there is little to learn from: the model's front, or else far from all trials."""
        pool = self._untried(self._leaders)
        if len(pool) == 0:
            pool = self._untried(self._space.random(self._task.affordable(2000), self._rng))
        pool = self._rng.permutation(pool)[:4]
        if len(pool) == 0 or not self._tried:
            return pool[:1]
        steps = (pool[:, None] - np.array(list(self._tried))) / self._space.shape
        return pool[[np.square(steps).sum(axis=2).min(axis=1).argmax()]]

    def _front(self, built: list[Any]) -> list[int]:
        rows = np.flatnonzero([metrics["feasible"] for _, metrics in built])
        costs = np.array([[*self._task.costs(built[row][1]).values()] for row in rows])
        found: list[int] = rows[pareto.nondominated(costs)].tolist() if len(rows) else []
        return found

    def _fit(self, results: list[Any], built: list[Any], front: list[int]) -> None:
        task = self._task
        rows = list(dict.fromkeys([*front, *range(len(built) - 1, -1, -1)]))[:_REMEMBERED]
        kept = [built[row] for row in sorted(rows)]
        points = np.array([point for point, _ in kept])
        model = model_at(task, points)
        # A limit that neither a trial nor the model comes near needs no surrogate.
        limited = [
            limit.metric
            for limit in task.limits
            if limit.metric in kept[0][1] and not task.metrics[limit.metric].words
            if limit in task.constraints
            or any(not limit.holds(m.get(limit.metric, 0) * 2.0**limit.sign) for _, m in kept)
        ]
        self._in_logs: dict[str, bool] = {}
        for name in dict.fromkeys([*task.objectives, *limited]):
            values = np.array([metrics.get(name, np.nan) for _, metrics in kept], float)
            known = np.isfinite(values)
            self._in_logs[name] = bool((values[known] > 0).all())
            prior = self._scaled(name, model.get(name), len(points))[known]
            errors = self._scaled(name, values, len(points))[known] - prior
            surrogate = self._surrogates.setdefault(name, Surrogate(self._space))
            surrogate.fit(points[known], errors, prior)
        self._builds = None
        if len(built) < len(results):
            recent, whole = results[-_REMEMBERED:], {point for point, _ in built}
            labels = np.array([1.0 if point in whole else -1.0 for point, _ in recent])
            self._builds = self._surrogates.setdefault("", Surrogate(self._space))
            self._builds.fit(np.array([p for p, _ in recent]), labels, np.zeros(len(recent)))

    def _scaled(self, name: str, values: Floats | None, count: int) -> Floats:
        if values is None:
            return np.zeros(count)
        values = np.asarray(values, float)
        return np.nan_to_num(np.log(np.maximum(values, 1e-12)) if self._in_logs[name] else values)

    def _drawn(self, points: Points, draws: int) -> Iterator[tuple[Floats, Any]]:
        """Possible costs of these designs, and which are feasible. With no draws, the likeliest."""
        task, count = self._task, len(points)
        model, beliefs = model_at(task, points), {}
        for name in self._in_logs:
            prior = self._scaled(name, model.get(name), count)
            mean, spread = self._surrogates[name].predict(points, prior, spread=draws > 0)
            beliefs[name] = prior + mean, spread * self._boldness
        builds: Any = 1.0
        if self._builds:
            mean, spread = self._builds.predict(points, np.zeros(count), spread=draws > 0)
            builds = ndtr(mean / (spread + 1e-9)) if draws else mean > -0.3
        for _ in range(max(draws, 1)):
            metrics: Columns = dict(model)
            for name, (mean, spread) in beliefs.items():
                value = mean + spread * self._rng.standard_normal(count)
                metrics[name] = np.exp(value) if self._in_logs[name] else value
            feasible = self._rng.random(count) < builds
            for limit in task.limits:
                if limit.metric in metrics:
                    feasible &= limit.holds(metrics[limit.metric])
            yield np.stack(list(task.costs(metrics).values()), axis=1), feasible

    def _pool(self, front: Points) -> Points:
        """Screens again: the corrected model's front is climbed from the trials' and the last."""
        space, rng, most = self._space, self._rng, self._task.affordable(_POOL)
        if space.size <= most:
            return self._untried(space.random(most, rng))
        parents = np.vstack([front, self._leaders])
        if len(pool := self._untried(self._bred(parents, most))):
            [(costs, feasible)] = self._drawn(pool, 0)
            parents = np.vstack([front, pool[feasible][pareto.nondominated(costs[feasible])]])
        near = rng.permutation(space.neighbours(parents))[: most // 2]
        pool = self._untried(
            np.vstack([parents, self._leaders, near, self._bred(parents, most // 2)])
        )
        return pool if len(pool) else self._untried(space.random(most, rng))

    def _bred(self, parents: Points, count: int) -> Points:
        """Children that take a few steps, mix with another parent, or jump in one parameter."""
        rng, shape = self._rng, np.array(self._space.shape)
        mothers, fathers = parents[rng.integers(len(parents), size=(2, count))]
        draw, strangers = rng.random(mothers.shape), rng.integers(shape, size=mothers.shape)
        stepped = np.clip(mothers + rng.choice([-2, -1, -1, 1, 1, 2], mothers.shape), 0, shape - 1)
        rate = rng.choice([0.1, 0.2, 0.3], (count, 1))
        children: Points = np.select(
            [draw < rate / 2, draw < rate * 1.3, draw < rate * 3],
            [strangers, fathers, stepped],
            mothers,
        )
        return children
