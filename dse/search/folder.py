"""A result folder. Its journal holds every study that was run in it; the other files show one."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import optuna
from filelock import FileLock, Timeout
from optuna.trial import TrialState

from dse.core import yaml_file
from dse.core.errors import SpecError, choose
from dse.core.files import read_stored, write_whole
from dse.core.task import Task
from dse.search.screen import Progress
from dse.search.storage import journal, open_study, optuna_quiet
from dse.search.trials import finished, withdraw

FORMAT = 1
INDEX, JOURNAL = "result.json", "study.log"
_OURS = ("spec.yaml", "trials.csv", "front.csv", "layers.csv", "report.html")


@contextmanager
def claimed(folder: Path, progress: Progress) -> Iterator[None]:
    """Gives one run at a time the folder."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / ".lock", is_singleton=True)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        progress("waiting for another run", 0, 1)
        lock.acquire()
    try:
        if (folder / INDEX).exists():
            read_stored(folder / INDEX, "a result", FORMAT)
        elif foreign := [name for name in _OURS if (folder / name).exists()]:
            cause = (
                f"is not a result, and its {foreign[0]} would be overwritten; use another folder"
            )
            raise SpecError(cause, place=str(folder))
        yield
    finally:
        lock.release()


def begin(folder: Path, task: Task, study: optuna.Study) -> None:
    """Makes `study` the folder's own, so that it opens even if the run is killed."""
    spec, inputs = task.portable
    for name, content in inputs.items():
        write_whole(folder / name, content)
    if task.search.storage is None:
        # Nothing else runs here now, so these were cut off.
        for trial in study.get_trials(deepcopy=False, states=[TrialState.RUNNING]):
            withdraw(study, trial.number)
    mirror(folder, task, study)
    for name in ("report.html", "layers.csv"):  # they show an earlier run
        (folder / name).unlink(missing_ok=True)
    write_whole(folder / INDEX, json.dumps({"format": FORMAT, "study": study.study_name}) + "\n")
    write_whole(folder / "spec.yaml", yaml_file.dump(spec))


def mirror(folder: Path, task: Task, study: optuna.Study) -> None:
    """Copies the trials of a study that is kept elsewhere, so that the folder stands alone."""
    if task.search.storage is not None:
        copy = open_study(task, journal(folder / JOURNAL))
        copied = {trial.datetime_start for trial in finished(copy)}
        copy.add_trials(trial for trial in finished(study) if trial.datetime_start not in copied)


def stored_study(folder: Path, name: str | None) -> optuna.Study:
    """The study of that name, or else the one that was run last."""
    index = read_stored(folder / INDEX, "a result", FORMAT)
    if not (folder / JOURNAL).exists():
        raise SpecError(f"its {JOURNAL} is missing", place=str(folder))
    storage = journal(folder / JOURNAL)
    with optuna_quiet():
        name = choose("study", name or index["study"], optuna.get_all_study_names(storage))
        return optuna.load_study(study_name=name, storage=storage)
