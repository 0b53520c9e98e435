"""A display list: a drawing that is laid out once, painted often, and has clickable areas."""

import math
import unicodedata
from collections.abc import Callable, Hashable, Iterable
from functools import cache, cached_property, lru_cache
from typing import Literal, NamedTuple, cast

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import (
    QBrush,
    QColor,
    QFontMetricsF,
    QPainter,
    QPen,
    QTextCharFormat,
    QTextLayout,
    QTextOption,
)

from willviz.ui.drawing import scripts, theme

# Each control character becomes one visible character, so offsets into the text still hold.
_PICTURES = {code: 0x2400 + code for code in range(32) if code != 9} | {10: 0x2028, 13: 0x200B}

_HINTS = QPainter.RenderHint.Antialiasing | QPainter.RenderHint.NonCosmeticBrushPatterns
_SPILL = 6  # pixels that a letter's tail, or a smoothed edge, may reach beyond its box

Edges = tuple[float, float, float, float]  # left, top, right, bottom
Look = tuple[Edges, Hashable]  # two strokes with the same look paint the same pixels


class Face(NamedTuple):
    size: int = 13
    bold: bool = False
    mono: bool = False


BODY, SMALL, TINY = Face(), Face(12), Face(11)
STRONG = Face(12, bold=True)
MESSAGE = Face(14)
CODE, SMALL_CODE = Face(12, mono=True), Face(11, mono=True)


class Highlight(NamedTuple):
    """Characters of a paragraph that look different from the rest."""

    start: int
    stop: int
    colour: str = ""
    background: str = ""
    bold: bool = False
    italic: bool = False
    mono: bool = False
    dots: str = ""  # the colour of a dotted underline


@cache
def metrics(face: Face) -> QFontMetricsF:
    return QFontMetricsF(theme.font(*face))


@lru_cache(maxsize=16384)
def width_of(text: str, face: Face) -> float:
    return metrics(face).horizontalAdvance(text)


@lru_cache(maxsize=512)
def elide(text: str, face: Face, width: float, left: bool = False) -> str:
    mode = Qt.TextElideMode.ElideLeft if left else Qt.TextElideMode.ElideRight
    return text if width_of(text, face) <= width else metrics(face).elidedText(text, mode, width)


def is_right_to_left(text: str) -> bool:
    """The first letter decides a text's direction, as in Unicode's bidirectional algorithm."""
    kinds = map(unicodedata.bidirectional, text)
    return next((kind for kind in kinds if kind in ("L", "R", "AL")), "L") != "L"


class Paragraph(NamedTuple):
    layout: QTextLayout
    width: float
    height: float
    text: str  # as it was given, where the layout has pictures for control characters
    is_packed: bool = False  # its lines are closer together than their font would have them

    def draw(self, painter: QPainter, corner: QPointF) -> None:
        if not self.is_packed:
            self.layout.draw(painter, corner)
            return
        # From the bottom up, or a highlight would cover the foot of the line above it.
        for at in reversed(range(self.layout.lineCount())):
            self.layout.lineAt(at).draw(painter, corner)

    def start_in(self, width: float) -> float:
        """Returns the offset at which it stands against the side that it starts from."""
        return width - self.width if is_right_to_left(self.text) else 0

    def rects(self, start: int, stop: int) -> list[QRectF]:
        """Returns the area of some of its characters on each line that they reach."""
        start, stop = _units(self.text[:start]), _units(self.text[:stop])
        first, last = (self.layout.lineForTextPosition(at).lineNumber() for at in (start, stop - 1))
        found = []
        for line in map(self.layout.lineAt, range(first, last + 1)):
            ends = (cast(tuple[float, int], line.cursorToX(at))[0] for at in (start, stop))
            left, right = sorted(ends)
            found.append(QRectF(left, line.y(), right - left, line.height()))
        return found


def _units(text: str) -> int:
    """Qt counts in UTF-16 units."""
    return len(text.encode("utf-16-le")) // 2


@lru_cache(maxsize=512)
def paragraph(text: str, face: Face, width: float, marks: tuple[Highlight, ...] = ()) -> Paragraph:
    layout = QTextLayout(
        text if text.isprintable() else text.translate(_PICTURES), theme.font(*face)
    )
    layout.setTextOption(_option(face, backwards := is_right_to_left(text)))
    layout.setCacheEnabled(True)
    if marks:
        layout.setFormats([format_range(text, mark) for mark in marks])
    # A Chinese font asks for a quarter more height than it fills, and panes count on the face's.
    packed = face if scripts.has_ideographs(text) else None
    widest, height = _break_lines(layout, width, packed)
    if backwards:  # its lines stand against the right edge, which must be that of the widest
        widest = min(width, math.ceil(widest) + 1)
        _, height = _break_lines(layout, widest, packed)
    return Paragraph(layout, widest, height, text, packed is not None)


@cache
def _option(face: Face, backwards: bool) -> QTextOption:
    option, direction = QTextOption(Qt.AlignmentFlag.AlignLeading), Qt.LayoutDirection
    option.setTextDirection(direction.RightToLeft if backwards else direction.LeftToRight)
    option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
    option.setTabStopDistance(4 * width_of(" ", face))
    return option


def _break_lines(layout: QTextLayout, width: float, packed: Face | None) -> tuple[float, float]:
    """With `packed`, every line has the height and the baseline of that face."""
    widest = height = 0.0
    layout.beginLayout()
    while (line := layout.createLine()).isValid():
        line.setLineWidth(width)
        tall, ascent = _line_metrics(packed) if packed else (line.height(), line.ascent())
        line.setPosition(QPointF(0, height + ascent - line.ascent()))
        widest, height = max(widest, line.naturalTextWidth()), height + math.ceil(tall) + 1
    layout.endLayout()
    return widest, height


def format_range(text: str, mark: Highlight) -> QTextLayout.FormatRange:
    span = QTextLayout.FormatRange()
    span.start, span.length = _units(text[: mark.start]), _units(text[mark.start : mark.stop])
    span.format = _format(Highlight(0, 0, *mark[2:]))
    return span


@lru_cache(maxsize=256)
def _format(mark: Highlight) -> QTextCharFormat:
    look = QTextCharFormat()
    if mark.colour:
        look.setForeground(QColor(mark.colour))
    if mark.background:
        look.setBackground(QColor(mark.background))
    if mark.bold:
        look.setFontWeight(700)
    if mark.italic:
        look.setFontItalic(True)
    if mark.mono:
        look.setFontFamilies(theme.font(mono=True).families())
    if mark.dots:
        look.setUnderlineStyle(QTextCharFormat.UnderlineStyle.DotLine)
        look.setUnderlineColor(QColor(mark.dots))
    return look


class Hit(NamedTuple):
    rect: QRectF
    click: Callable[[], object] | None
    tip: str = ""
    name: str = ""


def _edges(rect: QRectF) -> Edges:
    return cast(Edges, rect.getCoords())


def _around(looks: Iterable[Look]) -> Edges:
    lefts, tops, rights, bottoms = zip(*[edges for edges, _ in looks], strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


@lru_cache(maxsize=1024)
def _pen(colour: str, weight: float = 1) -> QPen:
    return QPen(QColor(colour), weight) if colour else QPen(Qt.PenStyle.NoPen)


@lru_cache(maxsize=1024)
def _brush(colour: str) -> QBrush:
    return QBrush(QColor(colour)) if colour else QBrush()


@cache
def _line_metrics(face: Face) -> tuple[float, float]:
    return metrics(face).height(), metrics(face).ascent()


class Sketch:
    def __init__(self, width: float, height: float = 0) -> None:
        self.width, self.height = width, height
        self.words: list[str] = []  # all that it says, for screen readers
        self.name = self.value = ""  # what a screen reader calls a row, and its whole text
        self.hits: list[Hit] = []
        self.links: list[Hit] = []  # the hits that Tab stops at
        self.prose: list[tuple[QPointF, Paragraph]] = []  # the text that can be selected
        self._strokes: list[tuple[Look, Callable[[QPainter], object] | Sketch]] = []

    def paint(self, painter: QPainter, area: QRectF) -> None:
        painter.setRenderHints(_HINTS)
        self._paint(painter, *_edges(area.adjusted(-_SPILL, -_SPILL, _SPILL, _SPILL)))

    def _paint(self, painter: QPainter, left: float, top: float, right: float, low: float) -> None:
        for ((x, y, end_x, end_y), _), stroke in self._strokes:
            if end_y >= top and y <= low and end_x >= left and x <= right:
                if isinstance(stroke, Sketch):
                    stroke._paint(painter, left, top, right, low)
                else:
                    stroke(painter)

    def include(self, part: "Sketch") -> None:
        """Adds a finished sketch as one stroke, so that what hasn't changed isn't drawn again."""
        self.words += part.words
        self.hits += part.hits
        self.links += part.links
        self.prose += part.prose
        if part._strokes:
            self._strokes.append(((part._bounds, part), part))

    def bundle(self, size: int = 24) -> None:
        """Groups the strokes, so that repainting a little of a busy drawing passes most by."""
        strokes, self._strokes = self._strokes, []
        for start in range(0, len(strokes), size):
            part = Sketch(0)
            part._strokes = strokes[start : start + size]
            self.include(part)

    @cached_property
    def _bounds(self) -> Edges:
        return _around(look for look, _ in self._strokes)

    def difference(self, other: "Sketch") -> QRectF:
        """Returns the area that must be repainted to turn one sketch into the other."""
        if other is self:
            return QRectF()
        changed = {look for look, _ in self._strokes} ^ {look for look, _ in other._strokes}
        if not changed:
            return QRectF()
        left, top, right, bottom = _around(changed)
        spill = 2 * _SPILL
        return QRectF(left - _SPILL, top - _SPILL, right - left + spill, bottom - top + spill)

    def hit_at(self, point: QPointF) -> Hit | None:
        return next((hit for hit in reversed(self.hits) if hit.rect.contains(point)), None)

    def on(
        self,
        rect: QRectF,
        click: Callable[[], object] | None,
        tip: str = "",
        name: str = "",
        link: bool = False,
    ) -> None:
        self.hits.append(Hit(rect, click, tip, name))
        if link:
            self.links.append(self.hits[-1])

    def box(
        self,
        rect: QRectF,
        fill: str = "",
        border: str = "",
        radius: float = 6,
        weight: float = 1,
        hatch: str = "",
        under: bool = False,
    ) -> None:
        """`under` puts it behind all that has been drawn so far."""

        def stroke(painter: QPainter) -> None:
            if fill and not (border or radius or hatch):  # bars and cells come by the hundred
                painter.fillRect(rect, _brush(fill))
                return
            inset = weight / 2
            inner = rect.adjusted(inset, inset, -inset, -inset) if border else rect
            painter.setPen(_pen(border, weight))
            painter.setBrush(_brush(fill))
            painter.drawRoundedRect(inner, radius, radius)
            if hatch:
                painter.setBrush(QBrush(QColor(hatch), Qt.BrushStyle.BDiagPattern))
                painter.drawRoundedRect(inner, radius, radius)

        look = (_edges(rect), (fill, border, radius, weight, hatch))
        self._strokes.insert(0 if under else len(self._strokes), (look, stroke))

    def rule(
        self, start: QPointF, end: QPointF, colour: str, dashed: bool = False, weight: float = 0
    ) -> None:
        def stroke(painter: QPainter) -> None:
            style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
            painter.setPen(QPen(QColor(colour), weight or (1.5 if dashed else 1), style))
            painter.drawLine(start, end)

        self._strokes.append(
            ((_edges(QRectF(start, end).normalized()), (colour, dashed, weight)), stroke)
        )

    def text(
        self,
        x: float,
        y: float,
        text: str,
        face: Face,
        colour: str,
        align: Literal["left", "centre", "right"] = "left",
    ) -> QRectF:
        """Draws one line of text with its top at y."""
        width, (height, ascent) = width_of(text, face), _line_metrics(face)
        x -= 0 if align == "left" else width if align == "right" else width / 2

        def stroke(painter: QPainter) -> None:
            painter.setFont(theme.font(*face))
            painter.setPen(_pen(colour))
            painter.drawText(round(x), round(y + ascent), text)

        self.words.append(text)
        self._strokes.append((((x, y, x + width, y + height), (text, face, colour)), stroke))
        return QRectF(x, y, width, height)

    def link(
        self, x: float, y: float, text: str, click: Callable[[], object], tip: str = ""
    ) -> float:
        """Returns where the next thing on the line can begin."""
        rect = self.text(x, y, text, SMALL, theme.current().legible(theme.current().user))
        self.on(rect.adjusted(-4, -3, 4, 3), click, tip, text, link=True)
        return rect.right() + 10

    def write(self, x: float, y: float, text: Paragraph, colour: str) -> None:
        def stroke(painter: QPainter) -> None:
            painter.setPen(_pen(colour))
            text.draw(painter, QPointF(x, y))

        self.words.append(text.layout.text())
        self.prose.append((QPointF(x, y), text))
        edges = (x, y, x + text.width, y + text.height)
        self._strokes.append(((edges, (id(text.layout), colour)), stroke))
