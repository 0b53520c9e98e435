"""The tools of another app, which may take any JSON arguments: their description, and a call."""

import json
from contextlib import suppress
from typing import Any, NamedTuple

from willviz.core.blocks import Block
from willviz.core.prompt.tools import DESCRIPTION, PLAIN_CALLS, CallFormat, schemas

_BEFORE = "You can call these tools:"
_AFTER = (
    "To call one, reply with only this:"
    ' <tool_call>{"name": "its name", "arguments": {"a parameter": "its value"}}</tool_call>'
)


def description(tools: tuple[str, ...]) -> Block:
    """A template with a tool format of its own keeps only the lines of JSON."""
    return Block("system", "\n".join([_BEFORE, *tools, _AFTER]), "tool", "tools")


def described_in(block: Block) -> list[dict[str, Any]]:
    """The tools that a description lists, as chat templates expect them."""
    if block == DESCRIPTION or not block.text.startswith(_BEFORE):
        return schemas()
    return [json.loads(line) for line in block.text.split("\n")[1:-1]]


class ToolCall(NamedTuple):
    name: str
    arguments: str  # JSON


def around_arguments(calls: CallFormat) -> tuple[str, str] | None:
    """The text before and after a call's arguments, if the format writes them as a JSON object."""
    before, after = calls.before_argument, calls.after_value
    is_json = before.endswith('{"') and calls.before_value.replace(" ", "") == '":"'
    return (before[:-2], after[2:]) if is_json and after.startswith('"}') else None


def write_call(call: ToolCall, calls: CallFormat = PLAIN_CALLS) -> str:
    before, after = around_arguments(calls) or ("", "")
    return f"{calls.before_name}{call.name}{before}{call.arguments}{after}"


def read_call(text: str, calls: CallFormat = PLAIN_CALLS) -> ToolCall | None:
    """The call that a text holds, if it is one whole call and nothing else."""
    before, after = around_arguments(calls) or ("\0", "")
    name, _, rest = text.removeprefix(calls.before_name).partition(before)
    with suppress(ValueError, RecursionError):
        call = ToolCall(name, rest[: json.JSONDecoder().raw_decode(rest)[1]])
        return call if text == calls.before_name + name + before + call.arguments + after else None
    return None
