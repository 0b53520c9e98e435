"""The message box, and a suggestion of what to try next."""

from PySide6.QtCore import QEvent, QMimeData, Qt, Signal
from PySide6.QtGui import QKeyEvent, QResizeEvent, QTextCursor
from PySide6.QtWidgets import QWidget

from willviz.app.actions.conversation import Send, StartReply, Stop, Type
from willviz.app.actions.options import Notify
from willviz.app.actions.why import Explain
from willviz.app.panes import chat, phrases
from willviz.app.state import Notice
from willviz.app.view import hints
from willviz.app.view.display_state import DisplayState
from willviz.core import amounts
from willviz.core.language import Later, tr
from willviz.core.prompt.source import DOCUMENT
from willviz.ui.drawing import theme
from willviz.ui.drawing.sketch import Face, width_of
from willviz.ui.widgets.controls import ENTER, Dispatch, Text, button, column, no_mnemonic, row
from willviz.ui.widgets.text_boxes import TextBox

_ARROWS = (Qt.Key.Key_Left, Qt.Key.Key_Right, Qt.Key.Key_Up, Qt.Key.Key_Down)
_MOST_LINES = 4
_SEND, _STOP = Later("Send", "a message"), Later("Stop", "a reply")
LONGEST_PASTE = 500_000  # characters; Qt lays all of it out again for each key


class MessageBox(TextBox):
    submitted, refused = Signal(), Signal(str)

    def __init__(self) -> None:
        super().__init__(tr("Your message"))
        self.setPlaceholderText(tr("Say something…"))
        self.setFont(theme.font(14))
        self.document().documentLayout().documentSizeChanged.connect(self._fit)

    def _fit(self) -> None:
        lines = min(_MOST_LINES, max(1, int(self.document().size().height())))
        metrics, start = self.fontMetrics(), self.document().firstBlock().text()[:200]
        typed = metrics.size(Qt.TextFlag.TextSingleLine, start).height()  # Chinese is taller
        self.setFixedHeight(lines * max(metrics.lineSpacing() + 1, typed) + 18)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def canInsertFromMimeData(self, source: QMimeData) -> bool:
        """A dropped file is for the window to open or attach."""
        files = any(url.isLocalFile() for url in source.urls())
        return not files and super().canInsertFromMimeData(source)

    def _untouched(self) -> bool:
        return self.document().isEmpty() and not self.document().isRedoAvailable()

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride and self._untouched():
            event.ignore()  # with nothing typed, Undo is meant for the chat
            return False
        return super().event(event)

    def insertFromMimeData(self, source: QMimeData) -> None:
        if (size := len(source.text())) > LONGEST_PASTE:
            self.refused.emit(
                tr(
                    "A message can have {most:,} pasted characters, and that was {size:,}.",
                    most=LONGEST_PASTE,
                    size=size,
                )
            )
        else:
            super().insertFromMimeData(source)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        enter = event.key() in ENTER
        if self.preedit:
            if not enter:  # here Enter accepts the input method's suggestion
                super().keyPressEvent(event)
        elif enter and not event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.submitted.emit()
        elif event.key() in _ARROWS and self.document().isEmpty():
            event.ignore()  # the window steps through the chat
        else:
            super().keyPressEvent(event)


class Composer(QWidget):
    grow_asked = Signal()

    def __init__(self, dispatch: Dispatch) -> None:
        super().__init__()
        self._dispatch = dispatch
        self._busy = self._syncing = False
        self.coaching = True
        self.remark = ""  # a lesson's, in place of the count
        self._hint = hints.Hint()
        self.box = MessageBox()
        self.box.textChanged.connect(self._typed)
        self.box.composed.connect(self._enable_send)
        self.box.submitted.connect(lambda: dispatch(Send()))
        self.box.refused.connect(lambda text: dispatch(Notify(Notice(text))))
        self.send = button(_SEND(), lambda: dispatch(Stop() if self._busy else Send()), "primary")
        words = max(width_of(each, Face(bold=True)) for each in (_SEND(), _STOP()))
        self.send.setFixedSize(max(68, round(words) + 32), 36)
        self.translation = Text(size=12, tone="muted")
        self.translation.hide()
        self.note = Text(size=12)
        self.suggestion = button("", self._follow_hint, "pill")
        self.suggestion.setMinimumWidth(60)
        below = row(self.box, self.send)
        below.setAlignment(self.send, Qt.AlignmentFlag.AlignBottom)
        suggestion = row(self.suggestion, None)
        self.setLayout(
            column(self.note, suggestion, below, self.translation, spacing=4, margins=(0, 0, 0, 3))
        )

    def _typed(self) -> None:
        if not self._syncing:
            self._dispatch(Type(self.box.text()))

    def _follow_hint(self) -> None:
        hint = self._hint
        match hint.does:
            case "grow":
                self.grow_asked.emit()
            case "explain":
                self._dispatch(Explain())
            case "start":
                self._dispatch(StartReply(hint.words))
            case "say":
                self._dispatch(Type(hint.words))
                self._dispatch(Send())
        self.box.setFocus()

    def _enable_send(self) -> None:
        self.send.setEnabled(self._busy or bool(self.box.preedit or self.box.text().strip()))

    def show_draft(self, draft: str) -> None:
        if draft != self.box.text():
            self._syncing = True
            self.box.setPlainText(draft)
            self.box.moveCursor(QTextCursor.MoveOperation.End)
            self._syncing = False

    def show_display(self, display: DisplayState) -> None:
        state, pending = display.state, display.state.pending
        self._busy = pending is not None and not (
            pending.question.cause == "what_if" and state.draft.strip()
        )
        self.send.setText(_STOP() if self._busy else _SEND())
        self._enable_send()
        quiet = state.draft or state.gesture == "drag" or not self.coaching
        self._hint = hint = (None if quiet else hints.next_hint(display.of_chat)) or hints.Hint()
        self.suggestion.setText(no_mnemonic(phrases.shortened(hint.button, 70)))
        self.suggestion.setVisible(bool(hint.button))
        text, tone = self._status(display)
        self.note.say(text, tone)
        self.translation.say_or_hide(chat.labelled(chat.translated_draft(display)))
        self.note.setVisible(bool(text) or not hint.button)

    def _status(self, display: DisplayState) -> tuple[str, str]:
        state, pending, part = display.state, display.state.pending, display.state.draft_part
        if pending and not pending.call and state.engine.status == "loading":
            return tr("Waiting for the model to load…"), "muted"
        if self.remark:
            return self.remark, "muted"
        if not (state.draft and part and part.ids):
            return self._hint.text, "hint"
        tokens = amounts.tokens(part.tokens)
        if state.details:
            tokens = tr("{tokens} with its role markers", tokens=tokens)
        if self._busy:
            return tr("{tokens}: send when the reply ends", tokens=tokens), "muted"
        if display.turn is None and display.too_long:
            if DOCUMENT in display.prompt.parts:
                return tr("{tokens}: no room beside the document", tokens=tokens), "cut"
            return tr("{tokens}: too long for the budget", tokens=tokens), "cut"
        return tokens, "muted"
