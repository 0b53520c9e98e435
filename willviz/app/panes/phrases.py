"""What the panes call things, so that they all use the same words."""

import time
from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from willviz.app.view.display_state import DisplayState
from willviz.app.why.fact_positions import blocks_with
from willviz.core.blocks import Block, Mark
from willviz.core.calls import Call
from willviz.core.prompt.prompt import Prompt
from willviz.core.prompt.source import Source
from willviz.core.settings import Settings
from willviz.core.units import odds, plural, time_left, visible
from willviz.why.facts import mentions
from willviz.why.findings import Score

_KINDS = {
    "instructions": "custom instructions",
    "memory": "saved memory",
    "reasoning": "reasoning",
    "tool_call": "tool call",
    "attachment": "attached file",
    "tools": "tool descriptions",
    "example": "worked example",
}
_ORIGINS = {
    "template": "added by the template",
    "filler": "filler",
    "summary": "written by the model",
}
MARKS = {"pinned": "pinned", "left_out": "dropped by you"}
# What sets each mark, and what clears it.
MARK_COMMANDS: dict[Mark, tuple[str, str]] = {
    "pinned": ("Pin", "Unpin"),
    "left_out": ("Always drop", "Bring back"),
}
POLICIES = {
    "oldest": "drop the oldest",
    "middle": "drop the middle",
    "summary": "sum up",
    "notes": "store and recall",
    "stop": "stop",
}


def hidden_as(block: Block) -> str:
    """Names the kind of a block that a chat app wouldn't show as a message."""
    plain = {"tool": "tool result", "system": "system message"}.get(block.role, "")
    if not plain and block.origin == "summary":
        plain = "summary of earlier turns"
    kind = _KINDS.get(block.kind, plain)
    return f"{kind}: {' '.join(block.name.split())[:40]}" if kind and block.name else kind


def block_label(block: Block) -> str:
    plain_system = block.role == "system" and block.kind == "message"
    return _ORIGINS.get(block.origin) or ("" if plain_system else hidden_as(block))


def not_generated(block: Block) -> str:
    """Says why a reply has no token probabilities."""
    return {
        "filler": "prepared filler",
        "imported": "imported",
        "typed": "edited by you",
    }.get(block.origin, "not recorded")


def stop_label(call: Call) -> str:
    stop = {
        "stopped": "stopped",
        "budget": "cut off: the budget ran out",
        "max_tokens": f"cut off at {plural(call.settings.max_tokens, 'token')}",
    }.get(call.stop or "", "")
    forced = f"“{shortened(call.start, 40)}” was forced" if call.start else ""
    return " · ".join(filter(None, [forced, call.cache.caveat, stop]))


def has_an_apps_summary(prompt: Prompt) -> bool:
    return any(each.replaced_by == "summary" for each in prompt.withheld)


def dropped_label(display: DisplayState, prompt: Prompt) -> str:
    """It is empty if nothing is dropped."""
    if blocks := display.unsent_blocks(prompt):
        return f"{plural(blocks, 'block')} dropped"
    turns = display.unsent_turns(prompt)
    return f"{plural(turns, 'turn')} dropped" if turns else ""


def cut_label(display: DisplayState, prompt: Prompt) -> str:
    return dropped_label(display, prompt) or "Everything sent"


def activity(display: DisplayState) -> str:
    """Returns the status that is shown in place of a reply with no words yet."""
    state, call = display.state, display.call
    if call and call.reading:
        left = time_left((call.to_read - call.cache.cells) * call.seconds_a_token)
        left = left.replace(" ", "\N{NO-BREAK SPACE}")
        return f"Reading {call.cache.cells:,} of {call.to_read:,} tokens… {left}".rstrip()
    if call:
        return "Writing…" if call.stop is None else ""
    if state.pending and state.pending.summary and not state.cursor.trying:
        return "Summing up the dropped turns…"
    if display.too_long:
        return "This doesn't fit the budget."
    if state.engine.status in ("missing", "failed"):
        return "No model to ask."
    if state.gesture == "drag":
        return "Let go to ask again with this budget."
    if state.wants_what_if:
        return "Will ask when this reply ends."
    return "Asking…" if state.pending else "No reply yet."


def place(display: DisplayState) -> str:
    """Says which turn is in view, such as "3 of 7". A turn with tools is several calls."""
    turns, exchanges = display.chat.turns, display.chat.landmarks.starts
    if display.turn is None:
        return plural(len(exchanges), "turn")
    start = turns[display.turn].start
    first, stop = (
        find(turns, start, key=lambda t: t.start) for find in (bisect_left, bisect_right)
    )
    call = f", call {display.turn - first + 1}" if stop - first > 1 else ""
    return f"{bisect_right(exchanges, start):,} of {len(exchanges):,}{call}"


def author(name: str) -> str:
    return "you" if name == "user" else "the model"


def age(created: float) -> str:
    seconds = time.time() - created
    for unit, size in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= size:
            return f"{plural(int(seconds // size), unit)} ago"
    return "just now"


def copies_in(display: DisplayState, folded: Sequence[Source]) -> str:
    """Says how many blocks of a fold have the watched fact, if any has."""
    fact = display.state.why.fact
    copies = sum(source in folded for source in blocks_with(display.chat, fact))
    return f"“{fact}” in {copies}" if copies and not display.main else ""


def shortened(text: str, most: int) -> str:
    if len(text) <= most:
        return text
    word_end = text.rfind(" ", most - 12, most + 1)
    return text[: word_end if word_end > 0 else most].rstrip() + "…"


def token_by_token(score: Score) -> str:
    each = (f"“{visible(t.piece)}” {odds(t.p)} (rank {t.rank:,})" for t in score.tokens)
    return f"{' × '.join(each)} = {odds(score.p)}" if score.tokens[1:] else next(each)


UNSHIFTED = "This is measured on a fresh reading, not on the shifted cells."


def is_shifted(display: DisplayState) -> bool:
    return display.call is not None and display.call.cache.shifted > 0


def excerpt(text: str, most: int, fact: str) -> str:
    """Shortens a text, and keeps a mention of the fact if it has one."""
    start = shortened(text, most)
    if mentions(start, fact) or not (copies := mentions(text, fact)):
        return start
    begin = max(0, copies[0][0] - most // 2)
    begin = text.find(" ", begin, copies[0][0]) + 1 or begin
    rest = shortened(text[begin:], most + len(fact))
    return f"…{rest}" if begin else rest


def what_is_sent(settings: Settings) -> tuple[str, ...]:
    """Returns what the app sends, and then shorter wordings of it."""
    attached = settings.attachment
    added = {
        "passages" if attached and attached.in_passages else "document": attached is not None,
        "tools": settings.tools,
        "scratchpad": settings.think,
        "notes": settings.memory != "off",
    }
    first = "history" if settings.history else "the last message"
    sent = " + ".join([first, *(name for name, is_on in added.items() if is_on)])
    unusual = settings.policy != Settings().policy
    full = f"; when full, {POLICIES[settings.policy]}" if unusual else ""
    title = "What the app sends"
    return f"{title}: {sent}{full}", f"Sends: {sent}{full}", f"Sends: {sent}", "Sends"
