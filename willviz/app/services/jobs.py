"""Slow work that the window shows with a progress bar: getting a model, reading a large file."""

from collections.abc import Callable
from functools import partial
from typing import Any

from willviz.app.store import Mailbox
from willviz.core.errors import Refusal
from willviz.worker.jobs import Finished, Job, ThreadJob


class BackgroundJob:
    """One job at a time. Its callbacks run on the window's thread, and never after `cancel`."""

    def __init__(self, mailbox: Mailbox) -> None:
        self._mailbox = mailbox
        self._job: Job | ThreadJob | None = None
        self.news: Any = None

    @property
    def running(self) -> bool:
        return self._job is not None

    def start(
        self,
        job: Callable[..., Any],
        *args: Any,
        done: Callable[[Any], None],
        failed: Callable[[Refusal], None],
        heard: Callable[[Any], None] = lambda _: None,
        on_thread: bool = False,
    ) -> None:
        self.cancel()

        def hear(message: object) -> None:
            if self._job is not started:
                return
            if isinstance(message, Finished):
                self.cancel()
                done(message.result)
            elif isinstance(message, Refusal):
                self.cancel()
                failed(message)
            else:
                self.news = message
                heard(message)

        kind = ThreadJob if on_thread else Job
        started = kind(job, args, lambda message: self._mailbox.post(partial(hear, message)))
        self._job = started
        self._mailbox.wake()

    def cancel(self) -> None:
        if self._job:
            self._job.close()
            self._mailbox.wake()
        self._job = self.news = None
