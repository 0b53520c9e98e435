"""The blocks, calls and labels of the branch in view, as all exports use them."""

import re
from bisect import bisect_right
from datetime import UTC, datetime

from willviz.core import caveats
from willviz.core.blocks import Block, exchange_starts
from willviz.core.calls import Call
from willviz.core.conversation.document import Document
from willviz.core.language import Later, tr
from willviz.core.prompt.prompt import Prompt
from willviz.core.prompt.source import Source
from willviz.core.reasoning import reasoning_in, without_reasoning

_KINDS = {
    "instructions": Later("custom instructions"),
    "memory": Later("saved memories"),
    "reasoning": Later("reasoning", "kind of block"),
    "tool_call": Later("tool call"),
    "attachment": Later("attachment", "kind of block"),
    "tools": Later("tool descriptions"),
    "example": Later("worked example"),
}
_ORIGINS = {
    "filler": Later("prepared filler", "of a reply"),
    "summary": Later("summary", "kind of block"),
}
# Only commands and Markdown use these two, and `byline` and `remarks`, so they stay English.
MARKS = {"pinned": "pinned", "left_out": "dropped by hand"}
UNSENT = {
    "budget": "they don't fit the budget",
    "history_off": "history is off",
    "left_out": "they were dropped by hand",
    "summary": "a summary stands for them",
    "dropped_by_app": "your app stopped sending them",
}
# Shown as their Unicode pictures, since a page or a terminal would hide them or obey them.
_PICTURES = {
    **{chr(code): chr(0x2400 + code) for code in range(32) if chr(code) not in "\t\n"},
    "\x7f": "\u2421",
    **{chr(code): f"\\x{code:x}" for code in range(0x80, 0xA0)},  # C1 controls have no pictures
}
_CONTROLS = re.compile(f"[{''.join(_PICTURES)}]")


def blocks_of(document: Document) -> tuple[Block, ...]:
    return (*leading_blocks(document), *document.chat.history)


def leading_blocks(document: Document) -> list[Block]:
    """The system prompt and the attached document, as they are now."""
    system, attachment = document.settings.system, document.settings.attachment
    return [block for block in (system, attachment.block if attachment else None) if block]


def calls_of(document: Document) -> list[tuple[int, Call]]:
    """Each recorded call, after those that wrote its summary, with its turn's number from 1."""
    chat = document.chat
    starts = exchange_starts(chat.history)
    return [
        (max(1, bisect_right(starts, source)), each)
        for source, node in enumerate(chat.path)
        if (call := chat.nodes[node].call)
        for each in (*call.before, call)
    ]


def reasoning_apart(block: Block) -> list[Block]:
    """A reply as other apps keep it: its scratchpad as a block of its own, then the answer."""
    answer = without_reasoning(block)
    if answer == block or not (reasoning := reasoning_in(block.text)):
        return [answer]
    scratchpad = Block("assistant", reasoning, block.origin, "reasoning")
    return [scratchpad, answer] if answer.text else [scratchpad]


def labels(block: Block) -> list[str]:
    """What a reader should know about a block, besides its role."""
    name = caveats.shown(block.name)
    kind = tr("from memory") if block.origin == "memory" else _KINDS.get(block.kind)
    return [str(label) for label in (kind, name, _ORIGINS.get(block.origin)) if label]


def byline(author: str, created: float) -> str:
    return f"by the {author}, {datetime.fromtimestamp(created, UTC):%Y-%m-%d %H:%M} UTC"


def remarks(prompt: Prompt, source: Source) -> list[str]:
    """What one prompt knows about a block: its mark, a note's author, and how well it matched."""
    found = [MARKS[mark]] if (mark := prompt.mark.get(source)) else []
    if extra := prompt.extra.get(source):
        found += [byline(extra.author, extra.created)] if extra.author else []
        found += [f"score {extra.score:.2f}"] if extra.score is not None else []
    return found


def printable(text: str) -> str:
    return _CONTROLS.sub(lambda found: _PICTURES[found[0]], text.replace("\r\n", "\n"))
