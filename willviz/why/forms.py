"""Finds a fact in any of its forms: "3" as "three", "peanut" as "peanuts", "Москва" as "Москве".

A few words are often too few to tell their language by. So every language of resources/words is
tried, and the rules are stricter where one language's words could pass for another's.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache, partial
from typing import NamedTuple

from willviz.core.chat_language import english, language_of, lexicons, script_of
from willviz.core.lexicon import is_ideographic
from willviz.why.facts import SPACED_WORD, UNSPACED, Spans, mentions

_CHINESE_NUMBER = "[〇零一二两兩三四五六七八九十百千万萬]+"
_WORD = rf"{SPACED_WORD}|{_CHINESE_NUMBER}|[{UNSPACED}]"  # slow to compile, so left to first use
_THOUSANDS = re.compile(r"\d{1,3}(?:([,.])\d{3}(?:\1\d{3})+|,\d{3})")
_BETWEEN_WORDS = re.compile(r"[\s'’.-]*")
_OWN_ROOT = 4  # letters


class _Word(NamedTuple):
    start: int
    stop: int
    written: str
    number: str = ""  # in digits

    def text(self) -> str:
        return self.written

    def nt_separated(self, previous: "_Word") -> bool:
        """Tells text2num that punctuation stands between two words."""
        return self.start - previous.stop > 1

    def not_a_number_part(self) -> bool:
        return False


def forms(text: str, fact: str) -> Spans:
    """Where each copy starts and stops, however it is spelt or inflected."""
    if not (wanted := _fact_words(fact)):
        return mentions(text, fact)
    words = _words(text, any(word.number for word in wanted))
    same = partial(_same, text)
    found: Spans = []
    for at in range(len(words) - len(wanted) + 1):
        if same(wanted[0], words[at]) and not (found and words[at].start < found[-1][1]):
            run = words[at : at + len(wanted)]
            if all(map(same, wanted, run)) and _only_words(text[run[0].start : run[-1].stop]):
                found.append((run[0].start, run[-1].stop))
    # "Seven" is no part of "twenty seven", but 周三 is of 周三十点, Wednesday at ten.
    if wanted[0].number or (any(w.number for w in wanted) and not is_ideographic(fact)):
        return found
    others = (a for a in mentions(text, fact) if not any(a[0] < y and x < a[1] for x, y in found))
    return sorted([*found, *others])


def has_number(text: str) -> bool:
    return any(word.number for word in _words(text, True))


def _only_words(text: str) -> bool:
    return bool(_BETWEEN_WORDS.fullmatch(re.sub(_WORD, "", text)))


@lru_cache(maxsize=1024)
def _fact_words(fact: str) -> list[_Word]:
    """A fact with symbols in it, such as "C++", has no other forms."""
    return _words(fact, True) if _only_words(fact) else []


def _words(text: str, numbers: bool) -> list[_Word]:
    words = [_Word(*found.span(), found[0]) for found in re.finditer(_WORD, text)]
    if not numbers:
        return words
    words = [word._replace(number=_digits(word.written)) for word in words]
    joined, done = [], 0
    for first, stop, digits in sorted(_spelt_out(text, words), key=lambda n: (n[0], -n[1])):
        if first >= done:
            start, end = words[first].start, words[stop - 1].stop
            joined += [*words[done:first], _Word(start, end, text[start:end], digits)]
            done = stop
    return joined + words[done:]


def _spelt_out(text: str, words: list[_Word]) -> Iterator[tuple[int, int, str]]:
    """Each run of words that is a number in some language, and its digits."""
    from text_to_num import find_numbers

    for language in (code for each in lexicons().values() for code in each.numbers):
        for found in find_numbers(words, language, 0):
            word, alone = words[found.start].written.casefold(), found.end - found.start == 1
            is_english = word in english().listed("not_numbers")
            is_english = is_english and language not in language_of(text).numbers
            # In most languages, "one" is also the word for "a".
            if language in english().numbers or not (alone and (found.value == 1 or is_english)):
                yield found.start, found.end, found.text


def _digits(word: str) -> str:
    """A number that is written with any script's numerals, in plain digits."""
    if re.fullmatch(_CHINESE_NUMBER, word):
        return _chinese(word)
    if not word[0].isdecimal():
        return ""
    plain = "".join(str(unicodedata.decimal(c, c)) for c in word.casefold())
    return re.sub(r"\D", "", plain) if _THOUSANDS.fullmatch(plain) else plain


def _chinese(word: str) -> str:
    values = [int(unicodedata.numeric(c, 2)) for c in word]  # Unicode gives 两 no value
    if max(values) < 10:
        return "".join(map(str, values))
    total = digit = 0
    for value in values[:20]:
        if value == 10_000:
            total = ((total + digit) or 1) * value
        elif value >= 10:
            total += (digit or 1) * value
        digit = value if value < 10 else 0
    return str(total + digit)


def _same(text: str, wanted: _Word, word: _Word) -> bool:
    if wanted.number and word.number:
        return wanted.number == word.number
    return _same_root(wanted.written, word.written) or _same_own_root(
        wanted.written, word.written, text
    )


def _same_own_root(wanted: str, word: str, text: str) -> bool:
    """The stemmer of the text's own language is trusted with a shorter root, unless of a name."""
    if wanted[:_OWN_ROOT] != word[:_OWN_ROOT].lower() or len(wanted) < _OWN_ROOT:
        return False
    lexicon = language_of(text)
    root, other = lexicon.roots([wanted.lower(), word.lower()])
    return root == other and len(root) >= _OWN_ROOT and word.lower() not in lexicon.common


def _unaccented(word: str) -> str:
    return re.sub(r"(?<=[a-z])[\u0300-\u036f]+", "", unicodedata.normalize("NFKD", word.casefold()))


@lru_cache(maxsize=20_000)
def _same_root(wanted: str, word: str) -> bool:
    a, b = _unaccented(wanted), _unaccented(word)
    if a == b or not (a[:3] in b or b[:3] in a):
        return a == b
    from snowballstemmer import stemmer

    script = script_of(wanted)
    named = script == "LATIN" and wanted[0].isupper()
    tried: dict[str, int] = {}
    for each in lexicons().values():
        tried |= each.name_stemmers if named else each.stemmers.get(script, {})
    for language, least in tried.items():
        root, other = stemmer(language).stemWords([wanted.lower(), word.lower()])
        if root == other and len(root) >= least:
            return True
    return False
