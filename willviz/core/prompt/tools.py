"""What the model is told about tools. To the model a tool is only this text, and a way to reply."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from willviz.core.blocks import Block

_TEXT = r'[^"\\\x00-\x1f<>{}]{1,160}'


class ToolCall(NamedTuple):
    name: str
    arguments: str  # JSON


class Tool(NamedTuple):
    name: str
    about: str
    argument: str  # every tool takes exactly one string
    pattern: str = _TEXT

    def call(self, value: str) -> ToolCall:
        return ToolCall(self.name, json.dumps({self.argument: value}, ensure_ascii=False))


TOOLS = (
    Tool("calculator", "Works out arithmetic.", "expression", r"[-+*/^%()., 0-9a-z]{1,80}"),
    Tool("clock", "Gives the current date and time.", "zone", "local|UTC"),
    Tool("weather", "Gives the weather in a city.", "city"),
    Tool("remember", "Saves a note for later chats.", "note"),
)


class CallFormat(NamedTuple):
    """The text around a call's three words."""

    before_name: str
    before_argument: str
    before_value: str
    after_value: str

    def opening(self, tool: Tool) -> str:
        """All of a call that comes before its value."""
        named = self.before_name + tool.name
        return named + self.before_argument + tool.argument + self.before_value

    @property
    def around_json(self) -> tuple[str, str] | None:
        """The text before and after a call's arguments, if they are written as a JSON object."""
        before, after = self.before_argument, self.after_value
        is_json = before.endswith('{"') and self.before_value.replace(" ", "") == '":"'
        return (before[:-2], after[2:]) if is_json and after.startswith('"}') else None

    @property
    def trigger(self) -> bytes:
        """The first word of a call, such as "<tool_call": a token can reach past its ">"."""
        begun = re.match(r"\W*[\w▁]*", self.before_name)
        return (begun[0] if begun else self.before_name).encode()

    def start_in(self, answer: bytes) -> int | None:
        """Where a call begins. One in bare JSON counts only at the start: later, it is prose."""
        trigger = self.trigger
        anywhere = trigger.startswith((b"<", b"[")) and b"{" not in trigger
        start = answer.find(trigger)
        return start if start >= 0 and (anywhere or not answer[:start].strip()) else None


# For a model whose template has no format of its own.
PLAIN_CALLS = CallFormat('<tool_call>{"name": "', '", "arguments": {"', '": "', '"}}</tool_call>')


def write_call(call: ToolCall, calls: CallFormat = PLAIN_CALLS) -> str:
    """A format that isn't JSON has room for exactly one argument, which is a string."""
    if around := calls.around_json:
        return calls.before_name + call.name + around[0] + call.arguments + around[1]
    [(argument, value)] = json.loads(call.arguments).items()
    return f"{calls.opening(Tool(call.name, '', argument))}{value}{calls.after_value}"


def _leading_call(text: str, calls: CallFormat) -> ToolCall | None:
    """The name and the arguments at the start of a text. What stands around them isn't checked."""
    text = text.removeprefix(calls.before_name)
    if around := calls.around_json:
        name = text.partition(around[0] or "{")[0]
        rest = text[len(name + around[0]) :]
        try:
            return ToolCall(name, rest[: json.JSONDecoder().raw_decode(rest)[1]])
        except (ValueError, RecursionError):
            return None
    name, _, rest = text.partition(calls.before_argument)
    argument, _, rest = rest.partition(calls.before_value)
    value = rest[:1] + rest[1:].partition(calls.after_value)[0]  # it is never empty
    return Tool(name, "", argument).call(value)


def read_call(text: str, calls: CallFormat = PLAIN_CALLS) -> ToolCall | None:
    """The call that a text holds, if it is one whole call and nothing else."""
    call = _leading_call(text, calls)
    return call if call and text == write_call(call, calls) else None


def find_use(answer: str, calls: CallFormat = PLAIN_CALLS) -> tuple[Tool, str] | None:
    """One of willviz's own tools and its value, if the answer holds a whole, valid call of it."""
    if (start := calls.start_in(answer.encode())) is None:
        return None
    text = answer.encode()[start:].decode()
    tool = next((tool for tool in TOOLS if text.startswith(calls.opening(tool))), None)
    if not (tool and (call := _leading_call(text, calls))):
        return None
    value = str(json.loads(call.arguments).get(tool.argument))
    exact = text.startswith(f"{calls.opening(tool)}{value}{calls.after_value}")
    return (tool, value) if exact and re.fullmatch(tool.pattern, value) else None


def named(name: str) -> Tool:
    return next(tool for tool in TOOLS if tool.name == name)


def schemas() -> list[dict[str, Any]]:
    """The tools as chat templates expect them."""

    def schema(tool: Tool) -> dict[str, Any]:
        properties = {tool.argument: {"type": "string", "description": f"The {tool.argument}."}}
        parameters = {"type": "object", "properties": properties, "required": [tool.argument]}
        return {"name": tool.name, "description": tool.about, "parameters": parameters}

    return [{"type": "function", "function": schema(tool)} for tool in TOOLS]


DESCRIPTION = Block(
    "system",
    "Tools:" + "".join(f"\n{tool.name}({tool.argument}): {tool.about}" for tool in TOOLS),
    "tool",
    "tools",
)


def _examples(*exchanges: tuple[str, ...]) -> Iterator[Block]:
    """Each exchange is a question and its answer, with any tool, value and result between them."""
    for question, *used, answer in exchanges:
        yield Block("user", question, "tool", "example")
        if used:
            tool, value, result = used
            yield Block("assistant", write_call(named(tool).call(value)), "tool", "example")
            yield Block("tool", result, "tool", "example")
        yield Block("assistant", answer, "tool", "example")


_OSLO, _NOW = "Oslo: 2 °C, snow (sample data)", "Monday 3 March 2025, 09:15"
# A small model that has not seen a call writes no valid one, and one that has seen only calls
# writes nothing else. The order matters more than the words: after any change, measure again
# with tests/evaluation/tool_use.py.
_FIRST = (
    ("How's the weather in Oslo?", "weather", "Oslo", _OSLO, "It is 2 °C with snow in Oslo."),
    ("Remember that I like tea.", "remember", "The user likes tea.", "Saved.", "I saved that."),
    ("Note down that I cycle.", "remember", "The user cycles.", "Saved.", "Noted: you cycle."),
    ("I grew up in Lima.", "How nice!"),
    ("When did Mozart die?", "Mozart died in 1791."),
    ("The room number is 52.", "Got it, room 52."),
    ("What is Peru known for?", "Peru is known for the Andes."),
    ("My boat is named Gull.", "Gull is a nice name."),
    ("Why is ice slippery?", "Its surface melts."),
    ("What is the capital of Peru?", "Lima."),
)
# Without these, a small model answers a question about a note by calling a tool.
_REMEMBERED = (
    ("What's my boat called?", "Your boat is called Gull."),
    ("Where did I grow up?", "You grew up in Lima."),
)
_LAST = (
    ("What day and time is it now?", "clock", "local", _NOW, f"{_NOW}."),
    ("Add 58 to the square root of 81.", "calculator", "58 + sqrt(81)", "67", "That makes 67."),
)
EXAMPLES = tuple(_examples(*_FIRST, *_LAST))
EXAMPLES_WITH_MEMORY = tuple(_examples(*_FIRST, *_REMEMBERED, *_LAST))
