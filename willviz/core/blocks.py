"""A block is one message, or other text with a role. A conversation is a stack of them."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

Role = Literal["system", "user", "assistant", "tool"]
Origin = Literal[
    "typed", "generated", "imported", "template", "filler", "tool", "memory", "summary", "attached"
]
# Anything but "message" is text that chat apps send to the model and mostly hide from the user.
Kind = Literal[
    "message", "instructions", "memory", "reasoning", "tool_call", "attachment", "tools", "example"
]
# What the user has decided about a block, whatever the budget.
Mark = Literal["", "pinned", "left_out"]

_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True, slots=True)
class Block:
    """One role's text. `text` can always be encoded as UTF-8."""

    role: Role
    text: str
    origin: Origin = "typed"
    kind: Kind = "message"
    name: str = ""  # of the tool or the attached file
    call_id: str = ""  # ties a tool's result to its call

    def __post_init__(self) -> None:
        # Half an emoji is legal in JSON, in Qt and on a command line, but not in UTF-8.
        if self.text.isascii() and self.name.isascii() and self.call_id.isascii():
            return
        for field in ("text", "name", "call_id"):
            if not (text := getattr(self, field)).isascii():
                object.__setattr__(self, field, encodable(text))

    def __hash__(self) -> int:
        return hash(self.text)  # which a text remembers; a long chat looks up thousands at once

    def __reduce__(self) -> tuple[object, ...]:
        """A log crosses to the window several times as fast as by a dataclass's own way."""
        return Block, (self.role, self.text, self.origin, self.kind, self.name, self.call_id)


def encodable(text: str) -> str:
    try:
        text.encode("utf-16")  # the quickest way to find out
    except UnicodeEncodeError:
        return _SURROGATE.sub("\ufffd", text)
    return text


def in_one_reply(before: Block, block: Block) -> bool:
    """Whether two neighbours are one message, as another app's words and tool calls are."""
    return (
        "tool_call" in (before.kind, block.kind)
        and before.role == block.role == "assistant"
        and "imported" in (before.origin, block.origin)
    )


def exchange_starts(blocks: Sequence[Block]) -> list[int]:
    """Where each exchange begins: a user's message, with all that answers it.

    An attachment stays with the message beside it, and so does a result that the app fetched before
    the first message. System blocks begin nothing.
    """
    starts: list[int] = []
    has_message = answered = True
    for index, block in enumerate(blocks):
        if block.role == "system":
            continue
        is_message = block.role == "user" and block.kind != "attachment"
        if not starts or (block.role == "user" and answered) or (is_message and has_message):
            starts.append(index)
            has_message = answered = False
        has_message = has_message or is_message
        if has_message or block.origin != "tool":
            answered = block.role != "user"
    return starts


class Landmarks(NamedTuple):
    """Found once for a history, so that stepping through a long one doesn't search it again."""

    starts: list[int]  # of exchanges
    systems: list[int]  # system blocks

    @classmethod
    def of(cls, blocks: Sequence[Block]) -> "Landmarks":
        return cls(exchange_starts(blocks), [s for s, b in enumerate(blocks) if b.role == "system"])

    def before(self, stop: int) -> "Landmarks":
        return Landmarks(*(sources[: bisect_left(sources, stop)] for sources in self))
