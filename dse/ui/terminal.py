"""Tables and progress in a terminal."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from rich import box, progress
from rich.console import Console
from rich.table import Table

from dse.api import Result
from dse.core.metrics import show
from dse.ui.batch import Outcome

_FRONT_ROWS = 20


def print_table(title: str, rows: Sequence[Mapping[str, Any]]) -> None:
    table = Table(title=title, title_justify="left", box=box.SIMPLE_HEAD, pad_edge=False, padding=0)
    for name, value in rows[0].items():
        table.add_column(name, justify="left" if isinstance(value, str) else "right")
    for row in rows:
        table.add_row(*map(show, row.values()))
    console = Console(markup=False, highlight=False, emoji=False)
    # A figure cut short would mislead, so a wide table wraps instead.
    console.width = max(console.width, 160)
    console.print(table, crop=False)


def _print_front(result: Result) -> None:
    front, task, picked = result.front, result.problem.task, result.picked()
    every = max(1, (len(front) - 1) / (_FRONT_ROWS - 1))
    shown = {picked, *(front.index[round(i * every)] for i in range(min(len(front), _FRONT_ROWS)))}
    varied = [name for name in task.space.values if name not in task.space.fixed]
    metrics = [*task.objectives, *(name for name in ("lut", "bound") if name in front)]
    rows = front.loc[front.index.isin(shown), [*varied, *dict.fromkeys(metrics)]]
    title = f"Pareto front: {len(front)} designs from {len(result.trials)} trials"
    if len(rows) < len(front):
        title += f", of which {len(rows)} are shown"
    marks = [f"← {task.pick}" if number == picked else "" for number in rows.index]
    print_table(title, rows.assign(pick=marks).to_dict("records"))  # type: ignore[arg-type]
    sources: dict[str, list[str]] = {}
    for name in dict.fromkeys(metrics):
        sources.setdefault(front.attrs["fidelity"][name], []).append(name)
    print("; ".join(f"from {source}: {', '.join(names)}" for source, names in sources.items()))


def print_outcome(outcome: Outcome) -> None:
    _print_front(outcome.result)
    print(f"\nPicked {outcome.design}\nResult in {outcome.result.folder}\n")
    for folder, verification in outcome.verified.items():
        rows = [
            {
                "case": check.name,
                "what it runs": check.description,
                "predicted cycles": check.predicted_cycles,
                "simulated cycles": check.cycles,
                "output": "equal to NumPy's",
            }
            for check in verification.checks
        ]
        print_table(f"Verified {folder}", rows)
        print(verification.scope)


@contextmanager
def progress_display() -> Iterator[Callable[[str, int, int], None]]:
    """Bars on a terminal's stderr; in a log, a line for each quarter of a stage."""
    console = Console(stderr=True, markup=False, highlight=False)
    columns = (*progress.Progress.get_default_columns()[:3], progress.TimeElapsedColumn())
    bars = progress.Progress(*columns, console=console, disable=not console.is_terminal)
    stages: dict[str, progress.TaskID] = {}
    logged: set[tuple[str, int]] = set()

    def update(stage: str, done: int, total: int) -> None:
        if stage not in stages:
            stages[stage] = bars.add_task(stage)
        bars.update(stages[stage], completed=done, total=total)
        quarter = (stage, 4 * done // max(total, 1))
        if not console.is_terminal and quarter not in logged:
            logged.add(quarter)
            console.print(f"{stage}: {done:,} of {total:,}")

    with bars:
        yield update
