"""Guesses which conversation a request goes on with, since no request names one."""

from collections.abc import Iterator, Sequence

from willviz.core.blocks import Block
from willviz.core.chat_language import english
from willviz.core.conversation.chat import split_system
from willviz.core.prompt.tools import ToolCall, read_call
from willviz.server.entry import Entry
from willviz.server.summary_wording import is_summary
from willviz.why.facts import sentences

_DISTINCTIVE = 20  # characters; a shorter reply, such as "OK.", could be from any conversation
_LEAST_SHARED_WORDS = 2
_OF_ANY_SUMMARY = (
    "summary summarized conversation chat earlier previous user assistant asked said here far"
)


def predecessor(entries: Sequence[Entry], blocks: Sequence[Block]) -> Entry | None:
    """The request that these messages go on from. None of the entries is a side request."""
    messages = _messages(blocks)
    found = _repeated(entries, messages) if len(messages) == 1 else _sharing(entries, messages)
    return found or _summed_up(entries, blocks)


def _messages(blocks: Sequence[Block]) -> list[Block]:
    return [block for block in blocks if block.role != "system"]


def _texts(blocks: Sequence[Block]) -> list[str]:
    return [block.text.strip() for block in _messages(blocks)]


def _repeated(entries: Sequence[Entry], message: Sequence[Block]) -> Entry | None:
    """A lone message is new, unless it is the same request again, or was cut down when refused."""
    text, newest = _texts(message), {entry.conversation: entry for entry in entries}
    for entry in reversed(newest.values()):
        before = _texts(entry.request.blocks)
        if before[-1:] == text and (entry.problem or before == text):
            return entry
    return None


def _sharing(entries: Sequence[Entry], messages: Sequence[Block]) -> Entry | None:
    """The newest of those that have seen most of the earlier messages, if that is half of them.

    A common start isn't enough to go by, since a client that truncates drops the start.
    """
    earlier, texts = messages[:-1], _texts(messages[:-1])
    wanted = set(texts)
    best = max(reversed(entries), key=lambda entry: len(wanted & entry.texts), default=None)
    if best is None:
        return None
    shared = [block for block, text in zip(earlier, texts, strict=True) if text in best.texts]
    is_sure = any(b.role != "assistant" or len(b.text) >= _DISTINCTIVE for b in shared)
    # A tool call comes back in the client's own spelling, and a summary is new.
    countable = sum(
        text in best.texts or not (block.kind == "tool_call" or is_summary(text))
        for block, text in zip(earlier, texts, strict=True)
    )
    enough = len(shared) == countable or (is_sure and 2 * len(shared) >= countable)
    return best if shared and enough else None


def _summed_up(entries: Sequence[Entry], blocks: Sequence[Block]) -> Entry | None:
    """The conversation that a new summary has most words of, where it replaced every message.

    The same system prompt counts for as much as the words that it takes.
    """
    system, rest = split_system(blocks)
    summaries = [block.text for block in rest[:-1] or rest if is_summary(block.text)]
    if system and (lines := [each for each in sentences(system.text) if is_summary(each)]):
        summaries.append(system.text[system.text.index(lines[0]) :])

    def evidence(entry: Entry) -> int:
        had = " ".join(block.text for block in entry.request.blocks)
        if not (new := " ".join(text for text in summaries if text not in had)):
            # It is still the same summary, or else words that this app always sends.
            stands_in = any(each.replaced_by == "summary" for each in entry.app_cut.withheld)
            return _LEAST_SHARED_WORDS if stands_in else 0
        words = english().telling(" ".join(entry.texts))
        shared = len({*english().telling(new)}.intersection(words) - {*_OF_ANY_SUMMARY.split()})
        own = entry.request.settings.system
        # A user may open a new chat by asking for a summary, so there the words must show it.
        is_same_app = own and system and own.text in system.text and len(blocks) > 2
        return shared + (_LEAST_SHARED_WORDS if is_same_app else 0)

    newest = {entry.conversation: entry for entry in entries}.values() if summaries else ()
    scored = [(evidence(entry), entry.number, entry) for entry in newest]
    most, _, best = max(scored, default=(0, 0, None))
    only_asks = len(rest) == 1 and not (system and lines)
    return best if most >= _LEAST_SHARED_WORDS * (3 if only_asks else 1) else None


def recognised(history: Sequence[Block], thread: Sequence[Entry]) -> Iterator[Block]:
    """A reply that comes back unchanged is the block that the model wrote, and keeps its call."""
    written: dict[tuple[str, ToolCall | None], Block] = {}
    for entry in thread:
        words, tool_call = entry.request.start + entry.reply.words, entry.reply.tool_call
        if entry.call and (tool_call or words == entry.call.reply):
            written[words, tool_call] = entry.call.block
    index = 0
    while index < len(history):
        block, after = history[index], history[index + 1 : index + 2]
        calls = [read_call(b.text) if b.kind == "tool_call" else None for b in (block, *after)]
        if block.role == "assistant" and after and calls[1] and (block.text, calls[1]) in written:
            block, index = written[block.text, calls[1]], index + 1
        elif block.role == "assistant":
            block = written.get(("", calls[0]) if calls[0] else (block.text, None), block)
        yield block
        index += 1
