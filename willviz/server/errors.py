"""A failed request. Each protocol writes it in the form that its clients understand."""

from willviz.core.errors import Refusal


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
        message = (
            f"This model's maximum context length is {budget} tokens. However, your"
            f" messages resulted in {self.tokens} tokens, and the reply needs at least"
            f" {reserve}. Please reduce the length of the messages (context_length_exceeded)."
        )
        super().__init__(400, "context_length_exceeded", message, "messages")
