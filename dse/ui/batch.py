"""The whole job for one spec: search, export the pick, verify the export, write the report."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from dse.api import Design, Problem, Progress, Result, Verification, quiet, verify
from dse.core.errors import DseError, message
from dse.core.files import check_cache, check_writable, locked
from dse.ui.report import report


@dataclass(frozen=True)
class Outcome:
    result: Result
    design: Design
    verified: dict[str, Verification]  # by target


def run(
    problem: Problem, out: str | PathLike[str], *, force: bool = False, progress: Progress = quiet
) -> Outcome:
    """What `dse run` does. `force` overwrites an export that was edited."""
    folders = {target: Path(out, "export", target) for target in problem.task.targets}
    for folder in [Path(out), *folders.values()]:
        check_writable(folder)
    if folders:
        check_cache()  # verifying builds there
    result = problem.search(out, progress=progress)
    design, verified, failed = result.pick(), {}, {}
    for target, folder in folders.items():
        stage = f"export and verify {target}"
        progress(stage, 0, 1)
        try:
            verified[target] = verify(design.export(folder, target, force=force))
        except (DseError, OSError) as error:
            failed[target] = error
        progress(stage, 1, 1)
    reasons = {target: message(error) for target, error in failed.items()}
    with locked(Path(out)):
        report(result, Path(out, "report.html"), verified | reasons)
    if failed:
        raise next(iter(failed.values()))
    return Outcome(result, design, verified)
