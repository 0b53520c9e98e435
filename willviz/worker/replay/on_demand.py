"""An engine behind a recording, which starts only when the recording lacks something."""

from collections.abc import Callable
from threading import Lock

from willviz.worker import protocol as m
from willviz.worker.process import Deliver, Link


class OnDemand:
    """Its cache is brought into step with the recording's only for a turn that goes on from it."""

    pid: int | None = None

    def __init__(self, spawn: Callable[[Deliver], Link], deliver: Deliver) -> None:
        self._spawn, self._deliver = spawn, deliver
        self._engine: Link | None = None
        self._lock, self._killed = Lock(), False
        self._priming: m.Request | None = None

    def send(self, message: object) -> None:
        match message:
            case m.Request(None, m.Prime()):
                self._priming = message
                return
            case m.Request(_, m.Ask(turn)):
                priming, self._priming = self._priming, None
                # Another cut shares next to nothing with the last prompt, unless cells are shifted.
                if priming and (turn.cause != "what_if" or turn.settings.cache == "shift"):
                    self._send(priming)
        self._send(message)

    def _send(self, message: object) -> None:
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
