"""How a request differs from the one before it in its conversation."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import zip_longest

from willviz.core.blocks import Block
from willviz.core.calls import Call
from willviz.core.prompt.prompt import shared_start


@dataclass(frozen=True)
class Changes:
    added: tuple[Block, ...] = ()
    dropped: tuple[Block, ...] = ()
    rewritten: tuple[tuple[Block, Block], ...] = ()  # each before and after


@dataclass(frozen=True)
class PrefixBreak:
    """Where a prompt parts from the tokens that the conversation's last call left in the cache."""

    position: int
    block: Block | None  # None if it parts nowhere, but another request has used the cache since


def compare(before: Sequence[Block], after: Sequence[Block]) -> Changes:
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
    return Changes(tuple(added), tuple(dropped), tuple(rewritten))


def prefix_break(earlier: Call, call: Call) -> PrefixBreak | None:
    ids = call.prompt.ids[:-1]  # the last token is always read
    shared = shared_start(earlier.ids, ids)
    if call.cache.reused < shared:
        return PrefixBreak(call.cache.reused, None)
    if shared == min(len(earlier.ids), len(ids)):
        return None
    return PrefixBreak(shared, call.prompt.parts[call.prompt.locate(shared)[0]].block)
