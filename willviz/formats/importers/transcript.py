"""A chat that was copied from a screen or typed. Its reading is always a guess."""

import re
from collections.abc import Mapping, Sequence

from willviz.core.blocks import Role
from willviz.core.language import Later, sentences, tr, tr_as
from willviz.formats.importers import limits, page
from willviz.formats.importers.draft import ABOVE, Draft
from willviz.formats.importers.labels import Label, is_repeated, mark, names_a_speaker
from willviz.formats.importers.results import PASTED, Imported, Unclear, named
from willviz.formats.importers.roles import Cast
from willviz.formats.importers.vocabulary import INVISIBLE, fold

# ECMA-48: control sequences such as colours, window titles and links, and character sets.
_TERMINAL_CODE = re.compile(
    r"(?:\x1b\[|\x9b)[0-?]*+[ -/]*+[@-~]|\x1b\][^\x07\x1b\n]*+(?:\x07|\x1b\\)|\x1b[()][0-B]"
)
# A copy can lose a code's escape character, or spell it out. A chat about codes has these too.
_SPELT_CODE = re.compile(r"(?:\^\[|[␛←]|\\(?:033|x1b|e))?\[[\d;]{0,20}m")
_INITIALS = re.compile(r"[A-Z]{1,2}")  # the user's picture on Claude's page
_CLOCK = re.compile(r"(?i)\d{1,2}:\d\d(?:\s?[ap]m)?|[a-z]{3} \d{1,2}|\d{1,2} [a-z]{3}")
_NOISE = Later("lines of the app's own text")
_PREAMBLE = Later("The text above the first turn is read as the system prompt.")
_NO_CHAT = Later(
    "no chat was found in it. It isn't JSON or ChatML, and no line begins with a speaker such as"
    ' "User:"'
)


def speakers(text: str) -> dict[str, Role | None]:
    """Each label that could be a speaker, in order, with its guessed role or None."""
    with named(PASTED()):
        cast = Cast(split_lines(text))
    spellings: dict[str, str] = {}
    for label in cast.labels:
        if label.style != "mark":
            spellings.setdefault(label.key, label.name)
    return {name: cast.roles.get(key) for key, name in spellings.items()}


def read_transcript(text: str, roles: Mapping[str, Role | None]) -> Imported:
    """The reading for a user to check, with its `question` if it is in doubt.

    Letter case doesn't matter in `roles`. A label that it leaves out keeps its guess.
    """
    with named(PASTED()):
        return read(text, roles).finish()


def unclear(cause: str) -> Unclear:
    return Unclear(
        tr(
            '{reason}. Put a line "{user}" or "{assistant}" above each turn, or say who said what'
            " in the window, with File ▸ Paste a chat",
            reason=cause,
            user=mark("user"),
            assistant=mark("assistant"),
        )
    )


def read(text: str, corrections: Mapping[str, Role | None]) -> Draft:
    lines = split_lines(text)
    cast = Cast(lines)
    roles = {**cast.roles, **{fold(name): role for name, role in corrections.items()}}
    turns = [(label, role) for label in cast.labels if (role := roles.get(label.key))]
    if not turns:
        raise unclear(
            tr("no chat was found in it: {reason}", reason=cast.question)
            if cast.question
            else _NO_CHAT()
        )
    draft = Draft(tr_as("a file's format", "Transcript"), guessed=True)
    if {key: role for key, role in roles.items() if role} == cast.roles:
        draft.question, draft.assumption = cast.question, cast.assumption
    draft.skip(tr("terminal codes"), len(_TERMINAL_CODE.findall(text)))
    first, last = turns[0][0], turns[-1][0]
    is_site = first.style in ("site", "button")
    tail = [lines[last.line][last.end :], *lines[last.line + 1 :]]
    footer = page.footer_start(tail)
    # A message can be about the warning, so with plain labels it must be the very last line.
    is_site = is_site or (len(_filled(tail)) > 1 and page.is_a("footer", tail[-1]))
    if is_site and footer < len(tail):
        draft.skip(_NOISE(), len(_filled(tail[footer:])))
        lines[last.line + footer :] = [] if footer else [lines[last.line][: last.end]]
    _add_top(draft, lines[: first.line], *turns[0], is_site)
    ends = [label.line for label, _ in turns[1:]] + [len(lines)]
    for (label, role), end in zip(turns, ends, strict=True):
        body = _body(draft, lines[label.line : end], label, role, is_site or label.style == "mark")
        if body or (end < len(lines) and label.style != "mark"):
            draft.add(role, body)
        elif label.style == "button":
            draft.skip(_NOISE())
        elif label.style != "mark":
            draft.skip(tr("empty labels at the end"))
    return draft


def split_lines(text: str) -> list[str]:
    limits.check(len(text), limits.TEXT_CHARACTERS, "text")
    text = _TERMINAL_CODE.sub("", text).strip(" \t\r\n\ufeff\x1a")
    if _SPELT_CODE.match(text) and not text.startswith("[m"):
        text = _SPELT_CODE.sub("", text)
    lines = re.split("\r{0,2}\n|\r", text)
    is_fenced = lines[0].startswith("```") and lines[-1].startswith("```")
    return lines[1:-1] if is_fenced and not names_a_speaker(lines) else lines


def _filled(lines: Sequence[str]) -> list[str]:
    return [line.strip() for line in lines if line.strip()]


def _add_top(draft: Draft, lines: list[str], first: Label, role: Role, is_site: bool) -> None:
    """Reads what stands above the first label."""
    if first.style not in ("site", "button"):  # there, such a line can be the user's
        notes = page.export_notes(lines)
        draft.skip(ABOVE(), len(notes))
        lines = [line for number, line in enumerate(lines) if number not in notes]
    menus = page.header_end(lines)
    if first.style == "button":
        initials = [n for n, line in enumerate(lines[:-1]) if _INITIALS.fullmatch(line.strip())]
        if initials and _filled(lines[initials[-1] + 1 :]) and initials[-1] >= menus:
            menus = initials[-1] + 1
        elif menus:
            draft.question = tr("the page's menus can't be told from the first message")
    below = _filled(lines[menus:])
    if is_site and role == "assistant" and below and first.style in ("site", "button"):
        draft.skip(_NOISE(), len(_filled(lines[:menus])))
        draft.add("user", page.joined(lines[menus:]))  # a selection often misses the first label
        return
    is_prompt = not menus and (len(below) == 1 or page.is_prompt(below))
    kept = [line for line in lines if not page.is_a("header", line)]
    if (is_site and not is_prompt) or len(_filled(lines)) - len(_filled(kept)) > 1:
        if any(len(line) > 100 or line.endswith((".", "。")) for line in below):
            draft.question = tr("the text above the first turn may be a message, or the page's own")
        if len(_filled(kept)) != 1 or not page.split_title(kept)[0]:
            kept = []
    else:
        kept = [line for line in lines if line.strip() not in ("Skip to content", "Chat history")]
    draft.skip(_NOISE(), len(_filled(lines)) - len(_filled(kept)))
    title, text = page.split_title(kept)
    # A selection often misses the first label, so that the user's words would pass for a title.
    if role == "assistant" and title and not text and lines[-1].strip() == title.lstrip("#"):
        draft.question = tr("the first line may be a title, or the user's first message")
    if title:
        draft.title = re.sub(r"(?i)^title: *", "", title.strip("#* \t"))
        draft.skip(ABOVE())
    if text:
        draft.add("system", text)
        draft.assumption = sentences(draft.assumption, _PREAMBLE())


def _body(draft: Draft, lines: list[str], label: Label, role: Role, is_site: bool) -> str:
    lines[0] = lines[0][label.end :].lstrip().lstrip(INVISIBLE).lstrip()
    filled = [number for number, line in enumerate(lines) if line.strip()]
    first, last = 0, len(filled) - 1

    def text(at: int) -> str:
        return lines[filled[at]].strip()

    has_preview = label.style == "site" and is_repeated(lines[0], lines[1:])
    has_initials = label.style == "button" and role == "user" and first < last
    if has_preview or (has_initials and _INITIALS.fullmatch(text(0))):
        first += 1
    # Whatever it looks like, a message's only line is the message.
    while first < last and (
        page.is_a("footer", text(last))
        or (is_site and page.is_a("buttons", text(last)))
        or (has_preview and _CLOCK.fullmatch(text(last)))
    ):
        last -= 1
    if role == "assistant":
        while first < last and page.is_a("before_reply", text(first)):
            first += 1
        if first < last and page.is_a("after_reply", text(last)):
            last -= 1
    draft.skip(_NOISE(), len(filled) - (last - first + 1))
    return page.joined(lines[filled[first] : filled[last] + 1]) if filled else ""
