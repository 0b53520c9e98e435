"""What a file recorded of a conversation: each call's size, and what left the context when."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple

from willviz.core.blocks import Block
from willviz.core.conversation.chat import Chat
from willviz.core.conversation.kinds import UNRECORDED, ShareKey, share_key
from willviz.core.conversation.recorded_call import RecordedCall
from willviz.core.prompt.prompt import CachingValue, Prompt
from willviz.core.prompt.source import OPEN, SYSTEM, Added, Section

# A summary took the blocks' place, in plain text or encrypted; tool results were cleared; the
# blocks were dropped with nothing in their place; or the user hid them.
EditKind = Literal["summary", "encrypted", "cleared", "dropped", "hidden"]

# The origins of the blocks that only an edit puts in the context.
_INSERTED = ("summary", "memory", "attached")


class ContextEdit(NamedTuple):
    """A change to the context other than its growth. Blocks are given by their index in the log."""

    kind: EditKind
    at: int  # how many blocks came before it
    before_call: int  # the first call after it
    removed: tuple[int, ...]
    summary: int | None = None  # None if there is none that can be read
    added: tuple[int, ...] = ()  # notes, and blocks that came back

    @property
    def is_compaction(self) -> bool:
        return self.kind in ("summary", "encrypted")


class Gap(NamedTuple):
    """A place after which the file doesn't show whether the blocks before it were still sent."""

    at: int  # how many blocks came before it
    before_call: int  # the first call after it
    reason: str  # a sentence


class CountedCall(NamedTuple):
    tokens: Mapping[ShareKey, int]
    added: tuple[tuple[int, int], ...]  # each block that the call before lacked, and its tokens


@dataclass(frozen=True, eq=False)
class Log(CachingValue):
    """It has its own list of blocks, so it stays true when the chat is edited or carried on."""

    app: str  # whose figures these are
    blocks: tuple[Block, ...]
    calls: tuple[RecordedCall, ...] = ()
    edits: tuple[ContextEdit, ...] = ()
    context_window: int | None = None
    starts_late: bool = False  # the conversation began before the file does
    gaps: tuple[Gap, ...] = ()
    longest_result: int | None = None  # in bytes: the app cuts the middle out of a longer one
    # Each call's exact tokens, where willviz has the prompts themselves.
    counted: tuple[CountedCall, ...] = ()

    @cached_property
    def compactions(self) -> tuple[ContextEdit, ...]:
        return tuple(edit for edit in self.edits if edit.is_compaction)

    @cached_property
    def cache_misses(self) -> tuple[int, ...]:
        """The calls that read from the cache under half of what the call before could have left."""
        if not any(call.own_cached for call in self.calls):  # no cache was in use
            return ()
        return tuple(
            index
            for index, (last, call) in enumerate(pairwise(self.calls), 1)
            if call.cached_tokens is not None
            and 2 * call.cached_tokens < min(last.prompt_tokens, call.prompt_tokens)
            and not call.fault
            and last.has_true_size
        )

    def summary_text(self, edit: ContextEdit) -> str | None:
        return None if edit.summary is None else self.blocks[edit.summary].text

    def steps(self) -> Iterator[tuple[list[int], ContextEdit | int]]:
        """Each edit and call in order, with the blocks that joined the context since the last.

        A call is given by its number. One more than were recorded stands for the end of the log.
        """
        edits, joined = list(reversed(self.edits)), 0

        def joining(stop: int) -> list[int]:
            nonlocal joined
            start, joined = joined, max(joined, stop)
            return self._joining(start, stop)

        for number, asked in enumerate([*(call.asked for call in self.calls), len(self.blocks)]):
            while edits and edits[-1].before_call <= number:
                yield joining(edits[-1].at), edits.pop()
            yield joining(asked), number

    def context(self, call: int) -> list[int]:
        """The blocks that a call was sent, as far as the log shows."""
        held: set[int] = set()
        joined, asked = 0, self.calls[call].asked if call < len(self.calls) else len(self.blocks)
        for edit in (edit for edit in self.edits if edit.before_call <= call):
            held.update(self._joining(joined, edit.at))
            apply_edit(held, edit)
            joined = max(joined, edit.at)
        return sorted(held.union(self._joining(joined, asked)))

    def _joining(self, start: int, stop: int) -> list[int]:
        return [index for index in range(start, stop) if self.blocks[index].origin not in _INSERTED]


def apply_edit(held: set[int], edit: ContextEdit) -> None:
    held.difference_update(edit.removed)
    held.update(edit.added, () if edit.summary is None else (edit.summary,))


def log_of_chat(chat: Chat, system: Block | None) -> Log:
    """The log of the calls that willviz itself made on the branch in view."""
    served = (call for at in chat.path if (call := chat.nodes[at].call) and call.settings.client)
    if first := next(served, None):  # another app may drop its system prompt, or change it
        system = first.settings.system
    lead = int(system is not None)
    blocks = [*filter(None, [system]), *chat.history]
    inserted: dict[Block, int] = {}
    calls: list[RecordedCall] = []
    edits: list[ContextEdit] = []
    counted = []
    held: set[int] = set()
    for asked, node in enumerate(chat.path, lead):
        if (call := chat.nodes[node].call) is None:
            continue
        before, sizes = set(held), {}
        held.update(range(calls[-1].asked if calls else 0, asked))
        summary = None
        for source, part in call.prompt.stack:
            if isinstance(source, int):
                sizes[source + lead] = part.tokens
            elif source == SYSTEM and part.block == system:
                sizes[0] = part.tokens
            elif block := _inserted(source, part.block, is_served=first is not None):
                index = inserted.setdefault(block, len(blocks) + len(inserted))
                sizes[index] = part.tokens
                summary = index if block.origin == "summary" and index not in held else summary
        sent = {*sizes, *(() if first else range(lead))}
        if sent != held:
            removed, added = sorted(held - sent), sorted(sent - held - {summary})
            kind: EditKind = "dropped" if summary is None else "summary"
            edits.append(ContextEdit(kind, asked, len(calls), (*removed,), summary, (*added,)))
        held = sent
        calls.append(RecordedCall(asked, call.prompt.tokens, call.cache.reused))
        new = tuple(each for each in sizes.items() if each[0] not in before)
        counted.append(CountedCall(_counted(call.prompt), new))
    return Log("willviz", (*blocks, *inserted), tuple(calls), tuple(edits), counted=(*counted,))


def _inserted(source: Added, block: Block, is_served: bool) -> Block | None:
    """The block as a log holds it, if it is one that only an edit puts in the context."""
    if block.origin in _INSERTED:
        return block
    is_the_apps = is_served and source.section in (Section.SYSTEM, Section.SUMMARY)
    return replace(block, origin="memory") if is_the_apps else None


def _counted(prompt: Prompt) -> Mapping[ShareKey, int]:
    tokens: Counter[ShareKey] = Counter()
    for source, part in prompt.stack:
        tokens[UNRECORDED if source == OPEN else share_key(part.block)] += part.tokens
    return +tokens
