"""Keeps the window's chat on the disk: always in an autosave, and on request in a named file."""

from collections.abc import Callable, Collection
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from datetime import date
from functools import partial
from pathlib import Path
from threading import Timer
from typing import TYPE_CHECKING, Literal

from willviz.app.actions.options import Notify, OpenDocument
from willviz.app.actions.requests import interrupt
from willviz.app.state import Action, Notice, State
from willviz.app.store import Host
from willviz.app.why.scheduler import busy
from willviz.core.conversation.chat import Chat
from willviz.core.conversation.document import Document
from willviz.core.errors import Refusal
from willviz.core.language import Later, sentences, tr
from willviz.core.settings import SYSTEM_PROMPT, Settings
from willviz.formats import autosaves, documents
from willviz.formats.documents import Opened
from willviz.privacy.unsent import storable
from willviz.why.findings import Verdict, is_whole

if TYPE_CHECKING:
    from willviz.storage.preferences import Preferences

SAVING = Later("Saving {file}…")
_UNNOTICED = 1.0  # seconds


def _prefer(change: Callable[["Preferences"], None]) -> None:
    from willviz.storage import preferences  # brings pydantic, which the window starts without

    preferences.update(change)


def _measured(document: Document) -> tuple[object, ...]:
    """What “Why?” adds to a file. A finding that grows is replaced, and so has a new id."""
    return document.watched, {key: id(finding) for key, finding in storable(document).items()}


def _verdicts(document: Document) -> set[str]:
    """Each is worth a save of its own, which a single point of a curve isn't."""
    found = document.findings.items()
    return {key for key, f in found if isinstance(f, Verdict) and is_whole(f)}


def blank_document() -> Document:
    return Document(settings=Settings(system=SYSTEM_PROMPT, date=date.today().isoformat()))


def blank_like(now: Settings) -> Document:
    """A new chat with the same switches, but the whole budget, the usual prompt and no document."""
    new = blank_document().settings
    now = new if now.client else now  # another app chose those, not the user
    kept = replace(now, system=new.system, date=new.date, budget=new.budget, attachment=None)
    return Document(settings=kept)


class ChatSaver:
    """All writing happens in order, on one thread of its own."""

    def __init__(
        self, controller: Host, notify: Callable[[Action], None], before_open: Callable[[], None]
    ) -> None:
        self._controller, self._notify, self._before_open = controller, notify, before_open
        self._writer = ThreadPoolExecutor(1, "autosave")
        self._slot = autosaves.Slot()
        self._autosaved = self._saved = controller.state.document
        self._writing: Future[None] | None = None
        self._request: int | None = None
        self.holding = False  # a finished reply isn't on the disk yet, so the window waits
        self._failing = self._closed = self._unwritable = False
        self._warned_for: tuple[Chat, object] | None = None
        self._only_read = False  # the chat is as another file has it, so it needs no copy
        self._digest = ""
        self.path: Path | None = None  # the file that the user opened or named
        controller.listeners.insert(0, self._observe)

    @property
    def modified(self) -> bool:
        now, then = self._controller.state, self._saved
        return self.path is not None and (now.chat, now.settings) != (then.chat, then.settings)

    def open_document(self, opened: Opened, path: Path | None = None) -> None:
        self._before_open()
        if (path and path == self._slot.path) or not self.may_leave(path or "new"):
            return  # the window's own autosave is never newer than the window
        self._writer.submit(self._slot.release).result()
        self._slot, self._writing = autosaves.Slot(), None
        self.holding = self._failing = False
        saved = path if opened.digest else None
        is_autosave = saved is not None and saved.resolve().parent == autosaves.folder().resolve()
        if saved and is_autosave:
            with suppress(OSError):  # the warning below says why
                self._slot.claim(saved)  # if another window has it, this one makes a copy
        self.path, self._digest = None if is_autosave else saved, opened.digest
        self._autosaved = self._saved = opened.document
        self._only_read = path is not None and self._slot.path is None
        if not path:
            self._autosaved = Document(settings=opened.document.settings)
        warning = opened.warning
        if trouble := autosaves.trouble():
            warning = sentences(warning, trouble, tr("Use Save As to keep a chat somewhere else."))
        self._unwritable = bool(trouble)
        self._controller.dispatch(OpenDocument(opened.document, opened.report, warning))
        if path and not is_autosave:
            self.prefer(lambda choices: choices.remember(path))

    def new(self) -> None:
        self.open_document(Opened(blank_like(self._controller.state.settings)))

    def last_autosave(self) -> Path | None:
        """The newest chat that no other window has open."""
        for path in autosaves.newest_first():
            probe = autosaves.Slot()
            with suppress(OSError):  # one that can't be locked can still be read
                if not probe.claim(path):
                    continue
            probe.release()
            return path
        return None

    def save(self, path: Path, overwrite: bool) -> None:
        """Unless told to overwrite, refuses if the file has changed since this window read it."""
        document = interrupt(self._controller.state).document

        def write() -> str:
            self._digest = documents.save(document, path, "" if overwrite else self._digest)
            self.path, self._saved = path, document
            with suppress(Refusal):  # the chat is saved, even if the recent list can't be
                _prefer(lambda choices: choices.remember(path))
            return documents.saved_as(document, path.name)

        self.run(write, doing=SAVING(file=path.name))

    def save_copy(self, document: Document, path: Path) -> None:
        """Writes another chat, such as a lesson's. The user's own keeps its name."""

        def write() -> None:
            documents.save(document, path)

        self.run(write, tr("Saved {file}.", file=path.name), SAVING(file=path.name))

    def delete_kept(self, paths: Collection[Path]) -> list[str]:
        """Returns why any had to stay. The window's own chat stays in view, with no copy."""

        def delete() -> list[str]:
            problems = []
            for path in paths:
                try:
                    if path == self._slot.path:
                        self._slot.delete()
                    else:
                        autosaves.delete(path)
                except Refusal as refusal:
                    problems.append(str(refusal))
            return problems

        had_copy = self._slot.path is not None
        problems = self._writer.submit(delete).result()
        if had_copy and self._slot.path is None:
            self._autosaved, self._only_read = self._controller.state.document, True
        return problems

    @property
    def kept_as(self) -> Path | None:
        return self._slot.path

    def prefer(self, change: Callable[["Preferences"], None]) -> None:
        self.run_if_writable(partial(_prefer, change))

    def run_if_writable(self, write: Callable[[], None]) -> None:
        """For settings and progress. The user is told once that the folder can't be written."""
        if not self._unwritable:
            self.run(write)

    def run(self, write: Callable[[], str | None], done: str = "", doing: str = "") -> None:
        """Writes in the background, and tells the user how it went, with any text it returns.

        `doing` is shown meanwhile if it takes long, until the outcome replaces it.
        """

        def tell_of_the_wait() -> None:
            if not future.done():
                self._notify(Notify(Notice(doing, problem=False)))

        def report(future: Future[str | None]) -> None:
            try:
                text = sentences(done, future.result() or "")
                notice = Notice(text, problem=False) if text else None
            except Refusal as refusal:
                notice = Notice(str(refusal))
            if notice:
                self._notify(Notify(notice))

        future = self._writer.submit(write)
        future.add_done_callback(lambda _: self._controller.post(partial(report, future)))
        if doing:
            timer = Timer(_UNNOTICED, self._controller.post, [tell_of_the_wait])
            timer.start()
            future.add_done_callback(lambda _: timer.cancel())

    def may_leave(self, way: Path | Literal["new", "lesson", "close"]) -> bool:
        """Writes the chat out. If that fails, says so and objects, once for each way out."""
        state = self._controller.state
        document = interrupt(state).document
        draft = state.draft if way == "close" and document.chat.nodes else ""
        if self._failing or draft or self._differs(document):
            self._write(replace(document, draft=draft))
        failure = self._writing.exception() if self._writing else None
        safe = self.path and not (self.modified or draft)
        if not failure or safe or self._warned_for == (state.chat, way):
            return True
        self._warned_for = (state.chat, way)
        advice = tr("This chat would be lost. Use Save As, or do that again to discard it.")
        text = sentences(str(failure), advice)
        self._writing, self.holding, self._failing = None, False, True
        self._notify(Notify(Notice(text)))
        return False

    def close(self) -> None:
        """Keeps even what was never sent: the draft, and an empty chat's prompt and document."""
        if self._closed:
            return
        self._closed = True
        state = interrupt(self._controller.state)
        saved = self._autosaved
        now, then = ((each.system, each.attachment) for each in (state.settings, saved.settings))
        unsent = state.draft or saved.draft or now != then
        if unsent and not state.chat.nodes and self._autosaved.chat.nodes:
            self._writer.submit(self._slot.release)
            self._slot = autosaves.Slot()
        if unsent or self._differs(state.document):
            self._write(replace(state.document, draft=state.draft))
        self._writer.shutdown()
        self._slot.release()

    def _differs(self, document: Document, measuring: Callable[[], bool] = lambda: False) -> bool:
        """While `measuring` holds, the points of a curve wait for one save at its end."""
        saved, settings = self._autosaved, document.settings
        if not document.chat.nodes:  # undoing everything mustn't empty the autosave
            return False
        if self._only_read:  # to drag the slider is only to look, and loading a model can move it
            settings = replace(settings, budget=saved.settings.budget)
        if (document.chat, settings) != (saved.chat, saved.settings):
            return True
        if document.findings is not saved.findings or document.watched != saved.watched:
            if _verdicts(document) != _verdicts(saved):
                return True
            if not measuring() and _measured(document) != _measured(saved):
                return True
        # Blocks are counted from the newest back, so all are counted once the first is.
        counted = all(node.block in document.token_counts.parts for node in document.chat.nodes[:1])
        # A log is counted a call at a time, and is too large to write again for each.
        recounted = document.token_counts is not saved.token_counts and not document.log
        return self._slot.path is not None and recounted and counted

    def _observe(self, state: State) -> None:
        document = state.document
        before, self._request = self._request, state.pending.request if state.pending else None
        finished = before not in (None, self._request)
        is_due = finished or (not self._writing and state.gesture == "none")
        if is_due and self._differs(document, partial(busy, state)):
            self.holding = self.holding or (finished and state.gesture == "none")
            self._write(document)

    def _write(self, document: Document) -> None:
        self._autosaved, self._only_read = document, False
        self._writing = future = self._writer.submit(self._slot.write, document)
        future.add_done_callback(lambda _: self._controller.post(partial(self._written, future)))

    def _written(self, future: Future[None]) -> None:
        if future is not self._writing:
            return
        self._writing, self.holding = None, False
        try:
            future.result()
            self._failing = False
        except Refusal as refusal:
            if not self._failing or not self._controller.state.notice:
                self._failing = True
                advice = tr("The chat is still here: use Save As to keep it somewhere else.")
                text = sentences(str(refusal), advice)
                self._notify(Notify(Notice(text)))
