"""A request's entry in words, for the terminal and the window alike."""

from collections.abc import Iterator
from os.path import commonprefix

from willviz.core.blocks import Block
from willviz.core.units import plural
from willviz.formats.importers.draft import one_line as excerpt
from willviz.server.changes import CacheLoss, Changes
from willviz.server.entry import Entry
from willviz.server.request_log import TurnedAway

_MOST_LISTED = 6  # blocks of each kind of change
_NAMES = {"system": "system prompt", "user": "user message", "assistant": "reply"}
_CACHE_LOSSES: dict[CacheLoss, str] = {
    "taken": "another request had taken the cache",
    "restarted": "the model had been loaded again, with an empty cache",
    "no_rewind": "this model can't wind its cache back, so it read everything again",
    "repeat": "the rest was read again as it was the first time, to give the same reply",
}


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
    return f"{call.cache.reused:,} of {plural(call.prompt.tokens, 'token')} cached"


def break_of(entry: Entry) -> str:
    if (broken := entry.prefix_break) is None:
        return ""
    causes = [_CACHE_LOSSES[broken.lost]] if broken.lost else []
    if block := broken.block:
        place = f"{'the' if block.role == 'system' else 'a'} {name_of(block)}"
        causes.insert(0, f"the prompt first differs from the last one in {place}")
    return ", and ".join(causes)


def cut_of(entry: Entry) -> str:
    cut = len(entry.cut)
    return f"willviz dropped {plural(cut, 'message')}, and the app was not told" if cut else ""


def ignored_of(entry: Entry) -> str:
    return f"ignored: {', '.join(entry.request.ignored)}" if entry.request.ignored else ""


def one_line(entry: Entry) -> str:
    cache = ": ".join(filter(None, [cache_of(entry), break_of(entry)]))
    facts = (changes_of(entry), cache, cut_of(entry), ignored_of(entry), entry.problem)
    head = f"Request {entry.number}, conversation {entry.conversation}"
    return " · ".join([head, *filter(None, facts)])


def turned_away_line(turned: TurnedAway) -> str:
    return f"Refused {turned.route} with {turned.status}: {excerpt(turned.cause, 300)}"


def heading_of(entry: Entry) -> str:
    """A conversation's name, from its first request."""
    said = (block.text for block in entry.history if block.role == "user" and not entry.side)
    return f"Conversation {entry.conversation} · {excerpt(next(said, ''), 60)}".removesuffix(" · ")


def summary_of(entry: Entry) -> str:
    outcome = "…" if entry.running else ""
    if entry.problem:
        outcome = "failed" if entry.call else "refused"
    cut = f"{len(entry.cut):,} dropped to fit" if entry.cut else ""
    return " · ".join(filter(None, [f"#{entry.number}", changes_of(entry), cut, outcome]))


def details_of(entry: Entry) -> Iterator[tuple[str, bool]]:
    """Each line, and whether it tells of a loss. Those come first."""
    changes = entry.changes or Changes(added=entry.request.blocks)
    yield from ((text, True) for text in (entry.problem, cut_of(entry)) if text)
    for word, blocks in (("willviz dropped", entry.cut), ("dropped", changes.dropped)):
        yield from ((text, True) for text in _listed(word, [(b, b.text) for b in blocks]))
    rewritten = [(new, _difference(old.text, new.text)) for old, new in changes.rewritten]
    added = [(block, block.text) for block in changes.added]
    lines = [
        cache_of(entry),
        break_of(entry),
        *_listed("rewritten", rewritten),
        *_listed("added", added),
    ]
    yield from ((text, False) for text in (*lines, ignored_of(entry)) if text)


def _listed(word: str, blocks: list[tuple[Block, str]]) -> list[str]:
    lines = [f"{word} {name_of(b)}: {excerpt(text, 200)}" for b, text in blocks[:_MOST_LISTED]]
    more = len(blocks) - _MOST_LISTED
    return [*lines, f"{word}: {more:,} more"] if more > 0 else lines


def _difference(old: str, new: str) -> str:
    """Both texts, from the word in which they part."""
    start = commonprefix([old, new]).rfind(" ") + 1
    return f"“{'…' if start else ''}{excerpt(old[start:], 24)}” → “{excerpt(new[start:], 150)}”"
