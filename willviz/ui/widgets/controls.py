"""Small controls. Qt guesses that text with a < in it is HTML; these never let it."""

import html
import re
from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtCore import QBuffer, QObject, Qt, QTimer
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMenu,
    QProgressBar,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from willviz.app.state import Action
from willviz.core.language import tr_as
from willviz.ui.drawing import scripts, theme
from willviz.ui.widgets.text_boxes import TextBox

Dispatch = Callable[[Action], None]
ENTER = (Qt.Key.Key_Return, Qt.Key.Key_Enter)
_LONG_WORD = 32  # characters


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


def _breakable(word: re.Match[str]) -> str:
    return "\u200b".join(word[0]) if len(word[0]) >= _LONG_WORD else word[0]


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
        self.setText(scripts.unbreakable_runs(text).sub(_breakable, text))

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


class ProgressBar(QProgressBar):
    def __init__(self, name: str = "") -> None:
        super().__init__(textVisible=False, maximum=0)
        self.setAccessibleName(name or tr_as("name of a progress bar", "Progress"))

    def show_count(self, done: int, total: int) -> None:
        """With a total of 0 it shows only that work is going on."""
        self.setRange(0, total)
        self.setValue(done)


def timer(owner: QObject, ms: int, then: Callable[[], object], once: bool = True) -> QTimer:
    """It waits to be started, and goes with its owner."""
    made = QTimer(owner, singleShot=once, interval=ms)
    made.timeout.connect(then)
    return made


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


def sign_button(sign: str, name: str, clicked: Callable[[], object], tip: str = "") -> QPushButton:
    """A button that shows only a sign, and so needs a name for screen readers."""
    made = button(sign, clicked, "flat", tip)
    made.setAccessibleName(name)
    return made


def menu_button(text: str, menu: QMenu | None, look: str = "", tip: str = "") -> QPushButton:
    def pop_up() -> None:
        if menu:
            menu.popup(made.mapToGlobal(made.rect().bottomLeft()))

    made = button(text, pop_up, look, tip)
    return made


class Stretch(NamedTuple):
    """An item of a layout that takes a share of the spare room."""

    item: QWidget | QLayout
    share: int = 1


LayoutItem = QWidget | QLayout | Stretch | None
Margins = tuple[int, int, int, int]  # left, top, right, bottom
_FLUSH = (0, 0, 0, 0)


def fill(layout: QBoxLayout, *items: LayoutItem) -> QBoxLayout:
    """Adds items to a layout. None adds a stretch, and a Line in a row takes the spare room."""
    for each in items:
        wide = isinstance(layout, QHBoxLayout) and isinstance(each, Line)
        item, share = each if isinstance(each, Stretch) else (each, int(wide))
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item, share)
        else:
            layout.addWidget(item, share)
    return layout


def row(*items: LayoutItem, spacing: int = 6, margins: Margins = _FLUSH) -> QBoxLayout:
    return fill(_spaced(QHBoxLayout(), spacing, margins), *items)


def column(*items: LayoutItem, spacing: int = 6, margins: Margins = _FLUSH) -> QBoxLayout:
    return fill(_spaced(QVBoxLayout(), spacing, margins), *items)


def _spaced(layout: QBoxLayout, spacing: int, margins: Margins) -> QBoxLayout:
    layout.setContentsMargins(*margins)
    layout.setSpacing(spacing)
    return layout


def holder(layout: QLayout, style: str = "") -> QWidget:
    """A widget around a layout. `style` is its name in the style sheet."""
    made = QWidget()
    made.setObjectName(style)
    made.setLayout(layout)
    return made


def scrolling(name: str, layout: QLayout) -> QScrollArea:
    area = QScrollArea(widgetResizable=True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setAccessibleName(name)
    area.setWidget(holder(layout, "clear"))
    return area
