"""The recall curve: the watched fact's odds under every budget. Each cut is one point."""

from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

from willviz.app.view.display_state import Moment
from willviz.app.view.resolve import same_blocks
from willviz.app.why_state import Inquiry, prompt_key, question_key
from willviz.core.blocks import Block
from willviz.core.prompt.fitter import Cuts
from willviz.core.prompt.prompt import Prompt
from willviz.why.facts import mentions
from willviz.why.findings import Failed, Point, Score, Stem


class Span(NamedTuple):
    """The budgets, from `low` to `high`, that all give one prompt."""

    low: int
    high: int
    prompt: Prompt
    key: str


@lru_cache(maxsize=2)
def spans_of(cuts: Cuts, ceiling: int) -> tuple[Span, ...]:
    @cache
    def at(budget: int) -> tuple[Prompt, object]:
        prompt, refusal = cuts.at(budget)
        return prompt, None if refusal else (tuple(prompt.parts), prompt.covers)

    def changes(low: int, high: int) -> list[int]:
        if at(low)[1] == at(high)[1]:
            return []
        middle = (low + high) // 2
        return [high] if middle == low else changes(low, middle) + changes(middle, high)

    floor = cuts.needs(1)
    lows = [floor, *changes(floor, ceiling)] if floor <= ceiling else []
    return tuple(
        Span(low, stop - 1, at(low)[0], prompt_key(at(low)[0]))
        for low, stop in zip(lows, [*lows[1:], ceiling + 1], strict=False)
        if at(low)[1]
    )


@lru_cache(maxsize=2)
def _copies_sent(cuts: Cuts, ceiling: int, fact: str) -> tuple[int, ...]:
    @cache
    def holds(text: str) -> bool:
        return bool(mentions(text, fact))

    prompts = (span.prompt for span in spans_of(cuts, ceiling))
    return tuple(sum(holds(part.block.text) for _, part in prompt.stack) for prompt in prompts)


def as_in_view(score: Score, moment: Moment, stem: Stem | None) -> Score:
    """A score of the prompt in view may be older than the reply, as after Regenerate."""
    call = moment.own_call
    return (
        score.agreeing_with(call, stem.text) if stem and call and not call.model.recorded else score
    )


@dataclass(frozen=True, eq=False)
class Curve:
    moment: Moment
    question: str
    spans: tuple[Span, ...]

    @property
    def inquiry(self) -> Inquiry:
        return self.moment.state.inquiry

    @property
    def stem(self) -> Stem | None:
        return self.inquiry.stem_of(self.question)

    @property
    def copies(self) -> tuple[int, ...]:
        """For each span, how many of its blocks hold the fact."""
        return _copies_sent(self.moment.cuts, self.moment.state.ceiling, self.inquiry.fact)

    def _key(self, prompt: str) -> str:
        return self.inquiry.point_key(self.question, prompt, self.moment.state.settings)

    @cached_property
    def keys(self) -> list[str]:
        return [self._key(span.key) for span in self.spans]

    @cached_property
    def points(self) -> list[Point | None]:
        """A template that writes a block by its position can make another cut than was meant."""
        found = (self.inquiry.found(key, Point) for key in self.keys)
        return [
            point
            if point and (not point.call or same_blocks(point.call.prompt, span.prompt))
            else None
            for point, span in zip(found, self.spans, strict=True)
        ]

    @property
    def at(self) -> int | None:
        """The span that the handle is in."""
        budget = self.moment.settings.budget
        return next((i for i, s in enumerate(self.spans) if s.low <= budget <= s.high), None)

    @cached_property
    def here_key(self) -> str:
        """Of the odds for the prompt in view."""
        moment, at = self.moment, self.at
        point = None if at is None else self.points[at]
        tried = point and point.call and moment.call and point.call.prompt is moment.call.prompt
        if at is not None and (tried or not moment.own_call):
            return self.keys[at]
        return self._key(prompt_key(moment.prompt))

    @property
    def here(self) -> Score | None:
        point = self.inquiry.found(self.here_key, Point)
        return as_in_view(point.score, self.moment, self.stem) if point else None

    @property
    def untold_key(self) -> str:
        return self.inquiry.key("untold", self.question, self.spans[-1].key)

    @property
    def untold(self) -> Score | None:
        point = self.inquiry.found(self.untold_key, Point)
        return point.score if point else None

    @property
    def failure(self) -> str:
        keys = (self.inquiry.stem_key(self.question), self.here_key, *self.keys, self.untold_key)
        failures = (self.inquiry.found(key, Failed) for key in keys)
        return next((failed.reason for failed in failures if failed), "")

    def order(self) -> list[int | None]:
        """Where the handle is, both sides of each copy, the baseline (None), then the rest."""
        copies = self.copies
        steps = [i for i in reversed(range(1, len(copies))) if copies[i] != copies[i - 1]]
        first = [] if self.at is None else [self.at]
        sides = [side for i in steps for side in (i, i - 1)]
        return list(dict.fromkeys([*first, *sides, None, *range(len(copies))]))


@lru_cache(maxsize=2)
def _uncounted(cuts: Cuts, ceiling: int) -> tuple[Block, ...]:
    parts = (part for span in spans_of(cuts, ceiling) for _, part in span.prompt.stack[:-1])
    return tuple(dict.fromkeys(part.block for part in parts if not (part.ids or part.note)))


def _has_curve(moment: Moment) -> bool:
    filler = moment.answer and moment.answer.block.origin == "filler"
    asked = moment.turn is not None and moment.counted and not filler
    return bool(asked and moment.state.inquiry.fact)


def uncounted(moment: Moment) -> tuple[Block, ...]:
    """The blocks that other budgets would send, such as recalled turns, and the ruler lacks."""
    return _uncounted(moment.cuts, moment.state.ceiling) if _has_curve(moment) else ()


@lru_cache(maxsize=2)
def curve_at(moment: Moment) -> Curve | None:
    """None unless a fact is watched, and a question whose blocks are all counted is in view."""
    moment, state = moment.of_chat, moment.state
    if not _has_curve(moment) or uncounted(moment):
        return None
    spans = spans_of(moment.cuts, state.ceiling)
    return Curve(moment, question_key(moment.cuts, state.counted_by), spans) if spans else None
