"""Why a chatbot forgets: the stack must fit the budget, so the oldest exchanges are left out."""

from bisect import bisect_left
from collections.abc import Callable, Sequence

from willviz.core.blocks import Block, exchange_starts
from willviz.core.errors import Refusal
from willviz.core.prompt import SYSTEM, Prompt, Stack, count
from willviz.core.settings import Settings

# Turns (source, block) pairs into tokens: the model's own template, or a Ruler's arithmetic.
LayOut = Callable[[Sequence[tuple[int, Block]]], Stack]


class TooLong(Refusal):
    """Even with every older exchange dropped, the prompt and the reply's room don't fit."""

    def __init__(self, newest: int, rest: int, reserve: int, budget: int) -> None:
        super().__init__(newest, rest, reserve, budget)
        self.newest, self.rest, self.reserve, self.budget = newest, rest, reserve, budget
        self.needed = newest + rest + reserve

    def __str__(self) -> str:
        return (
            f"This message doesn't fit: {self.newest:,} tokens + {self.rest:,} for the system"
            f" block and markers + {self.reserve:,} kept for the reply = {self.needed:,},"
            f" and the budget is {self.budget:,}."
        )


class Cuts:
    """Every prompt that a history can become: one for each number of exchanges kept."""

    def __init__(self, history: Sequence[Block], settings: Settings, lay_out: LayOut) -> None:
        self._history, self._settings, self._lay_out = history, settings, lay_out
        self._starts = exchange_starts(history) or [len(history)]
        self._systems = [i for i, block in enumerate(history) if block.role == "system"]
        self._stacks: dict[int, Stack] = {}
        self.most = len(self._starts) if settings.history else 1

    def stack(self, exchanges: int) -> Stack:
        """The system blocks, the newest `exchanges` exchanges, and the open assistant block."""
        if exchanges not in self._stacks:
            start = self._starts[-exchanges]
            kept = self._systems[: bisect_left(self._systems, start)]
            kept += range(start, len(self._history))
            blocks = [(source, self._history[source]) for source in kept]
            if self._settings.system:
                blocks.insert(0, (SYSTEM, self._settings.system))
            self._stacks[exchanges] = self._lay_out(blocks)
        return self._stacks[exchanges]

    def needs(self, exchanges: int) -> int:
        """The least budget that holds this many exchanges and the reply's room."""
        return count(self.stack(exchanges)) + self._settings.reserve

    def kept_at(self, budget: int) -> int:
        """How many exchanges a budget holds; 0 if not even the newest."""
        # Doubling first keeps the work in proportion to the budget, however long the history.
        too_many = 1
        while too_many <= self.most and self.needs(too_many) <= budget:
            too_many *= 2
        low, high = too_many // 2, min(too_many, self.most + 1)
        return low + bisect_left(range(low + 1, high), True, key=lambda n: self.needs(n) > budget)

    def prompt(self, exchanges: int) -> Prompt:
        return Prompt(self.stack(exchanges), "budget" if self._settings.history else "history_off")

    def too_long(self) -> TooLong:
        stack, settings = self.stack(1), self._settings
        newest = sum(
            part.content
            for source, part in stack
            if source >= self._starts[-1] and part.block.role != "system"
        )
        return TooLong(newest, count(stack) - newest, settings.reserve, settings.budget)


def fit(history: Sequence[Block], settings: Settings, lay_out: LayOut) -> Prompt:
    """The prompt with as many of the newest exchanges as leave the reply its room."""
    cuts = Cuts(history, settings, lay_out)
    exchanges = cuts.kept_at(settings.budget)
    if exchanges == 0:
        raise cuts.too_long()
    return cuts.prompt(exchanges)
