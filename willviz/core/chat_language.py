"""Tells a chat's language from its text. The window's language has no part in it.

Each file of resources/words lists its language's signs: words that are frequent in it and rare in
others. The language with most signs in the user's messages wins, and English wins a tie.
"""

import re
import tomllib
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import islice

from willviz.core import shipped
from willviz.core.blocks import Block
from willviz.core.lexicon import OTHER, Lexicon, plain_words

_ENGLISH = "en"
_MOST_TEXTS, _LONGEST = 20, 400  # that are read, and the characters of each
_ENOUGH_WORDS = 12  # to expect a sign among them


@cache
def lexicons() -> dict[str, Lexicon]:
    """By code, in the order in which they win a tie. They are read when a text first needs them."""
    files = sorted((shipped.folder() / "resources" / "words").glob("*.toml"))
    data = {file.stem: tomllib.loads(file.read_text("utf-8-sig")) for file in files}
    first = Lexicon(_ENGLISH, data.pop(_ENGLISH), None)
    codes = sorted(data, key=lambda code: code != OTHER)
    return {_ENGLISH: first} | {code: Lexicon(code, data[code], first) for code in codes}


def english() -> Lexicon:
    return lexicons()[_ENGLISH]


def script_of(word: str) -> str:
    return unicodedata.name(word[0], "").partition(" ")[0]


def language_of(*texts: str) -> Lexicon:
    """Without any sign, a few words are in the first language that has their script."""
    every = lexicons()
    known_scripts = {each.script for each in every.values()}
    signs, scripts = Counter[str](), Counter[str]()
    for text in texts[:_MOST_TEXTS]:
        start = unicodedata.normalize("NFC", text[:_LONGEST])
        words = {*plain_words(start), *re.findall("[¿¡]", start)}
        signs.update({code: len(words & each.signs) for code, each in every.items()})
        scripts.update(script_of(word) for word in words if word.isalpha())
    signs[OTHER] += sum(count for name, count in scripts.items() if name not in known_scripts)
    if signs.total():
        return every[max(every, key=signs.__getitem__)]
    if scripts.total() >= _ENOUGH_WORDS:
        return every[OTHER]
    return max(every.values(), key=lambda each: scripts[each.script])


def language_of_chat(history: Sequence[Block]) -> Lexicon:
    """The user's newest messages decide, since filler and a small model's replies are English."""
    return language_of(*islice(_newest_messages(history), _MOST_TEXTS))


def _newest_messages(history: Sequence[Block]) -> Iterable[str]:
    for block in reversed(history):
        if (block.role, block.kind) == ("user", "message") and block.origin != "filler":
            yield block.text
