"""The simple stack's rows: one line for a block, with its role, its text and its count."""

from bisect import bisect_left, bisect_right

from PySide6.QtCore import QRectF

from willviz.app.view.display_state import DisplayState
from willviz.app.why.fact_positions import blocks_with
from willviz.core.units import plural
from willviz.ui.drawing import theme
from willviz.ui.drawing.rows import Row
from willviz.ui.drawing.sketch import BODY, Face, Sketch

HEIGHT, GAP = 30, 4
TEXT_LEFT, COUNT_ROOM = 94, 44
TEXT_TOP = 6
_ROLE = Face(13, bold=True)


def ends(sketch: Sketch, role: str, count: int, faded: bool = False) -> None:
    """Draws a line's role on the left, and its number of tokens on the right."""
    colours = theme.current()
    sketch.text(14, TEXT_TOP + 1, role, _ROLE, colours.muted if faded else colours.ink)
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


def dropped_words(display: DisplayState, row: Row, fact: str) -> str:
    """Says how many turns a run of dropped blocks has, and how many of them have the fact."""
    first, last, starts = row.folded[0], row.folded[-1], display.chat.landmarks.starts
    if not (isinstance(first, int) and isinstance(last, int)):
        return f"{plural(row.size, 'note')} left out"
    turns = bisect_right(starts, last) - bisect_left(starts, first)
    text = plural(turns, "turn") if turns else plural(row.size, "block")
    if not fact or display.main:
        return text
    copies = blocks_with(display.chat, fact)
    inside = copies[bisect_left(copies, first) : bisect_right(copies, last)]
    found = len({bisect_right(starts, source) for source in inside})
    if turns <= 1:
        return f"{text}, {'with' if found else 'without'} {fact}"
    return f"{text}, {('none', 'one')[found] if found < 2 else f'{found:,}'} with {fact}"
