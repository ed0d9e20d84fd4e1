"""A process that tries one design at a time, and can be killed with all that it has started.

A library's pool will not do: killing one of its processes breaks the others' trials, and Dask's
workers, being daemons, may not have one. Pickles pass only between a search and its own workers.
"""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import Any, Self

import cloudpickle

from dse.core.errors import SpecError, ToolError
from dse.core.files import write_whole
from dse.core.space import Params
from dse.core.spec import Spec
from dse.core.task import Task
from dse.kernels import find_kernel
from dse.search.executors.outcome import LOG_LIMIT, Failure, Outcome, attempt
from dse.tools.process import kill_session, scratch

_MAIN = f"import sys; sys.path[:] = sys.argv[3:]; from {__name__} import serve; serve()"
_POLL_S = 0.1


@dataclass(frozen=True)
class Parcel:
    """All that another machine needs to rebuild a task."""

    spec: dict[str, Any]
    files: dict[str, bytes]
    attachments: bytes
    version: int

    @classmethod
    def of(cls, task: Task) -> Self:
        try:
            attachments = cloudpickle.dumps(task.kernel.attachments())
        except Exception as error:
            raise SpecError(f"cannot be sent to a worker: {error}", ("workload",)) from None
        return cls(*task.portable, attachments, task.kernel.version)

    def unpacked(self, folder: Path) -> Task:
        for name, content in self.files.items():
            write_whole(folder / name, content)
        workload = self.spec["workload"] | cloudpickle.loads(self.attachments)
        spec = Spec.parse(self.spec | {"workload": workload}, folder)
        task = Task(spec, find_kernel(spec.kernel), folder)
        if (own := task.kernel.version) != self.version:
            raise ToolError(f"it has version {own} of {spec.kernel}, and the search {self.version}")
        return task


class Worker(ExitStack):
    """Its process starts when first needed, and again after it was killed."""

    def __init__(self, parcel: Parcel, cancelled: Callable[[], bool]) -> None:
        super().__init__()
        self._parcel, self._cancelled = parcel, cancelled
        self._time_limit_s: float | None = parcel.spec["search"].get("trial_timeout_s")
        self._ready = False

    def run(self, params: Params) -> Outcome:
        # One death may be no fault of the design's, so it gets a second try.
        for _ in range(2):
            try:
                return self._try(params)
            except (EOFError, ConnectionError):
                log = self._printed()
                self.close()
        status = self._process.returncode
        how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        return Failure(f"the worker died twice on this design ({how})", log)

    def _try(self, params: Params) -> Outcome:
        if not self._ready and (failure := self._start()):
            self.close()
            return failure
        self._log.truncate(0)
        self._pipe.send(params)
        if not self._answers(self._time_limit_s):
            log = self._printed()
            self.close()
            return Failure(f"timed out after {self._time_limit_s:g} s", log)
        outcome: Outcome = self._pipe.recv()
        if isinstance(outcome, Failure):
            return replace(outcome, log=self._printed() + outcome.log)
        return outcome

    def _start(self) -> Failure | None:
        folder = str(self.enter_context(scratch()))
        self._log = self.enter_context(Path(folder, "log").open("a+b", buffering=0))  # noqa: SIM115
        self._pipe, theirs = Pipe()
        self.enter_context(self._pipe)
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-u", "-c", _MAIN, str(theirs.fileno()), folder, *sys.path],
                stdin=subprocess.PIPE,
                stdout=self._log,
                stderr=subprocess.STDOUT,
                pass_fds=[theirs.fileno()],
                env=os.environ | {"TMPDIR": folder},  # so that a killed trial leaves no files
                start_new_session=True,
            )
        self.enter_context(self._process)
        self.callback(self._kill)
        self._pipe.send(self._parcel)
        self._answers(None)
        failure: Failure | None = self._pipe.recv()
        self._ready = failure is None
        return failure

    def _kill(self) -> None:
        self._ready = False
        kill_session(self._process.pid)

    def _answers(self, time_limit_s: float | None) -> bool:
        started = time.monotonic()
        while not self._pipe.poll(_POLL_S):
            if self._cancelled():
                raise CancelledError
            if self._process.poll() is not None:  # a fork of it may hold the pipe open
                raise EOFError
            if time_limit_s and time.monotonic() - started > time_limit_s:
                return False
        return True

    def _printed(self) -> str:
        self._log.seek(max(self._log.seek(0, os.SEEK_END) - LOG_LIMIT, 0))
        return self._log.read().decode(errors="replace")


def serve() -> None:
    """The worker's own side."""
    pipe, folder = Connection(int(sys.argv[1])), Path(sys.argv[2])
    os.set_inheritable(pipe.fileno(), False)
    lifeline = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    threading.Thread(target=_die_with_parent, args=[lifeline]).start()
    try:
        task = pipe.recv().unpacked(folder)
    except Exception as error:
        failure = Failure.of(error)
        pipe.send(replace(failure, reason=f"a worker cannot start: {failure.reason}", fatal=True))
        return
    with suppress(EOFError, ConnectionError):
        pipe.send(None)
        while True:
            pipe.send(attempt(task, pipe.recv()))


def _die_with_parent(lifeline: int) -> None:
    os.read(lifeline, 1)  # nothing is ever written, so this returns when the parent is gone
    kill_session(os.getpid())
    os._exit(1)
