"""Opening, saving and exporting, from menus, drops and the command line."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QStandardPaths, QTimer
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from willviz import exports
from willviz.app.actions.attachment import Attach
from willviz.app.actions.options import Notify, UseModel, as_it_was
from willviz.app.state import Notice
from willviz.app.view.resolve import resolve
from willviz.app.workspace import Workspace
from willviz.core.errors import Refusal
from willviz.core.language import sentences, tr, tr_as
from willviz.core.settings import Adjust
from willviz.formats.attachments import ReadAttachment
from willviz.formats.documents import Opened
from willviz.storage import paths
from willviz.storage.models import catalog
from willviz.ui.dialogs.dialog import ask_for_file, or_any_file
from willviz.ui.panes.board import Board
from willviz.ui.panes.pane import Pane
from willviz.worker.jobs import Emit, Job, end_if_cancelled, sparingly
from willviz.worker.reading import Transcript, look_inside, open_one, read_attachment

if TYPE_CHECKING:
    from willviz.formats.importers import Listing
    from willviz.lessons.format.lesson import Lesson

_CHATS = "*.willviz *.json *.jsonl *.zst *.zip *.txt *.md"
_DOCUMENTS = "*.txt *.md *.markdown *.pdf"
_TEXTS = (".txt", ".md", ".markdown")


class FileCommands:
    def __init__(self, window: QWidget, workspace: Workspace) -> None:
        self._window, self._workspace, self._saver = window, workspace, workspace.saver
        self.reading, self.new = Job(workspace.post), workspace.saver.new
        self.exporting = Job(workspace.post)
        self._closes_after_export = False
        self.shares_notes = False  # exports show the user's notes, and a lesson's for the speaker

    @property
    def shows_notes(self) -> bool:
        """The notes that a lesson plants are part of it."""
        return self.shares_notes or self._workspace.in_lesson

    def choose(self) -> None:
        chats, models = tr_as("kind of file", "Chats"), tr_as("kind of file", "Models")
        kinds = or_any_file(f"{chats} ({_CHATS});;{models} (*.gguf)")
        ask_for_file(self._window, tr("Open a chat"), kinds, self.open)

    def choose_attachment(self) -> None:
        kinds = or_any_file(f"{tr_as('kind of file', 'Documents')} ({_DOCUMENTS})")
        ask_for_file(self._window, tr("Attach a document"), kinds, self.attach)

    def attach(self, path: Path) -> None:
        """Reads in another process, which Cancel can end and a bad PDF can crash."""
        opened = self._workspace.state.opened

        def done(read: ReadAttachment) -> None:
            state, name = self._workspace.state, read.attachment.name
            if state.opened != opened:
                why = tr("{name} wasn't attached, because another chat was opened.", name=name)
                self._refused(Refusal(why))
                return
            self._workspace.dispatch(Attach(read.attachment))
            if read.warning:
                self._workspace.dispatch(Notify(Notice(read.warning)))

        self.reading.start(read_attachment, path, done=done, failed=self._refused)

    def dropped(self, path: Path, on_message_box: bool) -> None:
        """A text file may be a chat or a document, so the place where it lands decides."""
        (self.attach if on_message_box and path.suffix.lower() in _TEXTS else self.open)(path)

    def restore(self, path: Path, adjust: Adjust | None) -> None:
        """Brings back an autosave, unless the user has begun another chat in the meantime."""

        def done(opened: Opened) -> None:
            state = self._workspace.state
            if not state.chat.nodes and not state.pending:
                report = tr(
                    "This is the last chat that you changed. File ▸ New chat starts another."
                )
                self._open_document(path, adjust, replace(opened, report=report))

        self.reading.start(open_one, path, 1, done=done, failed=self._refused)

    def open(self, path: Path, number: int | None = None, adjust: Adjust | None = None) -> None:
        """Reads in another process, so that even a huge export leaves the window alive.

        A log is read a line at a time, which a thread can do without holding the window up.
        """
        if _is_model(path):
            self._workspace.dispatch(UseModel(str(path)))
            return
        if path.suffix.lower() == ".pdf":
            self.attach(path)
            return
        done = partial(self._arrived, path, adjust)
        if number is None:
            is_log = path.suffix.lower() == ".jsonl"
            self.reading.start(look_inside, path, done=done, failed=self._refused, on_thread=is_log)
        else:
            self.reading.start(open_one, path, number, done=done, failed=self._refused)

    def _arrived(
        self, path: Path, adjust: Adjust | None, found: "Opened | Transcript | list[Listing]"
    ) -> None:
        if isinstance(found, list):
            from willviz.ui.dialogs.picker import Picker

            Picker(self._window, path.name, found, lambda n: self.open(path, n, adjust)).open()
        elif isinstance(found, Transcript):
            open_chat = partial(self._open_document, path, adjust)
            self._check(found.text, open_chat, partial(self.attach, path))
        else:
            self._open_document(path, adjust, found)

    def _open_document(self, path: Path | None, adjust: Adjust | None, opened: Opened) -> None:
        if not opened.digest:  # another app's chat brings no way of sampling with it
            sampling = self._workspace.state.settings.sampling
            settings = replace(opened.document.settings, sampling=sampling)
            whole = as_it_was(replace(opened.document, settings=settings))
            opened = replace(opened, document=whole)
        if adjust:
            document = replace(opened.document, settings=adjust(opened.document.settings))
            opened = replace(opened, document=document)
        self._saver.open_document(opened, path)

    def _refused(self, refusal: Refusal) -> None:
        self._workspace.dispatch(Notify(Notice(str(refusal))))

    def paste(self, text: str | None = None) -> None:
        text = QGuiApplication.clipboard().text() if text is None else text
        self._check(text, partial(self._open_document, None, None))

    def _check(
        self,
        text: str,
        open_document: Callable[[Opened], None],
        attach: Callable[[], None] | None = None,
    ) -> None:
        from willviz.ui.dialogs.transcript import TranscriptDialog

        TranscriptDialog(self._window, text, open_document, attach).open()

    def save(self) -> None:
        if self._workspace.path:
            self._workspace.save(self._workspace.path, overwrite=False)
        else:
            self.save_as()

    def save_as(self) -> None:
        save = partial(self._workspace.save, overwrite=True)
        kinds = f"{tr('willviz chats')} (*{paths.CHAT_SUFFIX})"
        ask_for_file(
            self._window, tr("Save the chat"), kinds, save, self.suggest(paths.CHAT_SUFFIX)
        )

    def manage_kept(self) -> None:
        from willviz.ui.dialogs.kept_chats import KeptChats

        KeptChats(self._window, self._saver, self.open).open()

    def export(self, suffix: str, name: str) -> None:
        kinds = f"{name} (*{suffix})"
        ask_for_file(
            self._window,
            tr_as("title of a dialog", "Export"),
            kinds,
            self.export_to,
            self.suggest(suffix),
        )

    def export_to(self, path: Path) -> None:
        """A long chat takes many seconds, which the autosave mustn't wait for."""
        if self.exporting.running:
            why = tr(
                "{name} wasn't exported, because another export was under way.", name=path.name
            )
            self._refused(Refusal(why))
            return
        self._closes_after_export = False
        state, shows_notes = self._workspace.state, self.shows_notes

        def write(emit: Emit) -> str:
            tell = sparingly(emit)

            def progress(share: float) -> None:
                end_if_cancelled()
                tell(share)

            return exports.export(state.document, path, shows_notes, state.notes, progress)

        def done(remark: str) -> None:
            text = sentences(tr("Exported {name}.", name=path.name), remark)
            self._workspace.tell(Notify(Notice(text, problem=False)))
            if self._closes_after_export:
                QTimer.singleShot(0, self._window, self._window.close)

        def failed(refusal: Refusal) -> None:
            self._workspace.tell(Notify(Notice(str(refusal))))

        self.exporting.start(write, done=done, failed=failed, on_thread=True)

    def put_off_closing(self) -> bool:
        """Objects once to closing during an export. The window then closes if that succeeds."""
        if not self.exporting.running or self._closes_after_export:
            return False
        self._closes_after_export = True
        self._workspace.post(lambda: None)  # so that the window says so
        return True

    def export_status(self) -> str:
        if self._closes_after_export:
            return tr("Closing once the chat is exported. Close again to cancel the export.")
        return tr("Exporting the chat…")

    def export_lesson(self, lesson: "Lesson") -> None:
        """Asks where to put the lesson's web page, and writes it in the background."""
        from willviz.exports.lesson_page import SUFFIX, export_lesson

        def write(path: Path) -> None:
            page = partial(export_lesson, lesson, path, self.shares_notes)
            doing = tr("Exporting {name}…", name=path.name)
            self._saver.run(page, tr("Exported {name}.", name=path.name), doing)

        suggestion = self.suggest(SUFFIX, lesson.name)
        kinds = f"{tr('Web page')} (*{SUFFIX})"
        ask_for_file(self._window, tr("Export the lesson"), kinds, write, suggestion)

    def offer_figures(self, board: Board) -> None:
        for pane in (*board.panes, board.attention, board.causes):
            pane.copy_figure.triggered.connect(partial(self._export_figure, board, pane, True))
            pane.save_figure.triggered.connect(partial(self._export_figure, board, pane, False))

    def _export_figure(self, board: Board, pane: Pane, copies: bool, _: bool = False) -> None:
        from willviz.ui.figures import layouts, output

        def tell(text: str, problem: bool) -> None:
            self._workspace.dispatch(Notify(Notice(text, problem)))

        figure = layouts.of_pane(board, pane, resolve(self._workspace.state), self.shows_notes)
        if copies:
            output.copy(figure, tell)
        else:
            output.save(self._window, figure, self.suggest, tell)

    def suggest(self, suffix: str, name: str = "") -> Path:
        path = self._workspace.path
        location = QStandardPaths.StandardLocation.DocumentsLocation
        documents = Path(QStandardPaths.writableLocation(location))
        folder = path.parent if path else documents if documents.is_dir() else Path.home()
        name = name or (path.stem if path else self._workspace.state.document.name)
        return folder / ((" ".join(re.findall(r"[\w-]+", name)) or "chat") + suffix)


def _is_model(path: Path) -> bool:
    try:
        catalog.check_gguf(path)
    except Refusal:
        return path.suffix.lower() == ".gguf"  # the engine will say what is wrong with it
    return True
