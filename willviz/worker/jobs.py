"""One piece of slow or risky work, in a process of its own or on a thread."""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from queue import SimpleQueue
from threading import Event, Thread
from typing import TYPE_CHECKING, Any, TypeVar

from willviz.core import pacing
from willviz.core.errors import Refusal
from willviz.worker.process import Child, Died, Line, as_refusal, receive

if TYPE_CHECKING:  # every job's process imports this file, and most need none of these
    from willviz.experiments.experiment import Experiment
    from willviz.worker.engine_start import Opener
    from willviz.worker.protocol import Setup

_LEAST_CONTEXT = 256  # llama.cpp makes no smaller cache

T = TypeVar("T")
Emit = Callable[[Any], None]  # a job's first argument: it passes news to the parent


@dataclass(frozen=True)
class Finished:
    result: Any


_stop = Event()


def asked_to_stop() -> bool:
    """For a job that can end early with what it has. See `run`."""
    return _stop.is_set()


def _work(line: Line, job: Callable[..., Any], args: tuple[Any, ...]) -> None:
    def listen() -> None:
        line.inbox.get()
        _stop.set()

    Thread(target=listen, daemon=True).start()
    try:
        line.send(Finished(job(line.send, *args)))
    except Exception as error:
        line.send(as_refusal(error))
    os._exit(0)  # the outcome is passed on only once this process has ended


class Job:
    """Delivers the job's news, then one Finished or one Refusal. Closing kills its process."""

    def __init__(self, job: Callable[..., Any], args: tuple[Any, ...], deliver: Emit) -> None:
        self._deliver, self._closed = deliver, False
        self._outcome: Finished | Refusal | None = None
        self._child = Child(_work, (job, args), self._pass_on)

    def _pass_on(self, message: object) -> None:
        if isinstance(message, Finished | Refusal):
            self._outcome = message  # held until the process is gone, so that `close` needn't wait
            return
        if isinstance(message, Died):
            crash = f"The work crashed ({message}). A file may be damaged, or too large."
            message = self._outcome or Refusal(crash)
        if not self._closed:
            self._deliver(message)

    def ask_to_stop(self) -> None:
        self._child.send("stop")

    def close(self) -> None:
        self._closed = True
        self._child.close()


class ThreadJob:
    """The same, for work in short steps whose result would take long to copy between processes.

    It gives way to the window, and ends if it is closed, each time that it has news.
    """

    def __init__(self, job: Callable[..., Any], args: tuple[Any, ...], deliver: Emit) -> None:
        self._deliver, self._closed = deliver, False
        Thread(target=self._work, args=(job, args), daemon=True).start()

    def _emit(self, news: object) -> None:
        pacing.give_way()
        if self._closed:
            raise Refusal("It was cancelled.")
        self._deliver(news)

    def _work(self, job: Callable[..., Any], args: tuple[Any, ...]) -> None:
        try:
            outcome: Finished | Refusal = Finished(job(self._emit, *args))
        except Exception as error:
            outcome = as_refusal(error)
        if not self._closed:
            self._deliver(outcome)

    def close(self) -> None:
        self._closed = True


def run(
    job: Callable[..., T],
    *args: Any,
    on_news: Emit = lambda _: None,
    stop: Callable[[], bool] = lambda: False,
) -> T:
    """Waits for a job, and raises its refusal. Once `stop` holds, the job is asked to stop."""

    def pass_on_stop() -> None:
        if stop():
            running.ask_to_stop()

    inbox: SimpleQueue[Any] = SimpleQueue()
    running = Job(job, args, inbox.put)
    try:
        while not isinstance(message := receive(inbox, pass_on_stop), Finished):
            if isinstance(message, Refusal):
                raise message
            on_news(message)
        result: T = message.result
        return result
    finally:
        running.close()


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
    from willviz.engine.llama.quantize import quantize  # loads llama.cpp, so only in the child
    from willviz.storage.models import install

    return install.get(name, quantize, sparingly(emit))


@dataclass(frozen=True)
class Trial:
    result: Any


def conduct(emit: Emit, opener: "Opener", setup: "Setup", experiment: "Experiment[Any]") -> None:
    """Runs an experiment on a model of its own. Emits Loaded, then progress and each Trial."""
    from willviz.worker.protocol import Loaded

    with opener(replace(setup, context=max(experiment.context, _LEAST_CONTEXT))) as engine:
        emit(Loaded(engine.info, engine.context))
        for result in experiment.run(engine, sparingly(emit, 0.25)):
            emit(Trial(result))
