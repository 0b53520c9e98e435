"""Tells whether a text repeats something of a private note.

Only the common words of English are passed over. Those of another language count as secret, since
a wrong guess at a note's language must not let a word out.
"""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from itertools import pairwise

from willviz.core.chat_language import english
from willviz.core.lexicon import IDEOGRAPHIC, pairs

_LETTERS_OR_DIGITS = re.compile(r"\d+|\D+")
_CLAUSE_END = re.compile(r'[.!?:;\n"“”()*]')
_WORD = rf"[{IDEOGRAPHIC}]+|[^\W_{IDEOGRAPHIC}]+"
_ROOT = 4  # letters in which "diagnosis" and "diagnosed" agree
_SHORTEST_PART = 3  # characters that count inside a longer word or number
_SHORTEST_START = 2  # characters that count as the start of a word, where a reply stops


def _without_accents(text: str) -> str:
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))


def _words(text: str) -> list[str]:
    """Without case, accents or common words, and with "ZEBRA7731" as two."""
    words = english().telling(_without_accents(text))
    return [part for word in words for part in _LETTERS_OR_DIGITS.findall(word)]


def _clauses(*texts: str) -> list[list[str]]:
    """Every word, as it was written."""
    clauses = _CLAUSE_END.split(_without_accents("\n".join(texts)))
    return [words for clause in clauses if (words := re.findall(_WORD, clause))]


def _is_common(word: str) -> bool:
    return not english().telling(word)


def _names(clause: list[str], first: int) -> set[str]:
    """A word that stands alone, or those from the `first` on that have a capital."""
    capitalised = [word for word in clause[first:] if word[0].isupper()]
    return {word.casefold() for word in (capitalised if clause[1:] else clause)} - {"i"}


def _pairs(clause: list[str]) -> Iterator[tuple[str, str]]:
    return pairwise(map(str.casefold, clause))


def _character_pairs(*texts: str) -> set[str]:
    """The user may have typed each character of a Chinese secret, in other words."""
    runs = re.findall(f"[{IDEOGRAPHIC}]{{2,}}", _without_accents("\n".join(texts)))
    return {pair for run in runs for pair in pairs(run)}


def _root(word: str) -> str:
    return word if word.isdecimal() else word.removesuffix("s")[:_ROOT] or word


class _CommonSecrets:
    """The common words of some notes that still say something, as in "My son is called Will".

    Such a word counts where it is written as a name, or beside the same word as in its note.
    """

    def __init__(self, notes: list[list[str]], typed: list[list[str]]) -> None:
        known = {word.casefold() for clause in typed for word in clause}
        self._names: set[str] = set()
        self._phrases: set[tuple[str, str]] = set()
        for clause in notes:
            ends = {clause[0].casefold(), clause[-1].casefold()}
            # At the start of a sentence, a capital doesn't tell a name.
            also_names = ends & english().listed("also_names")
            self._names.update(filter(_is_common, _names(clause, 1)), also_names)
            for pair in _pairs(clause):
                common = [*filter(_is_common, pair)]
                if len(common) == 1 and common[0] not in known:
                    self._phrases.add(pair)
            if _is_common(clause[-1]):  # a sentence mostly ends with what it has to tell
                self._phrases.update(_pairs(clause[-2:]))
        for clause in typed:
            self._names -= _names(clause, 1)
            self._phrases.difference_update(_pairs(clause))

    def are_in(self, text: str) -> bool:
        return any(
            self._names & _names(clause, 0) or self._phrases.intersection(_pairs(clause))
            for clause in _clauses(text)
        )


class SecretWords:
    """The words of some notes, less those that the user typed. It errs towards hiding."""

    def __init__(self, notes: Collection[str], typed: Iterable[str]) -> None:
        texts = [*typed] if notes else []
        self._common = _CommonSecrets(_clauses(*notes), _clauses(*texts))
        noted = {word for note in notes for word in _words(note)}
        self._typed = {word for text in texts for word in _words(text)}
        self._secret = {
            word
            for word in noted
            if self._typed.isdisjoint((word, f"{word}s", word.removesuffix("s")))
        }
        self._pairs = _character_pairs(*notes) - _character_pairs(*texts)
        self._roots = set(map(_root, self._secret))

    def are_in(self, text: str) -> bool:
        if self._common.are_in(text) or (self._pairs and self._pairs & _character_pairs(text)):
            return True
        if not self._secret:
            return False
        words = [word for word in _words(text) if word not in self._typed]
        if not self._roots.isdisjoint(map(_root, words)):
            return True
        digits = "".join(filter(str.isdecimal, text))  # "77 31" gives 7731 away
        last = _words(re.split(r"\W", text[-100:])[-1])[-1:]  # a reply can stop in a word
        unfinished = [word for word in last if len(word) >= _SHORTEST_START and word in words]
        return any(
            (len(secret) >= _SHORTEST_PART and secret.isdecimal() and secret in digits)
            or any(len(word) >= _SHORTEST_PART and _overlap(word, secret) for word in words)
            or any(map(secret.startswith, unfinished))
            for secret in self._secret
        )


def _overlap(word: str, secret: str) -> bool:
    """Part of a secret number, or a longer word that holds a long secret one."""
    return word in secret if word.isdecimal() else len(secret) > _ROOT and secret in word
