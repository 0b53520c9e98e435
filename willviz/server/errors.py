"""A failed request. Each protocol writes it in the form that its clients understand."""

from willviz.core.errors import Refusal
from willviz.core.language import Later
from willviz.core.restating import restated

# Clients are told these in English. They are the usual ones, so the window translates them.
OVERFLOWED = Later(
    "This model's maximum context length is {budget:d} tokens. However, your"
    " messages resulted in {tokens:d} tokens, and the reply needs at least"
    " {reserve:d}. Please reduce the length of the messages (context_length_exceeded)."
)
QUEUE_FULL = Later("{requests:d} requests are already waiting.")
CLOSED = Later("The connection closed before the reply was finished.")


def shown(problem: str) -> str:
    """Any other problem is quoted as the client was told it."""
    return restated(problem, (OVERFLOWED, QUEUE_FULL, CLOSED))


class ApiError(Refusal):
    def __init__(self, status: int, code: str, message: str, param: str | None = None) -> None:
        super().__init__(message)
        self.status, self.code, self.param = status, code, param


def invalid(message: str, param: str | None = None) -> ApiError:
    return ApiError(400, "invalid_request", message, param)


class Overflowed(ApiError):
    """Clients search the message for this wording or for the code, and read plain digits."""

    def __init__(self, needed: int, reserve: int, budget: int) -> None:
        self.tokens, self.most = needed - reserve, budget - reserve
        message = OVERFLOWED.message.format(budget=budget, tokens=self.tokens, reserve=reserve)
        super().__init__(400, "context_length_exceeded", message, "messages")
