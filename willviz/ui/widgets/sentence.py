"""Text in which chosen terms open their definitions, by a click or by Tab and Enter."""

import math
from functools import partial

from PySide6.QtCore import QEvent, QPoint, QRectF, QSize, Qt
from PySide6.QtGui import (
    QAccessible,
    QAccessibleInterface,
    QFocusEvent,
    QKeyEvent,
    QResizeEvent,
)
from PySide6.QtWidgets import QAccessibleWidget, QFrame, QSizePolicy, QVBoxLayout, QWidget

from willviz.core.language import tr
from willviz.storage import glossary
from willviz.ui.drawing import theme
from willviz.ui.drawing.sketch import Face, Highlight, Paragraph, Sketch, metrics, paragraph
from willviz.ui.widgets.canvas import Canvas
from willviz.ui.widgets.controls import Text, fill

_DEFINITION_WIDTH = 300
_UNWRAPPED = 1e6  # pixels
_MOST_LINES = 3  # that a sentence may make a pane grow for


class Definition(QFrame):
    """A pop-up with one term's definition. Any key, or a click elsewhere, closes it."""

    def __init__(self, parent: QWidget, term: str, corner: QPoint) -> None:
        super().__init__(parent, Qt.WindowType.Popup)
        self.setObjectName("definition")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        name, meaning = glossary.name(term), glossary.definitions()[term]
        self.setAccessibleName(tr("{term}: {meaning}", term=name, meaning=meaning))
        layout = QVBoxLayout(self)
        fill(layout, Text(name, bold=True), Text(meaning))
        self.setFixedSize(_DEFINITION_WIDTH, layout.totalHeightForWidth(_DEFINITION_WIDTH - 2) + 2)
        room = parent.screen().availableGeometry()
        fits = corner.y() + self.height() <= room.bottom()
        y = corner.y() if fits else corner.y() - self.height() - parent.height() - 8
        self.move(min(corner.x(), room.right() - self.width()), y)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        self.close()


class Sentence(Canvas):
    """Plain text. New words lay the window out again only if they take other room than the old."""

    def __init__(
        self,
        text: str = "",
        size: int = 12,
        tone: str = "muted",
        bold: bool = False,
        wraps: bool = True,
        defines: tuple[str, ...] = (),
    ) -> None:
        super().__init__("")
        self._face, self._wraps, self.defines = Face(size, bold), wraps, defines
        policy = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        if wraps:
            self.setSizePolicy(policy)
        self._text, self._tone = "", tone
        self._shown: object = None
        self._room: object = None
        self._terms: tuple[tuple[int, int, str], ...] = ()
        self.say(text)

    def accessible(self) -> QAccessibleInterface:
        return QAccessibleWidget(self, QAccessible.Role.StaticText)

    def text(self) -> str:
        return self._text

    def words(self) -> list[str]:
        return [self._text]

    @property
    def terms(self) -> list[str]:
        return [term for _, _, term in self._terms]

    def say(self, text: str, tone: str | None = None) -> None:
        text = " ".join(filter(None, text.replace("\n", " ").split(" ")))
        self._text, self._tone = text, self._tone if tone is None else tone
        if (shown := (text, self._tone, self.defines, theme.current())) == self._shown:
            return
        self._shown, self._terms = shown, tuple(glossary.places_of(self.defines, text))
        self.setAccessibleName(text)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus if self.terms else Qt.FocusPolicy.NoFocus)
        self.show_drawing(self._sketch_of)
        self._ask_for_room()

    def _ask_for_room(self) -> None:
        fits = self._wraps and self.isVisible()
        room = self.heightForWidth(self.width()) if fits else self._text
        if room != self._room:
            self._room = room
            self.updateGeometry()

    def _lines(self, width: float) -> Paragraph:
        dots = theme.current().marker
        marks = tuple(Highlight(start, stop, dots=dots) for start, stop, _ in self._terms)
        return paragraph(self._text, self._face, width if self._wraps else _UNWRAPPED, marks)

    def _sketch_of(self, width: float, height: float) -> Sketch:
        sketch, colours, lines = Sketch(width, height), theme.current(), self._lines(width)
        tones = {"muted": colours.muted, "cut": colours.legible(colours.cut)}
        top = max(0, round((height - lines.height) / 2))
        sketch.write(0, top, lines, tones.get(self._tone, colours.ink))
        for start, stop, term in self._terms:
            for at, rect in enumerate(lines.rects(start, stop)):
                area = rect.adjusted(-2, top, 2, top)
                define = partial(self._define, term, area)
                sketch.on(area, define, name=glossary.name(term), link=not at)
        return sketch

    def heightForWidth(self, width: int) -> int:
        return round(self._lines(width).height)

    def minimumSizeHint(self) -> QSize:
        """A splitter knows nothing of wrapping, so this asks for the lines that it takes now."""
        line = round(metrics(self._face).height() + 1)
        if not self._wraps:
            return QSize(math.ceil(self._lines(0).width), line)
        wrapped = self.heightForWidth(self.width()) if self.isVisible() else 0
        return QSize(0, max(line, min(wrapped, _MOST_LINES * line)))

    def sizeHint(self) -> QSize:
        return self.minimumSizeHint()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.oldSize().width() != self.width():
            self.updateGeometry()  # a layout remembers the heights of earlier words at other widths
            self._room = None

    def showEvent(self, event: QEvent) -> None:
        self._ask_for_room()

    def _define(self, term: str, area: QRectF) -> None:
        Definition(self, term, self.mapToGlobal(QPoint(round(area.x()), self.height() + 4))).show()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange:
            self.say(self._text)

    def focusInEvent(self, event: QFocusEvent) -> None:
        """Tab stops only at the terms, and a definition gives the focus back to its own."""
        if event.reason() != Qt.FocusReason.PopupFocusReason:
            super().focusInEvent(event)
            if self.link_focus.link is None:
                self.link_focus.step(True)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        if event.reason() != Qt.FocusReason.PopupFocusReason:
            super().focusOutEvent(event)
