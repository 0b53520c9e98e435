"""The watched fact's probability and rank after its stem, however far it is from the top ten."""

import re
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QRectF

from willviz.app.panes import phrases
from willviz.app.panes.next_token import watch_words
from willviz.app.view.display_state import DisplayState
from willviz.app.why.curve import curve_at
from willviz.core.language import Later, tr
from willviz.ui.drawing import theme
from willviz.ui.drawing.sketch import SMALL, STRONG, Sketch, elide, width_of
from willviz.ui.widgets.canvas import Canvas
from willviz.why.facts import UNSPACED

_FOUND = {
    "given": Later("You chose the opening words."),
    "answer": Later("The opening words are from the model's own answer."),
    "restored": Later("The opening words are from the model's answer once it had the fact."),
    "told": Later("The opening words are made from the sentence that told the fact."),
    "none": Later(
        "No opening words were found, so this is its probability as the reply's first words."
    ),
}


class WatchLine(Canvas):
    def __init__(self, edit: Callable[[], None]) -> None:
        super().__init__(tr("The named fact's probability"))
        self.setFixedHeight(22)
        self._edit = edit

    def show_display(self, display: DisplayState) -> None:
        self.setVisible(curve_at(display) is not None)
        self.show_drawing(partial(self._line, display))

    def _line(self, display: DisplayState, width: float, height: float) -> Sketch:
        sketch, colours, curve = Sketch(width, height), theme.current(), curve_at(display)
        if curve is None:
            return sketch
        whole, here, stem = QRectF(0, 0, width, height - 1), curve.here, curve.stem
        sketch.box(whole, colours.wash(colours.watch, 0.09))
        lead, figures = watch_words(curve)
        face, ink = (STRONG, colours.ink) if here else (SMALL, colours.muted)
        room = sketch.text(width - 7, 3, figures, face, ink, "right").left() - 18
        fact = elide(curve.why.fact, STRONG, room / 2)
        if stem and (opening := " ".join(stem.text.split())):
            before, opening, after = lead.rpartition(opening)
            left = room - width_of(fact, STRONG) - width_of(before + after, SMALL)
            lead = before + (_last_words(opening, left) or "…") + after
        if width_of(lead, SMALL) > (left := room - width_of(fact, STRONG)):
            lead = elide(lead, SMALL, left - width_of(" ", SMALL)) + " "
        x = sketch.text(7, 3, lead, SMALL, colours.ink).right()
        sketch.text(x, 3, fact, STRONG, colours.legible(colours.watch))
        tips = [phrases.token_by_token(here) if here else "", _FOUND[stem.source]() if stem else ""]
        tip = "\n".join(filter(None, [*tips, tr("Click to change the fact or the opening words.")]))
        sketch.on(whole, self._edit, tip, tr("named fact"))
        return sketch


def _last_words(text: str, width: float) -> str:
    """Begins at a whole word, unless not even one fits."""
    end = elide(text, SMALL, width, left=True)
    kept = end.removeprefix("…")
    spaced = rf"[^\s{UNSPACED}]"
    if end == text or not re.match(spaced, text.removesuffix(kept)[-1:]):
        return end
    whole = re.sub(rf"^{spaced}*\s*", "", kept)
    return f"…{whole}" if whole else end
