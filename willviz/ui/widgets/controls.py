"""Small controls. Qt guesses that text with a < in it is HTML; these never let it."""

import html
import re
from collections.abc import Callable

from PySide6.QtCore import QBuffer, QMimeData, Qt, Signal
from PySide6.QtGui import QGuiApplication, QInputMethodEvent, QPainter, QPaintEvent, QTextOption
from PySide6.QtWidgets import (
    QBoxLayout,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPlainTextEdit,
    QPushButton,
    QSizePolicy,
    QWidget,
)

from willviz.app.state import Action
from willviz.ui.drawing import theme

Dispatch = Callable[[Action], None]
_LONGEST_WORD = 2000  # characters


def tooltip(text: str) -> str:
    return f'<p style="white-space:pre-wrap">{html.escape(text)}</p>' if text else ""


def no_mnemonic(text: str) -> str:
    """Escapes text for a button or a menu, where & would underline the next letter."""
    return text.replace("&", "&&")


def set_look(widget: QWidget, name: str, value: object) -> None:
    """Sets a property that the style sheet selects on."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


class Text(QLabel):
    """Plain text that wraps."""

    def __init__(self, text: str = "", size: int = 13, tone: str = "", bold: bool = False) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setWordWrap(True)
        self.setFont(theme.font(size, bold))
        self.setProperty("tone", tone)
        self.setMinimumWidth(40)
        self.say(text)

    def say(self, text: str, tone: str | None = None) -> None:
        if tone is not None:
            set_look(self, "tone", tone)
        # A label breaks lines only between words, so a long path needs places to break.
        self.setText(re.sub(r"\S{32,}", lambda word: "\u200b".join(word[0]), text))

    def say_or_hide(self, text: str) -> None:
        self.say(text)
        self.setVisible(bool(text))


class Line(QLabel):
    """One line of plain text, cut short with … when there is no room. Its tooltip has it all."""

    def __init__(
        self,
        text: str = "",
        size: int = 12,
        tone: str = "muted",
        right: bool = False,
        mono: bool = False,
    ) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setFont(theme.font(size, mono=mono))
        side = Qt.AlignmentFlag.AlignRight if right else Qt.AlignmentFlag.AlignLeft
        self.setAlignment(side | Qt.AlignmentFlag.AlignVCenter)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setFixedHeight(self.fontMetrics().height())
        self._text = ""
        self.say(text, tone)

    def text(self) -> str:
        return " ".join(self._text.splitlines())

    def say(self, text: str, tone: str | None = None) -> None:
        """Qt's own setText would lay the whole window out again."""
        if tone is not None:
            set_look(self, "tone", tone)
        if text != self._text:
            self._text = text
            self.setAccessibleName(self.text())
            self.setToolTip(tooltip(text))
            self.update()

    def setFixedWidth(self, width: int) -> None:
        """A layout leaves no room for a widget whose width it was told to ignore."""
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        super().setFixedWidth(width)

    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width())
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), text)


class TextBox(QPlainTextEdit):
    composed = Signal()  # the input method's unfinished text has changed

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setTabChangesFocus(True)
        self.preedit = ""

    def inputMethodEvent(self, event: QInputMethodEvent) -> None:
        self.preedit = event.preeditString()
        super().inputMethodEvent(event)
        self.composed.emit()

    def commit_preedit(self) -> None:
        """Makes what the input method is still composing a part of the text."""
        if self.preedit:
            QGuiApplication.inputMethod().commit()
        if self.preedit:  # some input methods don't answer, or answer later
            event = QInputMethodEvent()
            event.setCommitString(self.preedit)
            QGuiApplication.inputMethod().reset()
            if self.preedit:
                self.inputMethodEvent(event)

    def setPlainText(self, text: str) -> None:
        self._wrap_for(text)
        super().setPlainText(text)

    def insertFromMimeData(self, source: QMimeData) -> None:
        self._wrap_for(self.text() + source.text())
        super().insertFromMimeData(source)

    def _wrap_for(self, text: str) -> None:
        """Wrapping at words takes Qt a time that grows with the square of the longest one."""
        mode = QTextOption.WrapMode
        long = max(map(len, text.split()), default=0) > _LONGEST_WORD
        self.setWordWrapMode(mode.WrapAnywhere if long else mode.WrapAtWordBoundaryOrAnywhere)

    def text(self) -> str:
        # toPlainText would turn a no-break space into a space, which is another token.
        return self.document().toRawText().replace("\u2029", "\n").replace("\u2028", "\n")


def png(widget: QWidget) -> bytes:
    buffer = QBuffer()
    widget.grab().save(buffer, "PNG")
    return bytes(buffer.data().data())


def heading(text: str, size: int = 14, bold: bool = True) -> Text:
    label = Text(text, size, bold=bold)
    label.setWordWrap(False)
    label.setMinimumWidth(0)
    label.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
    return label


def button(
    text: str, clicked: Callable[[], object], look: str = "", tip: str = "", check: bool = False
) -> QPushButton:
    made = QPushButton(no_mnemonic(text))
    made.setProperty("look", look)
    made.setFont(theme.font(13 if look in ("", "primary") else 12, bold=look == "primary"))
    made.setCheckable(check)
    made.setAutoDefault(False)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # a click leaves the cursor in the message box
    made.setCursor(Qt.CursorShape.PointingHandCursor)
    made.setToolTip(tooltip(tip))
    made.setAccessibleDescription(tip)

    def click() -> None:
        # The focus doesn't move, so an input method isn't told to finish.
        if isinstance(box := made.window().focusWidget(), TextBox):
            box.commit_preedit()
        clicked()

    made.clicked.connect(click)
    return made


def fill(layout: QBoxLayout, *items: QWidget | QLayout | None) -> None:
    """Adds items to a layout. None adds a stretch, and a Line in a row takes the spare room."""
    across = isinstance(layout, QHBoxLayout)
    for item in items:
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item, across and isinstance(item, Line))


def row(*items: QWidget | QLayout | None, spacing: int = 6) -> QHBoxLayout:
    layout = QHBoxLayout()
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(spacing)
    fill(layout, *items)
    return layout
