"""Reads the body of POST /v1/responses."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from willviz.formats.importers.fields import Fields
from willviz.formats.importers.log_draft import LogDraft
from willviz.formats.importers.openai import add_message
from willviz.formats.importers.responses import add_item
from willviz.server.client_request import Json, Shape, Wishes
from willviz.server.config import MOST_MESSAGES
from willviz.server.errors import invalid
from willviz.server.protocols import bodies
from willviz.server.protocols.bodies import MOST_TOOLS, Asking, Object, ToolName
from willviz.server.protocols.response_store import ResponseStore

LOGPROBS = "message.output_text.logprobs"


class _FunctionTool(Object):
    name: ToolName
    description: str | None = None
    parameters: dict[str, Any] | None = None
    strict: bool | None = None


class _NamedChoice(Object):
    type: Literal["function"]
    name: str


class _TextFormat(Object):
    type: Literal["text", "json_object", "json_schema"] = "text"
    schema_: dict[str, Any] | None = Field(None, alias="schema")
    strict: bool = False


class _TextOptions(Object):
    format: _TextFormat = _TextFormat.model_validate({})


class ResponsesBody(Asking):
    input: Annotated[tuple[Any, ...], Field(max_length=MOST_MESSAGES)] = ()
    instructions: str | None = None
    previous_response_id: str | None = None
    store: bool = True
    max_output_tokens: Annotated[int, Field(ge=1)] | None = None
    tools: Annotated[tuple[dict[str, Any], ...], Field(max_length=MOST_TOOLS)] = ()
    tool_choice: Literal["auto", "none", "required"] | _NamedChoice = "auto"
    text: _TextOptions = _TextOptions()
    truncation: Literal["auto", "disabled"] = "disabled"
    include: tuple[str, ...] = ()
    top_logprobs: Annotated[int, Field(ge=0, le=20)] = 0
    metadata: dict[str, str] | None = None

    @field_validator("input", mode="before")
    @classmethod
    def _listed(cls, given: object) -> object:
        return [{"role": "user", "content": given}] if isinstance(given, str) else given

    def items(self, store: ResponseStore) -> list[Any]:
        """The whole conversation. An earlier response's instructions are no part of it."""
        # Ignoring these would answer from a history that the client doesn't expect.
        for name in {"conversation", "prompt"}.intersection(self.unknown()):
            raise invalid(f"willviz stores no {name}. Use previous_response_id or input.", name)
        earlier = store.items_of(self.previous_response_id) if self.previous_response_id else ()
        items = [*earlier, *map(store.resolved, self.input)]
        if not items:
            raise invalid("input: Field required.", "input")
        if len(items) > MOST_MESSAGES:
            raise invalid(f"The conversation has over {MOST_MESSAGES} items.", "input")
        return items

    def wishes(self, items: Sequence[Any]) -> Wishes:
        def draft() -> LogDraft:
            made = LogDraft("OpenAI")
            if self.instructions:
                made.add("system", self.instructions)
            made.read_messages(list(items), _add)
            return made

        read, choice = bodies.read_messages(draft, "input"), self.tool_choice
        kinds = [str(tool.get("type")) for tool in self.tools]
        return Wishes(
            read.blocks,
            self.sampling,
            self.max_output_tokens,
            [self._function(at) for at, kind in enumerate(kinds) if kind == "function"],
            f"function:{choice.name}" if isinstance(choice, _NamedChoice) else choice,
            self._shape(),
            cuts=self.truncation == "auto",
            ignored=[
                *self.unknown(),
                *self.text.unknown("text."),
                *(name for name in self.include if name != LOGPROBS),
                *(f"tools of the type {kind}" for kind in kinds if kind != "function"),
                *bodies.unused_in(items, read, "input"),
            ],
        )

    def _function(self, index: int) -> Json:
        tool = bodies.validated(_FunctionTool, self.tools[index], "tools", str(index))
        return tool.model_dump(include=set(_FunctionTool.model_fields))

    def _shape(self) -> Shape | None:
        wanted = self.text.format
        if wanted.type == "json_schema" and wanted.schema_ is None:
            raise invalid("text.format has no schema.", "text")
        schema = {"type": "object"} if wanted.schema_ is None else wanted.schema_
        return None if wanted.type == "text" else Shape(schema, wanted.strict)


def _add(draft: LogDraft, item: Fields) -> None:
    """A message is one turn, however many parts it has."""
    if item.get("type", "message") == "message":
        add_message(draft, item)
    else:
        add_item(draft, item)
