"""The two ways in which no prompt can be made. Both say so with the budget's sum."""

from willviz.core.errors import Refusal
from willviz.core.prompt.breakdown import Breakdown


class TooLong(Refusal):
    """Even with every older exchange dropped, the prompt and the reply's room don't fit."""

    def __init__(self, least: Breakdown, pinned: int = 0) -> None:
        super().__init__(least, pinned)
        self.least, self.pinned, self.needed = least, pinned, least.total

    @property
    def _sum(self) -> str:
        terms = " + ".join(str(term) for term in self.least.terms if term.tokens)
        return f"{terms} = {self.needed:,}, and the budget is {self.least.budget:,}."

    def __str__(self) -> str:
        if self.pinned and self.needed - self.pinned <= self.least.budget:
            return (
                f"This message doesn't fit beside the pinned blocks: {self._sum}"
                " Unpin one, or raise the budget."
            )
        return f"This message doesn't fit: {self._sum}"


class Full(TooLong):
    """The whole chat doesn't fit, and the policy is to drop nothing."""

    def __str__(self) -> str:
        return f"The window is full, and the policy is to stop: {self._sum}"
