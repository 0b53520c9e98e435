"""Finds the lines of a transcript that may name a speaker, and guesses who each one is."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from willviz.core.blocks import Role
from willviz.storage.importers import limits

Style = Literal["colon", "heading", "bare"]


def _names(role: Role, names: str) -> dict[str, Role]:
    return dict.fromkeys(names.split(","), role)


_SURE = {
    **_names("system", "system,system prompt,developer"),
    **_names("user", "user,human,me,you said"),
    **_names("assistant", "assistant,ai,bot,chatbot,chatgpt,gpt,claude,gemini,bard,copilot,bing"),
    **_names("assistant", "grok,deepseek,llama,qwen,mistral,perplexity,ai assistant"),
    **_names("tool", "tool,tool result"),
}
# These also begin ordinary lines, so they speak only for a role that has no surer name.
_LIKELY = {
    **_names("user", "you,q,question,prompt,instruction,customer"),
    **_names("assistant", "model,a,answer,response,agent"),
}
_NOT_NAMES = {
    *("note", "notes", "ps", "tip", "warning", "error", "example", "summary"),
    *("title", "date", "time", "subject", "from", "to", "created", "updated", "exported", "link"),
    *("name", "role", "content", "type", "text", "value", "id", "url", "source", "messages"),
}

_NAME = r"(?P<name>[^\W\d_][\w\u0300-\u036f.'’-]{0,24}+(?: [\w\u0300-\u036f.'’-]{1,24}+){0,2})"
_TIME = r"(?:[\[(][\d:./, TZapmAPM-]{4,30}[\])])"
_LEAD = rf"[ \t]{{0,8}}(?:> ?)?(?:{_TIME} ?)?"
_PATTERNS: tuple[tuple[Style, str], ...] = (
    # You said:
    ("heading", rf"(?:#{{1,6}} ?)?[*_]{{0,2}}{_NAME}(?<= (?i:said)):?[*_]{{0,2}}:?\s*+$"),
    ("heading", rf"#{{1,6}} ?\*{{0,2}}{_NAME}:?\*{{0,2}}:?\s*+$"),  # ## Claude
    ("heading", rf"(?:\*\*|\[){_NAME}(?:\*\*|\])\s*+$"),  # **human** or [human]
    ("colon", rf"(?:#{{1,6}} ?)?\*\*{_NAME}(?:[:：]\*\*|\*\*[:：])"),  # **User:** hi
    ("colon", rf"\[{_NAME}\][:：]"),  # [User]: hi
    # User: hi, but not a web address, a Windows path or C++
    ("colon", rf"(?:#{{1,6}} ?)?{_NAME}(?: {_TIME})?[ \xa0]?[:：](?!//|\\|:)"),
    ("bare", rf"{_NAME}\s*+$"),  # model
)
_FORMS = tuple((style, re.compile(_LEAD + pattern)) for style, pattern in _PATTERNS)
_FENCE = re.compile(r"[ \t]*+(`{3,}+|~{3,}+)([^`]*)$")


@dataclass(frozen=True, slots=True)
class Label:
    line: int  # from 0
    end: int  # the column where the speaker's words begin
    name: str  # as written
    style: Style

    @property
    def key(self) -> str:
        return self.name.casefold()


def find_labels(lines: Sequence[str]) -> tuple[list[Label], dict[str, Role]]:
    """The labels that could be speakers, and the role of each key that seems to be one."""
    labels = _outside_code(lines)
    # A transcript marks its turns in one way. Labels in other styles are likely its content.
    style = _main_style(labels)
    main = [label for label in labels if label.style == style]
    keys = {label.key for label in main}
    counts = Counter(label.key for label in labels)
    offered = [
        label
        for label in labels
        if label.style == style
        or (label.key not in keys and (_usual_role(label.key) or counts[label.key] > 1))
    ]
    roles = _guess(main, lines)
    if style == "bare" and len(roles) < 2:  # one word alone on a line proves nothing
        roles = {}
    for label in offered:
        if not roles or label.style == "bare" or not (role := _sure_role(label.key)):
            continue
        is_missing = role in ("user", "assistant") and role not in roles.values()
        if is_missing or (role == "system" and label.line < main[0].line):
            roles[label.key] = role
    return offered, roles


def names_a_speaker(lines: Sequence[str]) -> bool:
    """Whether any line begins with a well-known speaker, such as "User:"."""
    return any(label.style != "bare" and _usual_role(label.key) for label in _outside_code(lines))


def _sure_role(key: str) -> Role | None:
    return _SURE.get(key) or _SURE.get(key.removesuffix(" said"))


def _usual_role(key: str) -> Role | None:
    return _sure_role(key) or _LIKELY.get(key)


def _label(number: int, line: str) -> Label | None:
    for style, form in _FORMS:
        if match := form.match(line):
            label = Label(number, match.end(), match["name"], style)
            return label if style != "bare" or _usual_role(label.key) else None
    return None


def _outside_code(lines: Sequence[str]) -> list[Label]:
    """A fence that is never closed hides nothing: a reply can be cut off inside its code."""
    labels: list[Label] = []
    fence, outside = "", 0
    for number, line in enumerate(lines):
        if not line:
            continue
        if label := _label(number, line):
            labels.append(label)
            limits.check(len(labels), limits.MESSAGES, "messages in one chat")
        if not (mark := _FENCE.match(line, label.end if label else 0)):
            continue
        if fence and not mark[1].startswith(fence):
            continue
        if fence and not label and not mark[2].strip():
            del labels[outside:]
            fence = ""
        else:
            fence, outside = mark[1], len(labels)
    return labels


def _main_style(labels: Sequence[Label]) -> Style:
    def strength(style: Style) -> tuple[int, bool, int]:
        known = [
            (role, label.line)
            for label in labels
            if label.style == style and (role := _usual_role(label.key)) in ("user", "assistant")
        ]
        first_user = next((line for role, line in known if role == "user"), None)
        return len({role for role, _ in known}), first_user is not None, -(first_user or 0)

    styles: tuple[Style, ...] = ("colon", "heading", "bare")
    return max(styles, key=strength)


def _guess(labels: Sequence[Label], lines: Sequence[str]) -> dict[str, Role]:
    roles = {label.key: role for label in labels if (role := _sure_role(label.key))}
    keys = [label.key for label in labels if label.key not in _NOT_NAMES]
    sides: tuple[Role, Role] = ("user", "assistant")
    if not any(_usual_role(key) in sides for key in keys):
        return roles | dict(zip(_two_strangers(keys, lines), sides, strict=False))
    for key in keys:
        if key in _LIKELY and not any(side in roles.values() for side in sides):
            roles[key] = _LIKELY[key]
            break
    for side in sides:
        if side not in roles.values() and (partner := _partner(keys, roles, side)):
            roles[partner] = side
    return roles


def _partner(keys: Sequence[str], roles: dict[str, Role], side: Role) -> str:
    """The name that most often takes turns with the side that is known."""
    votes = Counter(_beside_speakers(keys, roles))
    counts = Counter(keys)
    return max(
        votes, key=lambda key: (counts[key], _LIKELY.get(key) == side, votes[key]), default=""
    )


def _beside_speakers(keys: Sequence[str], roles: dict[str, Role]) -> Iterator[str]:
    for first, second in pairwise(keys):
        if (first in roles) != (second in roles):
            yield second if first in roles else first


def _two_strangers(keys: Sequence[str], lines: Sequence[str]) -> list[str]:
    """Two unknown names in order of speaking, if the text is plainly a dialogue between them."""
    counts = Counter(key for key in keys if not _sure_role(key))
    pair = {key for key, _ in counts.most_common(2)}
    turns = [key for key in keys if key in pair]
    changes = sum(first != second for first, second in pairwise(turns))
    is_all_there_is = len(turns) == sum(1 for line in lines if line.strip())
    if len(pair) == 2 and (changes >= 2 or is_all_there_is):
        return list(dict.fromkeys(turns))
    return []
