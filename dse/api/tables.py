"""Designs as DataFrames."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from dse.core.space import Columns, shape_of
from dse.core.task import Task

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
    known = [name for name in task.metrics if name in columns]
    for name in known:
        if words := task.metrics[name].words:
            columns[name] = pd.Categorical.from_codes(columns[name], pd.Index(words))
    names = [*task.space.values, *known, "feasible"]
    table = pd.DataFrame({name: columns[name] for name in names}, copy=False)
    if not columns["legal"].all():
        table[known] = table[known].where(pd.Series(columns["legal"]), axis=0)
    table.attrs["fidelity"] = dict.fromkeys(known, "model")
    return table
