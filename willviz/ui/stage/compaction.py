"""A compaction as a room sees it: the summary, beside the list of what it no longer holds."""

from PySide6.QtCore import QRectF

from willviz.app.panes import chat
from willviz.app.panes.compaction import SUMMARY, lost_words
from willviz.app.view.display_state import DisplayState
from willviz.app.view.recorded import log_of, picked_compaction
from willviz.core.blocks import Block
from willviz.core.caching import cached_on_first
from willviz.core.conversation.log import Log
from willviz.core.language import tr_count
from willviz.ui.drawing import theme
from willviz.ui.drawing.sketch import Sketch, width_of
from willviz.ui.stage.lettering import (
    LABEL,
    SENTENCE,
    STRONG_LABEL,
    fitted,
    largest,
    line_height,
    translation,
)
from willviz.why.facts import mentions
from willviz.why.losses import Detail, losses, unreadable

_GAP, _PAD = 6, 10


@cached_on_first
def _losses(log: Log) -> list[tuple[Detail, ...] | None]:
    return list(losses(log))


def summary_and_losses(display: DisplayState, fact: str, width: float, height: float) -> Sketch:
    sketch, colours = Sketch(width, height), theme.current()
    log, number = log_of(display.state), picked_compaction(display.state)
    if number is None:
        return sketch
    edit, lost, half = log.compactions[number], _losses(log)[number], (width - 40) / 2
    top = sketch.text(0, 0, SUMMARY(), STRONG_LABEL, colours.ink).bottom() + _GAP
    text = log.summary_text(edit) or unreadable(edit)
    meaning = chat.translated(display, Block("system", text, "summary"))
    words = largest(text, (LABEL,) if meaning else (SENTENCE, LABEL), half, height - top, fact)
    sketch.write(0, top, words, colours.ink)
    if meaning and (lines := int((height - top - words.height - _GAP) / line_height(LABEL))) > 0:
        below = translation(meaning, half, lines)
        sketch.write(0, top + words.height + _GAP, below, colours.muted)
    title = fitted(lost_words(edit, lost), STRONG_LABEL, half, 2)
    sketch.write(width - half, 0, title, colours.legible(colours.cut) if lost else colours.muted)
    top = title.height + _GAP
    _list(
        sketch,
        [each.text for each in lost or ()],
        fact,
        QRectF(width - half, top, half, height - top),
    )
    return sketch


def _list(sketch: Sketch, lost: list[str], fact: str, area: QRectF) -> None:
    """The fact comes first, and what has no room is counted."""
    colours, tall = theme.current(), line_height(LABEL) + _GAP
    x, y = area.left(), area.top()
    for at, text in enumerate(sorted(lost, key=lambda text: not mentions(text, fact))):
        words = fitted(text, LABEL, area.width() - 2 * _PAD, 1, fact)
        across = words.width + 2 * _PAD
        rest = tr_count("and {count:,} more", "and {count:,} more", len(lost) - at)
        is_last_line = y + 2 * tall + _GAP > area.bottom()
        kept = width_of(rest, LABEL) + _GAP if at < len(lost) - 1 else 0
        if not is_last_line and x + across > area.right():
            x, y = area.left(), y + tall + _GAP
            is_last_line = y + 2 * tall + _GAP > area.bottom()
        if is_last_line and x + across + kept > area.right():
            sketch.text(x, y + _GAP / 2, rest, LABEL, colours.muted)
            return
        sketch.box(QRectF(x, y, across, tall), colours.wash(colours.cut, 0.11), radius=8)
        sketch.write(x + _PAD, y + _GAP / 2, words, colours.ink)
        x += across + _GAP
