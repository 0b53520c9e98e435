"""POST /v1/chat/completions: OpenAI's Chat Completions."""

import json
import time
from collections.abc import Iterator
from functools import partial
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from willviz.core.calls import Call
from willviz.formats.importers.draft import Draft
from willviz.formats.importers.fields import for_each_message
from willviz.formats.importers.openai import add_message
from willviz.server.client_request import Json, Shape, Wishes, ends_in_words
from willviz.server.config import MOST_MESSAGES, ServerConfig
from willviz.server.errors import ApiError, invalid
from willviz.server.protocols import bodies
from willviz.server.protocols.bodies import MOST_STOPS, MOST_TOOLS, Asking, Object, ToolName
from willviz.server.protocols.logprobs import logprobs
from willviz.server.protocols.protocol import Responder, openai_error
from willviz.server.reply import ClientReply, usage_of

_DONE = "data: [DONE]\n\n"


class _Function(Object):
    name: ToolName
    description: str | None = None
    parameters: dict[str, Any] | None = None


class _Tool(Object):
    type: Literal["function"] = "function"
    function: _Function


class _JsonSchema(Object):
    schema_: dict[str, Any] = Field({"type": "object"}, alias="schema")
    strict: bool = False


class _ResponseFormat(Object):
    type: Literal["text", "json_object", "json_schema"] = "text"
    json_schema: _JsonSchema | None = None


class _StreamOptions(Object):
    include_usage: bool = False


class _ChatBody(Asking):
    messages: Annotated[list[Any], Field(min_length=1, max_length=MOST_MESSAGES)]
    stream_options: _StreamOptions = _StreamOptions()
    max_tokens: Annotated[int, Field(ge=1)] | None = None
    max_completion_tokens: Annotated[int, Field(ge=1)] | None = None
    n: Literal[1] = 1
    stop: Annotated[tuple[str, ...], Field(max_length=MOST_STOPS)] = ()
    logprobs: bool = False
    top_logprobs: Annotated[int, Field(ge=0, le=20)] = 0
    tools: Annotated[tuple[_Tool, ...], Field(max_length=MOST_TOOLS)] = ()
    tool_choice: Literal["auto", "none", "required"] | _Tool = "auto"
    response_format: _ResponseFormat = _ResponseFormat()
    continue_final_message: bool = False
    add_generation_prompt: bool = True

    @field_validator("stop", mode="before")
    @classmethod
    def _listed(cls, stop: object) -> object:
        return [stop] if isinstance(stop, str) else stop

    @field_validator("max_tokens", "max_completion_tokens", mode="before")
    @classmethod
    def _unlimited(cls, most: object) -> object:
        return None if most in (-1, -2) else most  # as llama.cpp and Ollama take them


def _wishes(body: _ChatBody) -> Wishes:
    def draft() -> Draft:
        for_each_message(body.messages, partial(add_message, made := Draft("")))
        return made

    read, choice = bodies.read_messages(draft, "messages"), body.tool_choice
    is_prefix = isinstance(last := body.messages[-1], dict) and last.get("prefix") is True
    continues = body.continue_final_message or is_prefix or not body.add_generation_prompt
    if continues and not ends_in_words(read.blocks):
        raise invalid("Only an assistant's words can be continued as the last message.", "messages")
    return Wishes(
        read.blocks,
        body.sampling,
        body.max_completion_tokens or body.max_tokens,
        [dict(tool.function) for tool in body.tools],
        f"function:{choice.function.name}" if isinstance(choice, _Tool) else choice,
        _shape(body.response_format),
        body.stop,
        continues,
        ignored=[
            *body.unknown(),
            *body.stream_options.unknown("stream_options."),
            *body.response_format.unknown("response_format."),
            *bodies.unused_in(body.messages, read, "messages"),
        ],
    )


def _shape(wanted: _ResponseFormat) -> Shape | None:
    if wanted.type == "json_schema" and not wanted.json_schema:
        raise invalid("response_format has no json_schema.", "response_format")
    given = wanted.json_schema or _JsonSchema.model_validate({})
    return None if wanted.type == "text" else Shape(given.schema_, given.strict)


class Completion(Responder):
    def __init__(self, fields: Json, config: ServerConfig, model: str) -> None:
        self._body = body = bodies.validated(_ChatBody, fields)
        super().__init__(_wishes(body).granted(config), body.stream, model)
        self._head = {"id": f"chatcmpl-{self.key}", "created": int(time.time()), "model": model}
        self._scored = 0  # tokens whose probabilities have been sent

    @staticmethod
    def error_body(error: ApiError) -> Json:
        return {"error": openai_error(error)}

    def whole(self, call: Call, reply: ClientReply) -> Json:
        content = (reply.words or None) if reply.tool_call else reply.words
        message = {"role": "assistant", "content": content, **self._tool_calls(reply)}
        choice = _choice("message", message, self._logprobs(call, reply), reply.finish)
        kind = "chat.completion"
        return {**self._head, "object": kind, "choices": [choice], "usage": self._usage(call)}

    def opening(self, call: Call) -> Iterator[str]:
        yield self._chunk({"role": "assistant", "content": ""})

    def news(self, call: Call, reply: ClientReply) -> Iterator[str]:
        if new := self.new_words(reply):
            yield self._chunk({"content": new}, self._logprobs(call, reply))
        if reply.tool_call:
            yield self._chunk(self._tool_calls(reply, index=0))
        if reply.finish:
            yield self._chunk({}, finish=reply.finish)
            # A chunk with no choices breaks some other clients.
            if self._body.stream_options.include_usage:
                yield self._frame(choices=[], usage=self._usage(call))
            yield _DONE

    def failure(self, error: ApiError) -> Iterator[str]:
        yield f"data: {json.dumps(self.error_body(error))}\n\n{_DONE}"

    def sign_of_life(self) -> str:
        return self._chunk({})

    def _chunk(self, delta: Json, scores: Json | None = None, finish: str | None = None) -> str:
        return self._frame(choices=[_choice("delta", delta, scores, finish)])

    def _frame(self, **fields: object) -> str:
        chunk = {**self._head, "object": "chat.completion.chunk", **fields}
        return f"data: {json.dumps(chunk)}\n\n"

    def _tool_calls(self, reply: ClientReply, **more: int) -> Json:
        if not reply.tool_call:
            return {}
        function = reply.tool_call._asdict()
        call = {**more, "id": f"call_{self.key}", "type": "function", "function": function}
        return {"tool_calls": [call]}

    def _logprobs(self, call: Call, reply: ClientReply) -> Json | None:
        if not self._body.logprobs:
            return None
        new = logprobs(call, reply, self._body.top_logprobs, self._scored)
        self._scored += len(new)
        return {"content": new, "refusal": None}

    def _usage(self, call: Call) -> Json:
        usage = usage_of(call, self.request)
        return {
            "prompt_tokens": usage.prompt,
            "completion_tokens": usage.written,
            "total_tokens": usage.prompt + usage.written,
            "prompt_tokens_details": {"cached_tokens": usage.cached},
        }


def _choice(key: str, value: Json, scores: Json | None, finish: str | None) -> Json:
    return {"index": 0, key: value, "logprobs": scores, "finish_reason": finish}
