"""Tells whether a saved chat's text was edited by hand, which leaves its token ids as they were."""

import json
import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from willviz.core.calls import Call, spoken
from willviz.core.conversation.document import Document
from willviz.core.prompt.prompt import Part

_NOT_A_WORD = re.compile(r"\W+")


def checksum(pieces: Sequence[Mapping[Any, str]]) -> int:
    """Of each model's table of token texts. Replacing a word everywhere changes those too."""
    tables = [sorted((int(id), text) for id, text in table.items()) for table in pieces]
    return zlib.crc32(json.dumps(tables).encode())


def text_differs_from_ids(document: Document) -> bool:
    """Only letters and digits are compared: tokenizers add and drop blanks and control bytes."""
    replies = [(node.block.text, node.call) for node in document.chat.nodes if node.call]
    parts = [part for _, call in replies for part in _parts(call)]
    if frame := document.token_counts.frame:
        parts += filter(None, (frame.opening, frame.added))
    distinct = {id(part): part for part in (*parts, *document.token_counts.parts.values())}
    return any(map(_part_differs, distinct.values())) or not all(
        _within(spoken(call.steps), text) for text, call in replies
    )


def _parts(call: Call) -> Iterator[Part]:
    return (part for each in (*call.before, call) for _, part in each.prompt.stack)


def _letters(text: str) -> str:
    return _NOT_A_WORD.sub("", text)


def _within(some: str, whole: str) -> bool:
    """Whether `some` is `whole`, or what is left of it once a template has cut pieces out."""
    if some in whole:
        return True
    remaining = iter(whole)
    return all(letter in remaining for letter in _letters(some))


def _part_differs(part: Part) -> bool:
    spelt = b"".join(part.pieces).decode("utf-8", "replace")
    if spelt != part.text and _letters(spelt) != _letters(part.text):
        return True
    is_message = part.block.kind == "message" and part.block.role != "tool"
    return is_message and not _within(part.body, part.block.text)
