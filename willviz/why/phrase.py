"""Finds a phrase in text that may spell it with the escapes of JSON or HTML, however nested."""

import re
from collections.abc import Iterator
from unicodedata import normalize

from willviz.why.facts import mentions

_SLASHES = r"\\{1,16}"  # JSON inside JSON doubles them
_SPACE = rf"(?:\s|{_SLASHES}(?:[nrtf]|u(?:000[9aAdD]|00[2aA]0|202[89fF]))|&nbsp;)+"
_ENTITIES = {"&": "amp|#38", '"': "quot|#34", "'": "apos|#39|#x27", "<": "lt", ">": "gt"}
_ESCAPE = re.compile(rf"{_SLASHES}(?:u([0-9a-fA-F]{{4}})|([nrtf])|(?=[\"/]))")
_ESCAPED_ASCII = re.compile(r"\\u00(?:3\d|[4-7])")
_AROUND = 24  # characters, enough to hold the one before a copy or after it however it is spelt


def unescaped(text: str) -> str:
    """For reading: a line break becomes a space."""

    def character(found: re.Match[str]) -> str:
        return chr(int(found[1], 16)) if found[1] else " " if found[2] else ""

    plain = _ESCAPE.sub(character, text)
    return plain.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


class Phrase:
    """It matches whole words, in any letter case."""

    def __init__(self, text: str) -> None:
        self.text = normalize("NFC", text)  # macOS writes an accent apart from its letter
        self._words = sorted(set(re.findall(r"\w+", self.text.lower())), key=len, reverse=True)
        self._is_ascii = all(word.isascii() for word in self._words)
        self._usual, self._thorough = (_pattern(self.text, plain) for plain in (True, False))

    def spans(self, text: str) -> Iterator[tuple[int, int]]:
        """No encoder escapes a plain letter, so the pattern that allows for it is seldom needed."""
        pattern, at = self._usual, 0
        if _ESCAPED_ASCII.search(text):
            pattern = self._thorough
        elif not self._may_be_in(text):
            return
        while found := pattern.search(text, at):
            start, stop = found.span()
            before, after = text[max(0, start - _AROUND) : start], text[stop : stop + _AROUND]
            if self._is_whole(before, after) or self._is_whole(unescaped(before), after):
                yield start, stop
            at = start + 1

    def is_in(self, text: str) -> bool:
        return next(self.spans(text), None) is not None

    def _is_whole(self, before: str, after: str) -> bool:
        copies = mentions(before + self.text + unescaped(after), self.text)
        return any(start == len(before) for start, _ in copies)

    def _may_be_in(self, text: str) -> bool:
        """Looking for each word first is many times quicker than a pattern."""
        if not self._is_ascii and "\\u" in text:
            return True
        lowered = (text if self._is_ascii else normalize("NFC", text)).lower()
        return all(word in lowered for word in self._words)


def _pattern(text: str, letters_are_plain: bool) -> re.Pattern[str]:
    def spelt(piece: str) -> str:
        is_plain = letters_are_plain and piece.isascii() and piece.isalnum()
        return piece if is_plain else _spellings(piece)

    words = ("".join(map(spelt, re.findall(r"\\+|.", word))) for word in text.split())
    return re.compile(_SPACE.join(words) or "(?!)", re.IGNORECASE)


def _spellings(character: str) -> str:
    if character.startswith("\\"):
        return r"(?:\\(?:u005[cC])?){1,64}"
    cases = {character, *(c for c in (character.lower(), character.upper()) if len(c) == 1)}
    forms = sorted({normalize(form, case) for case in cases for form in ("NFC", "NFD")} | cases)
    ways = ["".join(f"(?:{re.escape(c)}|{_in_json(c)})" for c in form) for form in forms]
    if character in '"/':
        ways.append(_SLASHES + character)
    if character in _ENTITIES:
        ways.append(f"&(?:amp;)?(?:{_ENTITIES[character]});")
    # Several ways can match the same text, and trying each again would take exponential time.
    return f"(?>{'|'.join(sorted(ways, key=len, reverse=True))})"


def _in_json(character: str) -> str:
    units = character.encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
    return "".join(f"{_SLASHES}u{unit}" for unit in units)
