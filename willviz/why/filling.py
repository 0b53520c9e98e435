"""What filled a log's context and what it cost, in words, for the window and the commands."""

from collections import Counter
from collections.abc import Sequence

from willviz.core.conversation.costs import Cost
from willviz.core.conversation.kinds import ShareKey, ShareKind, share_key
from willviz.core.conversation.log import ContextEdit, Log
from willviz.core.conversation.recorded_call import RecordedCall
from willviz.core.conversation.shares import CallShares
from willviz.core.language import Later, figure, sentences, series, tr, tr_as, tr_count

KIND_NAMES: dict[ShareKind, Later] = {
    "instructions": Later("instructions", "what fills a context"),
    "summary": Later("summary", "what fills a context"),
    "user": Later("the user", "what fills a context"),
    "attachment": Later("added text", "what fills a context"),
    "reply": Later("replies", "what fills a context"),
    "reasoning": Later("reasoning", "what fills a context"),
    "tool_call": Later("tool calls", "what fills a context"),
    "tool_result": Later("tool results", "what fills a context"),
    "unrecorded": Later("unrecorded", "what fills a context"),
}
COST_CAVEAT = Later(
    "That leaves out replies, any charge for writing to the cache, and skipped calls."
)
_APPORTIONED = Later(
    "The shares are apportioned: each growth in the recorded size is divided among the new blocks"
    " by their length, and what they can't account for is unrecorded."
)
_COUNTED = Later("The shares are counted from the prompts. The unrecorded tokens open the reply.")
_FAULTS = {
    "summed": Later("That is a sum over a tool loop, and no one call's size."),
    "cached_summed": Later("Its figure of {cached:,} cached tokens is a sum, as over a tool loop."),
    "under_cached": Later(
        "That is less than its {cached:,} cached tokens, so they aren't one call's."
    ),
    "fresh_only": Later(
        "That leaves out whatever came from the cache, so it isn't the prompt's size."
    ),
    "over_window": Later("That exceeds the model's window, so it is no one call's size."),
}
_MOST_NAMED = 3  # of the kinds that a call added
_LEAST_NAMED = 0.05  # of its growth
_LONGEST_NAME = 40  # characters, of a tool's


def name_of(key: ShareKey) -> str:
    kind, tool = key
    return tr("{tool} results", tool=tool[:_LONGEST_NAME]) if tool else KIND_NAMES[kind]()


def method(log: Log) -> str:
    return _COUNTED() if log.counted else _APPORTIONED()


def fault_of(call: RecordedCall) -> str:
    """Why its figures can't be one call's, if they can't."""
    if call.fault == "cached_summed" and call.cached_tokens is None:
        return tr("Its other figures are sums, as over a tool loop.")
    return _FAULTS[call.fault](cached=call.cached_tokens) if call.fault else ""


def growth_at(log: Log, call: int) -> int | None:
    """Since the last call whose size is its own. None if this one's isn't, or it is the first."""
    last = _size_from(log, range(call - 1, -1, -1))
    return log.calls[call].prompt_tokens - last if last and log.calls[call].has_true_size else None


def additions(log: Log, filled: Sequence[CallShares], call: int) -> list[tuple[ShareKey, int]]:
    """What a call has that the one before lacked, the largest first."""
    added: Counter[ShareKey] = Counter()
    for index, tokens in filled[call].added:
        added[share_key(log.blocks[index])] += tokens
    if (growth := growth_at(log, call)) and growth > added.total():
        last = next(n for n in range(call - 1, -1, -1) if log.calls[n].has_true_size)
        added |= Counter(filled[call].tokens) - Counter(filled[last].tokens)
    return (+added).most_common()


def jump(log: Log, filled: Sequence[CallShares], call: int) -> str:
    """How a call's size changed, and what it added. Empty where the sizes don't say."""
    if (growth := growth_at(log, call)) is None:
        return ""
    if growth < 0:
        edits = (edit for edit in log.edits if edit.before_call == call)
        if log.counted or any(edit.removed or edit.is_compaction for edit in edits):
            # Translators: "it" is the size of a prompt, here and where it grew.
            return tr("It fell by {tokens:,}.", tokens=-growth)
        return tr("It fell by {tokens:,}, and the log doesn't say what left.", tokens=-growth)
    largest = additions(log, filled, call)[:_MOST_NAMED]
    added = [(key, tokens) for key, tokens in largest if tokens >= _LEAST_NAMED * growth]
    if not added:
        return tr("It grew by {tokens:,}.", tokens=growth)
    about = "" if log.counted else "~"
    listed = series(
        tr_as(
            "a kind of text and its tokens",
            "{kind} {size}",
            kind=name_of(key),
            size=about + figure(tokens),
        )
        for key, tokens in added
    )
    if any(edit.before_call == call and edit.removed for edit in log.edits):
        return tr(
            "It grew by {tokens:,} on balance, and added {kinds}.", tokens=growth, kinds=listed
        )
    return tr("It grew by {tokens:,}: {kinds}.", tokens=growth, kinds=listed)


def sizes_around(log: Log, edit: ContextEdit) -> tuple[int | None, int | None]:
    """The recorded sizes of the last call before an edit, and of the first after it."""
    before, after = range(edit.before_call - 1, -1, -1), range(edit.before_call, len(log.calls))
    return _size_from(log, before), _size_from(log, after)


def before_and_after(log: Log, edit: ContextEdit) -> str:
    before, after = sizes_around(log, edit)
    if before and after:
        return tr(
            "The prompt went from {before:,} tokens to {after:,}.", before=before, after=after
        )
    if before:
        return tr(
            "The prompt had {before:,} tokens, and no size was recorded after it.", before=before
        )
    return tr("The prompt after it had {after:,} tokens.", after=after) if after else ""


def _size_from(log: Log, calls: range) -> int | None:
    return next((log.calls[n].prompt_tokens for n in calls if log.calls[n].has_true_size), None)


def money(amount: float) -> str:
    """In the currency of the user's prices, with two figures at least."""
    digits = next((d for d in range(2, 8) if abs(amount) >= 10 ** (1 - d)), 8) if amount else 2
    return figure(amount, f",.{digits}f")


def cost_words(log: Log, cost: Cost) -> str:
    words = tr(
        "At your prices the prompts cost {paid}, of which about {resent} went on sending earlier"
        " text again. The cache saved {saved}.",
        paid=money(cost.paid),
        resent=money(cost.resent),
        saved=money(cost.saved),
    )
    if not (unknown := sum(call.billed_cached is None for call in log.calls)):
        return words
    fresh = tr_count(
        "With no cached figure, {count:,} call counted as fresh.",
        "With no cached figure, {count:,} calls counted as fresh.",
        unknown,
    )
    return sentences(words, fresh)
