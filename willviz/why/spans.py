"""The distinct prompts that a question has, from the smallest budget up."""

from functools import cache
from typing import NamedTuple

from willviz.core.caching import cached_on_first
from willviz.core.prompt.fitter import PromptFitter
from willviz.core.prompt.prompt import Prompt


class BudgetSpan(NamedTuple):
    """The budgets, from `low` to `high`, that all give one prompt."""

    low: int
    high: int
    prompt: Prompt


@cached_on_first
def spans_of(fitter: PromptFitter, ceiling: int) -> tuple[BudgetSpan, ...]:
    @cache
    def at(budget: int) -> tuple[Prompt, object]:
        prompt, refusal = fitter.at(budget)
        return prompt, None if refusal else (tuple(prompt.parts), prompt.covers)

    def changes(low: int, high: int) -> list[int]:
        if at(low)[1] == at(high)[1]:
            return []
        middle = (low + high) // 2
        return [high] if middle == low else changes(low, middle) + changes(middle, high)

    floor = fitter.needs(1)
    lows = [floor, *changes(floor, ceiling)] if floor <= ceiling else []
    stops = [*lows[1:], ceiling + 1]
    pairs = zip(lows, stops, strict=False)
    return tuple(BudgetSpan(low, stop - 1, at(low)[0]) for low, stop in pairs if at(low)[1])
