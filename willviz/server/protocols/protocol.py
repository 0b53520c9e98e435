"""What the routes need from a protocol."""

import json
import secrets
from abc import ABC, abstractmethod
from collections.abc import Iterator

from willviz.core.calls import Call
from willviz.server.client_request import ClientRequest, Json
from willviz.server.errors import ApiError
from willviz.server.reply import ClientReply


class Responder(ABC):
    """Reads one request, and writes its reply, whole or as server-sent events."""

    def __init__(self, request: ClientRequest, streams: bool, model: str) -> None:
        self.request, self.streams, self.model = request, streams, model
        self.key = secrets.token_hex(12)
        self.characters = 0  # of the words, sent so far

    @staticmethod
    @abstractmethod
    def error_body(error: ApiError) -> Json: ...

    @abstractmethod
    def whole(self, call: Call, reply: ClientReply) -> Json: ...

    @abstractmethod
    def opening(self, call: Call) -> Iterator[str]: ...

    @abstractmethod
    def news(self, call: Call, reply: ClientReply) -> Iterator[str]:
        """The frames for what is new since the last time. A finished reply's end the stream."""

    @abstractmethod
    def failure(self, error: ApiError) -> Iterator[str]:
        """The frames that end a stream which can't go on."""

    @abstractmethod
    def sign_of_life(self) -> str: ...

    def new_words(self, reply: ClientReply) -> str:
        new, self.characters = reply.words[self.characters :], len(reply.words)
        return new


def named_frame(event: Json) -> str:
    return f"event: {event['type']}\ndata: {json.dumps(event)}\n\n"


def openai_error(error: ApiError) -> Json:
    kind = "server_error" if error.status >= 500 else "invalid_request_error"
    return {"message": str(error), "type": kind, "param": error.param, "code": error.code}
