"""The figures and words of the plot above the budget's bar."""

from bisect import bisect_right
from itertools import pairwise
from typing import NamedTuple

from willviz.app.panes import phrases
from willviz.app.panes.axis import turn_starts, turns_named
from willviz.app.view.display_state import DisplayState
from willviz.app.why.curve import Curve
from willviz.core.units import odds

_SCALES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.6, 1.0)
_CLIFF = 3  # a step is a cliff if it divides the probability by this much


class Cliff(NamedTuple):
    at: int  # the span at its top
    p: float
    words: str


def growth_caption(display: DisplayState) -> str:
    if display.dropped or not display.settings.history:
        return "Only these turns go to the model"
    return "Each turn goes to the model with all that came before it"


def heading(curve: Curve) -> list[str]:
    """The words before the fact, the fact, and those after it."""
    lead = " ".join(curve.stem.text.split()) if curve.stem else ""
    fact = phrases.shortened(curve.why.fact, 30)
    after = f" after “{lead}”, at each budget" if lead else " at each budget"
    return ["Probability of ", fact, after]


def heights(curve: Curve) -> list[float | None]:
    """Each span's probability, if it was measured."""
    here = curve.here
    return [
        (here if key == curve.here_key and here else point.score).p if point else None
        for key, point in zip(curve.keys, curve.points, strict=True)
    ]


def scale(curve: Curve) -> float:
    """The probability at the top of the plot."""
    known = [p for p in heights(curve) if p is not None]
    known += [score.p for score in (curve.here, curve.untold) if score]
    return next((scale for scale in _SCALES if scale >= max(known, default=1)), 1.0)


def tick(p: float) -> str:
    return f"{100 * p:g}%" if p else "0"


def untold_words(p: float) -> str:
    return f"never told: {odds(p)}"


def cliff(curve: Curve) -> Cliff | None:
    """The largest fall between neighbouring budgets, and what drops there."""
    falls = [
        (high - low, high, at)
        for at, (low, high) in enumerate(pairwise(heights(curve)), 1)
        if low is not None and high is not None and high > _CLIFF * low
    ]
    if not falls:
        return None
    _, high, at = max(falls)
    span, below = curve.spans[at], curve.spans[at - 1].prompt
    lost = [s for s in span.prompt.parts if isinstance(s, int) and s not in below.parts]
    if not lost:
        return Cliff(at, high, f"Below {span.low:,}, a block drops")
    starts = turn_starts(curve.display)
    turns = range(bisect_right(starts, lost[0]), bisect_right(starts, lost[-1]) + 1)
    if turns[1:]:
        return Cliff(at, high, f"Below {span.low:,}, {turns_named(turns)} drop")
    return Cliff(at, high, f"Below {span.low:,}, {turns_named(turns)} drops")
