"""A request's entry in words, for the terminal and the window alike."""

from willviz.core.blocks import Block
from willviz.core.units import plural
from willviz.server.request_log import Entry

_NAMES = {"system": "system prompt", "user": "user message", "assistant": "reply"}


def name_of(block: Block) -> str:
    kinds = {"tools": "tool descriptions", "tool_call": "tool call"}
    return kinds.get(block.kind) or _NAMES.get(block.role, "tool result")


def changes_of(entry: Entry) -> str:
    if entry.side:
        return f"side request: {entry.side}"
    if (changes := entry.changes) is None:
        return plural(len(entry.request.blocks), "message")
    counts = {"added": changes.added, "dropped": changes.dropped, "rewritten": changes.rewritten}
    said = [f"{len(blocks):,} {word}" for word, blocks in counts.items() if blocks]
    return ", ".join(said) or "the same again"


def cache_of(entry: Entry) -> str:
    if (call := entry.call) is None:
        return ""
    text = f"{call.cache.reused:,} of {plural(call.prompt.tokens, 'token')} cached"
    if (broken := entry.prefix_break) is None:
        return text
    if broken.block is None:
        return f"{text}: another request had taken the cache"
    return f"{text}: the prefix broke in the {name_of(broken.block)}"


def cut_of(entry: Entry) -> str:
    cut = len(entry.cut)
    return f"willviz cut {plural(cut, 'message')}, and the app was not told" if cut else ""


def ignored_of(entry: Entry) -> str:
    return f"ignored: {', '.join(entry.request.ignored)}" if entry.request.ignored else ""


def one_line(entry: Entry) -> str:
    facts = (changes_of(entry), cache_of(entry), cut_of(entry), ignored_of(entry), entry.problem)
    head = f"Request {entry.number}, conversation {entry.conversation}"
    return " · ".join([head, *filter(None, facts)])
