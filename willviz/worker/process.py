"""A child process and the pipes to it. It can die at any moment, and never outlives its parent.

It is a new Python that imports only willviz. `multiprocessing` would run the user's script again.
"""

import atexit
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from queue import SimpleQueue
from threading import Lock, Thread
from typing import IO, Any, Protocol

from willviz.core import language
from willviz.core.errors import Refusal
from willviz.core.language import tr
from willviz.storage import error_log
from willviz.worker import garbage

Deliver = Callable[[Any], object]

_WINDOWS_FAULTS = 0xC0000000  # a crash's code, which is known by its hexadecimal form
_PROGRAM = "from willviz.worker.process import run_as_child; run_as_child()"
_LENGTH = 8  # bytes before each message

_spares: list[subprocess.Popen[bytes]] = []


@dataclass(frozen=True)
class Died:
    """Always a child's last message."""

    code: int | None

    def __str__(self) -> str:
        if self.code is not None and self.code < 0:
            return signal.strsignal(-self.code) or tr("signal {number}", number=-self.code)
        if self.code is not None and self.code >= _WINDOWS_FAULTS:
            return tr("Windows error {code}", code=f"0x{self.code:X}")
        return tr("exit code {code}", code=self.code)


@dataclass(frozen=True)
class Unsent:
    """A message couldn't be sent. The child never saw it, and is as alive as it was."""

    message: Any
    refusal: Refusal


class Link(Protocol):
    """A child, or whatever stands in for one."""

    pid: int | None

    def send(self, message: object) -> None: ...
    def kill(self) -> None: ...
    def close(self) -> None: ...


def _write(pipe: IO[bytes], data: bytes) -> None:
    pipe.write(len(data).to_bytes(_LENGTH))
    pipe.write(data)
    pipe.flush()


def _messages(pipe: IO[bytes]) -> Iterator[Any]:
    """Until the other end closes, even in the middle of one."""
    with suppress(OSError):
        while len(head := pipe.read(_LENGTH)) == _LENGTH:
            if len(data := pipe.read(size := int.from_bytes(head))) < size:
                return
            yield pickle.loads(data)


class ParentLine:
    """The child's end of the connection. Any thread may send."""

    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self._incoming, self._outgoing, self._lock = incoming, outgoing, Lock()
        self.inbox: SimpleQueue[Any] = SimpleQueue()
        Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        try:
            for message in _messages(self._incoming):
                self.inbox.put(message)
        finally:
            os._exit(0)  # the parent is gone, and the main thread may be deep inside llama.cpp

    def send(self, message: object) -> None:
        data = pickle.dumps(message)
        try:
            with self._lock:
                _write(self._outgoing, data)
        except OSError:
            os._exit(0)


def run_as_child() -> None:
    garbage.collect_less_often()
    # The pipes move off the standard streams, where any library's `print` would spoil them.
    pipes = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for stream in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    os.environ.setdefault("GGML_NO_BACKTRACE", "1")
    sys.excepthook = lambda _, error, __: error_log.record(error)
    threading.excepthook = lambda failed: error_log.record(failed.exc_value or failed.exc_type())
    line = ParentLine(*pipes)
    error_log.listeners.append(line.send)
    try:
        _run_next(line)
    except BaseException as error:
        error_log.record(error)
        os._exit(1)
    os._exit(0)  # an ordinary exit would wait for the thread that reads the pipe


def _task(main: Callable[..., None], args: tuple[Any, ...]) -> bytes:
    """It stays packed until the child's main thread unpacks it, which imports its modules."""
    spoken = language.current()
    # An option sets such a variable, perhaps after a spare has started.
    variables = {name: value for name, value in os.environ.items() if name.startswith("WILLVIZ_")}
    return pickle.dumps((main, args, variables, spoken.code, spoken.tag))


def _run_next(line: ParentLine) -> None:
    main, args, variables, code, tag = pickle.loads(line.inbox.get())
    os.environ.update(variables)
    if code != language.ENGLISH.code:
        from willviz.storage.languages import shelf

        language.speak(shelf.load(code, tag))
    main(line, *args)


def start_spare(prepare: Callable[[], None]) -> None:
    """Starts the next `Child`'s process now. It calls `prepare`, and then waits for its work."""
    with suppress(OSError):  # a `Child` that needs one tries again, and reports it
        spare = _start()
        assert spare.stdin
        _write(spare.stdin, pickle.dumps(_task(_as_a_spare, (prepare,))))
        _spares.append(spare)


def _as_a_spare(line: ParentLine, prepare: Callable[[], None]) -> None:
    with suppress(Exception):  # the work meets the same fault, and reports it
        prepare()
    _run_next(line)


@atexit.register
def _end_spares() -> None:
    while _spares:
        with _spares.pop() as spare:
            spare.kill()


def _start() -> subprocess.Popen[bytes]:
    program, environment = sys.executable, os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    frozen = hasattr(sys, "frozen")  # an installed app is its own Python
    if sys.platform == "win32" and not frozen and sys.prefix != sys.base_prefix:
        # A virtual environment's Python is a launcher, whose id and death aren't the child's.
        program, environment["__PYVENV_LAUNCHER__"] = vars(sys)["_base_executable"], program
    return subprocess.Popen(
        [program, *(["--child"] if frozen else ["-P", "-c", _PROGRAM])],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=environment,
        # These keep it from the terminal's Ctrl+C and closing, after which its parent needs it.
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )


class Child:
    """Runs `main(line, *args)`. Nothing here blocks the caller; `deliver` runs on a thread."""

    def __init__(self, main: Callable[..., None], args: tuple[Any, ...], deliver: Deliver) -> None:
        self._outbox: SimpleQueue[object] = SimpleQueue()
        self.send(_task(main, args))
        self._process, self._deliver = _spares.pop() if _spares else _start(), deliver
        self.pid: int | None = self._process.pid
        self._reader = Thread(target=self._read, daemon=True)
        self._reader.start()

    def send(self, message: object) -> None:
        self._outbox.put(message)

    def _write(self, pipe: IO[bytes]) -> None:
        with suppress(OSError), pipe:
            while (message := self._outbox.get()) is not None:
                try:
                    data = pickle.dumps(message)
                except Exception as error:
                    self._deliver(Unsent(message, as_refusal(error)))
                else:
                    _write(pipe, data)

    def _read(self) -> None:
        assert self._process.stdout
        writer = Thread(target=self._write, args=(self._process.stdin,), daemon=True)
        writer.start()
        with self._process.stdout as pipe:
            for message in _messages(pipe):
                if isinstance(message, error_log.Report):
                    error_log.announce(message)
                else:
                    self._deliver(message)
        self._outbox.put(None)
        writer.join()
        self._deliver(Died(self._process.wait()))

    def kill(self) -> None:
        """A child owns nothing that needs saving."""
        self._process.kill()

    def close(self) -> None:
        """Returns once the child is gone, and holds no file open."""
        self.kill()
        self._reader.join()


def as_refusal(error: Exception) -> Refusal:
    """Any error, in a form that can cross to the parent and be shown."""
    if isinstance(error, Refusal):
        return error
    if isinstance(error, MemoryError):
        return Refusal(tr("There isn't enough memory for that."))
    error_log.record(error)
    cause = f"{type(error).__name__}: {error}"
    return Refusal(tr("Something went wrong inside willviz: {cause}", cause=cause))
