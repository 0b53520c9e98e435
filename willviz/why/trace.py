"""A phrase's life in a log: where it was said, when it was last sent, and where it stands now."""

import json
from dataclasses import dataclass
from typing import Literal
from unicodedata import normalize

from willviz.core.blocks import Block
from willviz.core.conversation.log import ContextEdit, Log
from willviz.why.facts import mentions

TracedFate = Literal["in_context", "in_summary", "lost_in_compaction", "unknown", "never_said"]

_SPEAKERS = {
    "system": "the system prompt",
    "user": "a message of the user's",
    "assistant": "a reply",
    "tool": "a tool's result",
}
_REMOVALS = {
    "summary": "A compaction{} removed it",
    "encrypted": "A compaction{} removed it",
    "cleared": "The tool result that held it was cleared{}",
    "dropped": "It was dropped from the context{}",
    "hidden": "The message that holds it is hidden from the model",
}
_PARAPHRASE = "A paraphrase may survive."


@dataclass(frozen=True)
class Trace:
    """Calls are counted from 0 here, and from 1 in the sentence."""

    phrase: str
    fate: TracedFate  # at the last call
    sentence: str
    blocks: tuple[int, ...]  # those of the log that hold it
    fates: tuple[TracedFate, ...]  # at each call, and then at the end of the log
    last_sent: int | None  # the last call that was sent it outside a summary


def blocks_holding(blocks: tuple[Block, ...], phrase: str) -> tuple[int, ...]:
    """Whole words, in any letter case."""
    phrase = normalize("NFC", phrase)  # macOS writes an accent apart from its letter
    escaped = json.dumps(phrase, ensure_ascii=False)[1:-1]
    # Looking for one word first is many times quicker than the pattern.
    word = max(phrase.replace("\\", " ").replace('"', " ").lower().split(), key=len, default="")

    def holds(block: Block) -> bool:
        if word not in (text := normalize("NFC", block.text)).lower():
            return False
        if block.kind == "tool_call":  # its arguments are JSON
            spaced = text.replace("\\n", " ").replace("\\t", " ")
            if mentions(spaced, escaped) or mentions(text, escaped):
                return True
        return bool(mentions(text, phrase))

    return tuple(index for index, block in enumerate(blocks) if holds(block))


def trace(log: Log, phrase: str) -> Trace:
    blocks = blocks_holding(log.blocks, phrase)
    fates, removals = _follow(log, set(blocks))
    last = max(0, len(log.calls) - 1)
    if fates[last] == "never_said" or (fates[last] == "unknown" and removals[last] is None):
        last = len(log.calls)  # it may have been said since
    sent = [number for number, fate in enumerate(fates[:-1]) if fate == "in_context"]
    last_sent = sent[-1] if sent else None
    words = _origin(log, phrase, blocks, fates)
    if blocks:
        if last_sent is not None and fates[last] != "in_context":
            words += f" Call {last_sent + 1:,} was the last to be sent it."
        words += f" {_standing(log, fates[last], removals[last], last)}"
    if blocks and fates[-1] != fates[last]:
        words += f" Since then: {_standing(log, fates[-1], removals[-1], len(log.calls))}"
    return Trace(phrase, fates[last], words, blocks, tuple(fates), last_sent)


def _follow(log: Log, copies: set[int]) -> tuple[list[TracedFate], list[ContextEdit | None]]:
    """Its fate at each call, and the edit that last took a copy away."""
    fates: list[TracedFate] = []
    removals: list[ContextEdit | None] = []
    held: set[int] = set()
    summaries = {index for index in copies if log.blocks[index].origin == "summary"}
    removal, said = None, False
    unreadable = log.starts_late  # something that can't be read may hold it
    for joined, step in log.steps():
        held.update(copies.intersection(joined))
        said = said or bool(held)
        if isinstance(step, ContextEdit):
            taken = held.intersection(step.removed)
            held -= taken
            held.update(copies.intersection((*step.added, step.summary)))
            if taken and (taken - summaries or not held):
                removal = step
            if step.is_compaction:
                unreadable = step.summary is None and (unreadable or bool(taken))
            continue
        gone: TracedFate = (
            "unknown" if unreadable else "lost_in_compaction" if said else "never_said"
        )
        fates.append("in_context" if held - summaries else "in_summary" if held else gone)
        removals.append(removal)
    return fates, removals


def _origin(log: Log, phrase: str, blocks: tuple[int, ...], fates: list[TracedFate]) -> str:
    if not blocks and fates[-1] == "unknown":
        return (
            f"“{phrase}” is nowhere in the file, but the conversation began before the file does."
            " Whether the model has it can't be known."
        )
    if not blocks:
        return f"“{phrase}” was never said in this conversation, word for word."
    first = log.blocks[blocks[0]]
    where = _SPEAKERS[first.role]
    if first.origin == "summary":
        where = "a summary"
    elif first.kind != "message":
        where = {"reasoning": "reasoning", "tool_call": "a tool call"}.get(first.kind, "added text")
    calls = (n for n, fate in enumerate(fates[:-1], 1) if fate in ("in_context", "in_summary"))
    call = next(calls, None)
    return f"“{phrase}” first appears in {where}{f', sent in call {call:,}' if call else ''}."


def _standing(log: Log, fate: TracedFate, removal: ContextEdit | None, call: int) -> str:
    if fate == "in_context":
        if call < len(log.calls):
            return f"It is in the context of the last call, number {call + 1:,}."
        return "It is in the context at the end of the file."
    if removal is None:
        return "Only the summary holds it."
    when = (
        f" before call {removal.before_call + 1:,}" if removal.before_call < len(log.calls) else ""
    )
    removed = _REMOVALS[removal.kind].format(when)
    if fate == "in_summary":
        return f"{removed}, and now only the summary holds it."
    if fate == "unknown":
        state = "encrypted" if _is_encrypted(log) else "not in the file"
        return f"{removed}. The summary is {state}, so whether it survived can't be known."
    if removal.is_compaction:
        return f"{removed}, and the summary doesn't hold it word for word. {_PARAPHRASE}"
    return f"{removed}, so the model no longer has it."


def _is_encrypted(log: Log) -> bool:
    return any(edit.kind == "encrypted" for edit in log.compactions)
