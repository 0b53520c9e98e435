"""The figures and words of the plot above the budget's bar."""

from bisect import bisect_right
from itertools import pairwise
from typing import NamedTuple

from willviz.app.panes.axis import turn_starts
from willviz.app.view.display_state import DisplayState
from willviz.app.why.curve import Curve
from willviz.app.why.other_curve import other_curve
from willviz.app.why.proof import proof_at
from willviz.app.why_state import OtherCurve
from willviz.core import amounts
from willviz.core.language import Later, clauses, figure, tr, tr_as, tr_count
from willviz.core.units import odds, time_left
from willviz.why.report import measured

CURVE = Later("The recall curve")
BUDGET_AXIS = Later("Budget, in tokens")
TOKENS_AXIS, PROBABILITY_AXIS = Later("Tokens", "axis"), Later("Probability", "axis")
_SCALES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.6, 1.0)
_CLIFF = 3  # a cliff divides the probability by this much, and it stays that low
_TALL = 0.1  # a smaller fall is a cliff only where a copy of the fact is dropped
_ALIKE = 0.06  # of the plot's height; closer levels look like one


class Cliff(NamedTuple):
    at: int  # the span at its top
    p: float
    words: str


class Level(NamedTuple):
    """Neighbouring spans whose probabilities look alike, and their label."""

    spans: range
    p: float  # the highest
    words: str
    proves: bool = False  # it is the point that the verdict's proof gives


def growth_caption(display: DisplayState) -> str:
    if display.dropped or not display.settings.history:
        return tr("Only these turns go to the model")
    return tr("Each turn goes to the model with all that came before it")


def whole_prompt(name: str, tokens: int) -> tuple[str, ...]:
    """The newest turn's label, and shorter ones. Its figure is not that turn's own size."""
    longest = tr("{turn} (whole prompt: {tokens})", turn=name, tokens=amounts.tokens(tokens))
    shorter = tr("{turn} (whole prompt: {tokens})", turn=name, tokens=figure(tokens))
    return longest, shorter, tr("whole prompt: {tokens:,}", tokens=tokens), name


def heading(curve: Curve) -> tuple[str, str, str]:
    """The words before the fact, the fact, and those after it."""
    if curve.stem is None:
        before, _, after = tr("Probability of “{fact}”").partition("{fact}")
        return before, measured(curve.why.fact, "")[1], after
    return measured(curve.stem.word, curve.stem.text)


def legend(curve: Curve, other: OtherCurve) -> tuple[str, str]:
    """Each model, with its probability at the handle. The other may be of other opening words."""
    model, budget = curve.display.state.counted_by, curve.display.settings.budget
    assert model
    p = next((step.p for step in other.steps if step.low <= budget <= step.high), None)
    own = f"{model.name}: {odds(curve.here.p)}" if curve.here else model.name
    its = other.model.name if p is None else f"{other.model.name}: {odds(p)}"
    first, second = curve.stem, other.stem
    if first and (first.word, first.text.strip()) == (second.word, second.text.strip()):
        return own, its
    return own, f"{its} ({''.join(measured(second.word, second.text))})"


def is_unfinished(curve: Curve) -> bool:
    return bool(curve.owed) or not curve.untold or curve.unanswered > 0


def progress(curve: Curve) -> tuple[str, ...]:
    """How far the measuring has got, and then shorter wordings of that."""
    done, every = sum(map(bool, curve.points)), len(curve.spans)
    at = {"done": done, "points": every}
    count = tr("{done:,} of {points:,} points measured", **at), tr("{done:,} of {points:,}", **at)
    if not is_unfinished(curve):
        return count
    if curve.display.state.engine.status in ("missing", "failed"):
        return tr("{done:,} of {points:,} points measured: no model to ask", **at), *count
    if not curve.owed and curve.unanswered:
        return tr_count(
            "Asking again at {count:,} more budget",
            "Asking again at {count:,} more budgets",
            curve.unanswered,
        ), tr("Asking…")
    if not curve.why.paused and (left := time_left(curve.seconds_left)):
        return clauses([count[0], left]), clauses([count[1], left]), count[1]
    return count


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
    if other := other_curve(curve):
        known += [step.p for step in other.steps]
    return next((scale for scale in _SCALES if scale >= max(known, default=1)), 1.0)


def tick(p: float) -> str:
    return figure(p, ".1%" if round(1000 * p) % 10 else ".0%") if p else "0"


def untold_words(p: float) -> str:
    return tr("If it had never been said: {odds}", odds=odds(p))


def levels(curve: Curve) -> list[Level]:
    """Every level that differs, the proof's first. The handle's own figure labels its level."""
    known, near = heights(curve), _ALIKE * scale(curve)
    proved = proof.span if (proof := proof_at(curve.display)) else None
    runs: list[dict[int, float]] = []
    for at, p in enumerate(known):
        if p is None:
            continue
        run = runs[-1] if runs and at - 1 in runs[-1] and proved not in (at, at - 1) else None
        if run and max(p, *run.values()) - min(p, *run.values()) <= near:
            run[at] = p
        else:
            runs.append({at: p})
    found = []
    for run in runs:
        low, high = min(run.values()), max(run.values())
        words = odds(high)
        if odds(low) != words and low < near:
            words = tr_as("probability", "up to {high}", high=words)
        elif odds(low) != words:
            words = tr_as("probability", "{low} to {high}", low=odds(low), high=words)
        if curve.at not in run or not curve.here:
            found.append(Level(range(min(run), max(run) + 1), high, words, proved in run))
    return sorted(found, key=lambda level: (not level.proves, -level.p))


def cliff(curve: Curve) -> Cliff | None:
    """The largest fall that no smaller budget recovers from, and what is dropped there."""
    known, falls = heights(curve), []
    for at, (low, high) in enumerate(pairwise(known), 1):
        if low is None or high is None:
            continue
        loses_a_copy = curve.copies[at] > curve.copies[at - 1]
        stays_low = all(p is None or _CLIFF * p < high for p in known[:at])
        if stays_low and (loses_a_copy or high - low >= _TALL):
            falls.append((high - low, high, at))
    if not falls:
        return None
    _, high, at = max(falls)
    span, below = curve.spans[at], curve.spans[at - 1].prompt
    lost = [s for s in span.prompt.parts if isinstance(s, int) and s not in below.parts]
    if not lost:
        return Cliff(at, high, tr("Below {budget:,}, a block is dropped", budget=span.low))
    starts = turn_starts(curve.display)
    first, last = bisect_right(starts, lost[0]), bisect_right(starts, lost[-1])
    words = tr("Below {budget:,}, turn {turn:,} is dropped", budget=span.low, turn=first)
    if last > first:
        words = tr(
            "Below {budget:,}, turns {first:,}–{last:,} are dropped",
            budget=span.low,
            first=first,
            last=last,
        )
    return Cliff(at, high, words)
