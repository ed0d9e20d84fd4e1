"""Where trials run: in this process, in local processes, or on a Dask cluster."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from queue import LifoQueue
from threading import Event

from dse.core.space import Params
from dse.core.task import Task
from dse.search.executors.outcome import Outcome, attempt


@dataclass(frozen=True)
class Executor:
    submit: Callable[[Params], Future[Outcome]]
    slots: Callable[[], int]  # how many trials can run at once, now


@contextmanager
def executor_for(task: Task) -> Iterator[Executor]:
    """Leaving the block kills the trials that are still running."""
    search = task.search
    if search.scheduler:
        from dse.search.executors.cluster import Cluster

        with Cluster(task, search.scheduler) as cluster:
            yield Executor(cluster.submit, cluster.slots)
    elif search.workers > 1 or search.trial_timeout_s:  # only another process can be killed
        with _local(task) as executor:
            yield executor
    else:
        yield _in_process(task)


def _in_process(task: Task) -> Executor:
    def submit(params: Params) -> Future[Outcome]:
        future: Future[Outcome] = Future()
        future.set_result(attempt(task, params))
        return future

    return Executor(submit, lambda: 1)


@contextmanager
def _local(task: Task) -> Iterator[Executor]:
    from dse.search.executors.worker import Parcel, Worker

    parcel, count, stopping = Parcel.of(task), task.search.workers, Event()
    idle: LifoQueue[Worker] = LifoQueue()  # a worker that has started is used first

    def run(params: Params) -> Outcome:
        worker = idle.get()
        try:
            return worker.run(params)
        finally:
            idle.put(worker)

    with ExitStack() as stack:
        for _ in range(count):
            idle.put(stack.enter_context(Worker(parcel, stopping.is_set)))
        threads = stack.enter_context(ThreadPoolExecutor(count))
        stack.callback(stopping.set)
        yield Executor(lambda params: threads.submit(run, params), lambda: count)
