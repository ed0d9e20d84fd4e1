"""Where a study is kept: in memory, in a journal file, or at an Optuna storage URL."""

import codecs
import json
import os
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any, BinaryIO

import optuna
from filelock import FileLock
from optuna.exceptions import StorageInternalError
from optuna.storages import BaseStorage, InMemoryStorage, JournalStorage
from optuna.storages.journal import JournalFileBackend

from dse.core.errors import SpecError
from dse.core.files import WriteError, digest, writing
from dse.core.task import Task
from dse.search.trials import finished


class _Journal(JournalFileBackend):
    """After a write has failed it goes on in memory, so that the search can end in order."""

    def __init__(self, path: Path) -> None:
        # Unlike Optuna's lock files, this is released when its holder is killed.
        self._path, self._turn = path, FileLock(path.with_name(f".{path.name}.lock"))
        self._mended = False
        self._in_memory: list[str] | None = None
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            super().__init__(str(path), lock_obj=self._turn)  # type: ignore[arg-type]

    def read_logs(self, log_number_from: int) -> Generator[dict[str, Any], None, None]:
        if self._in_memory is None:
            yield from super().read_logs(log_number_from)
        while self._in_memory:
            yield json.loads(self._in_memory.pop(0))

    def append_logs(self, logs: list[dict[str, Any]]) -> None:
        if self._in_memory is not None:
            self._in_memory += map(json.dumps, logs)
            return
        try:
            with writing(self._path), self._turn, self._path.open("r+b") as file:
                self._mend(file)
                lines = (json.dumps(log, separators=(",", ":")) + "\n" for log in logs)
                file.write("".join(lines).encode())
                file.flush()
                if any(map(_is_worth_syncing, logs)):
                    os.fsync(file.fileno())
        except WriteError:
            self._in_memory = []
            raise
        finally:
            self._turn.release(force=True)  # an interrupt may have come as it was being taken

    def _mend(self, file: BinaryIO) -> None:
        """Goes to the end of a whole line: a kill, a full disk or an editor may have left none."""
        file.seek(max(file.seek(0, os.SEEK_END) - 1, 0))
        if self._mended and file.read(1) == b"\n":
            return
        file.seek(0)
        whole = _whole_lines(content := file.read(), self._path)
        if content[len(whole) :] not in ((b"\n", b"\r\n") if whole else (b"",)):
            file.truncate(file.seek(len(whole)))
            file.write(b"\n" * bool(whole))
        self._mended = True


def _is_worth_syncing(entry: dict[str, Any]) -> bool:
    """A trial's dozen other entries reach the disk with the one that ends it."""
    return "state" in entry


def _whole_lines(content: bytes, path: Path) -> bytes:
    content = content.rstrip(b"\0 \t\r\n")
    before, _, last = content.rpartition(b"\n")
    if last.removeprefix(codecs.BOM_UTF8)[:1] not in b"{":
        raise SpecError("not an Optuna journal: its last line is no entry", place=str(path))
    try:
        json.loads(last)
    except ValueError:
        return before
    return content


def journal(path: Path) -> JournalStorage:
    try:
        return JournalStorage(_Journal(path))
    except (ValueError, LookupError, TypeError, AttributeError, AssertionError) as error:
        cause = repr(error)
        if isinstance(error, json.JSONDecodeError):
            cause = f"a line is not JSON: {error.doc.strip()!r:.60}"
        raise SpecError(f"not a whole Optuna journal: {cause}", place=str(path)) from None


def check_whole(study: optuna.Study, place: object) -> None:
    """Optuna reads on where a line of a journal was deleted."""
    trials = finished(study)
    names = {name for trial in trials for name in trial.params}
    for trial in trials:
        if lost := names - trial.params.keys():
            cause = f"damaged: trial {trial.number} has no {', '.join(sorted(lost))}"
            raise SpecError(cause, place=str(place))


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


def local_file(task: Task) -> Path | None:
    """The journal or the SQLite database that `search.storage` names."""
    place = location(task)
    if isinstance(place, str):
        path = place.removeprefix("sqlite:///")
        return Path(path) if path != place else None
    return place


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


@contextmanager
def storing() -> Iterator[None]:
    try:
        yield
    except StorageInternalError as error:
        cause = str(error.__cause__ or error).splitlines()[0]
        raise WriteError(f"search.storage: cannot be written: {cause}") from None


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
