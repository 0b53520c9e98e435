"""Tokenizes a rendered prompt as one text, and finds which block each token came from.

Tokenizing markers and content apart would give wrong ids: a marker's last newline and a
message's first can be one token. So the text is split only at control tokens.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import accumulate, islice
from os.path import commonprefix

import numpy as np

from willviz.core.blocks import Block
from willviz.core.prompt.prompt import Part
from willviz.engine.template import renderer, sandbox
from willviz.engine.vocabulary import Vocabulary

TextSpan = tuple[int, int]  # characters of the rendered text

_LONGEST_REMEMBERED = 20_000  # characters
_BLANKS = " \t\n\r\v\f"


@dataclass(frozen=True)
class TokenizedText:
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
        self._piece = cache(vocabulary.piece)
        self._remembered = lru_cache(maxsize=2048)(self._plain)

    def tokenize(self, text: str, typed: Container[int] = ()) -> TokenizedText:
        """A control token that begins at a `typed` position stays text."""
        ids: list[int] = []
        pieces: list[bytes] = []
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
            run = self._remembered(plain) if short else self._plain(plain)
            ids += run.ids
            pieces += run.pieces
            starts += map(offset.__add__, run.starts)
            if match and control:
                ids.append(control.id)
                pieces.append(self._piece(control.id))
                starts.append(match.start())
                cursor, eaten = match.end(), control.eats_right
        return TokenizedText(text, ids, pieces, starts)

    def _plain(self, text: str) -> TokenizedText:
        ids = self._vocabulary.encode(text) if text else []
        pieces, data = list(map(self._piece, ids)), text.encode()
        if b"".join(pieces) == data and all(pieces):
            starts = list(accumulate(map(len, pieces), initial=0))[:-1]
        else:
            starts = _found_in(data, pieces)
        if not text.isascii():
            begins_a_character = np.frombuffer(data, np.uint8) & 0xC0 != 0x80
            starts = (np.cumsum(begins_a_character)[starts] - 1).tolist()
        return TokenizedText(text, ids, pieces, starts)


def _found_in(data: bytes, pieces: Sequence[bytes]) -> list[int]:
    """Where each piece begins, if together they don't spell the text exactly."""
    starts, cursor = [], 0
    for piece in pieces:
        if not data.startswith(piece, cursor):
            # SentencePiece puts a space in front of a text, and reads a typed ▁ as a space.
            spellings = piece.replace(b" ", "▁".encode()), piece.removeprefix(b" ")
            piece = next((s for s in spellings if data.startswith(s, cursor)), piece)
        # A vocabulary may lack a byte, and skip it.
        found = data.find(piece, cursor, cursor + len(piece) + 256)
        starts.append(min(max(found, cursor), len(data) - 1))
        cursor = found + len(piece) if found >= 0 else cursor
    return starts


class Sentinels:
    """Finds each block in a rendered prompt, whatever the template did to it.

    The chat is rendered a second time with sentinels in it: characters that no block uses. Where
    they come out shows where each content lies, and which control tokens a person only typed.
    """

    def __init__(
        self, texts: Sequence[str], control: re.Pattern[str], trusted: Mapping[int, Container[str]]
    ) -> None:
        """`trusted` names, by index, the control tokens that a text may really hold."""
        self._texts, self._control, self._trusted = texts, control, trusted
        used = set("".join(text for text in texts if not text.isascii()))
        unused = (chr(code) for code in range(0x10FFFD, 0x80, -1) if chr(code) not in used)
        self.spare, self._begin, self._end, self._quote, self._unquote = islice(unused, 5)
        ends = self._begin + self._end
        self._any = re.compile(f"([{ends}][0-9]{{1,9}}[{ends}]|[{self._quote}{self._unquote}])")

    def rendering(self, render: Callable[[Sequence[str]], str], text: str) -> str:
        """The chat with sentinels: if it can be had, one that is exactly `text` without them."""
        contents = [self._enclose(index, plain) for index, plain in enumerate(self._texts)]
        marked = render(contents)
        if self._any.sub("", marked) == text:
            return marked
        # A template that skips empty messages doesn't skip marked ones.
        for is_kept in (str, str.strip):
            pairs = zip(contents, self._texts, strict=True)
            fewer = render([content if is_kept(plain) else plain for content, plain in pairs])
            if self._any.sub("", fewer) == text:
                return fewer
        return marked

    def _enclose(self, index: int, text: str) -> str:
        trusted = self._trusted.get(index, ())
        # Blanks stay outside the sentinels, where a template that trims can reach them.
        lead, inner, trail = _blanks_apart(text)
        inner = self._control.sub(
            lambda m: m[0] if m[0] in trusted else self._quote + m[0] + self._unquote, inner
        )
        return f"{lead}{self._begin}{index}{self._begin}{inner}{self._end}{index}{self._end}{trail}"

    def find(self, marked: str, text: str) -> tuple[dict[int, TextSpan], set[int]]:
        """In `text`: each content's span, none overlapping, and where typed controls begin."""
        ends = self._begin + self._end
        pieces = self._any.split(marked)
        between, found = pieces[::2], pieces[1::2]
        positions, unmarked = list(accumulate(map(len, between))), "".join(between)
        if unmarked != text:  # a template may react to the sentinels
            positions = sandbox.run(renderer.align, positions, unmarked, text)
        starts: dict[int, int] = {}
        stops: dict[int, int] = {}
        typed, quotes = set(), [self._quote, self._unquote]
        for index, sentinel in enumerate(found):
            if sentinel[0] in ends:
                edges = starts if sentinel[0] == self._begin else stops
                edges.setdefault(int(sentinel[1:-1]), positions[index])
            # A template that cuts at a typed token leaves one quote beside a marker of its own.
            elif found[index : index + 2] == quotes and self._control.fullmatch(between[index + 1]):
                typed.add(positions[index])
        return self._spans(starts, stops, text), typed

    def _spans(
        self, starts: dict[int, int], stops: dict[int, int], text: str
    ) -> dict[int, TextSpan]:
        spans: dict[int, TextSpan] = {}
        cursor = 0
        for index in sorted(stops.keys() & range(len(self._texts)), key=lambda i: (stops[i], i)):
            lead, inner, trail = _blanks_apart(self._texts[index])
            stop = max(cursor, stops[index])
            start = starts.get(index)
            if start is None:  # a template that strips old reasoning strips the first one too
                kept = commonprefix([text[cursor:stop][::-1], inner[::-1]])[::-1]
                start = stop - len(re.sub(r"^([^\s>]*>)?\s*", "", kept))
            start = min(stop, max(cursor, start))
            start -= len(lead) if text.endswith(lead, cursor, start) else 0
            stop += len(trail) if text.startswith(trail, stop) else 0
            spans[index] = (start, stop)
            cursor = stop
        return spans


def _blanks_apart(text: str) -> tuple[str, str, str]:
    lead, inner = len(text) - len(text.lstrip()), text.strip()
    return text[:lead], inner, text[lead + len(inner) :]
