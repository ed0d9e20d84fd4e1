"""What the explorer is showing, apart from its widgets."""

import itertools
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from dse.api import Design, Problem, Result
from dse.core import html
from dse.core.errors import Infeasible, message
from dse.core.space import Params
from dse.core.task import Task
from dse.ui.explorer.jobs import Jobs
from dse.ui.plot import fronts

_NO_MODEL = "With no `estimate` of every objective, the front comes from trials. Press Search."


class State:
    def __init__(self, source: Problem | Result) -> None:
        self.lock = threading.RLock()  # held to change this, or the page
        self.jobs = Jobs(self.fail)
        self._watchers: list[Callable[[], None]] = []
        self._designs: dict[tuple[Any, ...], Design] = {}  # each remembers its measurements
        self._pins = itertools.count(1)
        self.pinned: dict[int, Design] = {}
        self.status = ""
        if isinstance(source, Problem) and source.result and not source.task.models_objectives:
            source = source.result
        self.result = source if isinstance(source, Result) else None
        self.problem = self._original = source.problem if isinstance(source, Result) else source
        self._trials = self.result.trials if self.result else None  # they outlast a move
        self.front: pd.DataFrame | None = None
        self.cloud: pd.DataFrame | None = None
        self.no_front = ""  # why
        try:
            if not (self.result or self.task.models_objectives):
                raise Infeasible(_NO_MODEL)
            self.params = source.pick().params
            self.front = source.front if isinstance(source, Result) else source.screen()
            self.cloud = fronts.cloud(source)
        except Infeasible as error:
            defaults = self.task.complete({})
            self.params = {name: column.item() for name, column in defaults.items()}
            self.no_front = str(error)
        self._build()

    @property
    def task(self) -> Task:
        return self.problem.task

    def watch(self, watcher: Callable[[], None]) -> None:
        self._watchers.append(watcher)

    @contextmanager
    def changing(self) -> Iterator[None]:
        with self.lock:
            yield
            for watcher in self._watchers:
                watcher()

    def say(self, status: str) -> None:
        with self.changing():
            self.status = status

    def fail(self, error: Exception) -> None:
        self.say(html.verdict(False, message(error)))

    def show(self, result: Result | None) -> None:
        """Takes in a search of the problem, which may still be running."""
        with self.changing():
            if result is None or result.problem is not self.problem:
                return
            self.result, self._trials = result, result.trials
            if not result.front.empty and self.task.kernel.rough_model:
                self.front, self.cloud, self.no_front = result.front, fronts.cloud(result), ""
            self._build()

    def set(self, params: Params) -> None:
        with self.changing():
            self.params = self.params | params
            self._build()

    def _build(self) -> None:
        self.design: Design | None = None
        self.illegal = ""
        try:
            design = self.problem.design(**self.params)
        except Infeasible as error:
            self.illegal = str(error)
        else:
            self.params = design.params
            self.design = self._designs.setdefault(tuple(self.params.values()), design)
            if self._trials is not None:
                self.design.recall(self._trials)

    def pin(self) -> None:
        with self.changing():
            if self.design and self.design not in self.pinned.values():
                self.pinned = self.pinned | {next(self._pins): self.design}

    def clear_pins(self) -> None:
        with self.changing():
            self.pinned, self._pins = {}, itertools.count(1)

    def move(self, device: str, constraints: list[str]) -> None:
        """Changes the problem. Another device brings its own clock and memory."""
        keys: dict[str, Any] = {"constraints": constraints}
        if device != self._original.task.platform.device.name:
            keys |= {"device": device, "clock_mhz": None, "memory": None}
        problem = self._original.replace(**keys)
        with self.changing():
            self.problem, self.result, self._designs = problem, None, {}
            self.front, self.cloud, self.no_front = None, None, ""
            self._build()
        self.jobs.start("screen", lambda: self._screen(problem))

    def _screen(self, problem: Problem) -> None:
        front, cloud, no_front = None, None, ""
        try:
            if not problem.task.models_objectives:
                raise Infeasible(_NO_MODEL)
            front, cloud = problem.screen(), problem.cloud()
        except Infeasible as error:
            no_front = str(error)
        with self.changing():
            if problem is self.problem:
                self.front, self.cloud, self.no_front = front, cloud, no_front

    def figures(self, design: Design) -> dict[str, Any]:
        """Its parameters and metrics, at the fidelity of the front where it is a trial on it."""
        assert self.front is not None
        same = [self.front[name].to_numpy() == value for name, value in design.params.items()]
        rows = np.flatnonzero(np.all(same, axis=0))
        if len(rows):
            return design.params | dict(self.front.iloc[rows[0]])
        return design.params | dict(
            design.metrics if self.task.kernel.rough_model else design.evaluate()
        )

    def standing(self) -> str:
        """Where the design lies against the front."""
        if self.front is None or self.design is None:
            return ""
        own = self.task.costs(self.figures(self.design))
        if own.keys() != self.task.objectives.keys() & set(self.front):
            return ""
        others = self.task.costs({name: self.front[name].to_numpy() for name in own})
        behind = np.array([own[name] - others[name] for name in own])
        if count := ((behind >= 0).all(axis=0) & (behind > 0).any(axis=0)).sum():
            return f"It is behind {count} of the {len(self.front)} designs on the front."
        return "It is on the front."
