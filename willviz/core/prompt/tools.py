"""What the model is told about tools. To the model a tool is only this text, and a way to reply."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from willviz.core.blocks import Block

_TEXT = r'[^"\\\x00-\x1f<>{}]{1,160}'


class Tool(NamedTuple):
    name: str
    about: str
    argument: str  # every tool takes exactly one string
    pattern: str = _TEXT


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

    def write(self, tool: Tool, value: str) -> str:
        words = (tool.name, tool.argument, value, "")
        return "".join(before + word for before, word in zip(self, words, strict=True))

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
            yield Block("assistant", PLAIN_CALLS.write(named(tool), value), "tool", "example")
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
