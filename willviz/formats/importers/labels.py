"""Finds the lines of a transcript that may name a speaker."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import regex

from willviz.core.blocks import Role
from willviz.formats.importers import limits
from willviz.formats.importers.vocabulary import (
    BUTTONS,
    INVISIBLE,
    PAGE,
    ROLES,
    Meaning,
    fold,
    is_site_phrase,
    meaning,
)

Style = Literal["colon", "site", "heading", "decorated", "bare", "button", "mark"]

_GAP = rf"[ \t\xa0\u202f\u3000{INVISIBLE}]"
# Python's own \w leaves out the vowel signs of Hindi and Thai; that of `regex` has them.
_WORD = r"[\w.'’-]{1,24}+"
_NAME = rf"[{INVISIBLE}]*+(?P<name>\p{{L}}[\w.'’-]{{0,24}}+(?: {_WORD}){{0,2}})[{INVISIBLE}]*+"
_PHRASE = _NAME.replace("{0,2}", "{0,5}")
_COLON = rf"{_GAP}{{0,3}}[:：﹕︰]"
_END = rf"[\s{INVISIBLE}]*+$"
_TIME = r"(?:[\[(（][\d:./, TZapmAPM-]{4,30}[\])）])"
_LEAD = rf"{_GAP}{{0,8}}(?:> ?)?(?:{_TIME} ?)?"
_HASHES = r"(?:#{1,6} ?)?"
_ORNAMENT = r"(?:[^\p{L}\"'“«`]{1,30}+(?:(?i:[ap]m)[^\p{L}]{0,4}+)??)"  # a bullet, emoji or date
_PATTERNS: tuple[tuple[Style, str], ...] = (
    ("mark", rf"=== (?P<name>(?i:{'|'.join(ROLES)})) ==={_END}"),
    # You said:
    ("site", rf"{_HASHES}[*_]{{0,2}}{_PHRASE}(?:{_COLON}[*_]{{0,2}}|[*_]{{0,2}}(?::|{_END}))"),
    ("heading", rf"#{{1,6}} ?\*{{0,2}}{_NAME}[:：]?\*{{0,2}}[:：]?{_END}"),  # ## Claude
    ("heading", rf"(?:\*\*|[\[【]){_NAME}(?:\*\*|[\]】]){_END}"),  # **human** or [human]
    ("colon", rf"{_HASHES}\*\*{_NAME}(?:{_COLON}\*\*|\*\*{_COLON})"),  # **User:** hi
    ("colon", rf"[\[【]{_NAME}[\]】]{_COLON}"),  # [User]: hi
    # User: hi, but not a web address, a Windows path or C++
    ("colon", rf"{_HASHES}{_NAME}(?: ?{_TIME})?{_COLON}(?!//|\\|:)"),
    ("bare", rf"{_NAME}{_END}"),  # model
    # 🤖 Bot (v2): hi
    ("decorated", rf"{_ORNAMENT}?{_NAME}(?: ?[(（][^)）]{{1,30}}[)）])?\**{_COLON}(?!//)\**"),
    ("decorated", rf"[\[<【]{_NAME}[\]>】]"),  # <user> hi
    ("decorated", rf"{_NAME} ?[>›»]++"),  # You> hi
    (
        "decorated",
        rf"(?:#++|\*\*)?[\p{{So}}\p{{Emoji_Modifier}}\ufe0f\u200d *]++{_NAME}\**{_END}",
    ),  # ## 🧑 User
)
_FORMS = tuple((style, regex.compile(_LEAD + pattern)) for style, pattern in _PATTERNS)
# Most lines are prose, and this rules them out in one step.
_MAY_BE_LABEL = re.compile(r".{0,100}?[:：﹕︰>›»\]】]|.{1,100}+\s*+$|You said ")
_FENCE = re.compile(r"[ \t]*+(`{3,}+|~{3,}+)([^`]*)$")


@dataclass(frozen=True, slots=True)
class Label:
    line: int  # from 0
    end: int  # the column where the speaker's words begin
    name: str  # as written
    key: str  # folded
    style: Style
    meaning: Meaning | None = None  # if the name is well known

    @property
    def sure_role(self) -> Role | None:
        return known.role if (known := self.meaning) and known.sure else None


def mark(role: Role) -> str:
    """The line with which a user says that a turn begins. It is never a guess."""
    return f"=== {role} ==="


def find_labels(lines: Sequence[str]) -> list[Label]:
    """A fence that is never closed hides nothing: a reply can be cut off inside its code."""
    labels: list[Label] = []
    fence, outside = "", 0
    for number, line in enumerate(lines):
        if not line:
            continue
        if label := _MAY_BE_LABEL.match(line) and _label(number, lines):
            labels.append(label)
            limits.check(len(labels), limits.MESSAGES, "messages")
            if label.style == "mark":
                fence = ""
        if not (ticks := _FENCE.match(line, label.end if label else 0)):
            continue
        if fence and not ticks[1].startswith(fence):
            continue
        if fence and not label and not ticks[2].strip():
            del labels[outside:]
            fence = ""
        else:
            fence, outside = ticks[1], len(labels)
    return labels


def names_a_speaker(lines: Sequence[str]) -> bool:
    """Whether any line begins a turn in a well-known way, such as with "User:"."""
    return any(
        label.style == "button" or (label.style != "bare" and label.meaning)
        for label in find_labels(lines)
    )


def is_repeated(preview: str, lines: Sequence[str]) -> bool:
    """For screen readers, some sites follow the label with the message's first words."""
    words = preview.strip().rstrip("….")
    return bool(words) and any(line.lstrip().startswith(words) for line in lines[:12])


def _label(number: int, lines: Sequence[str]) -> Label | None:
    line = lines[number]
    if line.startswith("You said ") and is_repeated(line[9:], lines[number + 1 : number + 3]):
        return Label(number, 9, "You said", "you said", "site", meaning("you said"))
    if line.startswith("Retry") and PAGE["footer"].fullmatch(line[5:].strip()):
        return Label(number, 5, "Retry", "retry", "button")  # some browsers join the two
    for style, form in _FORMS:
        if not (match := form.match(line)):
            continue
        key = fold(name := match["name"])
        if style == "bare" and key in BUTTONS:
            return Label(number, match.end(), name, key, "button")
        if style == "mark":  # with a key of its own, so that no choice about "User:" undoes it
            return Label(number, match.end(), name, f"=== {key} ===", style)
        if style == "site" and not is_site_phrase(key):
            continue
        if style == "bare" and not meaning(key):
            return None
        return Label(number, match.end(), name, key, style, meaning(key))
    return None
