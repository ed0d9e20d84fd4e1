"""Why no design is feasible."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from dse.core.errors import Infeasible
from dse.core.metrics import show
from dse.core.space import Params
from dse.core.task import Task
from dse.search.evaluate import evaluate
from dse.search.screen import Points, model_at, nearest

_SAMPLE = 100_000


def sample_points(task: Task) -> Points:
    return task.space.random(task.affordable(_SAMPLE), np.random.default_rng(0))


def nothing_feasible(
    task: Task, tried: tuple[Params, Mapping[str, Any]] | None = None
) -> Infeasible:
    """`tried` is the trial that came nearest, if there was one."""
    if not task.has_model:
        lines = ["no trial is feasible.", *(_nearest(task, *tried) if tried else [])]
        return Infeasible("\n".join(lines))
    points = sample_points(task)
    metrics = model_at(task, points)
    failures = [(reason, ~legal) for legal, reason in task.kernel.rules(task.space.columns(points))]
    if not failures:
        failures.append(("it cannot be built", ~metrics["legal"]))
    failures += [(text, excess > 0) for text, excess in task.excesses(metrics).items()]
    which = "the" if len(points) == task.space.size else "a sample of"
    lines = [f"no feasible design. By the model, of {which} {len(points):,} designs:"]
    for reason, fails in failures:
        if count := np.broadcast_to(fails, len(points)).sum():
            lines.append(f"  {reason}: rules out {count:,} ({count / len(points):.1%})")
    if metrics["legal"].any():
        if tried is None:
            params = task.space.params(nearest(task, points))
            tried = params, evaluate(task, params, "model")
        lines += _nearest(task, *tried)
    return Infeasible("\n".join(lines))


def _nearest(task: Task, params: Params, metrics: Mapping[str, Any]) -> list[str]:
    named = "The nearest is " + " ".join(f"{n}={show(v)}" for n, v in params.items())
    return [named, *(f"  It misses {miss}" for miss in task.misses(metrics))]
