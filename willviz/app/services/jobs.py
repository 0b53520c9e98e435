"""Slow work that the window shows with a progress bar: getting a model, reading a large file."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from willviz.app.store import Mailbox
from willviz.core.errors import Refusal
from willviz.formats import documents
from willviz.worker.jobs import Emit, Finished, Job, sparingly

if TYPE_CHECKING:
    from willviz.formats.importers import Listing


class BackgroundJob:
    """One job at a time. Its callbacks run on the window's thread, and never after `cancel`."""

    def __init__(self, mailbox: Mailbox) -> None:
        self._mailbox = mailbox
        self._job: Job | None = None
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

        started = Job(job, args, lambda message: self._mailbox.post(partial(hear, message)))
        self._job = started
        self._mailbox.wake()

    def cancel(self) -> None:
        if self._job:
            self._job.close()
            self._mailbox.wake()
        self._job = self.news = None


@dataclass(frozen=True)
class Transcript:
    """Text whose reading is a guess, for the user to check."""

    text: str


def look_inside(emit: Emit, path: Path) -> "documents.Opened | Transcript | list[Listing]":
    """A file's one chat, or the list of its several."""
    from willviz.formats import chatfile, importers  # only a child needs them

    only = None
    if not chatfile.is_chat_file(path) and path.suffix.lower() != chatfile.SUFFIX:
        try:
            listings, only = importers.survey(path, sparingly(emit))
        except importers.Unclear:
            text = importers.read_file_text(path)
            if len(text) > importers.limits.UNCLEAR_CHARACTERS:
                raise
            return Transcript(text)
        if only is None:
            return listings
    opened = documents.from_import(only) if only else documents.open_chat(path)
    return Transcript(importers.read_file_text(path)) if opened.guessed else _indexed(opened)


def open_one(_: Emit, path: Path, number: int) -> documents.Opened:
    return _indexed(documents.open_chat(path, number))


def _indexed(opened: documents.Opened) -> documents.Opened:
    """Fills the chat's cached properties in the child, so a long one can't stall the window."""
    chat = opened.document.chat
    _ = chat.turns, chat.children, chat.marks
    _ = opened.document.log and opened.document.log.cache_misses
    return opened
