"""What a search found."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from dse.api.design import Design
from dse.core.errors import choose
from dse.core.files import write_whole
from dse.search import pareto
from dse.search.diagnosis import nothing_feasible
from dse.search.screen import cost_rows, tie_breaks

if TYPE_CHECKING:
    import optuna
    import pandas as pd

    from dse.api.problem import Problem


class Result:
    """Get one from `Problem.search` or `dse.open`."""

    def __init__(self, problem: "Problem", study: "optuna.Study", folder: Path | None) -> None:
        from dse.search.trials import finished, metrics_of

        self.problem, self.study, self.folder = problem, study, folder
        self._task = problem.task
        self._finished = {
            trial.number: (trial.params, metrics_of(trial)) for trial in finished(study)
        }

    @cached_property
    def trials(self) -> "pd.DataFrame":
        """Every finished trial. `attrs["fidelity"]` says where each metric came from."""
        import pandas as pd

        rows = [{**params, **metrics} for params, metrics in self._finished.values()]
        fidelity = {k: v for _, found in self._finished.values() for k, v in found.fidelity.items()}
        metrics = [name for name in fidelity if name != "feasible"] or list(self._task.objectives)
        table = pd.DataFrame(
            rows,
            index=pd.Index(list(self._finished), name="trial", dtype=int),
            columns=[*self._task.space.values, *metrics, "feasible"],
        ).astype({"feasible": bool})
        table.attrs["fidelity"] = fidelity
        return table

    @cached_property
    def front(self) -> "pd.DataFrame":
        """The feasible trials that no other beats: one for each vector of objectives."""
        feasible = self.trials[self.trials["feasible"]].dropna(subset=list(self._task.objectives))
        columns = {name: feasible[name].to_numpy() for name in feasible.columns}
        ties = tie_breaks(self._task, columns)
        return feasible.iloc[pareto.front_order(cost_rows(self._task, columns), ties)]

    def picked(self, which: str | None = None) -> int:
        """The number of the trial that `pick` takes."""
        objectives = self._task.objectives
        which = choose("pick", which or self._task.pick, ["knee", *objectives])
        if self.front.empty:
            measured = [pair for pair in self._finished.values() if pair[1].fidelity]
            excess = self._task.excesses
            nearest = min(measured, key=lambda pair: sum(excess(pair[1]).values()), default=None)
            raise nothing_feasible(self._task, nearest)
        costs = cost_rows(self._task, {name: self.front[name].to_numpy() for name in objectives})
        if which == "knee":
            return int(self.front.index[pareto.knee(costs, list(objectives.values()))])
        return int(self.front.index[pareto.best_in(costs, list(objectives).index(which))])

    def pick(self, which: str | None = None) -> Design:
        """The front's `knee`, or its best design in an objective; by default, the spec's pick."""
        return self.problem.design(**self._finished[self.picked(which)][0])

    def write_tables(self, folder: Path) -> None:
        write_whole(folder / "trials.csv", self.trials.to_csv())
        write_whole(folder / "front.csv", self.front.to_csv())

    def __repr__(self) -> str:
        return (
            f"Result({len(self.trials)} trials, {len(self.front)} on the front, of {self.problem})"
        )
