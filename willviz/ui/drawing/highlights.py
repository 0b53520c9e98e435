"""How the watched fact, and shading by attention or cause, look in every pane."""

from collections.abc import Sequence

from willviz.app.view.answer_check import Check
from willviz.app.why.heat_map import HeatMap
from willviz.app.why.marks import Marks
from willviz.core.calls import whole_characters
from willviz.core.prompt.prompt import Part
from willviz.core.prompt.source import OPEN, Source
from willviz.ui.drawing import theme
from willviz.ui.drawing.sketch import Highlight

AMBER = theme.LIGHT.unsure  # for bars and cells; the dark theme dims it only behind text
_FAINTEST = 0.08


def watched(text: str, fact: str) -> tuple[Highlight, ...]:
    """Highlights each mention of the fact."""
    return marked(Marks(fact), OPEN, text)


def marked(marks: Marks, source: Source, text: str) -> tuple[Highlight, ...]:
    """Highlights the words that matter in a block, and the sentence that a reply rests on."""
    colours = theme.current()
    ink, fill = colours.legible(colours.watch), colours.wash(colours.watch, 0.14)
    return tuple(
        Highlight(start, stop, ink, bold=True)
        if kind == "word"
        else Highlight(start, stop, "", fill)
        for start, stop, kind in marks.spans(source, text)
    )


def check_colour(found: Check | None) -> str:
    """The colour of an answer that has the fact, lacks it, or wasn't checked."""
    colours = theme.current()
    return colours.marker if not found else colours.assistant if found.found else colours.cut


def heat(strength: float, under: str = "") -> str:
    colours = theme.current()
    return theme.mix(under or colours.card, colours.unsure, round(strength, 2))


def block_heat(heat_map: HeatMap, strength: float, under: str = "") -> str:
    """Shaded tokens need a paler block behind them."""
    return heat(strength * (0.16 if heat_map.tokens else 0.55), under)


def heated(part: Part, start: int, heat_map: HeatMap) -> list[Highlight]:
    """Shades each token of a part's whole text, role markers included."""
    highlights, at = [], 0
    texts = whole_characters(part.pieces) if heat_map.tokens else []
    for position, text in enumerate(texts, start):
        if (strength := heat_map.of_token(position)) >= _FAINTEST:
            highlights.append(Highlight(at, at + len(text), background=heat(strength)))
        at += len(text)
    return highlights


def within(highlights: Sequence[Highlight], start: int, stop: int) -> list[Highlight]:
    """Clips highlights to a stretch of text, and counts their offsets from its start."""
    inside = (h for h in highlights if h.stop > start and h.start < stop)
    return [
        h._replace(start=max(0, h.start - start), stop=min(h.stop, stop) - start) for h in inside
    ]
