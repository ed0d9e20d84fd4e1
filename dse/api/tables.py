"""Designs as DataFrames."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from dse.core.errors import SpecError, choose
from dse.core.kernel import LayeredKernel
from dse.core.metrics import Metrics
from dse.core.space import Columns, Params, shape_of
from dse.core.task import Task
from dse.search import pareto
from dse.search.screen import cost_rows

if TYPE_CHECKING:
    import pandas as pd


def model_table(task: Task, blocks: Iterable[Columns]) -> "pd.DataFrame":
    """Parameters, the model's metrics and `feasible`. An illegal design has no metrics."""
    import pandas as pd

    parts: dict[str, list[Any]] = {}
    for designs in blocks:
        shape, metrics = shape_of(designs), task.model(designs)
        for name, column in (designs | metrics).items():
            if name in task.metrics and not task.metrics[name].words:
                column = task.metrics[name].readable(np.asarray(column))
            elif column.dtype.kind == "U":
                column = column.astype(object)
            parts.setdefault(name, []).append(np.broadcast_to(column, shape).ravel())
    columns: dict[str, Any] = {name: np.concatenate(part) for name, part in parts.items()}
    known = list(described := task.metrics_among(columns))
    for name, metric in described.items():
        if words := metric.words:
            columns[name] = pd.Categorical.from_codes(columns[name], pd.Index(words))
    names = [*task.space.values, *known, "feasible"]
    table = pd.DataFrame({name: columns[name] for name in names}, copy=False)
    if not columns["legal"].all():
        table[known] = table[known].where(pd.Series(columns["legal"]), axis=0)
    return labelled(task, table, dict.fromkeys(known, task.kernel.model_source))


def labelled(task: Task, table: "pd.DataFrame", fidelity: dict[str, str]) -> "pd.DataFrame":
    """Gives a table what figures need to know of its columns."""
    titles = {name: metric.title for name, metric in task.metrics.items()}
    table.attrs = {"fidelity": fidelity, "titles": titles, "parameters": list(task.space.values)}
    return table


def tried(trials: "pd.DataFrame", params: Params) -> Metrics | None:
    """A design's figures in a table of trials, if it has any."""
    same = np.all([trials[name].to_numpy() == value for name, value in params.items()], axis=0)
    fidelity = trials.attrs["fidelity"]
    for row in trials.loc[same, [name for name in trials if name in fidelity]].to_dict("records"):
        figures = {str(name): value for name, value in row.items() if value == value}
        if figures.keys() - {"feasible"}:
            return Metrics(figures, {name: fidelity[name] for name in figures})
    return None


def layered(task: Task) -> LayeredKernel[Any]:
    if not isinstance(task.kernel, LayeredKernel):
        raise SpecError("this workload has no `layers`")
    return task.kernel


def picked_row(task: Task, front: "pd.DataFrame", which: str | None) -> int:
    """The position of the front's `knee`, or of its best in an objective; by default the spec's."""
    objectives = [name for name in task.objectives if name in front]
    which = choose("pick", which or task.pick, ["knee", *objectives])
    costs = cost_rows(task, {name: front[name].to_numpy() for name in objectives})
    if which == "knee":
        return pareto.knee(costs, [task.objectives[name] for name in objectives])
    return pareto.best_in(costs, objectives.index(which))
