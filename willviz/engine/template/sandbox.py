"""A sandbox for chat templates, which are strangers' programs: a process with limits.

One Jinja filter can run for minutes or fill the memory without returning to Python, so only
another process can be sure to stop it.
"""

import atexit
import os
import pickle
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from threading import Lock, Thread
from typing import Any, TypeVar, cast

import psutil

from willviz.core.language import tr
from willviz.engine.template.renderer import (
    MOST_BYTES,
    TemplateFailed,
    TemplateOverLimit,
    out_of_memory,
)

SECONDS_ALLOWED = 1.5
# Some templates look back over the whole chat for each message, so their time is quadratic.
_BLOCKS_A_SECOND = 300
_SECONDS_BETWEEN_LOOKS = 0.01
# The process also ends itself by the clock, which stops it where its processor time can't be
# read. Wine, for one, answers with the asker's own.
_GRACE_SECONDS, _TIMES_THE_ALLOWANCE = 30, 10
_PROGRAM = "from willviz.engine.template.renderer import serve; serve()"

_Result = TypeVar("_Result")


def _timed_out(seconds: float) -> TemplateOverLimit:
    return TemplateOverLimit(
        tr("it timed out after {seconds:g} seconds", seconds=round(seconds, 1))
    )


@dataclass
class _Allowance:
    """Processor time, so that a busy or sleeping machine doesn't count against a template."""

    seconds: float
    spent: float = 0.0

    def check(self, more: float = 0.0) -> None:
        if self.spent + more > self.seconds:
            raise _timed_out(self.seconds)


class _Process:
    def __init__(self) -> None:
        frozen = hasattr(sys, "frozen")  # an installed app is its own Python
        self._popen = subprocess.Popen(
            [sys.executable, *(["--template-sandbox"] if frozen else ["-P", "-c", _PROGRAM])],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            # On either kind of system, these keep it away from the terminal and its Ctrl+C.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        assert self._popen.stdin and self._popen.stdout
        self._jobs, self._output = self._popen.stdin, self._popen.stdout
        self._answers: SimpleQueue[tuple[Any, float]] = SimpleQueue()
        Thread(target=self._listen, daemon=True).start()
        self._watched: psutil.Process | None = None  # once it has answered

    def _greeted(self) -> psutil.Process:
        # It gives its own id, because on Windows a virtual environment's Python is a launcher.
        pid, self._clock = self._answers.get()
        if isinstance(pid, Exception):
            raise TemplateOverLimit(tr("the process that runs templates didn't start"))
        return psutil.Process(pid)

    def _listen(self) -> None:
        with self._output, suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                self._answers.put(pickle.load(self._output))
        self._answers.put((TemplateOverLimit(tr("the process that runs it ended")), 0.0))

    @property
    def alive(self) -> bool:
        return self._popen.poll() is None

    def ask(self, job: Callable[..., Any], args: tuple[Any, ...], allowance: _Allowance) -> Any:
        watched = self._watched = self._watched or self._greeted()
        began = time.monotonic()
        longest = _GRACE_SECONDS + _TIMES_THE_ALLOWANCE * allowance.seconds
        with suppress(OSError):  # if the process has ended, the listener says so
            pickle.dump((job, args, longest), self._jobs)
            self._jobs.flush()
        while True:
            try:
                answer, clock = self._answers.get(timeout=_SECONDS_BETWEEN_LOOKS)
                break
            except Empty:
                self._look(watched, allowance, time.monotonic() - began)
        if isinstance(answer, TemplateOverLimit):
            # Two processes' clocks can differ by a tick.
            raise _timed_out(longest) if time.monotonic() - began > longest - 0.1 else answer
        allowance.spent += clock - self._clock
        self._clock = clock
        allowance.check()
        return answer

    def _look(self, watched: psutil.Process, allowance: _Allowance, waited: float) -> None:
        with suppress(psutil.NoSuchProcess):
            if watched.memory_info().rss > MOST_BYTES:
                raise out_of_memory(MOST_BYTES)
            times = watched.cpu_times()
            # A job can't have used more time than has passed, whatever Wine says.
            allowance.check(min(times.user + times.system - self._clock, waited))

    def close(self) -> None:
        with suppress(psutil.NoSuchProcess):
            (self._watched or self._popen).kill()
        with suppress(OSError):
            self._jobs.close()
        self._popen.wait()


_allowance: ContextVar[_Allowance | None] = ContextVar("allowance", default=None)
_lock = Lock()
_process: _Process | None = None


@contextmanager
def one_allowance(blocks: int = 0) -> Iterator[None]:
    """Makes the jobs inside share one time limit, which is longer for a longer chat."""
    seconds = SECONDS_ALLOWED + (blocks / _BLOCKS_A_SECOND) ** 2
    token = _allowance.set(_allowance.get() or _Allowance(seconds))
    try:
        yield
    finally:
        _allowance.reset(token)


def _started() -> _Process:
    global _process
    if not (_process and _process.alive):
        close()
        _process = _Process()
    return _process


def start() -> None:
    """Returns at once, so that the sandbox can get ready while a model loads."""
    with _lock:
        _started()


def run(job: Callable[..., _Result], *args: Any) -> _Result:
    """Calls one of the renderer's functions in the sandbox, which is started if need be."""
    with _lock:
        try:
            answer = _started().ask(job, args, _allowance.get() or _Allowance(SECONDS_ALLOWED))
        except BaseException:  # after Ctrl+C too, or the next job would get this one's answer
            close()
            raise
    if isinstance(answer, TemplateFailed):
        raise answer
    return cast(_Result, answer)


@atexit.register
def close() -> None:
    global _process
    process, _process = _process, None
    if process:
        process.close()
