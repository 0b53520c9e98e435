"""Aider's .aider.chat.history.md, in which each run of the program is a chat of its own.

Aider ends the user's lines and its own notices with two spaces. That tells them from a heading or
a quotation in a reply, unless an editor has trimmed the file.
"""

import re
from collections.abc import Iterator
from itertools import accumulate, groupby
from typing import Literal, NamedTuple

from willviz.core import caveats
from willviz.core.language import Later, tr
from willviz.formats.importers.draft import NOTICES
from willviz.formats.importers.log_draft import LogDraft
from willviz.formats.importers.tags import split_tags

HEADER = re.compile(
    r"^# aider chat started at (\d{4}-\d\d-\d\d \d\d:\d\d:\d\d) *\r*$", re.MULTILINE
)

_Source = Literal["user", "notice", "reply"]
_THINKING = ("thinking-content-7bbeb8e1441453ad999a0bbba8a46d4b", "think")
_QUESTION = re.compile(r"/(?:ask|code|architect|context|help)\s+")
_USER_LINE = re.compile(r"^####(?: |\r*$)", re.MULTILINE)
_AFTER_REPLY = ("> Tokens: ", "> Applied edit to ")
_NEVER_SUMMARISED = 2048  # bytes: by default Aider keeps 1,024 tokens at least, here at 2 each
_ASSUMPTION = Later(
    "Aider's history lacks the files that it sent and rounds its token counts, so no call's size is"
    " given."
)


class AiderRun(NamedTuple):
    text: str
    started: str
    line: int


def runs(text: str) -> Iterator[AiderRun]:
    """Those in which the user said something, or else the first."""
    headers, line, counted, found = list(HEADER.finditer(text)), 1, 0, False
    for header, end in zip(
        headers, [*(each.start() for each in headers[1:]), len(text)], strict=True
    ):
        line, counted = line + text.count("\n", counted, header.start()), header.start()
        body = text[header.end() : end]
        if _USER_LINE.search(body) and any(
            source == "reply" or (source == "user" and _is_message(words))
            for source, words in _pieces(body)
        ):
            found = True
            yield AiderRun(body, header[1], line)
    if not found:
        yield AiderRun("", headers[0][1], 1)


def read(text: str) -> LogDraft:
    draft = LogDraft("Aider", tr("Aider history"))
    draft.assumption = _ASSUMPTION()
    asked = ""  # after a command such as /ask, Aider writes the question again
    for source, words in _pieces(text):
        if source == "notice":
            draft.skip(NOTICES(), words.count("\n") + 1)
            draft.starts_late |= "Restored previous conversation history." in words
        elif source == "reply":
            for tag, piece in split_tags(words, *_THINKING):
                draft.add("assistant", piece, "reasoning" if tag else "message")
            asked = ""
        elif not _is_message(words):
            draft.skip(tr("commands to the app"))
            if words in ("/clear", "/reset"):
                draft.edit("dropped", draft.context)
        elif words != asked:
            command = _QUESTION.match(words)
            asked = words[command.end() :] if command else ""
            _doubt_if_long(draft)
            draft.add("user", asked or words)
    return draft


def _doubt_if_long(draft: LogDraft) -> None:
    sizes = accumulate(len(draft.blocks[index].text.encode()) + 1 for index in draft.context)
    if any(size > _NEVER_SUMMARISED for size in sizes):
        draft.doubt(caveats.AIDER_SUMMARISED)


def _is_message(words: str) -> bool:
    return bool(_QUESTION.match(words)) or not (words in ("", "<blank>") or words[0] in "/!")


def _pieces(text: str) -> Iterator[tuple[_Source, str]]:
    for (source, _), lines in groupby(_lines(re.sub("\r+\n", "\n", text)), lambda line: line[:2]):
        if words := "\n".join(line[2] for line in lines).strip():
            yield source, words


def _lines(text: str) -> Iterator[tuple[_Source, int, str]]:
    """Each line's source, the number of the user's message that it is or follows, and its words."""
    lines = text.split("\n")
    marked = {
        line[:2] for line in lines if line.endswith("  ") and line.startswith(("#### ", "> "))
    }
    # In a trimmed file, only the count of tokens shows that a reply has ended.
    shows_ends = bool(marked) or "\n> Tokens: " in text
    source: _Source = "notice"
    number, is_long, is_open, in_reply = 0, False, False, False
    for line in lines:
        ended = line.endswith("  ")
        may_be_users = ended if "##" in marked else not in_reply or line.startswith("#### /")
        if may_be_users and _USER_LINE.match(line):
            number += source != "user"
            source, line = "user", line[5:].removesuffix("  ")
            is_long = is_open = in_reply = False
        elif f"{line} ".startswith("> ") and (
            ended or not in_reply or line.startswith(_AFTER_REPLY)
        ):
            source, in_reply = "notice", False
            is_long = not ended or "> " in marked  # a reply begins after a blank line
            is_open = not ended and "> " in marked
        elif is_open or (is_long and line):  # only the first line of a long notice is marked
            is_open = is_open and not ended
        else:
            source, is_long, in_reply = "reply", False, shows_ends and (in_reply or bool(line))
        yield source, number, line
