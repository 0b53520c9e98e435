"""Counts each block's tokens once, so that trying another budget takes only addition."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

from willviz.core.blocks import Block, in_one_reply
from willviz.core.prompt.prompt import CachingValue, Part, Placed, Stack
from willviz.core.prompt.source import OPEN, TEMPLATE, Source

_Tokenize = Callable[[Sequence[tuple[Source, Block]], str], Stack]  # a template's, given the date
_Map = Callable[..., Iterable[dict[Block, Part]]]  # `map`, or a pool's

_QUESTION, _ANSWER, _RESULT = Block("user", "?"), Block("assistant", "!"), Block("tool", "0")
_IN_ONE_CHAT = 50  # blocks; each rendering has a fixed cost, and some templates are quadratic


@lru_cache(maxsize=32_768)  # a long import is shown before any of it has been counted
def _unmeasured(block: Block) -> Part:
    return Part(block, (), (), 0, 0, "", block.text, "")


_NO_OPENING = _unmeasured(Block("assistant", "", "template"))


@dataclass(frozen=True)
class Frame:
    """What a template puts around the blocks."""

    opening: Part = _NO_OPENING  # the open assistant block
    added: Part | None = None  # what it puts first when no system block leads


@dataclass(frozen=True, eq=False)
class TokenCounts(CachingValue):
    """Exact for templates that write each block the same wherever it stands, such as ChatML."""

    frame: Frame = field(default_factory=Frame)
    parts: Mapping[Block, Part] = field(default_factory=dict)

    def including(self, parts: Iterable[Part]) -> "TokenCounts":
        return TokenCounts(self.frame, {**self.parts, **{part.block: part for part in parts}})

    def part(self, block: Block) -> Part:
        """A block that hasn't been measured yet has no tokens."""
        return self.parts.get(block) or _unmeasured(block)

    def parts_of(self, blocks: Sequence[Block]) -> list[Part]:
        """The blocks as neighbours: those of one reply share one pair of markers."""
        known = zip(map(self.parts.get, blocks), blocks, strict=True)
        parts = [part or _unmeasured(block) for part, block in known]
        calls = [at for at, block in enumerate(blocks) if block.kind == "tool_call"]
        beside = {at for call in calls for at in (call, call + 1) if 0 < at < len(blocks)}
        joined = {at for at in beside if in_one_reply(blocks[at - 1], blocks[at])}
        for at in joined.union(at - 1 for at in joined):
            if parts[at].ids:
                key = blocks[at], at in joined, at + 1 in joined
                if key not in self._within_replies:
                    self._within_replies[key] = _within_reply(parts[at], *key[1:])
                parts[at] = self._within_replies[key]
        return parts

    def part_among(self, blocks: Sequence[Block], at: int) -> Part:
        """One block of a history, at the size that it has beside its neighbours."""
        start = max(0, at - 1)
        return self.parts_of(blocks[start : at + 2])[at - start]

    @cached_property
    def _within_replies(self) -> dict[tuple[Block, bool, bool], Part]:
        return {}

    def tokenize_blocks(self, blocks: Sequence[tuple[Source, Block]]) -> Stack:
        parts = self.parts_of([block for _, block in blocks])
        stack = [Placed(source, part) for (source, _), part in zip(blocks, parts, strict=True)]
        if self.frame.added and not (blocks and blocks[0][1].role == "system"):
            stack.insert(0, Placed(TEMPLATE, self.frame.added))
        return (*stack, Placed(OPEN, self.frame.opening))


def _within_reply(part: Part, follows: bool, is_followed: bool) -> Part:
    """Without the markers on a side where its reply goes on. A line break parts two blocks."""
    gap = int(follows and part.tail > 0 and part.pieces[-1] == b"\n")
    kept = slice(part.head if follows else 0, part.tokens - (part.tail if is_followed else 0))
    line_break = slice(part.tokens - gap, None)
    part = replace(
        part,
        ids=part.ids[line_break] + part.ids[kept],
        pieces=part.pieces[line_break] + part.pieces[kept],
    )
    if follows:
        part = replace(part, head=gap, opener="\n" if gap else "")
    return replace(part, tail=0, closer="") if is_followed else part


def measure_frame(tokenize: _Tokenize, day: str) -> Frame:
    parts = dict(tokenize([(0, _QUESTION)], day))
    return Frame(parts[OPEN], parts.get(TEMPLATE))


def measure(tokenize: _Tokenize, blocks: Sequence[Block], day: str, each: _Map = map) -> list[Part]:
    """Each block's tokens, as it is written in the middle of a chat; a system block, at its top."""
    parts = {
        block: dict(tokenize([(0, block), (1, _QUESTION)], day))[0]
        for block in blocks
        if block.role == "system"
    }
    others = [block for block in blocks if block not in parts]
    chats = [others[at : at + _IN_ONE_CHAT] for at in range(0, len(others), _IN_ONE_CHAT)]
    for measured in each(lambda chat: _in_one_chat(tokenize, chat, day), chats):
        parts |= measured
    return [parts[block] for block in blocks]


def _in_one_chat(tokenize: _Tokenize, blocks: Sequence[Block], day: str) -> dict[Block, Part]:
    """A template may treat the first or last of a role apart, and none of these is either.

    No two are neighbours, since one's last character can join the next one's marker.
    """
    chat, places = [_QUESTION, _ANSWER, _RESULT, _ANSWER], {}
    for block in blocks:
        turn = [_QUESTION, block, _QUESTION] if block.role == "assistant" else [block]
        places[block] = len(chat) + len(turn) // 2
        chat += [*turn, _ANSWER]
    written = dict(tokenize(list(enumerate([*chat, _QUESTION])), day))
    return {block: written[at] for block, at in places.items()}
