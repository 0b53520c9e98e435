"""Checks a request's body, and finds what in it goes unused."""

import json
from collections.abc import Callable, Iterator, Sequence
from typing import Annotated, Any, NoReturn, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from willviz.core.errors import Refusal
from willviz.core.settings import Sampling
from willviz.formats.importers.draft import Draft
from willviz.formats.importers.results import Imported
from willviz.server.client_request import Json
from willviz.server.errors import invalid

Body = TypeVar("Body", bound=BaseModel)
ToolName = Annotated[str, Field(pattern=r"^[\w.:/-]{1,128}$")]

MOST_TOOLS, MOST_STOPS = 128, 64

_READ = {"role", "content", "refusal", "tool_calls", "function_call", "tool_call_id", "prefix"}
_READ |= {"reasoning_content", "reasoning", "thinking"}
_OF_ITEMS = {"type", "id", "status"}
_MEDIA = {"image": "images", "audio": "audio", "video": "video", "file": "files"}


class Object(BaseModel):
    """A null counts as absent, and an unknown field is kept so that it can be named."""

    model_config = ConfigDict(extra="allow")

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, value: object) -> object:
        if isinstance(value, dict):
            return {key: each for key, each in value.items() if each is not None}
        return value

    def unknown(self, path: str = "") -> list[str]:
        return [f"{path}{name}" for name in self.model_extra or ()]


class Asking(Object):
    """The fields that all three protocols spell alike."""

    model: str = ""  # any name will do: there is one model
    stream: bool = False
    temperature: Annotated[float, Field(ge=0, le=100)] = 0
    top_p: Annotated[float, Field(ge=0, le=1)] = 1
    top_k: Annotated[int, Field(ge=-1, lt=2**31)] = 0
    seed: int = -1

    @property
    def sampling(self) -> Sampling:
        # Some apps send -1 for "any seed" and for "no top-k".
        seed = None if self.seed == -1 else self.seed % 2**63
        return Sampling(self.temperature, max(0, self.top_k), self.top_p, seed)


def _not_json(word: str) -> NoReturn:
    raise ValueError(f"{word} is not a JSON value")


def parsed_body(data: bytes) -> Json:
    try:
        fields = json.loads(data, parse_constant=_not_json)
    except (ValueError, RecursionError) as error:
        raise invalid(f"The request's body is not valid JSON: {error}.") from None
    if not isinstance(fields, dict):
        raise invalid("The request's body must be a JSON object.")
    return fields


def validated(kind: type[Body], fields: object, *within: str) -> Body:
    try:
        return kind.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        steps = (str(step) for step in first["loc"] if "[" not in str(step))
        path = [*within, *steps] or ["body"]
        raise invalid(f"{'.'.join(path)}: {first['msg']}.", path[0]) from None


def read_messages(read: Callable[[], Draft], param: str) -> Imported:
    try:
        return read().finish()
    except Refusal as refusal:
        raise invalid(f"Can't read {param}: {refusal}.", param) from None
    except RecursionError:  # JSON that only just parsed can be too deep to write out again
        raise invalid(f"Can't read {param}: its JSON is nested too deeply.", param) from None


def unused_in(messages: Sequence[Any], read: Imported, param: str) -> Iterator[str]:
    """The fields and the parts of messages that the model is never given."""
    yield from (what for what, _ in read.skipped)
    for message in (each for each in messages if isinstance(each, dict) and "role" in each):
        # A tool result's name is used: it labels the block.
        used = _READ | _OF_ITEMS | ({"name"} if message["role"] in ("tool", "function") else set())
        yield from (f"{param}.{k}" for k, v in message.items() if v and k.lower() not in used)
        parts = message["content"] if isinstance(message.get("content"), list) else []
        for part in (each for each in parts if isinstance(each, dict)):
            yield from (what for word, what in _MEDIA.items() if word in str(part.get("type")))
            yield from (key for key in ("cache_control", "is_error") if part.get(key))
