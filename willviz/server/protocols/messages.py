"""POST /v1/messages: Anthropic's Messages API."""

import json
from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import Field

from willviz.core.calls import Call
from willviz.formats.importers import anthropic
from willviz.server.client_request import Json, Shape, Wishes, ends_in_words
from willviz.server.config import MOST_MESSAGES, ServerConfig
from willviz.server.errors import ApiError, Overflowed, invalid
from willviz.server.protocols import bodies
from willviz.server.protocols.bodies import MOST_STOPS, MOST_TOOLS, Asking, Object, ToolName
from willviz.server.protocols.protocol import Responder, named_frame
from willviz.server.reply import ClientReply, usage_of

_ERRORS = {
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
}


class _DescribedTool(Object):
    type: str = "custom"  # any other is one of Anthropic's own, which comes with no schema
    name: ToolName
    description: str | None = None
    input_schema: dict[str, Any] | None = None
    strict: bool | None = None


class _ToolChoice(Object):
    type: Literal["auto", "any", "tool", "none"] = "auto"
    name: str = ""


class _OutputFormat(Object):
    type: Literal["json_schema"]
    schema_: dict[str, Any] = Field(alias="schema")


class _OutputConfig(Object):
    format: _OutputFormat | None = None


class _MessagesBody(Asking):
    messages: Annotated[list[Any], Field(min_length=1, max_length=MOST_MESSAGES)]
    max_tokens: Annotated[int, Field(ge=1)]
    system: Any = None
    stop_sequences: Annotated[tuple[str, ...], Field(max_length=MOST_STOPS)] = ()
    tools: Annotated[tuple[_DescribedTool, ...], Field(max_length=MOST_TOOLS)] = ()
    tool_choice: _ToolChoice = _ToolChoice()
    output_config: _OutputConfig = _OutputConfig()


def _wishes(body: _MessagesBody) -> Wishes:
    chat = {"system": body.system, "messages": body.messages}
    read = bodies.read_messages(lambda: anthropic.read(chat), "messages")
    own = [tool for tool in body.tools if tool.type == "custom"]
    if bare := next((tool for tool in own if tool.input_schema is None), None):
        raise invalid(f"tools: {bare.name} has no input_schema.", "tools")
    choice, wanted = body.tool_choice, body.output_config.format
    system = [{"role": "system", "content": body.system}]
    return Wishes(
        read.blocks,
        body.sampling,
        body.max_tokens,
        [
            {
                "name": tool.name,
                "description": tool.description,
                "parameters": tool.input_schema,
                "strict": tool.strict,
            }
            for tool in own
        ],
        {"any": "required", "tool": f"function:{choice.name}"}.get(choice.type, choice.type),
        Shape(wanted.schema_) if wanted else None,
        body.stop_sequences,
        ends_in_words(read.blocks),
        ignored=[
            *body.unknown(),
            *body.output_config.unknown("output_config."),
            *(f"the tool {tool.name}" for tool in body.tools if tool.type != "custom"),
            *bodies.unused_in([*system, *body.messages], read, "messages"),
        ],
    )


class Message(Responder):
    def __init__(self, fields: Json, config: ServerConfig, model: str) -> None:
        body = bodies.validated(_MessagesBody, fields)
        super().__init__(_wishes(body).granted(config), body.stream, model)

    @staticmethod
    def error_body(error: ApiError) -> Json:
        usual = "api_error" if error.status >= 500 else "invalid_request_error"
        message = str(error)
        if isinstance(error, Overflowed):  # clients search for this wording, and read the figures
            message = f"prompt is too long: {error.tokens} tokens > {error.most} maximum"
        kind = _ERRORS.get(error.status, usual)
        return {"type": "error", "error": {"type": kind, "message": message}}

    def whole(self, call: Call, reply: ClientReply) -> Json:
        content = [_text(reply.words)] if reply.words else []
        if reply.tool_call:
            content.append(self._use(reply.tool_call.name, json.loads(reply.tool_call.arguments)))
        return {
            "id": f"msg_{self.key}",
            "type": "message",
            "role": "assistant",
            "model": self.model,
            "content": content,
            **_ending(call, reply),
            "usage": self._usage(call),
        }

    def opening(self, call: Call) -> Iterator[str]:
        yield _event("message_start", message=self.whole(call, ClientReply()))

    def news(self, call: Call, reply: ClientReply) -> Iterator[str]:
        if new := self.new_words(reply):
            if new == reply.words:
                yield _event("content_block_start", index=0, content_block=_text(""))
            yield _event("content_block_delta", index=0, delta={"type": "text_delta", "text": new})
        if not reply.finish:
            return
        if reply.words:
            yield _event("content_block_stop", index=0)
        if used := reply.tool_call:
            index = 1 if reply.words else 0
            delta = {"type": "input_json_delta", "partial_json": used.arguments}
            yield _event("content_block_start", index=index, content_block=self._use(used.name, {}))
            yield _event("content_block_delta", index=index, delta=delta)
            yield _event("content_block_stop", index=index)
        yield _event("message_delta", delta=_ending(call, reply), usage=self._usage(call))
        yield _event("message_stop")

    def failure(self, error: ApiError) -> Iterator[str]:
        yield named_frame(self.error_body(error))

    def sign_of_life(self) -> str:
        return _event("ping")

    def _use(self, name: str, arguments: object) -> Json:
        return {"type": "tool_use", "id": f"toolu_{self.key}", "name": name, "input": arguments}

    def _usage(self, call: Call) -> Json:
        """Here the cached tokens are no part of `input_tokens`."""
        usage = usage_of(call, self.request)
        return {
            "input_tokens": usage.prompt - usage.cached,
            "cache_creation_input_tokens": 0,
            "cache_read_input_tokens": usage.cached,
            "output_tokens": usage.written,
        }


def _event(kind: str, **fields: object) -> str:
    return named_frame({"type": kind, **fields})


def _text(words: str) -> Json:
    return {"type": "text", "text": words}


def _ending(call: Call, reply: ClientReply) -> Json:
    reasons = {
        None: None,
        "stop": "stop_sequence" if reply.stopped_at else "end_turn",
        "length": "model_context_window_exceeded" if call.stop == "budget" else "max_tokens",
        "tool_calls": "tool_use",
    }
    return {"stop_reason": reasons[reply.finish], "stop_sequence": reply.stopped_at or None}
