"""Finds the chats in JSON or JSON Lines, holding one at a time."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from willviz.core.errors import Refusal
from willviz.core.language import series, tr
from willviz.formats.importers import (
    claude_code,
    cline_screen,
    codex,
    copilot_cli,
    gemini_cli,
    grok_cli,
    iflow,
    librechat,
    limits,
    llama_cpp,
    opencode,
    pi,
    qwen_code,
    responses,
    sillytavern,
)
from willviz.formats.importers.cursor import JsonCursor, whole_object
from willviz.formats.importers.fields import Fields, is_chat, is_message
from willviz.formats.importers.unread import BrokenLine

_LOOK_AHEAD = 1 << 20
_TWO_LINES = re.compile(r"([^\r\n]*+)\s*+([^\r\n]*)")
_LOG_KEY = re.compile(r'\{.{0,2000}?"(?:parentUuid|payload|sessionId|chat_metadata)"')
# The first that matches reads the file, so Claude Code comes after those that look like it.
_LOGS = (
    *(qwen_code, iflow, claude_code, codex, gemini_cli, sillytavern),
    *(pi, copilot_cli, cline_screen, opencode, librechat, grok_cli),
)
_MOST_PREAMBLE = 1000  # records of no known kind, before the one that shows what a log is


class ChatRecord(NamedTuple):
    value: object  # a chat's JSON, a log's Draft, or the Refusal that its line met with
    line: int


def records(cursor: JsonCursor) -> Iterator[ChatRecord]:
    """Loose messages, in a list or one to a line, make one chat. Any other value is a chat."""
    cursor.peek()
    by_line = _is_json_lines(cursor.ahead(_LOOK_AHEAD))
    return _gathered(_lines(cursor) if by_line else _values(cursor), cursor)


def _is_json_lines(head: str) -> bool:
    match = _TWO_LINES.match(head)
    if not match or not match[2]:
        return len(head) == _LOOK_AHEAD and bool(_LOG_KEY.match(head))  # it holds a picture
    # A line that is left open like this runs on into the next.
    if match[1].rstrip().endswith((",", "[", "{", ":")):
        return False
    return _is_whole(match[1]) or _is_whole(match[2])


def _is_whole(line: str) -> bool:
    cursor = JsonCursor(iter([line.rpartition("\0")[2]]))
    try:
        return isinstance(cursor.take_value(), dict | list) and not cursor.peek()
    except Refusal:
        return False


def _lines(cursor: JsonCursor) -> Iterator[ChatRecord]:
    for line, text in cursor.take_lines():
        if (value := whole_object(text)) is not None and "conversations" not in value:
            yield ChatRecord(value, line)
            continue
        if text.lstrip(" \t\ufeff").startswith(("#", "//", "```")):
            continue
        # A crash can leave NUL bytes in a record's place, and the next record follows at once.
        lost, hole, text = text.rpartition("\0")
        if hole:
            yield _broken(
                tr("line {line} is damaged: it holds NUL bytes", line=line), lost.strip("\0"), line
            )
        try:
            yield from list(_values(JsonCursor(iter([text]), line)))
        except limits.OverLimit:
            raise
        except Refusal as refusal:
            if not hole:
                yield _broken(str(refusal), text, line)


def _broken(cause: str, text: str, line: int) -> ChatRecord:
    refusal = BrokenLine(cause)
    refusal.length = len(text)
    return ChatRecord(refusal, line)


def _values(cursor: JsonCursor) -> Iterator[ChatRecord]:
    while start := cursor.peek():
        if start == "[":
            yield from _gathered(_elements(cursor), cursor)
        elif cursor.ahead(3) == "```":  # closes the code fence that the JSON was pasted in
            cursor.take_line()
        else:
            yield from _object(cursor)


def _elements(cursor: JsonCursor) -> Iterator[ChatRecord]:
    cursor.take("[")
    while cursor.peek() != "]":
        line = cursor.line
        yield ChatRecord(cursor.take_value(), line)
        if cursor.take(",]") == "]":
            return
    cursor.take("]")


def _object(cursor: JsonCursor) -> Iterator[ChatRecord]:
    """Goes key by key, because {"conversations": [...]} can be a whole export."""
    line, start = cursor.line, cursor.offset
    fields: dict[object, object] = {}
    is_export = False
    cursor.take("{")
    while cursor.peek() != "}":
        if cursor.peek() != '"':
            cursor.take('"')
        key = cursor.take_value()
        cursor.take(":")
        if key == "conversations" and cursor.peek() == "[":
            elements = _elements(cursor)
            first = next(elements, None)
            if first and is_message(first.value):  # ShareGPT's turns have the same key
                fields[key] = _messages(chain([first], elements), cursor)
            elif first:
                is_export = True
                yield from chain([first], elements)
                start = cursor.offset
            else:
                fields[key] = []
        else:
            fields[key] = cursor.take_value()
        limits.check(cursor.offset - start, limits.CHAT_CHARACTERS, "json")
        if cursor.peek() != "}":
            cursor.take(",}")
    cursor.take("}")
    if not is_export:
        yield ChatRecord(fields, line)


def _gathered(found: Iterator[ChatRecord], cursor: JsonCursor) -> Iterator[ChatRecord]:
    """The first value that parses says whether these are messages, a log's lines or chats."""
    leading = []
    for record in found:
        leading.append(record)
        limits.check(len(leading), limits.CHATS, "chats")
        if not isinstance(record.value, Refusal) and not _is_preamble(record.value, len(leading)):
            break
    last = leading[-1].value if leading else None
    first = last if isinstance(last, dict) else {}
    values = (record.value for record in chain(leading, found))
    if llama_cpp.matches(first):
        yield from (ChatRecord(chat, leading[0].line) for chat in llama_cpp.sessions(values))
    elif log := next((log for log in _LOGS if log.matches(first)), None):
        yield ChatRecord(log.read(values), leading[0].line)
    elif is_message(first) or responses.is_item(first):
        yield ChatRecord(_messages(chain(leading, found), cursor), leading[0].line)
    else:
        _refuse_other_log([record.value for record in leading])
        for record in chain(leading, found):
            # Else a list whose first message lost its role would pass for many chats.
            if is_message(record.value):
                raise Refusal(
                    tr(
                        "line {line} has a message, but what comes first is not one: each message"
                        " needs a role",
                        line=record.line,
                    )
                )
            yield record


def _refuse_other_log(leading: list[object]) -> None:
    typed = [value for value in leading if _is_preamble(value, 0) and isinstance(value, dict)]
    if len(typed) > 1 and typed[-1] is leading[-1] and not any(map(_could_be_chat, typed)):
        kinds = list(dict.fromkeys(repr(str(value["type"])[:40]) for value in typed))
        raise Refusal(
            tr(
                "its records are in no format that willviz reads. They have types such as {kinds}",
                kinds=series(kinds[:4]),
            )
        )


def _could_be_chat(fields: Fields) -> bool:
    return not fields.keys().isdisjoint(("chat", "history", "input", "chunkedPrompt"))


def _is_preamble(value: object, count: int) -> bool:
    """Whether it could be one of the titles, snapshots and settings with which a log begins."""
    return (
        count < _MOST_PREAMBLE
        and isinstance(value, dict)
        and "type" in value
        and not (is_message(value) or is_chat(value) or responses.is_item(value))
        and not any(log.matches(value) for log in (*_LOGS, llama_cpp))
    )


def _messages(found: Iterator[ChatRecord], cursor: JsonCursor) -> list[object]:
    start = cursor.offset
    messages = []
    for record in found:
        if isinstance(record.value, Refusal):
            raise record.value
        messages.append(record.value)
        limits.check(len(messages), limits.MESSAGES, "messages")
        limits.check(cursor.offset - start, limits.CHAT_CHARACTERS, "json")
    return messages
