"""The simple stack's rows: one line for a block, with its role, its text and its count."""

from PySide6.QtCore import QRectF

from willviz.ui.drawing import theme
from willviz.ui.drawing.sketch import BODY, Face, Sketch

HEIGHT, GAP = 30, 4
TEXT_LEFT, COUNT_ROOM = 94, 44
TEXT_TOP = 6
_ROLE_LEFT, _LEAST_ROOM = 14, 110
_ROLE = Face(13, bold=True)


def text_area(width: float) -> QRectF:
    """A line's text stands beside its role, or below it in a narrow pane."""
    room = width - TEXT_LEFT - COUNT_ROOM
    if room >= _LEAST_ROOM:
        return QRectF(TEXT_LEFT, TEXT_TOP, room, 0)
    return QRectF(_ROLE_LEFT, TEXT_TOP + 19, width - _ROLE_LEFT - 14, 0)


def ends(sketch: Sketch, role: str, count: int, faded: bool = False) -> None:
    """Draws a line's role on the left, and its number of tokens on the right."""
    colours = theme.current()
    sketch.text(_ROLE_LEFT, TEXT_TOP + 1, role, _ROLE, colours.muted if faded else colours.ink)
    if count:
        sketch.text(sketch.width - 10, TEXT_TOP + 1, f"{count:,}", BODY, colours.muted, "right")


def backdrop(
    sketch: Sketch, height: float, colour: str, fill: str, border: str = "", hatched: bool = False
) -> QRectF:
    """Puts a block's card and its role's stripe behind what has been drawn, and ends the row."""
    colours, area = theme.current(), QRectF(0, 0, sketch.width, height)
    stripe = colours.marker if hatched else colour
    sketch.box(QRectF(0, 0, 5, height), stripe, radius=2.5, under=True)
    sketch.box(area, fill, border, weight=1.5, hatch=colours.line * hatched, under=True)
    sketch.height = height + GAP
    return area
