"""Runs the maker beside the window, one task at a time."""

from collections.abc import Callable
from functools import partial
from threading import Thread, current_thread
from typing import TypeVar

from willviz.app.store import Host
from willviz.core.errors import Refusal
from willviz.lessons.maker.make import Maker
from willviz.lessons.rehearsal.check import Cancelled, Progress
from willviz.worker.process import as_refusal

T = TypeVar("T")


class Background:
    """Its news arrives on the window's thread, and none from a task that has been stopped."""

    def __init__(
        self, host: Host, show: Callable[[Progress | None], None], fail: Callable[[Refusal], None]
    ) -> None:
        self._host, self._show, self._fail = host, show, fail
        self._work: tuple[Maker, Thread] | None = None

    @property
    def busy(self) -> bool:
        return self._work is not None

    def tell(self, progress: Progress) -> None:
        """For the maker to call, on the task's thread."""
        self._hear(partial(self._show, progress))

    def _hear(self, news: Callable[[], None]) -> None:
        thread = current_thread()
        self._host.post(lambda: news() if self._work and self._work[1] is thread else None)

    def run(self, maker: Maker, task: Callable[[Maker], T], then: Callable[[T], None]) -> None:
        def finish(result: Callable[[], None]) -> None:
            self.stop()
            result()

        def work() -> None:
            try:
                self._hear(partial(finish, partial(then, task(maker))))
            except Cancelled:
                pass
            except Exception as error:
                self._hear(partial(finish, partial(self._fail, as_refusal(error))))

        self.stop()
        maker.cancelled = False
        self._work = maker, Thread(target=work, daemon=True)
        self._work[1].start()
        self._show(Progress(0, 0, "Working"))

    def stop(self) -> None:
        if self._work:
            self._work[0].cancel()
            self._work[1].join()
        self._work = None
        self._show(None)
