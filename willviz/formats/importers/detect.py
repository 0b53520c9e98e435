"""Detects a file's format from its content, and locates each chat without reading it yet."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from willviz.core.errors import Refusal
from willviz.core.language import tr
from willviz.formats.importers import chatml, limits
from willviz.formats.importers.cursor import JsonCursor
from willviz.formats.importers.draft import Draft
from willviz.formats.importers.fields import as_time
from willviz.formats.importers.json_chats import records

_HEAD = 1 << 16
_TITLE_LINES = 10
# Not "[10:32] Ann:", "[User]" or "{{user}}:", with which a transcript can begin.
_JSON = re.compile(r"""(?:^|(?<=\r))[ \t\0]*+(?:\{(?!\{)|\[\s*+(?:[\[\]{"'/]|\Z))""", re.MULTILINE)
_CHAT_SIGN = re.compile(
    r'<\|im_start\|>|"(?:role|mapping|parentUuid|payload|sessionId|chat_metadata|runSettings|(?:chat_)?messages|conversations?)"\s*:'
)
# `opencode export` can print this with no line break before its JSON.
_BANNER = re.compile(r"Exporting session: \w*+\s*+(?=\{)")
_TIME_KEYS = (
    *("update_time", "updated_at", "updatedat", "modify_time"),
    *("create_time", "created_at", "createdat"),
    *("lastupdated", "lastmodified"),
)


@dataclass(frozen=True, slots=True)
class FoundChat:
    """A chat that has been located. Its title and date are known even if `read` refuses."""

    read: Callable[[], Draft]
    title: str = ""
    updated: float | None = None
    line: int = 0  # where it begins, if the text can hold several
    lines_above: int = 0  # a title or a comment, left out


def find_chats(chunks: Iterator[str]) -> Iterator[FoundChat]:
    cursor = JsonCursor(chunks)
    if not cursor.peek():
        raise Refusal(tr("it is empty"))
    if banner := _BANNER.match(cursor.ahead(100)):
        cursor.skip(banner.end())
    head = cursor.ahead(_HEAD)
    if not head.startswith(("{", "[")) and (exported := _text_exports(head, cursor)):
        yield from exported
        return
    as_json, as_chatml = _JSON.search(head), chatml.find(head)
    starts = [at for at in (as_json.start() if as_json else None, as_chatml) if at is not None]
    start = min(starts, default=0)
    above = [line for line in head[:start].splitlines() if line.strip() and line[:3] != "```"]
    if not starts or _is_quoted(head, start, above):
        yield FoundChat(partial(_read_transcript, _rest(cursor)))
        return
    cursor.skip(start)
    if start == as_chatml:
        yield FoundChat(partial(chatml.read, _rest(cursor), cursor.line), lines_above=len(above))
        return
    for record in records(cursor):
        yield _json_chat(record.value, record.line, len(above))


def _json_chat(value: object, line: int, above: int) -> FoundChat:
    if isinstance(value, Draft):
        return FoundChat(lambda: value, line=line, lines_above=above)
    from willviz.formats.importers.json_formats import read_json, unwrapped  # a log needs neither

    chat = unwrapped(value)
    titles = (chat.get(key) for key in ("title", "name"))
    return FoundChat(
        partial(read_json, value, chat),
        next((title for title in titles if title and isinstance(title, str)), ""),
        next(filter(None, (as_time(chat.get(key)) for key in _TIME_KEYS)), None),
        line,
        above,
    )


def _text_exports(head: str, cursor: JsonCursor) -> list[FoundChat]:
    """The chats in text that begins as a known app's export does."""
    from willviz.formats.importers import aider, librechat_text, opencode_markdown

    if aider.HEADER.match(head):
        above = cursor.line - 1
        return [
            FoundChat(partial(aider.read, run.text), "", as_time(run.started), above + run.line)
            for run in aider.runs(_rest(cursor))
        ]
    exports = (opencode_markdown, librechat_text)
    return [
        FoundChat(partial(app.read, _rest(cursor))) for app in exports if app.HEADER.match(head)
    ]


def _is_quoted(head: str, start: int, above: list[str]) -> bool:
    """Whether the JSON or ChatML at `start` is only something that a transcript mentions."""
    if start == 0:
        return False
    if len(above) > _TITLE_LINES or _names_a_speaker(head[:start]):
        return True
    # A preamble can show the JSON that it wants back. But a chat's own JSON, however broken,
    # must not pass for a transcript because of the words in its messages.
    is_chat = _CHAT_SIGN.search(head, start, start + 500)
    return not is_chat and _names_a_speaker(head)


def _names_a_speaker(text: str) -> bool:
    from willviz.formats.importers import labels, transcript  # slow to import, and JSON needs none

    return labels.names_a_speaker(transcript.split_lines(text))


def _read_transcript(text: str) -> Draft:
    from willviz.formats.importers import transcript

    return transcript.read(text, {})


def _rest(cursor: JsonCursor) -> str:
    text = cursor.ahead(limits.TEXT_CHARACTERS + 1)
    limits.check(len(text), limits.TEXT_CHARACTERS, "text")
    return text
