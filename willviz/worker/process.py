"""A child process and the pipes to it. It can die at any moment, and never outlives its parent."""

import multiprocessing
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from queue import Empty, SimpleQueue
from threading import Lock, Thread
from typing import Any, Protocol, TypeVar

from willviz.core.errors import Refusal
from willviz.storage import error_log
from willviz.worker import hangup

T = TypeVar("T")
Deliver = Callable[[Any], None]

_WINDOWS_FAULTS = 0xC0000000  # a crash's code, which is known by its hexadecimal form


@dataclass(frozen=True)
class Died:
    """Always a child's last message."""

    code: int | None

    def __str__(self) -> str:
        if self.code is not None and self.code < 0:
            return signal.strsignal(-self.code) or f"signal {-self.code}"
        if self.code is not None and self.code >= _WINDOWS_FAULTS:
            return f"Windows error 0x{self.code:X}"
        return f"exit code {self.code}"


@dataclass(frozen=True)
class Unsent:
    """A message couldn't be sent. The child never saw it, and is as alive as it was."""

    message: object
    refusal: Refusal


class Link(Protocol):
    """A child, or whatever stands in for one."""

    pid: int | None

    def send(self, message: object) -> None: ...
    def kill(self) -> None: ...
    def close(self) -> None: ...


class Line:
    """The child's end of the connection. Any thread may send."""

    def __init__(self, incoming: Connection, outgoing: Connection) -> None:
        self._incoming, self._outgoing, self._lock = incoming, outgoing, Lock()
        self.inbox: SimpleQueue[Any] = SimpleQueue()
        Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        with suppress(EOFError, OSError):
            while True:
                self.inbox.put(self._incoming.recv())
        os._exit(0)  # the parent is gone, and the main thread may be deep inside llama.cpp

    def send(self, message: object) -> None:
        try:
            with self._lock:
                self._outgoing.send(message)
        except OSError:
            os._exit(0)


def _enter(incoming: Connection, outgoing: Connection) -> None:
    hangup.leave_to_the_parent()
    os.environ.setdefault("GGML_NO_BACKTRACE", "1")
    sys.excepthook = lambda _, error, __: error_log.record(error)
    threading.excepthook = lambda failed: error_log.record(failed.exc_value or failed.exc_type())
    line = Line(incoming, outgoing)
    line.send(None)  # see Child._read
    error_log.listeners.append(line.send)
    main, args = pickle.loads(line.inbox.get())
    main(line, *args)


class Child:
    """Runs `main(line, *args)`. Nothing here blocks the caller; `deliver` runs on a thread."""

    def __init__(self, main: Callable[..., None], args: tuple[Any, ...], deliver: Deliver) -> None:
        # The work goes as a first message: `start` would wait for ever on a child that died
        # without reading more arguments than a pipe holds.
        self._outbox: SimpleQueue[object] = SimpleQueue()
        self.send(pickle.dumps((main, args)))
        context = multiprocessing.get_context("spawn")
        their_incoming, self._outgoing = context.Pipe(duplex=False)
        self._incoming, their_outgoing = context.Pipe(duplex=False)
        self._process = context.Process(
            target=_enter, args=(their_incoming, their_outgoing), daemon=True
        )
        self._process.start()
        self.pid = self._process.pid
        their_incoming.close()
        their_outgoing.close()
        self._deliver = deliver
        self._reader = Thread(target=self._read, daemon=True)
        self._reader.start()

    def send(self, message: object) -> None:
        self._outbox.put(message)

    def _write(self) -> None:
        with suppress(OSError):
            while (message := self._outbox.get()) is not None:
                try:
                    data = pickle.dumps(message)
                except Exception as error:
                    self._deliver(Unsent(message, as_refusal(error)))
                else:
                    self._outgoing.send_bytes(data)

    def _read(self) -> None:
        # On Windows the child's ends of the pipes stay open here until it takes them. So until it
        # has spoken, its death would end neither a read nor a write.
        if self._incoming in wait([self._incoming, self._process.sentinel]):
            self._converse()
        self._incoming.close()
        self._outgoing.close()
        wait([self._process.sentinel])  # on Windows, `join` doesn't wait for a killed process
        self._process.join()
        self._deliver(Died(self._process.exitcode))

    def _converse(self) -> None:
        writer = Thread(target=self._write, daemon=True)
        writer.start()
        with suppress(EOFError, OSError):
            self._incoming.recv()
            while True:
                if isinstance(message := self._incoming.recv(), error_log.Report):
                    error_log.announce(message)
                else:
                    self._deliver(message)
        self._outbox.put(None)
        writer.join()

    def kill(self) -> None:
        """A child owns nothing that needs saving."""
        self._process.kill()

    def close(self) -> None:
        """Returns once the child is gone, and holds no file open."""
        self.kill()
        self._reader.join()


def receive(inbox: SimpleQueue[T], meanwhile: Callable[[], None] = lambda: None) -> T:
    """Waits in short spells, because on Windows an endless wait is deaf to Ctrl+C."""
    while True:
        meanwhile()
        with suppress(Empty):
            return inbox.get(timeout=0.05)


def as_refusal(error: Exception) -> Refusal:
    """Any error, in a form that can cross to the parent and be shown."""
    if isinstance(error, Refusal):
        return error
    if isinstance(error, MemoryError):
        return Refusal("There isn't enough memory for that.")
    error_log.record(error)
    return Refusal(f"Something went wrong inside willviz: {type(error).__name__}: {error}")
