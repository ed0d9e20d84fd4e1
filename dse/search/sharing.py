"""Searches that share a study take turns to propose, and can tell which of them still run.

Both rest on locks that are released when their holder is killed.
"""

import uuid
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout
from optuna import Study, Trial
from optuna.trial import TrialState

from dse.core.files import digest
from dse.core.task import Task
from dse.search.storage import blamed, local_file, location
from dse.search.trials import withdraw

if TYPE_CHECKING:
    from sqlalchemy import Connection


class Peers:
    """The other searches on a study: here, none."""

    def turn(self) -> AbstractContextManager[object]:
        return nullcontext()

    def sign(self, trial: Trial) -> None:
        """Marks a trial as this search's."""

    def running(self, study: Study) -> int:
        """How many trials the others are running. Those of a search that died are withdrawn."""
        return 0


class _LockedPeers(Peers, ABC):
    def __init__(self) -> None:
        self.name = uuid.uuid4().hex

    @abstractmethod
    def lock(self, name: str) -> AbstractContextManager[object]: ...

    @abstractmethod
    def is_held(self, name: str) -> bool: ...

    def turn(self) -> AbstractContextManager[object]:
        return self.lock("turn")

    def sign(self, trial: Trial) -> None:
        trial.set_user_attr("search", self.name)

    def running(self, study: Study) -> int:
        count = 0
        for trial in study.get_trials(deepcopy=False, states=[TrialState.RUNNING]):
            if (owner := str(trial.user_attrs.get("search"))) == self.name:
                continue
            if self.is_held(owner):
                count += 1
            else:
                withdraw(study, trial.number)
        return count


class _FilePeers(_LockedPeers):
    def __init__(self, storage: Path) -> None:
        super().__init__()
        self._storage = storage

    def path(self, name: str) -> Path:
        return self._storage.with_name(f".{self._storage.name}.{digest(name)}.lock")

    def lock(self, name: str) -> FileLock:
        return FileLock(self.path(name))

    def is_held(self, name: str) -> bool:
        with suppress(Timeout), self.lock(name).acquire(timeout=0):
            self.path(name).unlink(missing_ok=True)
            return False
        return True


class _PostgresPeers(_LockedPeers):
    def __init__(self, connection: "Connection") -> None:
        super().__init__()
        self._connection = connection

    def _call(self, function: str, name: str) -> bool:
        from sqlalchemy import BigInteger, cast, func, select

        key = cast(int(digest("dse", name), 16) >> 1, BigInteger)
        return bool(self._connection.scalar(select(getattr(func, function)(key))))

    @contextmanager
    def lock(self, name: str) -> Iterator[None]:
        self._call("pg_advisory_lock", name)
        try:
            yield
        finally:
            self._call("pg_advisory_unlock", name)

    def is_held(self, name: str) -> bool:
        return not self._call("pg_try_advisory_xact_lock", name)


@contextmanager
def joined(task: Task) -> Iterator[Peers]:
    """For as long as the block lasts, the others know that this search is alive."""
    place = location(task)
    if path := local_file(task):
        files = _FilePeers(path)
        try:
            with files.lock(files.name):
                yield files
        finally:
            files.path(files.name).unlink(missing_ok=True)
    elif isinstance(place, str) and place.startswith("postgresql"):
        from sqlalchemy import NullPool, create_engine

        with blamed(place):
            engine = create_engine(place, poolclass=NullPool, isolation_level="AUTOCOMMIT")
            connection = engine.connect()
        with connection, (postgres := _PostgresPeers(connection)).lock(postgres.name):
            yield postgres
    else:
        yield Peers()
