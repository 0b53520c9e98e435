"""How a request differs from the one before it in its conversation."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import pairwise, zip_longest
from typing import Literal

from willviz.core.blocks import Block
from willviz.core.calls import Call
from willviz.core.prompt.prompt import shared_start

CacheLoss = Literal["taken", "restarted", "no_rewind", "repeat"]


@dataclass(frozen=True)
class Changes:
    added: tuple[Block, ...] = ()
    dropped: tuple[Block, ...] = ()
    rewritten: tuple[tuple[Block, Block], ...] = ()  # each before and after


@dataclass(frozen=True)
class PrefixBreak:
    """Where a prompt parts from the tokens that the conversation's last call left in the cache."""

    block: Block | None  # None if it parts nowhere
    lost: CacheLoss | None = None  # why even the tokens before that weren't all reused


def compare(before: Sequence[Block], after: Sequence[Block], reply: str) -> Changes:
    """`reply` answered `before`. From there on, all is new, and no version of an older message."""
    said = ("assistant", reply.strip())
    places = [at for at, block in enumerate(after) if (block.role, block.text.strip()) == said]
    # An older reply may have had the same words, and it is followed by the same message.
    older = {(a.text.strip(), b.text) for a, b in pairwise(before)}
    new_at = len(after)
    if (
        places
        and places[-1] + 1 < len(after)
        and (said[1], after[places[-1] + 1].text) not in older
    ):
        new_at = places[-1]
    after, newest = after[:new_at], after[new_at:]
    added: list[Block] = []
    dropped: list[Block] = []
    rewritten: list[tuple[Block, Block]] = []
    was, now = ([(block.role, block.text) for block in blocks] for blocks in (before, after))
    for tag, start, stop, new_start, new_stop in SequenceMatcher(None, was, now).get_opcodes():
        if tag == "equal":
            continue
        for old, new in zip_longest(before[start:stop], after[new_start:new_stop]):
            if old and new and (old.role, old.kind) == (new.role, new.kind):
                rewritten.append((old, new))
            else:
                dropped += [old] if old else []
                added += [new] if new else []
    return Changes((*added, *newest), tuple(dropped), tuple(rewritten))


def prefix_break(earlier: Call, cached: Call | None, call: Call) -> PrefixBreak | None:
    """`earlier` is the conversation's last call, and `cached` the one that the cache held."""
    ids = call.prompt.ids[:-2]  # the last two tokens are always read
    shared, reused = shared_start(earlier.ids, ids), call.cache.reused
    block = None
    if shared < min(len(earlier.ids), len(ids)):
        block = call.prompt.parts[call.prompt.locate(shared)[0]].block
    if reused >= shared:
        return PrefixBreak(block) if block else None
    if cached is None:
        return PrefixBreak(block, "restarted")
    if shared_start(cached.ids, ids) < shared:
        return PrefixBreak(block, "taken")
    return PrefixBreak(block, "repeat" if reused or call.model.shape else "no_rewind")
