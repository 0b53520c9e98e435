"""The simple stack's rows: one line for a block, with its role, its text and its count."""

from PySide6.QtCore import QRectF

from willviz.app.panes.stack_rows import StackRow, role_words
from willviz.ui.drawing import theme
from willviz.ui.drawing.sketch import BODY, Face, Sketch, width_of

HEIGHT, GAP = 26, 3  # the whole column of a cut chat must fit a lesson's pane at 1280 × 720
COUNT_ROOM = 44
TEXT_TOP = 4
_ROLE_LEFT, _ROLE_ROOM, _LEAST_ROOM = 14, 80, 110
_ROLE = Face(13, bold=True)


def text_area(width: float) -> QRectF:
    """A line's text stands beside its role, or below it in a narrow pane."""
    widest = max(width_of(word, _ROLE) for word in role_words())
    left = _ROLE_LEFT + max(_ROLE_ROOM, round(widest) + 6)
    room = width - left - COUNT_ROOM
    if room >= _LEAST_ROOM:
        return QRectF(left, TEXT_TOP, room, 0)
    return QRectF(_ROLE_LEFT, TEXT_TOP + 19, width - _ROLE_LEFT - 14, 0)


def ends(sketch: Sketch, row: StackRow) -> None:
    """Draws a line's role on the left, and its figure on the right."""
    ink = theme.current().muted if row.place.dropped else theme.current().ink
    sketch.text(_ROLE_LEFT, TEXT_TOP + 1, row.role, _ROLE, ink)
    figure(sketch, row, TEXT_TOP + 1)


def figure(sketch: Sketch, row: StackRow, y: float) -> QRectF:
    """Nothing else stands in the column of figures, so that it adds up."""
    face = _ROLE if row.place.kind == "total" else BODY
    if not row.figure:
        return QRectF()
    return sketch.text(sketch.width - 10, y, row.figure, face, theme.current().ink, "right")


def backdrop(
    sketch: Sketch, height: float, colour: str, fill: str, border: str = "", hatched: bool = False
) -> QRectF:
    """Puts a block's card and its role's stripe behind what has been drawn, and ends the row.

    A hatched card stops short of the column of figures.
    """
    width = sketch.width - COUNT_ROOM + 6 if hatched else sketch.width
    colours, area = theme.current(), QRectF(0, 0, width, height)
    stripe = colours.marker if hatched else colour
    sketch.box(QRectF(0, 0, 5, height), stripe, radius=2.5, under=True)
    sketch.box(area, fill, border, weight=1.5, hatch=colours.line if hatched else "", under=True)
    sketch.height = height + GAP
    return area
