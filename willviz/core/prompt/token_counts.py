"""Counts each block's tokens once, so that trying another budget takes only addition."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from willviz.core.blocks import Block
from willviz.core.prompt.prompt import Part, Placed, Stack
from willviz.core.prompt.source import OPEN, TEMPLATE, Source

_Tokenize = Callable[[Sequence[tuple[Source, Block]], str], Stack]  # a template's, given the date

_QUESTION, _ANSWER = Block("user", "?"), Block("assistant", "!")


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
class TokenCounts:
    """Exact for templates that write each block the same wherever it stands, such as ChatML."""

    frame: Frame = field(default_factory=Frame)
    parts: Mapping[Block, Part] = field(default_factory=dict)

    def including(self, parts: Iterable[Part]) -> "TokenCounts":
        return TokenCounts(self.frame, {**self.parts, **{part.block: part for part in parts}})

    def part(self, block: Block) -> Part:
        """A block that hasn't been measured yet has no tokens."""
        return self.parts.get(block) or _unmeasured(block)

    def parts_of(self, blocks: Sequence[Block]) -> list[Part]:
        known = zip(map(self.parts.get, blocks), blocks, strict=True)
        return [part or _unmeasured(block) for part, block in known]

    def tokenize_blocks(self, blocks: Sequence[tuple[Source, Block]]) -> Stack:
        stack = [Placed(source, self.part(block)) for source, block in blocks]
        if self.frame.added and not (blocks and blocks[0][1].role == "system"):
            stack.insert(0, Placed(TEMPLATE, self.frame.added))
        return (*stack, Placed(OPEN, self.frame.opening))


def measure_frame(tokenize: _Tokenize, day: str) -> Frame:
    parts = dict(tokenize([(0, _QUESTION)], day))
    return Frame(parts[OPEN], parts.get(TEMPLATE))


def measure(tokenize: _Tokenize, blocks: Sequence[Block], day: str) -> list[Part]:
    """Each block's tokens, as it is written in the middle of a chat; a system block, at its top."""
    parts = []
    for block in blocks:
        earlier = {"system": [], "assistant": [_QUESTION]}.get(block.role, [_QUESTION, _ANSWER])
        later = [_QUESTION] if block.role in ("system", "assistant") else []
        chat = list(enumerate([*earlier, block, *later]))
        parts.append(dict(tokenize(chat, day))[len(earlier)])
    return parts
