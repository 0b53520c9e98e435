"""The words of resources/transcripts.toml: names of speakers, and the chat sites' own text."""

import re
import tomllib
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from willviz.core.blocks import Role
from willviz.storage import paths

ROLES: tuple[Role, ...] = ("system", "user", "assistant", "tool")
# Marks that steer right-to-left text, and spaces of no width.
INVISIBLE = "\u061c\u200b\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069\ufeff"
_ACCENTS = re.compile("[\u0300-\u036f\u064b-\u0655]")
_DATA = tomllib.loads(paths.bundled("resources/transcripts.toml").read_text("utf-8"))


class Meaning(NamedTuple):
    """What a well-known name stands for."""

    role: Role
    sure: bool  # "User" is sure; "Question" also begins ordinary lines
    language: str  # empty for an assistant's own name


def fold(name: str) -> str:
    """A name without its letter case, accents and width."""
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", name).casefold()).replace("ı", "i")


def _split(words: str) -> list[str]:
    return [fold(word.strip()) for word in words.split(",") if word.strip()]


def _words(kind: str) -> dict[str, str]:
    """Each word of a kind, with the first language that lists it."""
    languages = reversed(_DATA["languages"].items())
    return {word: code for code, lists in languages for word in _split(lists.get(kind, ""))}


HEADINGS, GREETINGS = _words("headings"), _words("greetings")
BUTTONS: dict[str, Role] = {
    **dict.fromkeys(_words("edit"), "assistant"),  # each gives the role of what follows it
    **dict.fromkeys(_words("retry"), "user"),
}
PAGE = {kind: re.compile("|".join(lines), re.IGNORECASE) for kind, lines in _DATA["page"].items()}
_YOU_SAID = _words("you_said")
_NAMES = {
    word: Meaning(role, not prefix, language)
    for prefix in ("maybe_", "")
    for role in ROLES
    for word, language in _words(prefix + role).items()
} | {word: Meaning("user", True, language) for word, language in _YOU_SAID.items()}
_SAID = re.compile("|".join(form.replace("{}", "(.+?) ?") for form in _words("said")))
_PRODUCT = re.compile(
    rf"(?:{'|'.join(_split(_DATA['products']))})"
    rf"(?:[ -]?[rv]?\d[\w.]*+|[ -](?:{'|'.join(_split(_DATA['versions']))}))*"
)


@lru_cache(4096)
def meaning(key: str) -> Meaning | None:
    """`key` is a folded name, alone or in a phrase such as "ChatGPT said"."""
    if key not in _NAMES and (said := _SAID.fullmatch(key)):
        key = said[said.lastindex or 0]
    return Meaning("assistant", True, "") if is_product(key) else _NAMES.get(key)


def is_product(key: str) -> bool:
    return bool(_PRODUCT.fullmatch(key))


def is_site_phrase(key: str) -> bool:
    """Whether a label is worded as the chat sites word theirs: "You said", "Gemini said"."""
    return key in _YOU_SAID or bool(_SAID.fullmatch(key))


def is_heading(key: str) -> bool:
    """A number after it doesn't count: "Step 2" is a heading."""
    return key.rstrip("0123456789 ") in HEADINGS
