"""One design's metrics, at any fidelity."""

from collections import Counter
from typing import Any

import numpy as np

from dse.core.errors import Mismatch
from dse.core.kernel import ExternalKernel, SimulatedKernel
from dse.core.metrics import FIDELITIES, Metrics
from dse.core.space import Params, as_columns
from dse.core.task import Task


def evaluate(task: Task, params: Params, fidelity: str) -> Metrics:
    """Each metric comes from the highest fidelity, up to `fidelity`, that yields it."""
    if isinstance(task.kernel, ExternalKernel):
        return judged(task, task.kernel.figures(params, fidelity))
    metrics = Metrics({}, {})
    modelled = task.calibrated(task.kernel.model(as_columns(params)))
    found: dict[str, dict[str, Any]] = {"model": modelled}
    if fidelity != "model":
        assert isinstance(task.kernel, SimulatedKernel)
        found["sim"] = task.kernel.measure(params)
        if fidelity == "rtl":
            found["rtl"] = _rtl(task, task.kernel, params)
    if fidelity == "synth":
        from dse.export.measure import synthesise

        found["synth"] = synthesise(task, params)
    for source, values in found.items():
        known = (metric for metric in task.kernel.metrics if metric.name in values)
        figures = {m.name: m.readable(np.ravel(values[m.name])).item() for m in known}
        metrics = metrics.refined(figures, source)
    return judged(task, metrics)


def judged(task: Task, metrics: Metrics) -> Metrics:
    """Adds `feasible`, which is as sure as the least sure figure that it rests on."""
    judged_on = [metrics.fidelity[c.metric] for c in task.limits if c.metric in metrics]
    feasible = not any(task.excesses(metrics).values())
    unlimited = "measured" if "measured" in metrics.fidelity.values() else "model"
    return metrics.refined(
        {"feasible": feasible}, min(judged_on, key=FIDELITIES.index, default=unlimited)
    )


def _rtl(task: Task, kernel: SimulatedKernel[Any, Any], params: Params) -> dict[str, Any]:
    from dse.export.measure import simulate_rtl

    totals: Counter[str] = Counter()
    for part, repeats in kernel.runs():
        inputs = part.inputs({})
        run, measured = simulate_rtl(task.with_kernel(part), params, inputs)
        if not np.array_equal(run.output, part.reference(params, inputs)):
            raise Mismatch(f"the RTL's output differs from NumPy's for {params}")
        for name, value in (measured | {"cycles": run.cycles}).items():
            totals[name] += repeats * value
    return dict(totals) | kernel.timing(params, totals["cycles"])
