"""Tells whether a text repeats something of a private note."""

import re
import unicodedata
from collections.abc import Iterable

from willviz.core.prompt.bm25 import telling_words

_LETTERS_OR_DIGITS = re.compile(r"\d+|\D+")
_ROOT = 4  # letters in which "diagnosis" and "diagnosed" agree
_SHORTEST_PART = 3  # characters that count inside a longer word or number


def _words(text: str) -> list[str]:
    """Without case or accents, and with "ZEBRA7731" as two."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    return [part for word in telling_words(plain) for part in _LETTERS_OR_DIGITS.findall(word)]


def _root(word: str) -> str:
    return word if word.isdecimal() else word.removesuffix("s")[:_ROOT] or word


class SecretWords:
    """The words of some notes, less those that a reader is shown anyway. It errs towards hiding."""

    def __init__(self, notes: Iterable[str], shown: Iterable[str]) -> None:
        noted = {word for note in notes for word in _words(note)}
        self._shown = {word for text in shown for word in _words(text)} if noted else set()
        self._secret = {
            word
            for word in noted
            if self._shown.isdisjoint((word, f"{word}s", word.removesuffix("s")))
        }
        self._roots = set(map(_root, self._secret))

    def are_in(self, text: str) -> bool:
        if not self._secret:
            return False
        words = [word for word in _words(text) if word not in self._shown]
        if not self._roots.isdisjoint(map(_root, words)):
            return True
        digits = "".join(filter(str.isdecimal, text))  # "77 31" gives 7731 away
        unfinished = _words(re.split(r"\W", text[-100:])[-1])[-1:]  # a reply can stop in a word
        return any(
            (len(secret) >= _SHORTEST_PART and secret.isdecimal() and secret in digits)
            or any(len(word) >= _SHORTEST_PART and _overlap(word, secret) for word in words)
            or any(secret.startswith(word) and word in words for word in unfinished)
            for secret in self._secret
        )


def _overlap(word: str, secret: str) -> bool:
    """Part of a secret number, or a longer word that holds a long secret one."""
    return word in secret if word.isdecimal() else len(secret) > _ROOT and secret in word
