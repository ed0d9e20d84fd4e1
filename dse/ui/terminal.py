"""Tables and progress in a terminal."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich import box, progress
from rich.console import Console
from rich.table import Table

from dse.api import display
from dse.core.errors import message
from dse.core.metrics import settings, show

if TYPE_CHECKING:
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


def print_outcome(outcome: "Outcome") -> None:
    result = outcome.result
    rows, picked = result.summary(_FRONT_ROWS), result.picked()
    title = f"Pareto front: {len(result.front)} designs from {len(result.trials)} trials"
    if len(rows) < len(result.front):
        title += f", of which {len(rows)} are shown"
    marks = [f"← {result.problem.task.pick}" if number == picked else "" for number in rows.index]
    print_table(title, rows.assign(pick=marks).to_dict("records"))  # type: ignore[arg-type]
    print(f"{display.sources(rows)}\n\nPicked {outcome.design}")
    for caveat in result.problem.task.caveats(outcome.design.params):
        print(caveat)
    print(f"Result in {result.folder}; open its report.html\n")
    for target, verification in outcome.verified.items():
        print_table(f"Verified {result.folder}/export/{target}", verification.rows())
        print(verification.scope)


def print_outcomes(outcomes: Mapping[Path, "Outcome | Exception"]) -> None:
    rows = []
    for spec, outcome in outcomes.items():
        row = {"spec": str(spec), "outcome": "failed", "front": "", "pick, or the cause": ""}
        if isinstance(outcome, Exception):
            row["pick, or the cause"] = message(outcome).splitlines()[0]
        else:
            metrics, objectives = outcome.design.metrics, outcome.design.task.objectives
            row["outcome"] = "verified" if outcome.verified else "searched"
            row["front"] = str(len(outcome.result.front))
            row["pick, or the cause"] = settings({name: metrics[name] for name in objectives})
        rows.append(row)
    print_table("\nAll specs", rows)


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
