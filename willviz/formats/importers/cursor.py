"""A streaming reader that takes a line or a JSON value at a time from text too large to hold."""

import json
import re
from collections.abc import Iterator
from itertools import chain

from willviz.core.errors import Refusal
from willviz.core.language import one_of, tr
from willviz.formats.importers import limits

# Not strict: a raw tab or line break inside a string can mean only itself.
_DECODER = json.JSONDecoder(strict=False)
# Joining files leaves byte-order marks between values, and DOS tools end a file with ^Z.
_SPACE = re.compile("[ \t\r\n\ufeff\x1a]*")
_LINE_END = re.compile("\r\n?|\n")
# A number, word or escape that the buffer cuts short goes wrong no further than this from the cut.
_EDGE = 16


def whole_object(line: str) -> dict[str, object] | None:
    """The JSON object that fills a line, if one does."""
    try:
        value, end = _DECODER.raw_decode(line)
    except (ValueError, RecursionError):
        return None
    return value if end == len(line) and isinstance(value, dict) else None


class JsonCursor:
    def __init__(self, chunks: Iterator[str], line: int = 1) -> None:
        self._chunks = chunks
        self._text = ""
        self._at = 0
        self._dropped = 0
        self._line = line  # of the character at `_counted`
        self._counted = 0

    @property
    def offset(self) -> int:
        return self._dropped + self._at

    @property
    def line(self) -> int:
        self._line += self._text.count("\n", self._counted, self._at)
        self._counted = self._at
        return self._line

    def ahead(self, count: int) -> str:
        """The next `count` characters, or all that are left. The cursor stays."""
        while len(self._text) - self._at < count and self._grow():
            pass
        return self._text[self._at : self._at + count]

    def skip(self, count: int) -> None:
        self._at += count

    def peek(self) -> str:
        """Moves past white space to the next character, which is "" at the end."""
        while True:
            space = _SPACE.match(self._text, self._at)
            self._at = space.end() if space else self._at
            if self._at < len(self._text) or not self._grow():
                return self._text[self._at : self._at + 1]

    def take(self, expected: str) -> str:
        """The next character, which must be one of those expected."""
        found = self.peek()
        if not found or found not in expected:
            raise self._broken(tr("expecting {signs}", signs=one_of(map(repr, expected))), self._at)
        self._at += 1
        return found

    def take_line(self) -> str:
        while not (end := _LINE_END.search(self._text, self._at)) and self._grow():
            pass
        start, self._at = self._at, end.start() if end else len(self._text)
        return self._text[start : self._at]

    def take_lines(self) -> Iterator[tuple[int, str]]:
        """All the lines that are left, with their numbers."""
        number, begun = self.line, list[str]()
        rest, self._dropped, self._text = self._text[self._at :], self.offset, ""
        self._at = self._counted = held = 0
        after_return = False
        for chunk in chain([rest], self._chunks, ["\n"]):
            text = chunk.removeprefix("\n") if after_return else chunk
            after_return = chunk.endswith("\r")
            if "\r" in text:
                text = text.replace("\r\n", "\n").replace("\r", "\n")
            start = 0
            while (end := text.find("\n", start)) >= 0:
                line = text[start:end]
                if begun:
                    line, begun, held = "".join([*begun, line]), [], 0
                self._dropped += len(line) + 1
                yield number, line
                number, start = number + 1, end + 1
            begun.append(text[start:])
            held += len(begun[-1])
            limits.check(held, limits.CHAT_CHARACTERS, "json")

    def take_value(self) -> object:
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                unclosed = error.msg.startswith("Unterminated")
                if (unclosed or error.pos + _EDGE > len(self._text)) and self._grow():
                    continue
                said = error.msg[0].lower() + error.msg[1:]  # Python's own words
                why = tr("a string is never closed") if unclosed else said
                raise self._broken(why, error.pos) from None
            except RecursionError:
                raise Refusal(
                    tr("the JSON from line {line} is nested too deeply", line=self.line)
                ) from None
            except ValueError:
                raise Refusal(
                    tr("the JSON from line {line} has too long a number", line=self.line)
                ) from None
            if end + _EDGE <= len(self._text) or not self._grow():
                self._at = end
                return value

    def _grow(self) -> bool:
        """Doubles what lies ahead, so that trying a value again costs linear time in all."""
        held = len(self._text) - self._at
        limits.check(held, limits.CHAT_CHARACTERS, "json")
        wanted = min(held, limits.CHAT_CHARACTERS - held)
        more, size = [], 0
        for chunk in self._chunks:
            more.append(chunk)
            size += len(chunk)
            if size > wanted:
                break
        if size:
            self._line, self._dropped = self.line, self.offset
            self._text = "".join([self._text[self._at :], *more])
            self._at = self._counted = 0
        return size > 0

    def _broken(self, why: str, position: int) -> Refusal:
        line = self.line + self._text.count("\n", self._at, position)
        near = self._text[position : position + 24]
        if not near.strip():
            return Refusal(tr("the JSON is broken at line {line}: it ends too early", line=line))
        near = near.strip().splitlines()[0]
        return Refusal(
            tr(
                "the JSON is broken at line {line}: {reason}, at {near}",
                line=line,
                reason=why,
                near=repr(near),
            )
        )
