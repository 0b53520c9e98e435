"""The two ways in which no prompt can be made. Both say so with the numbers."""

from willviz.core.errors import Refusal


class TooLong(Refusal):
    """Even with every older exchange dropped, the prompt and the reply's room don't fit."""

    def __init__(
        self, newest: int, rest: int, reserve: int, budget: int, pinned: int = 0, tools: int = 0
    ) -> None:
        super().__init__(newest, rest, reserve, budget, pinned, tools)
        self.newest, self.rest, self.reserve, self.budget = newest, rest, reserve, budget
        self.pinned, self.tools = pinned, tools
        self.needed = newest + rest + reserve + pinned + tools

    def __str__(self) -> str:
        beside = f" + {self.pinned:,} pinned" * bool(self.pinned)
        beside += f" + {self.tools:,} for tools" * bool(self.tools)
        unpin = self.pinned and self.needed - self.pinned <= self.budget
        return (
            f"This message doesn't fit{' beside the pinned blocks' if unpin else ''}:"
            f" {self.newest:,} tokens{beside} + {self.rest:,} for the system block and markers"
            f" + {self.reserve:,} kept for the reply = {self.needed:,}, and the budget is"
            f" {self.budget:,}.{' Unpin one, or raise the budget.' if unpin else ''}"
        )


class Full(TooLong):
    """The whole chat doesn't fit, and the policy is to drop nothing."""

    def __init__(self, needed: int, reserve: int, budget: int) -> None:
        super().__init__(0, needed - reserve, reserve, budget)
        self.args = (needed, reserve, budget)

    def __str__(self) -> str:
        return (
            f"The window is full, and the policy is to stop: {self.rest:,} tokens +"
            f" {self.reserve:,} kept for the reply = {self.needed:,}, and the budget is"
            f" {self.budget:,}."
        )
