"""A request's entry in words, for the terminal and the window alike."""

from collections.abc import Iterator
from os.path import commonprefix

from willviz.core.blocks import Block
from willviz.core.language import Later, clauses, series, tr, tr_as, tr_count
from willviz.formats.importers.draft import one_line as excerpt
from willviz.server import errors
from willviz.server.changes import CacheLoss, Changes
from willviz.server.entry import Entry
from willviz.server.request_log import TurnedAway

_MOST_LISTED = 6  # blocks of each kind of change
_LONGEST_WORD = 20  # characters
_NAMES = {
    "system": Later("system prompt", "a kind of block in a request"),
    "user": Later("user message", "a kind of block in a request"),
    "assistant": Later("reply", "a kind of block in a request"),
    "tools": Later("tool descriptions", "a kind of block in a request"),
    "tool_call": Later("tool call", "a kind of block in a request"),
    "tool": Later("tool result", "a kind of block in a request"),
}
_DIFFERS = {
    "system": Later("the prompt first differs from the last one in the system prompt"),
    "user": Later("the prompt first differs from the last one in a user message"),
    "assistant": Later("the prompt first differs from the last one in a reply"),
    "tools": Later("the prompt first differs from the last one in the tool descriptions"),
    "tool_call": Later("the prompt first differs from the last one in a tool call"),
    "tool": Later("the prompt first differs from the last one in a tool result"),
}
_CACHE_LOSSES: dict[CacheLoss, Later] = {
    "taken": Later("another request had taken the cache"),
    "restarted": Later("the model had been loaded again, with an empty cache"),
    "no_rewind": Later("this model can't wind its cache back, so it read everything again"),
    "repeat": Later("the rest was read again as it was the first time, to give the same reply"),
}
_SIDE_REQUESTS = {
    "title": Later("side request: title"),
    "tags": Later("side request: tags"),
    "follow-ups": Later("side request: follow-ups"),
    "search queries": Later("side request: search queries"),
    "autocompletion": Later("side request: autocompletion"),
    "summary": Later("side request: summary"),
    "task": Later("side request: task"),
}

# Each has a line for one block, and a line for those that aren't listed.
# Translators: {kind} is a kind of block, such as "reply". Let no word agree with it.
_CUT = Later("willviz dropped {kind}: {text}"), Later("willviz dropped: {count:,} more")
# Translators: {kind} is a kind of block, such as "reply". Let no word agree with it.
_DROPPED = Later("dropped {kind}: {text}"), Later("dropped: {count:,} more")
# Translators: {kind} is a kind of block, such as "reply". Let no word agree with it.
_REWRITTEN = Later("rewritten {kind}: {text}"), Later("rewritten: {count:,} more")
# Translators: {kind} is a kind of block, such as "reply". Let no word agree with it.
_ADDED = Later("added {kind}: {text}"), Later("added: {count:,} more")


def _kind_of(block: Block) -> str:
    return block.kind if block.kind in _NAMES else block.role


def changes_of(entry: Entry) -> str:
    if entry.side:
        return _SIDE_REQUESTS[entry.side]()
    if (changes := entry.changes) is None:
        return tr_count("{count:,} message", "{count:,} messages", len(entry.request.blocks))
    added, dropped, rewritten = len(changes.added), len(changes.dropped), len(changes.rewritten)
    counts = (
        # Translators: this and the next two count messages.
        (added, tr_count("{count:,} added", "{count:,} added", added)),
        (dropped, tr_count("{count:,} dropped", "{count:,} dropped", dropped)),
        (rewritten, tr_count("{count:,} rewritten", "{count:,} rewritten", rewritten)),
    )
    return clauses(said for count, said in counts if count) or tr("the same again")


def cache_of(entry: Entry) -> str:
    if (call := entry.call) is None:
        return ""
    return tr_count(
        "{reused:,} of {count:,} token cached",
        "{reused:,} of {count:,} tokens cached",
        call.prompt.tokens,
        reused=call.cache.reused,
    )


def break_of(entry: Entry) -> str:
    if (broken := entry.prefix_break) is None:
        return ""
    differs = _DIFFERS[_kind_of(broken.block)]() if broken.block else ""
    lost = _CACHE_LOSSES[broken.lost]() if broken.lost else ""
    if differs and lost:
        # Translators: two clauses, each a reason why the cache wasn't used.
        return tr("{reason}, and {other_reason}", reason=differs, other_reason=lost)
    return differs or lost


def cut_of(entry: Entry) -> str:
    if not entry.cut:
        return ""
    return tr_count(
        "willviz dropped {count:,} message, and the app was not told",
        "willviz dropped {count:,} messages, and the app was not told",
        len(entry.cut),
    )


def ignored_of(entry: Entry) -> str:
    ignored = entry.request.ignored
    return tr("ignored: {fields}", fields=series(ignored)) if ignored else ""


def one_line(entry: Entry) -> str:
    cache, reason = cache_of(entry), break_of(entry)
    if reason:
        cache = tr("{cached}: {reason}", cached=cache, reason=reason)
    problem = errors.shown(entry.problem)
    facts = (changes_of(entry), cache, cut_of(entry), ignored_of(entry), problem)
    head = tr(
        "Request {number}, conversation {conversation}",
        number=entry.number,
        conversation=entry.conversation,
    )
    return " · ".join([head, *filter(None, facts)])


def turned_away_line(turned: TurnedAway) -> str:
    problem = excerpt(errors.shown(turned.cause), 300)
    return tr(
        "Refused {route} with {status}: {problem}",
        route=turned.route,
        status=turned.status,
        problem=problem,
    )


def heading_of(entry: Entry) -> str:
    """A conversation's name, from its first request."""
    said = (block.text for block in entry.history if block.role == "user" and not entry.side)
    name = tr("Conversation {number}", number=entry.conversation)
    return " · ".join(filter(None, [name, excerpt(next(said, ""), 60)]))


def summary_of(entry: Entry) -> str:
    outcome = "…" if entry.running else ""
    if entry.problem:
        outcome = tr_as("a request", "failed") if entry.call else tr_as("a request", "refused")
    count = len(entry.cut)
    cut = tr_count("{count:,} dropped to fit", "{count:,} dropped to fit", count) if count else ""
    return " · ".join(filter(None, [f"#{entry.number}", changes_of(entry), cut, outcome]))


def details_of(entry: Entry) -> Iterator[tuple[str, bool]]:
    """Each line, and whether it tells of a loss. Those come first."""
    changes = entry.changes or Changes(added=entry.request.blocks)
    yield from ((text, True) for text in (errors.shown(entry.problem), cut_of(entry)) if text)
    for change, blocks in ((_CUT, entry.cut), (_DROPPED, changes.dropped)):
        yield from ((text, True) for text in _listed(change, [(b, b.text) for b in blocks]))
    rewritten = [(new, _difference(old.text, new.text)) for old, new in changes.rewritten]
    added = [(block, block.text) for block in changes.added]
    lines = [
        cache_of(entry),
        break_of(entry),
        *_listed(_REWRITTEN, rewritten),
        *_listed(_ADDED, added),
    ]
    yield from ((text, False) for text in (*lines, ignored_of(entry)) if text)


def _listed(change: tuple[Later, Later], blocks: list[tuple[Block, str]]) -> list[str]:
    one, others = change
    lines = [
        one(kind=_NAMES[_kind_of(block)](), text=excerpt(text, 200))
        for block, text in blocks[:_MOST_LISTED]
    ]
    more = len(blocks) - _MOST_LISTED
    return [*lines, others(count=more)] if more > 0 else lines


def _difference(old: str, new: str) -> str:
    """Both texts, from the word in which they part, or the character if no space is near."""
    shared = commonprefix([old, new])
    start = shared.rfind(" ") + 1
    if len(shared) - start > _LONGEST_WORD:
        start = len(shared) - _LONGEST_WORD // 4
    return f"“{'…' if start else ''}{excerpt(old[start:], 24)}” → “{excerpt(new[start:], 150)}”"
