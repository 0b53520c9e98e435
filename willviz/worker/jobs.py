"""Slow or risky work beside the window or a command, with progress and a way to cancel it."""

import time
from collections.abc import Callable
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from threading import Event, Thread
from typing import Any, TypeVar

from willviz.core.errors import Refusal
from willviz.core.language import tr
from willviz.core.pace import Pace
from willviz.worker import engine_build
from willviz.worker.mailbox import Mailbox, Post
from willviz.worker.process import Child, Deliver, Died, ParentLine, as_refusal

T = TypeVar("T")
Emit = Callable[[Any], None]  # a job's first argument: it passes on its progress

_cancelled: ContextVar[Event | None] = ContextVar("cancelled", default=None)


class Cancelled(BaseException):
    """Ends a job on a thread. Like an interrupt, it passes through handlers of errors."""


def end_if_cancelled() -> None:
    """Work on a thread calls this while it waits. Its progress calls it too."""
    if (cancelled := _cancelled.get()) and cancelled.is_set():
        raise Cancelled


@dataclass(frozen=True)
class _Finished:
    result: Any


def _outcome(work: Callable[..., Any], emit: Emit, args: tuple[Any, ...]) -> _Finished | Refusal:
    try:
        return _Finished(work(emit, *args))
    except Exception as error:
        return as_refusal(error)


def _in_a_child(line: ParentLine, work: Callable[..., Any], args: tuple[Any, ...]) -> None:
    line.send(_outcome(work, line.send, args))


class Job:
    """One piece of work at a time. Its callbacks come through `post`, and never after `cancel`."""

    def __init__(self, post: Post) -> None:
        self._post = post
        self._cancelled = Event()
        self._worker: Child | Thread | None = None
        self.progress: Any = None

    @property
    def running(self) -> bool:
        return self._worker is not None

    def start(
        self,
        work: Callable[..., T],
        *args: Any,
        done: Callable[[T], object],
        failed: Callable[[Refusal], object],
        heard: Callable[[Any], object] = lambda _: None,
        on_thread: bool = False,
    ) -> None:
        """Calls `work(emit, *args)` in a process of its own, which can be killed and may crash.

        A thread is for work in short steps whose input or result is slow to copy.
        """
        self.cancel()
        self._cancelled = cancelled = Event()

        def hear(message: object) -> None:
            if cancelled.is_set():
                return
            if isinstance(message, _Finished):
                self.cancel()
                done(message.result)
            elif isinstance(message, Refusal):
                self.cancel()
                failed(message)
            else:
                self.progress = message
                heard(message)

        def deliver(message: object) -> None:
            self._post(partial(hear, message))

        if on_thread:
            task = partial(_on_a_thread, work, args, cancelled, deliver)
            self._worker = Thread(target=copy_context().run, args=(task,), daemon=True)
            self._worker.start()
        else:
            self._worker = Child(_in_a_child, (work, args), _once_it_has_ended(deliver))
        self._post(lambda: None)  # so that the window shows it

    def cancel(self, wait: bool = False) -> None:
        """With `wait`, a thread has tidied up by the time that this returns."""
        worker, self._worker, self.progress = self._worker, None, None
        self._cancelled.set()
        if isinstance(worker, Child):
            worker.close()
        elif worker and wait:
            worker.join()
        if worker:
            self._post(lambda: None)


def _on_a_thread(
    work: Callable[..., Any], args: tuple[Any, ...], cancelled: Event, deliver: Deliver
) -> None:
    def emit(progress: object) -> None:
        end_if_cancelled()
        deliver(progress)

    _cancelled.set(cancelled)
    try:
        deliver(_outcome(work, emit, args))
    except Cancelled:
        return


def _once_it_has_ended(deliver: Deliver) -> Deliver:
    """Holds a child's outcome until its process is gone, so that nobody has to wait for that."""
    outcome: _Finished | Refusal | None = None

    def pass_on(message: object) -> None:
        nonlocal outcome
        if isinstance(message, _Finished | Refusal):
            outcome = message
        elif isinstance(message, Died):
            crash = tr(
                "The work crashed ({how}). A file may be damaged, or too large.", how=message
            )
            deliver(outcome or Refusal(crash))
        else:
            deliver(message)

    return pass_on


def run(work: Callable[..., T], *args: Any, heard: Emit = lambda _: None) -> T:
    """Waits for a job in a process of its own, and raises its refusal."""

    def fail(refusal: Refusal) -> None:
        raise refusal

    job, results = Job((mailbox := Mailbox()).post), list[T]()
    job.start(work, *args, done=results.append, failed=fail, heard=heard)
    try:
        while job.running:
            mailbox.run_next()
    finally:
        job.cancel()
    return results[0]


def sparingly(emit: Emit, seconds: float = 0.1) -> Emit:
    """Passes on progress no more often than anyone can read it."""
    last = 0.0

    def sometimes(news: object) -> None:
        nonlocal last
        if time.monotonic() - last >= seconds:
            last = time.monotonic()
            emit(news)

    return sometimes


def get_model(emit: Emit, name: str) -> Path:
    from willviz.storage.models import install

    pace, tell = Pace(), sparingly(emit)

    def report(progress: install.InstallProgress) -> None:
        tell(replace(progress, left=pace.left(progress.stage, progress.share, time.monotonic())))

    if engine_build.is_due():
        return install.get(name, None, report)
    from willviz.engine.llama.quantize import quantize  # loads llama.cpp, so only in the child

    return install.get(name, quantize, report)
