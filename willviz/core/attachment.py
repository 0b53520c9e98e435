"""A document that the user attached. To the model it is only more text in the prompt."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from willviz.core.blocks import Block

LONGEST_PASSAGE = 400  # characters
_SHORTEST_PASSAGE = 80  # so that a heading stays with what it heads
# Where a passage may end, from the best place to the worst: a paragraph, sentence, line or word.
_ENDS = (r"\n\s*\n", r"[.!?][\"”’)]*\s|[。！？؟।]", r"\n", r"\s")


@dataclass(frozen=True)
class Attachment:
    """It goes with every message: whole, or as the few passages that best match the message."""

    name: str  # of its file, without the folder
    text: str
    in_passages: bool = False

    def __reduce__(self) -> tuple[object, ...]:
        return Attachment, (self.name, self.text, self.in_passages)  # without what is cached

    @cached_property
    def block(self) -> Block:
        return Block("system", self.text, "attached", "attachment", self.name)

    @cached_property
    def passages(self) -> tuple[Block, ...]:
        return tuple(replace(self.block, text=text) for text in split(self.text))


def split(text: str) -> Iterator[str]:
    """Every word is in exactly one passage. Files name passages by their place in this order."""
    start = 0
    while start < len(text):
        stop = _end_of_passage(text, start)
        if passage := text[start:stop].strip():
            yield passage
        start = stop


def _end_of_passage(text: str, start: int) -> int:
    paragraph, *others = map(re.compile, _ENDS)
    least, most = start + _SHORTEST_PASSAGE, start + LONGEST_PASSAGE
    if found := paragraph.search(text, least, most):
        return found.end()
    if most >= len(text):
        return len(text)
    ends = ([each.end() for each in end.finditer(text, least, most)] for end in others)
    return next(filter(None, ends), [most])[-1]
