"""The text that the mouse has selected in a list of sketches."""

from typing import NamedTuple

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QTextLayout

from willviz.ui.drawing import theme
from willviz.ui.drawing.sketch import Paragraph, Sketch
from willviz.why import facts

JOINER, ISOLATE, END_ISOLATE = "\u2060", "\u2066", "\u2069"  # they shape a marker, and aren't text
_UNCOPIED = dict.fromkeys(map(ord, (JOINER, ISOLATE, END_ISOLATE)))


class Caret(NamedTuple):
    row: int
    paragraph: int = 0
    units: int = 0  # Qt counts in UTF-16 units


def caret_at(row: int, sketch: Sketch, point: QPointF) -> Caret:
    """Returns the place in a row's text that is nearest to a point."""

    def distance(index: int) -> tuple[float, float]:
        corner, text = sketch.prose[index]
        x, y = point.x() - corner.x(), point.y() - corner.y()
        return max(0, -y, y - text.height), max(0, -x, x - text.width)

    if not sketch.prose:
        return Caret(row)
    index = min(range(len(sketch.prose)), key=distance)
    corner, text = sketch.prose[index]
    layout, inside = text.layout, point - corner
    lines = [layout.lineAt(n) for n in range(layout.lineCount())]
    line = next((line for line in reversed(lines) if line.y() <= inside.y()), lines[0])
    return Caret(row, index, line.xToCursor(inside.x()))


def word_at(sketch: Sketch, point: QPointF) -> str:
    for index, (corner, text) in enumerate(sketch.prose):
        inside = point - corner
        if 0 <= inside.x() <= text.width and 0 <= inside.y() <= text.height:
            caret = caret_at(0, sketch, point)
            if caret.paragraph == index:
                return facts.word_at(text.text, len(_between(text, 0, caret.units)))
    return ""


def _between(text: Paragraph, start: int, stop: int) -> str:
    return text.text.encode("utf-16-le")[2 * start : 2 * stop].decode("utf-16-le", "ignore")


class TextSelection(NamedTuple):
    start: Caret
    stop: Caret

    def _spans(self, row: int, sketch: Sketch) -> list[tuple[QPointF, Paragraph, int, int]]:
        spans = []
        for index, (corner, text) in enumerate(sketch.prose):
            start = max(self.start, Caret(row, index))
            stop = min(self.stop, Caret(row, index, len(text.text.encode("utf-16-le")) // 2))
            if start < stop:
                spans.append((corner, text, start.units, stop.units))
        return spans

    def lines(self, row: int, sketch: Sketch) -> list[str]:
        """Paragraphs that stand level, such as a bullet and its item, make one line."""
        level: dict[float, list[str]] = {}
        for corner, text, start, stop in self._spans(row, sketch):
            level.setdefault(corner.y(), []).append(_between(text, start, stop))
        return [" ".join(texts).translate(_UNCOPIED) for texts in level.values()]

    def paint(self, painter: QPainter, row: int, sketch: Sketch) -> None:
        for corner, text, start, stop in self._spans(row, sketch):
            span = QTextLayout.FormatRange()
            span.start, span.length = start, stop - start
            span.format.setBackground(QColor(theme.current().user))
            span.format.setForeground(QColor(theme.current().card))
            painter.setPen(Qt.GlobalColor.transparent)  # the rest of the text is drawn already
            text.layout.draw(painter, corner, [span])
