"""A chat that was copied from a screen or typed. Its reading is always a guess."""

import re
from collections.abc import Mapping, Sequence

from willviz.core.blocks import Role
from willviz.core.errors import Refusal
from willviz.storage.importers import limits
from willviz.storage.importers.draft import ABOVE, Draft
from willviz.storage.importers.labels import Label, find_labels, names_a_speaker
from willviz.storage.importers.naming import PASTED, named
from willviz.storage.importers.results import Imported

_BEFORE_REPLY = re.compile(r"(?:Reasoned|Thought)(?: about .{1,80})? for [\w ]{1,30}[ >›]*|ChatGPT")
_AFTER_REPLY = re.compile(r"(?:GPT-)?(?:4o|o[134])(?:[ -](?:mini|pro|preview|high))*")
_PAGE_FURNITURE = re.compile(r"Skip to content|Chat history|ChatGPT can make mistakes\..{0,80}")
_ORDER = re.compile(
    r"(?i)(?:your?|be|act|answer|reply|respond|speak|keep|use|always|never|please|\w+ like)\b"
)
_RULE = re.compile(r"-{3,}|={3,}|\*{3,}|_{3,}")
_NOISE = "lines of the app's own text"


def speakers(text: str) -> dict[str, Role | None]:
    """Each label that could be a speaker, in order, with its guessed role or None."""
    with named(PASTED):
        labels, roles = find_labels(split_lines(text))
    spellings: dict[str, str] = {}
    for label in labels:
        spellings.setdefault(label.key, label.name)
    return {name: roles.get(key) for key, name in spellings.items()}


def read_transcript(text: str, roles: Mapping[str, Role | None]) -> Imported:
    """Letter case doesn't matter in `roles`. A label that it leaves out keeps its guess."""
    with named(PASTED):
        return read(text, roles).finish()


def read(text: str, corrections: Mapping[str, Role | None]) -> Draft:
    lines = split_lines(text)
    labels, guess = find_labels(lines)
    roles = {**guess, **{name.casefold(): role for name, role in corrections.items()}}
    turns = [(label, role) for label in labels if (role := roles.get(label.key))]
    if not turns:
        raise Refusal(
            "no chat was found in it. It isn't JSON or ChatML, "
            'and no line begins with a speaker such as "User:"'
        )
    draft = Draft("Transcript", guessed=True)
    _add_preamble(draft, lines[: turns[0][0].line])
    ends = [label.line for label, _ in turns[1:]] + [len(lines)]
    for (label, role), end in zip(turns, ends, strict=True):
        body = _body(draft, lines[label.line : end], label, role)
        if body or end < len(lines):
            draft.add(role, body)
        else:
            draft.skip("empty labels at the end")
    return draft


def split_lines(text: str) -> list[str]:
    limits.check(len(text), limits.TEXT_CHARACTERS, "characters of plain text")
    text = text.strip(" \t\r\n\ufeff\x1a").replace("\r\r\n", "\n").replace("\r\n", "\n")
    lines = text.replace("\r", "\n").split("\n")
    is_fenced = lines[0].startswith("```") and lines[-1].startswith("```")
    return lines[1:-1] if is_fenced and not names_a_speaker(lines) else lines


def _add_preamble(draft: Draft, lines: Sequence[str]) -> None:
    kept = [line for line in lines if not _PAGE_FURNITURE.fullmatch(line.strip())]
    draft.skip(_NOISE, len(lines) - len(kept))
    first, _, rest = _joined(kept).partition("\n")
    if first and _is_title(first, rest):
        draft.title = re.sub(r"(?i)^title: *", "", first.strip("#* \t"))
        draft.skip(ABOVE)
        kept = rest.split("\n")
    if text := _joined(kept):
        draft.add("system", text)


def _is_title(line: str, rest: str) -> bool:
    """A heading, or a few words that stand apart and read as neither sentence nor order."""
    line, below = line.strip(), rest.partition("\n")[0].strip()
    if re.match(r"(?i)#|title:", line) or _RULE.fullmatch(below):
        return True
    is_order = _ORDER.match(line)
    return len(line) <= 80 and not (below or is_order or line.endswith(tuple(".!:。")))


def _body(draft: Draft, lines: list[str], label: Label, role: Role) -> str:
    lines[0] = lines[0][label.end :].lstrip()
    filled = [number for number, line in enumerate(lines) if line.strip()]
    first, last = 0, len(filled) - 1
    # Whatever it looks like, a message's only line is the message.
    if first < last and _PAGE_FURNITURE.fullmatch(lines[filled[last]].strip()):
        last -= 1
    if role == "assistant":
        while first < last and _BEFORE_REPLY.fullmatch(lines[filled[first]].strip()):
            first += 1
        if first < last and _AFTER_REPLY.fullmatch(lines[filled[last]].strip()):
            last -= 1
    draft.skip(_NOISE, len(filled) - (last - first + 1))
    return _joined(lines[filled[first] : filled[last] + 1]) if filled else ""


def _joined(lines: Sequence[str]) -> str:
    """Without the blank lines and rules that set turns apart. Indentation stays."""
    filled = [
        n for n, line in enumerate(lines) if line.strip() and not _RULE.fullmatch(line.strip())
    ]
    return "\n".join(lines[filled[0] : filled[-1] + 1]).rstrip() if filled else ""
