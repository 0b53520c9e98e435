"""What every export reads from the branch in view."""

from willviz.core.blocks import Block
from willviz.core.calls import Call
from willviz.core.document import Document

_KINDS = {
    "instructions": "custom instructions",
    "memory": "saved memories",
    "reasoning": "reasoning",
    "tool_call": "tool call",
    "attachment": "attachment",
}
# Shown as their Unicode pictures, since a page or a terminal would hide them or obey them.
_PICTURES = {code: 0x2400 + code for code in range(32) if chr(code) not in "\t\n"} | {127: 0x2421}


def blocks_of(document: Document) -> tuple[Block, ...]:
    system = document.settings.system
    return (system, *document.chat.history) if system else document.chat.history


def calls_of(document: Document) -> list[tuple[int, Call]]:
    """Each recorded call, with the number of its turn, from 1."""
    chat = document.chat
    return [
        (number, call)
        for number, turn in enumerate(chat.turns, 1)
        for node in chat.path[turn.start : turn.stop]
        if (call := chat.nodes[node].call)
    ]


def labels(block: Block) -> list[str]:
    """What a reader should know about a block, besides its role."""
    origin = "prepared filler" if block.origin == "filler" else ""
    return [label for label in (_KINDS.get(block.kind), block.name, origin) if label]


def printable(text: str) -> str:
    return text.replace("\r\n", "\n").translate(_PICTURES)
