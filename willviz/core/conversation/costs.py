"""What a log's prompts cost, at prices that the user gives."""

from collections.abc import Sequence
from typing import NamedTuple

from willviz.core.conversation.log import Log
from willviz.core.conversation.shares import shares
from willviz.core.errors import Refusal
from willviz.core.language import tr

_MILLION = 1_000_000
_DEAREST = 1e9


class Prices(NamedTuple):
    """For a million input tokens, in any currency."""

    fresh: float
    cached: float


class Cost(NamedTuple):
    paid: float
    resent: float  # the part of `paid` that went on tokens which the call before was sent too
    without_cache: float

    @property
    def saved(self) -> float:
        return self.without_cache - self.paid


def read_prices(given: object) -> Prices:
    """From "3,0.30", or from a pair of numbers."""
    listed = given.split(",") if isinstance(given, str) else given
    try:
        numbers = [float(str(each)) for each in listed] if isinstance(listed, Sequence) else []
    except ValueError:
        numbers = []
    if len(numbers) != 2 or not all(0 <= number <= _DEAREST for number in numbers):
        raise Refusal(
            # Translators: keep “3,0.30” as it is, since that is how the prices are typed.
            tr(
                "Give two prices for a million input tokens, fresh and then cached, such as 3,0.30."
                " Neither may be negative."
            )
        )
    return Prices(*numbers)


def costs(log: Log, prices: Prices) -> list[Cost]:
    """For each call. Where its cached tokens aren't known, all of them count as fresh."""

    def price(tokens: int, cached: int) -> float:
        cached = min(cached, tokens)  # a cache holds the start of a prompt, as the resent part does
        return ((tokens - cached) * prices.fresh + cached * prices.cached) / _MILLION

    found = []
    for call, filled in zip(log.calls, shares(log), strict=True):
        size, cached = call.prompt_tokens, call.billed_cached or 0
        found.append(Cost(price(size, cached), price(filled.resent, cached), price(size, 0)))
    return found


def total(each: Sequence[Cost]) -> Cost:
    return Cost(*(sum(cost[field] for cost in each) for field in range(len(Cost._fields))))
