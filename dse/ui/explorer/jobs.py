"""Work in the background, so that the page stays responsive."""

import threading
from collections.abc import Callable


class Jobs:
    """Jobs of one name run in turn, and of those that wait only the newest is kept."""

    def __init__(self, failed: Callable[[Exception], None]) -> None:
        self._failed = failed
        self._waiting: dict[str, Callable[[], None]] = {}
        self._running: set[str] = set()
        self._changed = threading.Condition()

    def start(self, name: str, job: Callable[[], None]) -> None:
        with self._changed:
            self._waiting[name] = job
            if name not in self._running:
                self._running.add(name)
                threading.Thread(target=self._work, args=[name], daemon=True).start()

    def wait(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._running)

    def _work(self, name: str) -> None:
        while job := self._next(name):
            try:
                job()
            except Exception as error:
                self._failed(error)

    def _next(self, name: str) -> Callable[[], None] | None:
        with self._changed:
            if name not in self._waiting:
                self._running.remove(name)
                self._changed.notify_all()
            return self._waiting.pop(name, None)
