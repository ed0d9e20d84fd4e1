"""A design-space exploration: a kernel's workload on a device, and what to optimise."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from dse.api import display
from dse.api.design import Design
from dse.api.result import Result
from dse.api.tables import layered, model_table, picked_row
from dse.core.errors import SpecError, under
from dse.core.resolved import resolved
from dse.core.schema import whole_number
from dse.core.space import Space, read_values
from dse.core.spec import Spec
from dse.core.task import Task
from dse.core.yaml_file import YamlFile
from dse.kernels import find_kernel
from dse.search.diagnosis import nothing_feasible
from dse.search.screen import BLOCK, Progress, Screening, model_at, quiet, screen

if TYPE_CHECKING:
    import optuna
    import pandas as pd

MAX_SWEEP = 20_000_000
MAX_SAMPLE = 1_000_000
_MAX_SAMPLED = 1 << 22
_CLOUD = 20_000


class Problem:
    """Takes a spec's keys as arguments: `Problem(kernel="gemm", device="kv260", workload=...)`."""

    def __init__(self, **spec: Any) -> None:
        self._resolve(spec, Path())

    @classmethod
    def from_spec(cls, spec: Any, folder: Path = Path()) -> Self:
        """From a spec as a mapping, whose paths are relative to `folder`."""
        problem = cls.__new__(cls)
        problem._resolve(spec, folder)
        return problem

    def _resolve(self, data: Any, folder: Path) -> None:
        spec = Spec.parse(data, folder)
        with under("kernel"):
            kernel_type = find_kernel(spec.kernel)
        self.task = Task(spec, kernel_type, folder.absolute())
        self._screening: Screening | None = None
        self._cloud: pd.DataFrame | None = None
        self._latest: tuple[optuna.Study, Path | None] | None = None

    def replace(self, **keys: Any) -> Self:
        """A problem with these keys of the spec changed. `None` restores a key's default."""
        return self.from_spec(dict(self.task.spec) | keys, self.task.folder)

    @property
    def size(self) -> int:
        """The number of designs in the space."""
        return self.task.space.size

    @property
    def spec(self) -> dict[str, Any]:
        """The spec, with every default filled in."""
        return resolved(self.task)

    @property
    def layers(self) -> "pd.DataFrame":
        """A network's layers: `name`, their sizes and `count`."""
        return layered(self.task).layers()

    def design(self, /, **params: Any) -> Design:
        """One design, in the space or not. Parameters left out get good defaults."""
        return Design(self.task, self.task.design(params))

    def sweep(self, /, **values: Any) -> "pd.DataFrame":
        """The model's metrics for every combination of `values`; the rest take defaults."""
        self.task.need_model("a sweep")
        grid = Space(read_values(self.task.kernel.parameters, values))
        if grid.size > MAX_SWEEP:
            raise SpecError(
                f"a sweep stops at {MAX_SWEEP:,} designs, not {grid.size:,}; use screen()"
            )
        blocks = grid.blocks(BLOCK, in_order=True)
        table = model_table(self.task, (self.task.complete(block.columns) for block in blocks))
        table.attrs["swept"] = list(grid.values)
        return table

    def screen(self, *, progress: Progress = quiet) -> "pd.DataFrame":
        """The model's Pareto front over the whole space. `attrs["exact"]` is false if it is not."""
        screening = self._screened(progress)
        if len(screening.points) == 0:
            raise nothing_feasible(self.task)
        front = model_table(self.task, [self.task.space.columns(screening.points)])
        front.attrs["exact"] = screening.exact
        return front

    def _screened(self, progress: Progress) -> Screening:
        self._screening = self._screening or screen(self.task, progress)
        return self._screening

    def sample(self, count: int, seed: int = 0) -> list[Design]:
        """Distinct random designs that are feasible by the model; fewer if there are no more."""
        points = self._feasible_points(count, seed)
        return [Design(self.task, self.task.space.params(point)) for point in points]

    def _feasible_points(self, count: int, seed: int, most_drawn: int = _MAX_SAMPLED) -> Any:
        with under("count"):
            if not 1 <= (count := whole_number(count)) <= MAX_SAMPLE:
                raise SpecError(f"must be at least 1 and at most {MAX_SAMPLE:,}, not {count}")
        most_drawn = min(most_drawn, self.task.kernel.model_budget)
        drawn = 4 * count
        while True:
            points = self.task.space.random(drawn, np.random.default_rng(seed))
            parts = np.array_split(points, -(-len(points) // BLOCK))
            points = np.vstack([part[model_at(self.task, part)["feasible"]] for part in parts])
            if len(points) >= count or drawn >= min(self.size, most_drawn):
                break
            drawn *= 8
        if len(points) == 0 and len(points := self._screened(quiet).points) == 0:
            raise nothing_feasible(self.task)
        return points[:count]

    def cloud(self) -> "pd.DataFrame":
        """The model's metrics for a random sample of the feasible designs."""
        self.task.need_model("the cloud")
        if self._cloud is None:
            count = min(_CLOUD, self.task.affordable(4 * _CLOUD) // 4)
            points = self._feasible_points(count, 0, most_drawn=4 * count)
            self._cloud = model_table(self.task, [self.task.space.columns(points)])
        return self._cloud.copy()

    def pick(self, which: str | None = None) -> Design:
        """Like `Result.pick`, but from the model's front, with no search."""
        row = picked_row(self.task, self.screen(), which)
        return Design(self.task, self.task.space.params(self._screened(quiet).points[row]))

    def search(
        self, out: str | PathLike[str] | None = None, *, progress: Progress = quiet
    ) -> Result:
        """Runs the study, or goes on with an interrupted one. `out` is a folder to keep it in."""
        from dse.search.study import opened, run_trials

        self.task.kernel.prepare(self.task.search.fidelity)
        folder = None if out is None else Path(out)
        earlier = self._latest[0] if self._latest and not (folder or self._latest[1]) else None
        with opened(
            self.task, lambda: self._screened(progress), folder, earlier, progress
        ) as study:
            self._latest = study, folder
            try:
                run_trials(study, self.task, progress)
            finally:
                result = Result(self, study, folder)
                if folder:
                    result.write_tables(folder)
        result.picked()  # raises if nothing is feasible
        return result

    @property
    def result(self) -> Result | None:
        """What the latest search has found, even if it was interrupted or is still running."""
        return self._latest and Result(self, *self._latest)

    def _repr_html_(self) -> str:
        return display.problem_card(self)

    def __repr__(self) -> str:
        return f"Problem({display.heading(self.task)}, {self.size:,} designs)"


def load(path: str | PathLike[str]) -> Problem:
    """Reads a YAML spec."""
    file = YamlFile.read(Path(path))
    with file.blamed():
        return Problem.from_spec(file.data, file.path.parent)
