"""What willviz knows of the words of a chat's language. resources/words/en.toml explains each."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, Literal, NamedTuple

ListName = Literal[
    "common",
    "whole",
    "also_names",
    "framing",
    "about_user",
    "denies",
    "changes",
    "adds",
    "refers_back",
    "joins",
    "not_numbers",
]
PatternName = Literal[
    "asks", "asks_advice", "asks_name", "surely_gives_name", "owner", "no_noun", "instruction"
]
Saying = Literal["name_question", "name_answer", "quoted", "nothing", "go_on", "system", "agreed"]

OTHER = "other"  # the code that stands for every language without a file
IDEOGRAPHIC = "\u3040-\u30ff\u3400-\u9fff"

_NEVER = "(?!)"
_WORD = rf"[{IDEOGRAPHIC}]|[^\W_{IDEOGRAPHIC}]+"  # slow to compile, so left to first use
_RUN = rf"[{IDEOGRAPHIC}]+|[^\W_{IDEOGRAPHIC}]+"


def plain_words(text: str) -> list[str]:
    """Chinese and Japanese put no spaces between words, so there each character is one."""
    return re.findall(_WORD, text.casefold())


def is_ideographic(word: str) -> bool:
    return not word.isascii() and bool(re.match(f"[{IDEOGRAPHIC}]", word))


def pairs(run: str) -> list[str]:
    """Each two neighbouring characters, which is what most Chinese words are. One stays alone."""
    return [run[at : at + 2] for at in range(max(1, len(run) - 1))]


def unaccented(text: str) -> str:
    """Only Latin letters lose their accents."""
    bare = re.sub(r"(?<=[A-Za-z])[\u0300-\u036f]+", "", unicodedata.normalize("NFD", text))
    return unicodedata.normalize("NFC", bare)


class Kind(NamedTuple):
    """A kind of question, such as "where", and what its answer looks like."""

    asked: str
    lead: str
    fact: str = ""

    def allows(self, question: str, lead: str, fact: str) -> bool:
        checks = zip(self, (question, lead, fact), strict=True)
        asked, *fits = (re.search(pattern, text, re.IGNORECASE) for pattern, text in checks)
        return not asked or all(fits)


class Lexicon:
    """A pattern is compiled when it is first used."""

    def __init__(self, code: str, data: Mapping[str, Any], english: "Lexicon | None") -> None:
        self.code, self._data, self._english = code, data, english
        self.script: str = data.get("script", "")
        self.spaced: bool = data.get("spaced", True)
        self.signs = frozenset(data["lists"]["signs"].casefold().split())
        self.introductions: list[str] = data.get("names", {}).get("given", [])
        self.kinds = [Kind(**kind) for kind in data.get("kinds", ())]
        forms = data.get("forms", {})
        self.numbers: list[str] = forms.get("numbers", [])
        self.stemmers: dict[str, dict[str, int]] = forms.get("stemmers", {})
        self.name_stemmers: dict[str, int] = forms.get("name_stemmers", {})
        self.own_stemmer: str = forms.get("own_stemmer", "")
        self._listed: dict[tuple[ListName, ...], frozenset[str]] = {}
        self._any_of: dict[tuple[ListName, ...], re.Pattern[str]] = {}

    @property
    def is_known(self) -> bool:
        """Whether the language has a file, so that its telling words can be told from the rest."""
        return self.code != OTHER

    def listed(self, *names: ListName) -> frozenset[str]:
        if names not in self._listed:
            written = " ".join(self._data["lists"].get(name, "") for name in names)
            words = f"{written} {unaccented(written)}".split()
            self._listed[names] = frozenset(word.replace("_", " ") for word in words)
        return self._listed[names]

    def any_of(self, *names: ListName) -> re.Pattern[str]:
        if names not in self._any_of:
            self._any_of[names] = self._matching(self.listed(*names))
        return self._any_of[names]

    def pattern(self, name: PatternName) -> re.Pattern[str]:
        return re.compile(self._data.get("patterns", {}).get(name, _NEVER), re.IGNORECASE)

    def says(self, name: Saying) -> str:
        """Words for a model to read."""
        own: str = self._data.get("says", {}).get(name, "")
        return own or (self._english.says(name) if self._english else "")

    @cached_property
    def common(self) -> frozenset[str]:
        """They match everything, so a question made of them would recall notes at random."""
        return self.listed("common").union(self._english.common if self._english else ())

    def cut(self, word: str, *also: ListName) -> list[str]:
        """A run of characters without spaces falls apart at the common words, and any others."""
        if self.spaced or not is_ideographic(word):
            return [word]
        pieces, start = [], 0
        for found in self.any_of("common", "whole", *also).finditer(word):
            if found[0] not in self.listed("whole"):
                pieces += [word[start : found.start()], found[0]]
                start = found.end()
        return list(filter(None, [*pieces, word[start:]]))

    def telling(self, text: str, *also: ListName) -> list[str]:
        """Its words that aren't common or in those lists, once each and in lower case."""
        common = self.common | self.listed(*also) if also else self.common
        if self.spaced:
            return list(dict.fromkeys(word for word in plain_words(text) if word not in common))
        runs = re.findall(_RUN, text.casefold())
        pieces = (piece for run in runs for piece in self.cut(run, *also) if piece not in common)
        terms = (pairs(piece) if is_ideographic(piece) else [piece] for piece in pieces)
        return list(dict.fromkeys(term for some in terms for term in some))

    def roots(self, words: list[str]) -> list[str]:
        if not self.own_stemmer:
            return words
        from snowballstemmer import stemmer

        distinct = list(set(words))  # stemming is slow, and a long text repeats its words
        roots = dict(zip(distinct, stemmer(self.own_stemmer).stemWords(distinct), strict=True))
        return [roots[word] for word in words]

    def turned_around(self, text: str) -> str:
        """As the listener would say it."""
        other_side: dict[str, str] = self._data.get("other_side", {})
        return self._matching(other_side).sub(lambda f: other_side.get(f[0].lower(), f[0]), text)

    def _matching(self, words: Iterable[str]) -> re.Pattern[str]:
        longest_first = sorted(words, key=lambda word: (-len(word), word))
        either = "|".join(map(re.escape, longest_first)) or _NEVER
        return re.compile(rf"\b(?:{either})\b" if self.spaced else either, re.IGNORECASE)
