"""What the panes call things, so that they all use the same words."""

from willviz.app.moment import Moment
from willviz.core.blocks import Block
from willviz.core.calls import Call
from willviz.core.units import plural

_KINDS = {
    "instructions": "custom instructions",
    "memory": "saved memory",
    "reasoning": "reasoning",
    "tool_call": "tool call",
    "attachment": "attached file",
}
_ORIGINS = {"template": "added by the template", "filler": "filler"}


def hidden_as(block: Block) -> str:
    """What a block is, if a chat app wouldn't show it as a message."""
    plain = {"tool": "tool result", "system": "system message"}.get(block.role, "")
    kind = _KINDS.get(block.kind, plain)
    return f"{kind}: {' '.join(block.name.split())[:40]}" if kind and block.name else kind


def block_note(block: Block) -> str:
    plain_system = block.role == "system" and block.kind == "message"
    return _ORIGINS.get(block.origin) or ("" if plain_system else hidden_as(block))


def not_generated(block: Block) -> str:
    """Why a reply has no odds."""
    return {
        "filler": "prepared filler",
        "imported": "imported",
        "typed": "edited by you",
    }.get(block.origin, "not recorded")


def stop_note(call: Call) -> str:
    return {
        "stopped": "stopped",
        "budget": "cut off: the budget ran out",
        "max_tokens": f"cut off at {plural(call.settings.max_tokens, 'token')}",
    }.get(call.stop or "", "")


def activity(moment: Moment) -> str:
    """What stands in for a reply that has no words yet."""
    state, call = moment.state, moment.call
    if call and call.reading:
        return f"Reading {call.cache.cells:,} of {call.to_read:,} tokens…"
    if call:
        return "Writing…" if call.stop is None else ""
    if moment.too_long:
        return "This doesn't fit the budget."
    if state.engine.status in ("missing", "failed"):
        return "No model to ask."
    if state.gesture == "drag":
        return "Let go to ask again with this cut."
    if state.wants_what_if:
        return "Will ask when this reply ends."
    return "Asking…" if state.live else "No reply yet."


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[:most].rstrip() + "…"
