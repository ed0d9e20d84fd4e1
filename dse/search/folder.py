"""A result folder. Its journal holds every study that was run in it; the other files show one."""

import json
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import optuna

from dse.core import yaml_file
from dse.core.errors import SpecError, choose
from dse.core.files import digests_as_saved, locked, read_stored, write_whole
from dse.core.task import Task
from dse.search.screen import Progress
from dse.search.storage import check_whole, journal, open_study, optuna_quiet
from dse.search.trials import finished

FORMAT = 1
INDEX, JOURNAL = "result.json", "study.log"
_VIEWS = ("trials.csv", "front.csv", "layers.csv", "report.html")


@contextmanager
def claimed(folder: Path, progress: Progress) -> Iterator[None]:
    """Gives one run at a time the folder."""
    with locked(folder, lambda: progress("waiting for another run", 0, 1)):
        if (folder / INDEX).exists():
            read_stored(folder / INDEX, "a result", FORMAT)
        elif foreign := [name for name in ("spec.yaml", *_VIEWS) if (folder / name).exists()]:
            cause = (
                f"is not a result, and its {foreign[0]} would be overwritten; use another folder"
            )
            raise SpecError(cause, place=str(folder))
        yield


def begin(folder: Path, task: Task, study: optuna.Study) -> None:
    """Makes `study` the folder's own, so that it opens even if the run is killed."""
    spec, inputs = task.portable
    for name, content in inputs.items():
        write_whole(folder / name, content)
    for name in _VIEWS:  # they show an earlier run
        (folder / name).unlink(missing_ok=True)
    update(folder, task, study)
    write_whole(folder / "spec.yaml", yaml_file.dump(spec))


def update(folder: Path, task: Task, study: optuna.Study) -> None:
    """Indexes the journal. A study that is kept elsewhere is copied, so the folder stands alone."""
    if task.search.storage is not None:
        copy = open_study(task, journal(folder / JOURNAL))
        copied = {trial.datetime_start for trial in finished(copy)}
        copy.add_trials(trial for trial in finished(study) if trial.datetime_start not in copied)
    index = {"format": FORMAT, "study": study.study_name, "lines": _lines(folder / JOURNAL)}
    write_whole(folder / INDEX, json.dumps(index) + "\n")


def _lines(path: Path) -> int:
    return len(re.findall(rb"}\r?\n", path.read_bytes()))


def stored_study(folder: Path, name: str | None) -> optuna.Study:
    """The study of that name, or else the one that was run last."""
    index, path = read_stored(folder / INDEX, "a result", FORMAT), folder / JOURNAL
    if not path.exists():
        raise SpecError(f"its {JOURNAL} is missing", place=str(folder))
    storage = journal(path)
    studies = [s.study_name for s in storage.get_all_studies() if "spec" in s.user_attrs]
    if not studies:
        raise SpecError("holds no study; run the search again", place=str(path))
    try:
        name = choose("study", name or index["study"], studies)
    except SpecError as error:
        raise SpecError(error.cause, error.key, error.place or str(path)) from None
    with optuna_quiet():
        study = optuna.load_study(study_name=name, storage=storage)
    check_whole(study, path)
    if isinstance(lines := index.get("lines"), int) and (left := _lines(path)) < lines:
        loss = f"{path} has {left} of its {lines} lines, so trials may be missing"
        warnings.warn(f"{loss}; run the search again to go on", stacklevel=3)
    spec = json.dumps(study.user_attrs["spec"])
    for copy in folder.glob("inputs/*"):
        if f"inputs/{copy.name}" in spec and copy.stem not in digests_as_saved(copy):
            warnings.warn(f"{copy} has changed since the trials were run", stacklevel=3)
    return study
