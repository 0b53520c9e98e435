"""Text in which each term of the glossary opens its definition, by a click or by Tab and Enter."""

from html import escape

from PySide6.QtCore import QEvent, QPoint, QSize, Qt
from PySide6.QtGui import QCursor, QFocusEvent, QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QFrame, QLabel, QSizePolicy, QVBoxLayout, QWidget

from willviz.storage import glossary
from willviz.ui.drawing import theme
from willviz.ui.widgets.controls import Text, fill

_DEFINITION_WIDTH = 300
_OPEN = (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space)
_MOST_LINES = 3  # that a sentence may make a pane grow for


class Definition(QFrame):
    """A pop-up with one term's definition. Any key, or a click elsewhere, closes it."""

    def __init__(self, parent: QWidget, term: str, corner: QPoint) -> None:
        super().__init__(parent, Qt.WindowType.Popup)
        self.setObjectName("definition")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        meaning = glossary.definitions()[term]
        self.setAccessibleName(f"{term}: {meaning}")
        layout = QVBoxLayout(self)
        fill(layout, Text(term, bold=True), Text(meaning))
        self.setFixedSize(_DEFINITION_WIDTH, layout.totalHeightForWidth(_DEFINITION_WIDTH - 2) + 2)
        room = parent.screen().availableGeometry()
        fits = corner.y() + self.height() <= room.bottom()
        y = corner.y() if fits else corner.y() - self.height() - parent.height() - 8
        self.move(min(corner.x(), room.right() - self.width()), y)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        self.close()


class Sentence(QLabel):
    """It takes and gives plain text. All of that is escaped, so only the terms are markup."""

    def __init__(
        self,
        text: str = "",
        size: int = 12,
        tone: str = "muted",
        bold: bool = False,
        wraps: bool = True,
    ) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.RichText)
        self.setFont(theme.font(size, bold))
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.linkActivated.connect(self._define)
        if wraps:
            self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
            self.setWordWrap(True)
        self._text, self._tone = "", tone
        self.terms: list[str] = []
        self._focused: int | None = None  # the term that has the keyboard's focus
        self._shown: object = None
        self.say(text)

    def text(self) -> str:
        return self._text

    def say(self, text: str, tone: str | None = None) -> None:
        self._text, self._tone = text, self._tone if tone is None else tone
        colours = theme.current()
        if (shown := (text, self._tone, colours, self._focused)) == self._shown:
            return
        self._shown = shown
        tones = {"muted": colours.muted, "cut": colours.legible(colours.cut)}
        ink = f"color:{tones.get(self._tone, colours.ink)}"
        dotted = f"{ink};text-underline-style:dotted;text-decoration-color:{colours.marker}"
        focused = f"color:{colours.card};background-color:{colours.user}"
        pieces, done, self.terms = [], 0, []
        for start, stop, term in glossary.terms_in(text):
            style = focused if len(self.terms) == self._focused else dotted
            self.terms.append(term)
            link = f'<a href="{term}" style="{style}">{escape(text[start:stop])}</a>'
            pieces.append(escape(text[done:start]) + link)
            done = stop
        self.setText(f'<span style="{ink}">{"".join(pieces)}{escape(text[done:])}</span>')
        self.setAccessibleName(text)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus if pieces else Qt.FocusPolicy.NoFocus)

    def minimumSizeHint(self) -> QSize:
        """A splitter knows nothing of wrapping, so this asks for the lines that it takes now."""
        if not self.wordWrap():
            return super().sizeHint()
        line = self.fontMetrics().height()
        wrapped = self.heightForWidth(self.width()) if self.isVisible() else 0
        return QSize(0, max(line, min(wrapped, _MOST_LINES * line)))

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.oldSize().width() != self.width():
            self.updateGeometry()

    def sizeHint(self) -> QSize:
        """Qt would try many widths for text that wraps, where the layout asks for only one."""
        return self.minimumSizeHint()

    def _define(self, term: str) -> None:
        corner = self.mapToGlobal(QPoint(0, self.height() + 4))
        if self.underMouse():
            corner.setX(max(corner.x(), QCursor.pos().x() - 40))
        Definition(self, term, corner).show()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.StyleChange and hasattr(self, "_shown"):
            self.say(self._text)

    def _focus_on(self, index: int | None) -> None:
        self._focused = index
        self.say(self._text)

    def focusInEvent(self, event: QFocusEvent) -> None:
        if event.reason() != Qt.FocusReason.PopupFocusReason:
            back = event.reason() == Qt.FocusReason.BacktabFocusReason
            self._focus_on(len(self.terms) - 1 if back else 0)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        if event.reason() != Qt.FocusReason.PopupFocusReason:
            self._focus_on(None)

    def focusNextPrevChild(self, forward: bool) -> bool:
        index = -1 if self._focused is None else self._focused + (1 if forward else -1)
        if not 0 <= index < len(self.terms):
            return super().focusNextPrevChild(forward)
        self._focus_on(index)
        return True

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in _OPEN and self._focused in range(len(self.terms)):
            self._define(self.terms[self._focused or 0])
        else:
            event.ignore()
