"""Work on all of a long log's text, which would stall the window's own thread."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal

_THREAD = ThreadPoolExecutor(1, "log")


class BackgroundTask(QObject):
    """Runs one function at a time, and passes on only the result of the newest."""

    _ended = Signal(object)

    def __init__(self, parent: QObject, done: Callable[[Any], None]) -> None:
        super().__init__(parent)
        self._done = done
        self._newest: Future[Any] | None = None
        self._ended.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def run(self, work: Callable[[], object]) -> None:
        self.cancel()
        self._newest = _THREAD.submit(work)
        self._newest.add_done_callback(self._announce)

    def cancel(self) -> None:
        if running := self._newest:
            self._newest = None
            running.cancel()

    def _announce(self, future: Future[Any]) -> None:
        with suppress(RuntimeError):  # the window has closed
            self._ended.emit(future)

    def _deliver(self, future: Future[Any]) -> None:
        if future is self._newest:
            self._newest = None
            self._done(future.result())
