"""Trials on a Dask cluster. Dask runs a lost worker's trial again on another."""

from collections.abc import Iterator
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from dse.core.errors import SpecError, ToolError, message
from dse.core.space import Params
from dse.core.task import Task
from dse.search.executors.outcome import Failure, Outcome
from dse.search.executors.worker import Parcel, Worker

_KEY = ("search", "scheduler")

try:
    import distributed
except ImportError:
    raise SpecError("needs Dask: pip install 'dse[dask]'", _KEY) from None


class Cluster(ExitStack):
    def __init__(self, task: Task, address: str) -> None:
        super().__init__()
        self._parcel = Parcel.of(task)
        try:
            client = distributed.Client(address, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            raise SpecError(f"cannot be reached: {error}", _KEY) from None
        self._client = self.enter_context(client)  # closing it cancels its trials
        self._running: set[Any] = set()  # Dask drops a task whose future nobody holds

    def slots(self) -> int:
        with self._connected():
            return sum(self._client.nthreads().values())

    def submit(self, params: Params) -> Future[Outcome]:
        future: Future[Outcome] = Future()

        def finish(remote: Any) -> None:
            try:
                future.set_result(remote.result())
            except distributed.KilledWorker:  # its text has addresses, which are not stored
                future.set_result(Failure("every Dask worker that tried this design died"))
            except (Exception, CancelledError) as error:
                future.set_exception(ToolError(f"the Dask cluster failed: {message(error)}"))
            self._running.discard(remote)

        with self._connected():
            remote = self._client.submit(_trial, self._parcel, params, pure=False)
        self._running.add(remote)
        remote.add_done_callback(finish)
        return future

    @contextmanager
    def _connected(self) -> Iterator[None]:
        with suppress(OSError):
            if self._client.status == "running":
                yield
                return
        raise ToolError("the Dask scheduler was lost; run the search again to go on")


def _trial(parcel: Parcel, params: Params) -> Outcome:
    host = distributed.get_worker()
    state = host.state.tasks[host.get_current_task()]
    # Dask cannot stop a thread; it only marks the task.
    with Worker(parcel, lambda: state.state == "cancelled") as worker:
        return worker.run(params)
