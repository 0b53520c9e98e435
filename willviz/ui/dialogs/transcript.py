"""Reads pasted text, shows the guess of who said what, and lets the user correct it."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSize
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QComboBox, QTreeWidgetItem, QWidget

from willviz.app.panes import phrases
from willviz.core.blocks import Role
from willviz.core.errors import Refusal
from willviz.core.language import Later, sentences, tr, tr_as
from willviz.formats import documents, importers
from willviz.formats.importers.labels import mark
from willviz.formats.importers.transcript import read_transcript, speakers
from willviz.ui.dialogs.dialog import Dialog, table, widen
from willviz.ui.widgets.controls import Stretch, Text, button, column, fill, heading, row, timer
from willviz.ui.widgets.text_boxes import TextBox

_ROLES: tuple[Role | None, ...] = ("user", "assistant", "system", "tool", None)
_MARKED: dict[Role, tuple[str, Later, Later]] = {
    "user": (
        "Alt+U",
        Later("User", "role"),
        Later("Begins a turn of the user at the cursor's line ({keys})"),
    ),
    "assistant": (
        "Alt+A",
        Later("Assistant", "role"),
        Later("Begins a turn of the assistant at the cursor's line ({keys})"),
    ),
    "system": (
        "Alt+S",
        Later("System", "role"),
        Later("Begins a turn of the system at the cursor's line ({keys})"),
    ),
}
_MOST_SPEAKERS, _MOST_PREVIEWED = 40, 300
_MARK = Later("Put the cursor on each turn's first line and mark it.")
_CHOOSE_OR_MARK = Later(
    "Choose the speakers on the right, or put the cursor on each turn's first line and mark it."
)


class TranscriptDialog(Dialog):
    def __init__(
        self,
        parent: QWidget,
        text: str,
        done: Callable[[documents.Opened], None],
        attach: Callable[[], None] | None = None,
    ) -> None:
        """`attach` is given where the text is a file's, which may be no chat at all."""
        sentence = tr(
            "Paste or type a chat on the left. Check the reading on the right, and correct it."
        )
        super().__init__(parent, tr("Who said what?"), sentence, 900)
        self.resize(940, 540)
        self._done = done
        self._corrections: dict[str, Role | None] = {}
        self._opened: documents.Opened | None = None
        self.box = TextBox(tr("The chat's text"))
        # Translators: an example of a pasted chat.
        self.box.setPlaceholderText(tr("User: My name is Priya.\nAssistant: Nice to meet you."))
        self.box.setPlainText(text)
        self._pause = timer(self, 250, self._read)
        self.box.textChanged.connect(self._pause.start)
        self.speakers = table(
            tr_as("of a chat", "Speakers"), {tr("Label in the text"): 220, tr("Is read as"): 160}
        )
        self.speakers.setMaximumHeight(150)
        self.blocks = table(
            tr("The blocks that result"),
            {tr_as("column heading", "Role"): 140, tr_as("column heading", "Text"): 200},
        )
        self.report = Text(size=12)
        self.confirm = button(tr("Open this chat"), self._open, "primary")
        self.question = Text(bold=True)
        self.marks = {}
        for role, (keys, name, tip) in _MARKED.items():
            self.marks[role] = button(name(), partial(self._mark, role), tip=tip(keys=keys))
            self.marks[role].setShortcut(keys)
        prompt = heading(tr("Mark a turn at the cursor:"), 13, bold=False)
        left = column(self.box, row(prompt, *self.marks.values(), None), spacing=10)
        right = column(self.speakers, self.blocks, spacing=10)
        halves = row(Stretch(left), Stretch(right), spacing=10)
        buttons = row(
            Stretch(self.report), button(tr_as("button", "Cancel"), self.reject), self.confirm
        )
        if attach:
            self.attach = button(tr("Attach it as a document"), attach)
            self.attach.clicked.connect(self.reject)
            buttons.insertWidget(1, self.attach)
        fill(self.body, self.question, Stretch(halves), buttons)
        self._read()

    def _read(self, list_speakers: bool = True) -> None:
        text, self._opened = self.box.text(), None
        self.blocks.clear()
        guesses: dict[str, Role | None] = {}
        report = question = ""
        try:
            try:
                imported: importers.Imported | None = importers.read_text(text)
            except importers.Unclear:
                imported = None
            if imported is None or imported.guessed:
                guesses = speakers(text)
                imported = read_transcript(text, self._corrections)
            self._opened = documents.from_import(imported)
            for block in imported.blocks[:_MOST_PREVIEWED]:
                words = phrases.shortened(" ".join(block.text[:400].split()), 200)
                kind = phrases.hidden_as(block) or phrases.role_name(block.role)
                QTreeWidgetItem(self.blocks, [kind, words])
            widen(self.blocks, 0)
            report = self._opened.report
            if imported.question:
                question = tr(
                    "Is this reading right? It is in doubt, because {reason}.",
                    reason=imported.question,
                )
        except importers.Unclear:
            question = tr("The turns can't be told from this text.")
        except Refusal as refusal:
            report = str(refusal) if text.strip() else ""
        self.question.say(sentences(question, _CHOOSE_OR_MARK() if guesses else _MARK()))
        self.question.setVisible(bool(question))
        self.report.say(report, "muted" if self._opened else "cut")
        self.confirm.setEnabled(self._opened is not None)
        if list_speakers:
            self._list(guesses)

    def _mark(self, role: Role) -> None:
        """The mark is a line of the text, so it can be undone, moved or deleted like any other."""
        cursor = self.box.textCursor()
        cursor.setPosition(cursor.selectionStart())
        cursor.movePosition(QTextCursor.MoveOperation.StartOfBlock)
        for at in (cursor.block(), cursor.block().previous()):
            if at.text() in map(mark, _MARKED):  # a second choice replaces the first
                cursor.setPosition(at.position())
                cursor.movePosition(
                    QTextCursor.MoveOperation.NextBlock, QTextCursor.MoveMode.KeepAnchor
                )
                break
        cursor.insertText(f"{mark(role)}\n")
        self.box.setTextCursor(cursor)
        self.box.setFocus()
        self._read()

    def _list(self, guesses: dict[str, Role | None]) -> None:
        self.speakers.clear()
        self.speakers.setVisible(bool(guesses))
        likeliest = sorted(guesses, key=lambda label: guesses[label] is None)
        for label in likeliest[:_MOST_SPEAKERS]:
            choice = QComboBox()
            choice.setAccessibleName(tr("The role of {speaker}", speaker=label))
            choice.addItems(
                [phrases.role_name(role) if role else tr("not a speaker") for role in _ROLES]
            )
            choice.setCurrentIndex(_ROLES.index(self._corrections.get(label, guesses[label])))
            choice.currentIndexChanged.connect(
                lambda at, label=label: self._correct(label, _ROLES[at])
            )
            item = QTreeWidgetItem(self.speakers, [label])
            item.setSizeHint(0, QSize(0, choice.sizeHint().height() + 8))
            self.speakers.setItemWidget(item, 1, choice)

    def _correct(self, label: str, role: Role | None) -> None:
        self._corrections[label] = role
        self._read(list_speakers=False)

    def _open(self) -> None:
        self._read(list_speakers=False)
        if self._opened:
            self.accept()
            self._done(self._opened)
