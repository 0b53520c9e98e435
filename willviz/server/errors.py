"""A failed request, in the form that OpenAI's clients understand."""

from typing import Any

from willviz.core.errors import Refusal
from willviz.core.prompt.fitter import TooLong


class ApiError(Refusal):
    def __init__(self, status: int, code: str, message: str, param: str | None = None) -> None:
        super().__init__(message)
        self.status, self.code, self.param = status, code, param

    @property
    def body(self) -> dict[str, Any]:
        kind = "server_error" if self.status >= 500 else "invalid_request_error"
        return {
            "error": {"message": str(self), "type": kind, "param": self.param, "code": self.code}
        }


def invalid(message: str, param: str | None = None) -> ApiError:
    return ApiError(400, "invalid_request", message, param)


def overflow(too_long: TooLong, reserve: int) -> ApiError:
    """Clients search the message for this wording or for the code, and read plain digits."""
    message = (
        f"This model's maximum context length is {too_long.least.budget} tokens. However, your"
        f" messages resulted in {too_long.needed - reserve} tokens, and the reply needs at least"
        f" {reserve}. Please reduce the length of the messages (context_length_exceeded)."
    )
    return ApiError(400, "context_length_exceeded", message, "messages")
