"""An engine behind a recording, which starts only when the recording lacks something."""

from collections.abc import Callable
from threading import Lock

from willviz.worker import protocol as m
from willviz.worker.process import Deliver, Link


class OnDemand:
    """Until somebody waits for its answer, it has no cache to keep in step."""

    pid: int | None = None

    def __init__(self, spawn: Callable[[Deliver], Link], deliver: Deliver) -> None:
        self._spawn, self._deliver = spawn, deliver
        self._engine: Link | None = None
        self._lock, self._killed = Lock(), False

    def send(self, message: object) -> None:
        with self._lock:
            needed = isinstance(message, m.Request) and message.id is not None
            if needed and not (self._engine or self._killed):
                self._engine = self._spawn(self._deliver)
        if self._engine:
            self._engine.send(message)

    def kill(self) -> None:
        with self._lock:
            self._killed = True
        if self._engine:
            self._engine.kill()

    def close(self) -> None:
        self.kill()
        if self._engine:
            self._engine.close()
