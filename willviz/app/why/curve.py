"""The recall curve: the named fact's probability under every budget, one point a prompt."""

from dataclasses import dataclass
from functools import cache, cached_property

from willviz.app.view.display_state import DisplayState
from willviz.app.view.resolve import same_blocks
from willviz.app.why_state import WhyState, question_key
from willviz.core.blocks import Block
from willviz.core.caching import cached_on_first
from willviz.core.prompt.fitter import PromptFitter
from willviz.core.prompt.prompt import Prompt
from willviz.why.curve_plan import deciding_cuts, sides_of_copies
from willviz.why.facts import mentions
from willviz.why.findings import Failed, Point, Score, Stem
from willviz.why.spans import BudgetSpan, spans_of

_ENOUGH_TO_TIME = 64  # tokens; fewer are read at another pace
_READ_WHOLE = 4096  # tokens in all of a curve's prompts; so few aren't worth leaving gaps for


@cached_on_first
def _copies_sent(fitter: PromptFitter, ceiling: int, fact: str) -> tuple[int, ...]:
    @cache
    def holds(text: str) -> bool:
        return bool(mentions(text, fact))

    prompts = (span.prompt for span in spans_of(fitter, ceiling))
    return tuple(sum(holds(part.block.text) for _, part in prompt.stack) for prompt in prompts)


def as_in_view(score: Score, display: DisplayState) -> Score:
    """Makes a score agree with the reply in view, which is newer after Regenerate."""
    call = display.own_call
    return score.agreeing_with(call) if call and not call.model.recorded else score


@dataclass(frozen=True, eq=False)
class Curve:
    display: DisplayState
    question: str
    spans: tuple[BudgetSpan, ...]

    @property
    def why(self) -> WhyState:
        return self.display.state.why

    @property
    def stem(self) -> Stem | None:
        return self.why.stem_of(self.question)

    @property
    def copies(self) -> tuple[int, ...]:
        """For each span, how many of its blocks hold the fact."""
        return _copies_sent(self.display.fitter, self.display.state.runnable, self.why.fact)

    def _key(self, prompt: Prompt) -> str:
        return self.display.state.point_key(self.question, prompt)

    @cached_property
    def keys(self) -> list[str]:
        return [self._key(span.prompt) for span in self.spans]

    @cached_property
    def points(self) -> list[Point | None]:
        """Each span's point, or None if it is unmeasured or the template sent other blocks."""
        found = (self.why.found(key, Point) for key in self.keys)
        return [
            point
            if point and (not point.call or same_blocks(point.call.prompt, span.prompt))
            else None
            for point, span in zip(found, self.spans, strict=True)
        ]

    @property
    def at(self) -> int | None:
        """The span that the handle is in."""
        budget = self.display.settings.budget
        return next((i for i, s in enumerate(self.spans) if s.low <= budget <= s.high), None)

    @cached_property
    def here_key(self) -> str:
        """The key of the fact's probability for the prompt in view."""
        display, at = self.display, self.at
        point = None if at is None else self.points[at]
        tried = point and point.call and display.call and point.call.prompt is display.call.prompt
        if at is not None and (tried or not display.own_call):
            return self.keys[at]
        return self._key(display.prompt)

    @property
    def here(self) -> Score | None:
        point = self.why.found(self.here_key, Point)
        return as_in_view(point.score, self.display) if point else None

    @property
    def untold_key(self) -> str:
        return self.display.state.point_key(self.question, self.spans[-1].prompt, untold=True)

    @property
    def untold(self) -> Score | None:
        point = self.why.found(self.untold_key, Point)
        return point.score if point else None

    @property
    def failure(self) -> str:
        keys = (self.why.stem_key(self.question), self.here_key, *self.keys, self.untold_key)
        failures = (self.why.found(key, Failed) for key in keys)
        return next((failed.reason for failed in failures if failed), "")

    @cached_property
    def cliff_sides(self) -> list[int]:
        """The spans on each side of every budget at which a copy of the fact is dropped."""
        return sides_of_copies(self.copies)

    @property
    def is_cheap(self) -> bool:
        return sum(span.prompt.tokens for span in self.spans) <= _READ_WHOLE

    @cached_property
    def wanted(self) -> list[int]:
        """The spans that are measured or are to be, most urgent first."""
        why, model, every = self.why, self.display.state.engine.info, range(len(self.spans))
        known = [point.score.p if point else None for point in self.points]
        is_whole = self.is_cheap or why.literal or why.whole_curve or (model and model.recorded)
        others = [at for at in every if is_whole or known[at] is not None or at == self.at]
        asked = [at for at in every if self.keys[at] in why.asked_points]
        # A whole curve goes from the smallest budget up, so it needs no halving.
        first = self.cliff_sides if is_whole else deciding_cuts(known, self.copies)
        return list(dict.fromkeys([*asked, *first, *others]))

    @property
    def owed(self) -> list[int]:
        return [at for at in self.wanted if not self.points[at]]

    def gap_around(self, at: int) -> tuple[str, ...]:
        """The keys of an unmeasured span, and of the unmeasured ones that adjoin it."""
        measured = [each for each, point in enumerate(self.points) if point]
        start = max((each + 1 for each in measured if each < at), default=0)
        return tuple(self.keys[start : min((each for each in measured if each > at), default=None)])

    @property
    def unanswered(self) -> int:
        return sum(point.answer_due for point in self.points if point)

    @property
    def seconds_left(self) -> float:
        """Until no cut is owed, at the pace of the longest reading so far. 0 if unknown."""
        calls = [self.display.state.engine.last, *(point and point.call for point in self.points)]
        live = (call for call in calls if call and not call.model.recorded)
        longest = max(live, key=lambda call: call.cache.computed, default=None)
        if longest is None or longest.cache.computed < _ENOUGH_TO_TIME:
            return 0.0
        return longest.seconds_a_token * sum(self.spans[at].prompt.tokens for at in self.owed)


@cached_on_first
def _uncounted(fitter: PromptFitter, ceiling: int) -> tuple[Block, ...]:
    parts = (part for span in spans_of(fitter, ceiling) for _, part in span.prompt.stack[:-1])
    return tuple(dict.fromkeys(part.block for part in parts if not (part.ids or part.note)))


def _has_curve(display: DisplayState) -> bool:
    filler = display.answer and display.answer.block.origin == "filler"
    asked = display.turn is not None and display.counted and not filler
    return bool(asked and display.state.why.fact)


def uncounted(display: DisplayState) -> tuple[Block, ...]:
    """Returns the blocks with no token count yet that other budgets would send."""
    return _uncounted(display.fitter, display.state.runnable) if _has_curve(display) else ()


@cached_on_first
def curve_at(display: DisplayState) -> Curve | None:
    """Returns None unless a fact is named and a fully counted question is in view."""
    display, state = display.of_chat, display.state
    if not _has_curve(display) or uncounted(display):
        return None
    spans = spans_of(display.fitter, state.runnable)
    return Curve(display, question_key(display.fitter, state.counted_by), spans) if spans else None
