"""Tokenizes a rendered prompt as one text, and remembers where each token came from.

Tokenizing markers and content apart would give wrong ids: a marker's last newline and a
message's first can be one token. So the text is split only at control tokens.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Container
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate

from willviz.core.blocks import Block
from willviz.core.prompt.prompt import Part
from willviz.engine.vocabulary import Vocabulary

_LONGEST_REMEMBERED = 20_000  # characters
_BLANKS = " \t\n\r\v\f"


@dataclass(frozen=True)
class Tokens:
    text: str
    ids: list[int]
    pieces: list[bytes]
    starts: list[int]  # the character in which each token begins

    def boundary_before(self, position: int) -> int:
        """The nearest place, at or before a position, where no token is cut in two."""
        if position >= len(self.text):
            return len(self.text)
        index = bisect_right(self.starts, position)
        return self.starts[index - 1] if index else 0

    def part(self, block: Block, at: int, start: int, stop: int, end: int, note: str = "") -> Part:
        """The tokens that begin in text[at:end]. One that reaches into [start:stop] is content."""
        first, after, last = (bisect_left(self.starts, place) for place in (at, stop, end))
        content = max(first, bisect_left(self.starts, self.boundary_before(start)))
        if start == stop:
            content = after
        body = self.text[start:stop]
        return Part(
            block,
            ids=tuple(self.ids[first:last]),
            pieces=tuple(self.pieces[first:last]),
            head=content - first,
            tail=last - after,
            opener=self.text[at:start],
            body=block.text if body == block.text else body,
            closer=self.text[stop:end],
            note=note,
        )


class Tokenizer:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        longest_first = sorted(vocabulary.controls, key=len, reverse=True)
        self.control = re.compile("|".join(map(re.escape, longest_first)) or "(?!)")
        self._remembered = lru_cache(maxsize=2048)(self._plain)

    def tokenize(self, text: str, typed: Container[int] = ()) -> Tokens:
        """A control token that begins at a `typed` position stays text."""
        ids: list[int] = []
        starts: list[int] = []
        cursor = 0
        eaten = False
        matches = [m for m in self.control.finditer(text) if m.start() not in typed]
        for match in [*matches, None]:
            control = self._vocabulary.controls[match[0]] if match else None
            whole = text[cursor : match.start() if match else None]
            plain = whole.lstrip(_BLANKS) if eaten else whole
            offset = cursor + len(whole) - len(plain)
            if control and control.eats_left:
                plain = plain.rstrip(_BLANKS)
            short = len(plain) <= _LONGEST_REMEMBERED
            plain_ids, plain_starts = self._remembered(plain) if short else self._plain(plain)
            ids += plain_ids
            starts += [offset + start for start in plain_starts]
            if match and control:
                ids.append(control.id)
                starts.append(match.start())
                cursor, eaten = match.end(), control.eats_right
        pieces = [self._vocabulary.piece(token) for token in ids]
        return Tokens(text, ids, pieces, starts)

    def _plain(self, text: str) -> tuple[list[int], list[int]]:
        ids = self._vocabulary.encode(text) if text else []
        starts: list[int] = []
        data, cursor = text.encode(), 0
        for token in ids:
            piece = self._vocabulary.piece(token)
            if not data.startswith(piece, cursor):
                # SentencePiece puts a space in front of a text, and reads a typed ▁ as a space.
                spellings = piece.replace(b" ", "▁".encode()), piece.removeprefix(b" ")
                piece = next((s for s in spellings if data.startswith(s, cursor)), piece)
            # The pieces spell the text, except that a vocabulary may lack a byte and skip it.
            found = data.find(piece, cursor, cursor + len(piece) + 256)
            starts.append(min(max(found, cursor), len(data) - 1))
            cursor = found + len(piece) if found >= 0 else cursor
        if not text.isascii():
            character_at = list(accumulate(byte & 0xC0 != 0x80 for byte in data))
            starts = [character_at[start] - 1 for start in starts]
        return ids, starts
