"""Reads the body of POST /v1/chat/completions into blocks and settings."""

import json
from dataclasses import dataclass
from datetime import date
from functools import partial
from typing import Annotated, Any, Literal, NoReturn

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from willviz.core.blocks import Block, encodable
from willviz.core.conversation.chat import split_system
from willviz.core.errors import Refusal
from willviz.core.settings import DEFAULT_RESERVE, ClientRules, Sampling, Settings
from willviz.formats.importers.draft import Draft
from willviz.formats.importers.fields import for_each_message
from willviz.formats.importers.openai import add_message
from willviz.server.config import MOST_MESSAGES, ServerConfig
from willviz.server.errors import invalid


class _Fields(BaseModel):
    model_config = ConfigDict(extra="allow")


class _Function(_Fields):
    name: Annotated[str, Field(pattern=r"^[\w.:/-]{1,128}$")]
    description: str | None = None
    parameters: dict[str, Any] | None = None


class _Tool(_Fields):
    type: Literal["function"] = "function"
    function: _Function


class _JsonSchema(_Fields):
    schema_: dict[str, Any] = Field({"type": "object"}, alias="schema")
    strict: bool | None = None


class _ResponseFormat(_Fields):
    type: Literal["text", "json_object", "json_schema"] = "text"
    json_schema: _JsonSchema | None = None


class _StreamOptions(_Fields):
    include_usage: bool | None = None


class _Body(_Fields):
    messages: Annotated[list[Any], Field(min_length=1, max_length=MOST_MESSAGES)]
    model: str = ""  # any name will do: there is one model
    stream: bool = False
    stream_options: _StreamOptions = _StreamOptions()
    max_tokens: Annotated[int, Field(ge=1)] | None = None
    max_completion_tokens: Annotated[int, Field(ge=1)] | None = None
    temperature: Annotated[float, Field(ge=0, le=100)] = 0
    top_p: Annotated[float, Field(ge=0, le=1)] = 1
    top_k: Annotated[int, Field(ge=-1, lt=2**31)] = 0
    seed: int | None = None
    n: Literal[1] = 1
    stop: Annotated[list[str], Field(max_length=64)] = []
    logprobs: bool = False
    top_logprobs: Annotated[int, Field(ge=0, le=20)] = 0
    tools: Annotated[list[_Tool], Field(max_length=128)] = []
    tool_choice: Literal["auto", "none", "required"] | _Tool = "auto"
    response_format: _ResponseFormat = _ResponseFormat()

    @field_validator("stop", mode="before")
    @classmethod
    def _listed(cls, stop: object) -> object:
        return [stop] if isinstance(stop, str) else stop


@dataclass(frozen=True)
class ClientRequest:
    blocks: tuple[Block, ...]  # its messages, with any system prompt
    settings: Settings
    rules: ClientRules
    stream: bool = False
    streams_usage: bool = False
    top_logprobs: int | None = None  # None asks for no log probabilities
    ignored: tuple[str, ...] = ()  # what it asked for that willviz doesn't do


def read_request(data: bytes, config: ServerConfig) -> ClientRequest:
    body, draft = _validated(data), Draft("")
    try:
        for_each_message(body.messages, partial(add_message, draft))
    except Refusal as refusal:
        raise invalid(f"Can't read {refusal}.", "messages") from None
    sent, rules, budget = draft.finish(), _rules(body), config.budget
    most = min(body.max_completion_tokens or body.max_tokens or budget, budget)
    # Some apps send -1 for "any seed" and for "no top-k".
    seed = None if body.seed in (None, -1) else (body.seed or 0) % 2**63
    cuts = config.overflow == "cut"
    settings = Settings(
        budget,
        reserve=max(1, min(most, DEFAULT_RESERVE, budget // 4)) if cuts else 1,
        max_tokens=most,
        system=split_system(sent.blocks)[0],
        sampling=Sampling(body.temperature, max(0, body.top_k), body.top_p, seed),
        date=date.today().isoformat(),
        policy="oldest" if cuts else "stop",
        client=rules,
    )
    unknown = [encodable(name[:40]) for name in body.model_extra or ()]
    return ClientRequest(
        sent.blocks,
        settings,
        rules,
        body.stream,
        bool(body.stream_options.include_usage),
        body.top_logprobs if body.logprobs else None,
        (*unknown[:20], *(what for what, _ in sent.skipped)),
    )


def _not_json(word: str) -> NoReturn:
    raise ValueError(f"{word} is not a JSON value")


def _validated(data: bytes) -> _Body:
    try:
        fields = json.loads(data, parse_constant=_not_json)
    except (ValueError, RecursionError) as error:
        raise invalid(f"The request's body is not valid JSON: {error}.") from None
    if not isinstance(fields, dict):
        raise invalid("The request's body must be a JSON object.")
    try:
        return _Body.model_validate({k: v for k, v in fields.items() if v is not None})
    except ValidationError as error:
        first = error.errors()[0]
        path = [str(step) for step in first["loc"] if "[" not in str(step)] or ["body"]
        raise invalid(f"{'.'.join(path)}: {first['msg']}.", path[0]) from None


def _one_line(value: object) -> str:
    return encodable(json.dumps(value, ensure_ascii=False))


def _rules(body: _Body) -> ClientRules:
    names, choice = [tool.function.name for tool in body.tools], body.tool_choice
    if isinstance(choice, _Tool) and choice.function.name not in names:
        raise invalid(f"tool_choice names {choice.function.name}, not in tools.", "tool_choice")
    if choice == "required" and not names:
        raise invalid("tool_choice is required, but there are no tools.", "tool_choice")
    wanted = body.response_format
    if wanted.type == "json_schema" and not wanted.json_schema:
        raise invalid("response_format has no json_schema.", "response_format")
    shape = wanted.json_schema or _JsonSchema.model_validate({})
    functions = ({k: v for k, v in tool.function if v is not None} for tool in body.tools)
    return ClientRules(
        tuple(_one_line({"type": "function", "function": function}) for function in functions),
        f"function:{choice.function.name}" if isinstance(choice, _Tool) else choice,
        "" if wanted.type == "text" else _one_line(shape.schema_),
        bool(shape.strict),
        tuple(map(encodable, filter(None, body.stop))),
    )
