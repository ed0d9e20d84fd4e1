"""What a search found."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from dse.api import display
from dse.api.design import Design
from dse.api.tables import labelled, picked_row
from dse.core.errors import ToolError
from dse.core.files import csv_text, write_whole
from dse.core.kernel import LayeredKernel
from dse.core.metrics import settings
from dse.search import pareto
from dse.search.diagnosis import nothing_feasible
from dse.search.screen import cost_rows, tie_breaks

if TYPE_CHECKING:
    import optuna
    import pandas as pd

    from dse.api.problem import Problem

_FAILURE_COLUMNS = {"failure": "failure", "failure_log": "log"}  # with their keys in a trial


class Result:
    """Get one from `Problem.search` or `dse.open`."""

    def __init__(self, problem: "Problem", study: "optuna.Study", folder: Path | None) -> None:
        from dse.search.trials import failed, finished, metrics_of

        self.problem, self.study, self.folder = problem, study, folder
        self._task = problem.task
        trials = finished(study)
        self._finished = {trial.number: (trial.params, metrics_of(trial)) for trial in trials}
        self._failed = {trial.number: trial.user_attrs for trial in trials if failed(trial)}

    @cached_property
    def trials(self) -> "pd.DataFrame":
        """Every finished trial. `attrs["fidelity"]` says where each metric came from.

        If any trial failed, the columns `failure` and `failure_log` say why.
        """
        import pandas as pd

        rows = [{**params, **metrics} for params, metrics in self._finished.values()]
        fidelity = {k: v for _, found in self._finished.values() for k, v in found.fidelity.items()}
        metrics = [name for name in fidelity if name != "feasible"] or list(self._task.objectives)
        table = pd.DataFrame(
            rows,
            index=pd.Index(list(self._finished), name="trial", dtype=int),
            columns=[*self._task.space.values, *metrics, "feasible"],
        ).astype({"feasible": bool})
        if self._failed:
            for column, key in _FAILURE_COLUMNS.items():
                table[column] = pd.Series({n: attrs[key] for n, attrs in self._failed.items()})
        return labelled(self._task, table, fidelity)

    @cached_property
    def front(self) -> "pd.DataFrame":
        """The feasible trials that no other beats: one for each vector of objectives."""
        feasible = self.trials[self.trials["feasible"]].dropna(subset=list(self._task.objectives))
        if self._failed:
            feasible = feasible.drop(columns=list(_FAILURE_COLUMNS))
        columns = {name: feasible[name].to_numpy() for name in feasible.columns}
        ties = tie_breaks(self._task, columns)
        return feasible.iloc[pareto.front_order(cost_rows(self._task, columns), ties)]

    def picked(self, which: str | None = None) -> int:
        """The number of the trial that `pick` takes."""
        if self.front.empty:
            measured = [pair for pair in self._finished.values() if pair[1].fidelity]
            if self._failed and not measured:
                first = next(iter(self._failed.values()))["failure"]
                raise ToolError(f"no trial succeeded; {len(self._failed)} failed, first: {first}")
            excess = self._task.excesses
            nearest = min(measured, key=lambda pair: sum(excess(pair[1]).values()), default=None)
            raise nothing_feasible(self._task, nearest)
        return int(self.front.index[picked_row(self._task, self.front, which)])

    def pick(self, which: str | None = None) -> Design:
        """The front's `knee`, or its best design in an objective; by default, the spec's pick."""
        params, metrics = self._finished[self.picked(which)]
        return Design(self._task, self._task.design(params), metrics)

    @cached_property
    def layers(self) -> "pd.DataFrame":
        """The pick's figures for each layer of a network."""
        return self.pick().layers()

    def summary(self, rows: int | None = None) -> "pd.DataFrame":
        """The front's varied parameters and main metrics: about `rows`, the pick among them."""
        front, task = self.front, self._task
        count = min(rows or len(front), len(front))
        spread = front.index[np.linspace(0, len(front) - 1, count).round().astype(int)]
        varied = [name for name in task.space.values if name not in task.space.fixed]
        metrics = [
            *task.objectives,
            *(name for name in ("lut", "bound", "calibration") if name in front),
        ]
        shown = front.index.isin([self.picked(), *spread])
        return front.loc[shown, [*varied, *dict.fromkeys(metrics)]]

    def write_tables(self, folder: Path) -> None:
        trials = self.trials.drop(columns="failure_log") if self._failed else self.trials
        write_whole(folder / "trials.csv", csv_text(trials))
        for stale in folder.glob("failures/trial-*.log"):
            stale.unlink()
        for number, attrs in self._failed.items():
            log = f"{settings(self._finished[number][0])}\n{attrs['failure']}\n\n{attrs['log']}"
            write_whole(folder / f"failures/trial-{number}.log", log.encode(errors="replace"))
        write_whole(folder / "front.csv", csv_text(self.front))
        if isinstance(self._task.kernel, LayeredKernel) and not self.front.empty:
            write_whole(folder / "layers.csv", csv_text(self.layers))

    def _repr_html_(self) -> str:
        return display.result_card(self)

    def __repr__(self) -> str:
        return (
            f"Result({len(self.trials)} trials, {len(self.front)} on the front, of {self.problem})"
        )
