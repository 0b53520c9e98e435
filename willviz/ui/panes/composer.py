"""The message box, and a suggestion of what to try next."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QMimeData, Qt, Signal
from PySide6.QtGui import QInputMethodEvent, QKeyEvent, QResizeEvent, QTextCursor
from PySide6.QtWidgets import QVBoxLayout, QWidget

from willviz.app import coach
from willviz.app.moment import Moment
from willviz.app.talking import Send, Stop, Type
from willviz.core.units import plural
from willviz.ui.widgets import Dispatch, Line, TextBox, button, fill, row

_ARROWS = (Qt.Key.Key_Left, Qt.Key.Key_Right, Qt.Key.Key_Up, Qt.Key.Key_Down)
_MOST_LINES = 4


class MessageBox(TextBox):
    submitted = Signal()

    def __init__(self) -> None:
        super().__init__("Your message")
        self.setPlaceholderText("Say something…")
        self._composing = False
        self.document().documentLayout().documentSizeChanged.connect(self._fit)

    def _fit(self) -> None:
        lines = min(_MOST_LINES, max(1, int(self.document().size().height())))
        self.setFixedHeight(lines * (self.fontMetrics().lineSpacing() + 1) + 18)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def canInsertFromMimeData(self, source: QMimeData) -> bool:
        """A dropped file is for the window to open."""
        files = any(url.isLocalFile() for url in source.urls())
        return not files and super().canInsertFromMimeData(source)

    def _untouched(self) -> bool:
        return self.document().isEmpty() and not self.document().isRedoAvailable()

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride and self._untouched():
            event.ignore()  # with nothing typed, Undo is meant for the chat
            return False
        return super().event(event)

    def inputMethodEvent(self, event: QInputMethodEvent) -> None:
        self._composing = bool(event.preeditString())
        super().inputMethodEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if self._composing:
            if not enter:  # here Enter accepts the input method's suggestion
                super().keyPressEvent(event)
        elif enter and not event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.submitted.emit()
        elif event.key() in _ARROWS and self.document().isEmpty():
            event.ignore()  # the window steps through the chat
        else:
            super().keyPressEvent(event)


class Composer(QWidget):
    def __init__(self, dispatch: Dispatch, grow: Callable[[], None]) -> None:
        super().__init__()
        self._dispatch, self._grow = dispatch, grow
        self._busy = self._syncing = False
        self.coaching = True
        self._hint: coach.Hint | None = None
        self.box = MessageBox()
        self.box.textChanged.connect(self._typed)
        self.box.submitted.connect(lambda: dispatch(Send()))
        self.send = button("Send", lambda: dispatch(Stop() if self._busy else Send()), "primary")
        self.send.setFixedSize(64, 34)
        self.note = Line()
        self.suggestion = button("", self._follow_hint, "pill")
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 4)
        layout.setSpacing(4)
        below = row(self.box, self.send)
        below.setAlignment(self.send, Qt.AlignmentFlag.AlignBottom)
        fill(layout, row(self.suggestion, self.note), below)

    def _typed(self) -> None:
        if not self._syncing:
            self._dispatch(Type(self.box.text()))

    def _follow_hint(self) -> None:
        if self._hint == "grow":
            self._grow()
        else:
            self._dispatch(
                Type(coach.INTRODUCTION if self._hint == "introduce" else coach.QUESTION)
            )
            self._dispatch(Send())
        self.box.setFocus()

    def show_draft(self, draft: str) -> None:
        if draft != self.box.text():
            self._syncing = True
            self.box.setPlainText(draft)
            self.box.moveCursor(QTextCursor.MoveOperation.End)
            self._syncing = False

    def show_moment(self, moment: Moment) -> None:
        state, live = moment.state, moment.state.live
        self._busy = live is not None and not (
            live.question.cause == "what_if" and state.draft.strip()
        )
        self.send.setText("Stop" if self._busy else "Send")
        self.send.setEnabled(self._busy or bool(state.draft.strip()))
        quiet = state.draft or state.gesture == "drag" or not self.coaching
        self._hint = None if quiet else coach.next_hint(state)
        offers = {
            "introduce": f"Try: “{coach.INTRODUCTION}”",
            "grow": "Next: grow the chat",
            "ask": f"Ask: “{coach.QUESTION}”",
        }
        self.suggestion.setText(offers.get(self._hint or "", ""))
        self.suggestion.setVisible(self._hint in offers)
        if live and not live.call and state.engine.status == "loading":
            self.note.say("Waiting for the model to load…", "muted")
        elif state.draft and state.draft_part and state.draft_part.ids and self._busy:
            self.note.say(
                f"{plural(state.draft_part.content, 'token')}: send when the reply ends", "muted"
            )
        elif state.draft and state.draft_part and state.draft_part.ids:
            tokens = plural(state.draft_part.content, "token")
            over = moment.turn is None and moment.too_long
            self.note.say(
                f"{tokens}: too long for the budget" if over else tokens, "cut" if over else "muted"
            )
        elif self._hint == "drag":
            self.note.say("Now drag the budget's handle to the left ↓", "cut")
        else:
            self.note.say("")
