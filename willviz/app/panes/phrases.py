"""What the panes call things, so that they all use the same words."""

import time
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate
from unicodedata import east_asian_width

from willviz.app.view.display_state import DisplayState
from willviz.app.why.fact_positions import blocks_with
from willviz.core import amounts, caveats
from willviz.core.blocks import Block, Mark
from willviz.core.calls import Call
from willviz.core.language import Later, sentences, tr, tr_as, tr_count
from willviz.core.prompt.prompt import Prompt
from willviz.core.prompt.source import Source
from willviz.core.settings import Settings
from willviz.core.units import odds, time_left, visible
from willviz.why.facts import mentions
from willviz.why.findings import Score

_ROLES = {
    "system": Later("system", "role"),
    "user": Later("user", "role"),
    "assistant": Later("assistant", "role"),
    "tool": Later("tool", "role"),
}
_KINDS = {
    "instructions": Later("custom instructions"),
    "memory": Later("saved memory"),
    "reasoning": Later("reasoning", "kind of block"),
    "tool_call": Later("tool call"),
    "attachment": Later("attached file"),
    "tools": Later("tool descriptions"),
    "example": Later("worked example"),
}
_HIDDEN_ROLES = {"tool": Later("tool result"), "system": Later("system message")}
_ORIGINS = {
    "template": Later("added by the template"),
    "filler": Later("filler", "kind of block"),
    "summary": Later("written by the model"),
}
MARKS = {"pinned": Later("pinned", "of a block"), "left_out": Later("dropped by you", "of a block")}
# What sets each mark, and what clears it.
MARK_COMMANDS: dict[Mark, tuple[Later, Later]] = {
    "pinned": (Later("Pin", "command on a block"), Later("Unpin", "command on a block")),
    "left_out": (
        Later("Always drop", "command on a block"),
        Later("Bring back", "command on a block"),
    ),
}
POLICIES = {
    "oldest": Later("drop the oldest", "when the window is full"),
    "middle": Later("drop the middle", "when the window is full"),
    "summary": Later("sum up", "when the window is full"),
    "notes": Later("store and recall", "when the window is full"),
    "stop": Later("stop", "when the window is full"),
}
_WORD = 12  # characters that may be given up, to cut a text between two words


def role_name(role: str) -> str:
    """A role as a label. In a template's own text it is never translated."""
    return _ROLES[role]()


def hidden_as(block: Block) -> str:
    """Names the kind of a block that a chat app wouldn't show as a message."""
    kind = str(_KINDS.get(block.kind) or _HIDDEN_ROLES.get(block.role) or "")
    if not kind and block.origin == "summary":
        kind = tr("summary of earlier turns")
    if kind and block.name:
        name = " ".join(caveats.shown(block.name).split())
        return tr("{kind}: {name}", kind=kind, name=name[:40])
    return kind


def block_label(block: Block) -> str:
    plain_system = block.role == "system" and block.kind == "message"
    return str(_ORIGINS.get(block.origin) or ("" if plain_system else hidden_as(block)))


def not_generated(block: Block) -> str:
    """Says why a reply has no token probabilities."""
    return {
        "filler": tr_as("of a reply", "prepared filler"),
        "imported": tr_as("of a reply", "imported"),
        "typed": tr_as("of a reply", "edited by you"),
    }.get(block.origin) or tr_as("of a reply", "not recorded")


def stop_label(call: Call) -> str:
    most = call.settings.max_tokens
    stop = {
        "stopped": tr_as("of a reply", "stopped"),
        "budget": tr_as("of a reply", "cut off: the budget ran out"),
        "max_tokens": tr_count("cut off at {count:,} token", "cut off at {count:,} tokens", most),
    }.get(call.stop or "", "")
    forced = tr("“{words}” was forced", words=shortened(call.start, 40)) if call.start else ""
    return " · ".join(filter(None, [forced, call.cache.caveat, stop]))


def has_an_apps_summary(prompt: Prompt) -> bool:
    return any(each.replaced_by == "summary" for each in prompt.withheld)


def dropped_label(display: DisplayState, prompt: Prompt) -> str:
    """It is empty if nothing is dropped."""
    if blocks := display.unsent_blocks(prompt):
        return tr_count("{count:,} block dropped", "{count:,} blocks dropped", blocks)
    turns = display.unsent_turns(prompt)
    return tr_count("{count:,} turn dropped", "{count:,} turns dropped", turns) if turns else ""


def dropped_in_brief(display: DisplayState, prompt: Prompt) -> str:
    """`dropped_label` without its noun."""
    count = display.unsent_blocks(prompt) or display.unsent_turns(prompt)
    # Translators: turns or blocks, where there is no room for the noun.
    return tr_count("{count:,} dropped", "{count:,} dropped", count) if count else ""


def cut_label(display: DisplayState, prompt: Prompt) -> str:
    return dropped_label(display, prompt) or tr("Everything sent")


def activity(display: DisplayState) -> str:
    """Returns the status that is shown in place of a reply with no words yet."""
    state, call = display.state, display.call
    if call and call.reading:
        left = time_left((call.to_read - call.cache.cells) * call.seconds_a_token)
        left = left.replace(" ", "\N{NO-BREAK SPACE}")
        reading = tr(
            "Reading {read:,} of {total:,} tokens…", read=call.cache.cells, total=call.to_read
        )
        return sentences(reading, left)
    if call:
        return tr("Writing…") if call.stop is None else ""
    if state.pending and state.pending.summary and not state.cursor.trying:
        return tr("Summing up the dropped turns…")
    if display.too_long:
        return tr("This doesn't fit the budget.")
    if state.engine.status in ("missing", "failed"):
        return tr("No model to ask.")
    if state.gesture == "drag":
        return tr("Let go to ask again with this budget.")
    if state.wants_what_if:
        return tr("Will ask when this reply ends.")
    return tr("Asking…") if state.pending else tr("No reply yet.")


def place(display: DisplayState) -> str:
    """Says which turn is in view, such as "3 of 7". A turn with tools is several calls."""
    turns, exchanges = display.chat.turns, display.chat.landmarks.starts
    if display.turn is None:
        return amounts.turns(len(exchanges))
    start = turns[display.turn].start
    first, stop = (
        find(turns, start, key=lambda t: t.start) for find in (bisect_left, bisect_right)
    )
    call = display.turn - first + 1 if stop - first > 1 else 0
    return call_place(bisect_right(exchanges, start), len(exchanges), call)


def call_place(turn: int, turns: int, call: int) -> str:
    if call:
        return tr("{turn:,} of {turns:,}, call {call}", turn=turn, turns=turns, call=call)
    return tr("{turn:,} of {turns:,}", turn=turn, turns=turns)


def author(name: str) -> str:
    """As a name that stands alone. In a sentence, write each variant out."""
    return tr_as("author", "you") if name == "user" else tr_as("author", "the model")


def by_author(name: str) -> str:
    return tr_as("of a note", "by you") if name == "user" else tr_as("of a note", "by the model")


def notes(count: int) -> str:
    return tr_count("{count:,} note", "{count:,} notes", count)


def score(match: float) -> str:
    # Translators: how well a note or a passage matches the message.
    return tr("score {score:.2f}", score=match)


def age(created: float) -> str:
    minutes = int(time.time() - created) // 60
    if (days := minutes // 1440) > 0:
        return tr_count("{count:,} day ago", "{count:,} days ago", days)
    if (hours := minutes // 60) > 0:
        return tr_count("{count:,} hour ago", "{count:,} hours ago", hours)
    if minutes > 0:
        return tr_count("{count:,} minute ago", "{count:,} minutes ago", minutes)
    return tr("just now")


def copies_in(display: DisplayState, folded: Sequence[Source]) -> str:
    """Says how many blocks of a fold have the watched fact, if any has."""
    fact = display.state.why.fact
    copies = sum(source in folded for source in blocks_with(display.chat, fact))
    if not copies or display.main:
        return ""
    # Translators: the fact is in this many of the blocks that were just counted.
    return tr("“{fact}” in {blocks:,}", fact=fact, blocks=copies)


def _is_wide(character: str) -> bool:
    return east_asian_width(character) in ("W", "F")


def fitting(text: str, most: int) -> int:
    """How many characters fit the room of `most` letters. A Chinese one takes that of two."""
    start = text[:most]
    if start.isascii():
        return len(start)
    return bisect_right(list(accumulate(1 + _is_wide(each) for each in start)), most)


def shortened(text: str, most: int) -> str:
    """Cuts a text to the room of `most` letters, between two words if one ends near there."""
    if (end := fitting(text, most)) == len(text):
        return text
    breaks = (
        at
        for at in range(end, max(1, end - _WORD) - 1, -1)
        if text[at] == " " or _is_wide(text[at]) or _is_wide(text[at - 1])
    )
    return text[: next(breaks, end)].rstrip() + "…"


def token_by_token(score: Score) -> str:
    each = (
        tr("“{token}” {odds} (rank {rank:,})", token=visible(t.piece), odds=odds(t.p), rank=t.rank)
        for t in score.tokens
    )
    return f"{' × '.join(each)} = {odds(score.p)}" if score.tokens[1:] else next(each)


UNSHIFTED = Later("This is measured on a fresh reading, not on the shifted cells.")


def is_shifted(display: DisplayState) -> bool:
    return display.call is not None and display.call.cache.shifted > 0


def excerpt(text: str, most: int, fact: str) -> str:
    """Shortens a text, and keeps a mention of the fact if it has one."""
    start = shortened(text, most)
    if mentions(start, fact) or not (copies := mentions(text, fact)):
        return start
    at = copies[0][0]
    begin = at - fitting(text[max(0, at - most // 2) : at][::-1], most // 2)
    words = (n for n in range(begin, at) if text[n] == " " or _is_wide(text[n]))
    if (word := next(words, None)) is not None:
        begin = word + (text[word] == " ")
    rest = shortened(text[begin:], most + len(fact) + sum(map(_is_wide, fact)))
    return f"…{rest}" if begin else rest


def what_is_sent(settings: Settings) -> tuple[str, ...]:
    """Returns what the app sends, and then shorter wordings of it."""
    attached = settings.attachment
    passages = attached and attached.in_passages
    first = (
        tr_as("is sent", "history") if settings.history else tr_as("is sent", "the last message")
    )
    added = (
        (
            tr_as("is sent", "passages") if passages else tr_as("is sent", "document"),
            attached is not None,
        ),
        (tr_as("is sent", "tools"), settings.tools),
        (tr_as("is sent", "scratchpad"), settings.think),
        (tr_as("is sent", "notes"), settings.memory != "off"),
    )
    sent = " + ".join([first, *(name for name, is_on in added if is_on)])
    brief = tr("Sends: {things}", things=sent), tr_as("what the app sends", "Sends")
    if settings.policy == Settings().policy:
        return tr("What the app sends: {things}", things=sent), brief[0], *brief
    named = {"things": sent, "policy": POLICIES[settings.policy]()}
    return (
        tr("What the app sends: {things}; when full, {policy}", **named),
        tr("Sends: {things}; when full, {policy}", **named),
        *brief,
    )
