"""Runs a talk on this machine beforehand, and keeps its answers and cache states for the stage."""

import secrets
import shutil
from collections.abc import Callable
from functools import partial
from threading import Thread

from willviz.app.store import Host
from willviz.core.conversation.document import Document
from willviz.core.errors import Refusal
from willviz.lessons.format.lesson import Lesson
from willviz.lessons.player import rehearsal_store
from willviz.lessons.rehearsal.check import Cancelled, Progress, Report, Run, StepReport
from willviz.storage import home
from willviz.storage.files import explained, patiently
from willviz.worker.engine_start import Opener, open_llama
from willviz.worker.process import as_refusal
from willviz.worker.protocol import Setup

__all__ = ["Progress", "Rehearsal", "Rehearser", "Report", "StepReport", "rehearsed"]


def rehearsed(subject: Lesson | Document, model: str, template: str | None = None) -> bool:
    folder = rehearsal_store.folder(subject, Setup(model, template=template))
    return (folder / rehearsal_store.RECORDING).is_file()


class Rehearsal:
    """An earlier one of the same talk is replaced only once this one is whole."""

    def __init__(
        self,
        subject: Lesson | Document,
        setup: Setup,
        opener: Opener = open_llama,
        tell: Callable[[Progress], None] = lambda _: None,
    ) -> None:
        self._subject, self._folder = subject, rehearsal_store.folder(subject, setup)
        self._draft = self._folder.with_suffix(f".{secrets.token_hex(4)}")
        self._run = Run(setup, opener, tell, self._draft)
        self.cancel = self._run.cancel

    def run(self) -> Report:
        from willviz.worker.replay import recordingfile  # its schema is slow to import

        subject, draft = self._subject, self._draft
        try:
            with explained("write", draft):
                home.make_folder(draft)
            if isinstance(subject, Lesson):
                report = self._run.lesson(subject, thorough=True)
            else:
                report = self._run.chat(subject)
            recordingfile.save(self._run.recording, draft / rehearsal_store.RECORDING)
            shutil.rmtree(self._folder, ignore_errors=True)
            with explained("write", self._folder):
                patiently(draft.rename, self._folder)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
        rehearsal_store.tidy(self._folder)
        return report


class Rehearser:
    """One rehearsal at a time, beside the window. Its news arrives on the window's thread."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._current: tuple[Rehearsal, Thread] | None = None
        self._number = 0
        self.progress: Progress | None = None
        self.report: Report | None = None
        self.problem = ""

    @property
    def running(self) -> bool:
        return self._current is not None

    def start(self, subject: Lesson | Document, model: str) -> None:
        self.cancel()
        self.report, self.problem = None, ""
        host, number = self._host, self._number

        def tell(news: Progress | Report | Refusal) -> None:
            host.post(partial(self._hear, number, news))

        def work() -> None:
            try:
                tell(rehearsal.run())
            except Cancelled:
                pass
            except Exception as error:
                tell(as_refusal(error))

        setup = Setup(model, template=host.state.engine.setup.template)
        rehearsal = Rehearsal(subject, setup, host.opener, tell)
        self._current = rehearsal, (thread := Thread(target=work, daemon=True))
        thread.start()
        host.wake()

    def cancel(self) -> None:
        if self._current:
            rehearsal, thread = self._current
            rehearsal.cancel()
            thread.join()
            self._host.wake()
        self._current, self.progress, self._number = None, None, self._number + 1

    def _hear(self, number: int, news: Progress | Report | Refusal) -> None:
        if number != self._number:
            return
        if isinstance(news, Progress):
            self.progress = news
            return
        self.cancel()
        if isinstance(news, Report):
            self.report = news
        else:
            self.problem = str(news)
