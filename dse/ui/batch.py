"""The whole job for one spec: search, export the pick, verify the export."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from dse.api import Design, Problem, Progress, Result, Verification, quiet, verify


@dataclass(frozen=True)
class Outcome:
    result: Result
    design: Design
    verified: dict[Path, Verification]  # by export folder


def run(
    problem: Problem, out: str | PathLike[str], *, force: bool = False, progress: Progress = quiet
) -> Outcome:
    """What `dse run` does. `force` overwrites an export that was edited."""
    result = problem.search(out, progress=progress)
    design, verified = result.pick(), {}
    for target in problem.task.targets:
        stage = f"export and verify {target}"
        progress(stage, 0, 1)
        folder = design.export(Path(out, "export", target), target, force=force)
        verified[folder] = verify(folder)
        progress(stage, 1, 1)
    return Outcome(result, design, verified)
