"""Where a study is kept: in memory, in a journal file, or at an Optuna storage URL."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

import optuna
from filelock import FileLock
from optuna.storages import BaseStorage, InMemoryStorage, JournalStorage
from optuna.storages.journal import JournalFileBackend

from dse.core.errors import SpecError
from dse.core.files import digest
from dse.core.task import Task


class _JournalLock:
    """Unlike Optuna's lock files, this is released when its holder is killed."""

    def __init__(self, journal: Path) -> None:
        self._journal = journal
        self._lock = FileLock(journal.with_name(f".{journal.name}.lock"))

    def acquire(self) -> bool:
        self._lock.acquire()
        with self._journal.open("r+b") as file:
            # A writer that was killed, or ran out of disk, may have left half a line.
            file.seek(max(file.seek(0, 2) - 1, 0))
            if file.read(1) not in (b"", b"\n"):
                file.seek(0)
                file.truncate(file.read().rfind(b"\n") + 1)
        return True

    def release(self) -> None:
        self._lock.release()


def journal(path: Path) -> JournalStorage:
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        return JournalStorage(JournalFileBackend(str(path), lock_obj=_JournalLock(path)))  # type: ignore[arg-type]
    except (ValueError, KeyError, TypeError) as error:
        raise SpecError(f"not a whole Optuna journal: {error}", place=str(path)) from None


def location(task: Task) -> Path | str | None:
    """`search.storage` as a journal's path or a database's URL."""
    if (url := task.search.storage) is None:
        return None
    scheme, is_url, rest = url.partition("://")
    if not is_url:
        return task.folder / url
    if scheme == "sqlite":
        return f"sqlite:///{(task.folder / rest.removeprefix('/')).absolute()}"
    if scheme in ("postgres", "postgresql"):
        return f"postgresql{'+psycopg' if find_spec('psycopg') else ''}://{rest}"
    return url


@contextmanager
def blamed(url: str) -> Iterator[None]:
    """Says why a database does not open, without the URL and its password."""
    from sqlalchemy.exc import SQLAlchemyError

    try:
        yield
    except (SQLAlchemyError, ImportError, ValueError) as error:
        cause = str(error.__cause__ or error).splitlines()[0].replace(url, "the URL")
        if isinstance(error, ImportError) and url.startswith("postgresql"):
            cause += "; pip install 'dse[postgres]'"
        raise SpecError(f"cannot be opened: {cause}", ("search", "storage")) from None


def storage_for(task: Task, default_journal: Path | None) -> BaseStorage:
    place = location(task) or default_journal
    if not isinstance(place, str):
        return journal(place) if place else InMemoryStorage()
    with blamed(place):
        return optuna.storages.get_storage(place)


def study_name(task: Task) -> str:
    """It changes with all that bears on the trials, but not with their budget or the export."""
    spec, search = dict(task.portable[0]), task.search
    spec["search"] = [search.sampler, search.fidelity, search.seed]
    del spec["export"], spec["format"]
    identity = digest(spec, task.platform.device.model_dump(), task.kernel.version)
    return f"{task.kernel.name}-{identity[:12]}"


@contextmanager
def optuna_quiet() -> Iterator[None]:
    before = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(before)


def open_study(task: Task, storage: BaseStorage) -> optuna.Study:
    """The task's study in `storage`, new or resumed."""
    with optuna_quiet():
        study = optuna.create_study(
            storage=storage,
            study_name=study_name(task),
            directions=["minimize" if s > 0 else "maximize" for s in task.objectives.values()],
            load_if_exists=True,
        )
    if study.user_attrs.get("spec") != task.portable[0]:
        study.set_user_attr("model_version", task.kernel.version)
        study.set_user_attr("spec", task.portable[0])
    return study
