"""Finds the chats in JSON or JSON Lines, holding one at a time."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

from willviz.core.errors import Refusal
from willviz.formats.importers import limits
from willviz.formats.importers.cursor import Cursor
from willviz.formats.importers.fields import is_message

_LOOK_AHEAD = 1 << 20
_TWO_LINES = re.compile(r"([^\r\n]*+)\s*+([^\r\n]*)")


@dataclass(frozen=True, slots=True)
class Record:
    value: object  # a chat's JSON, or the Refusal that its line met with
    line: int


def records(cursor: Cursor) -> Iterator[Record]:
    """Loose messages, in a list or one to a line, make one chat. Any other value is a chat."""
    cursor.peek()
    by_line = _is_json_lines(cursor.ahead(_LOOK_AHEAD))
    return _gathered(_lines(cursor) if by_line else _values(cursor), cursor)


def _is_json_lines(head: str) -> bool:
    match = _TWO_LINES.match(head)
    if not match or not match[2]:
        return False
    # A line that is left open like this runs on into the next.
    if match[1].rstrip().endswith((",", "[", "{", ":")):
        return False
    return _is_whole(match[1]) or _is_whole(match[2])


def _is_whole(line: str) -> bool:
    cursor = Cursor(iter([line]))
    try:
        return isinstance(cursor.take_value(), dict | list) and not cursor.peek()
    except Refusal:
        return False


def _lines(cursor: Cursor) -> Iterator[Record]:
    while cursor.peek():
        line, text = cursor.line, cursor.take_line()
        if text.startswith(("#", "//", "```")):
            continue
        try:
            yield from list(_values(Cursor(iter([text]), line)))
        except limits.OverLimit:
            raise
        except Refusal as refusal:
            yield Record(refusal, line)


def _values(cursor: Cursor) -> Iterator[Record]:
    while start := cursor.peek():
        if start == "[":
            yield from _gathered(_elements(cursor), cursor)
        elif cursor.ahead(3) == "```":  # closes the code fence that the JSON was pasted in
            cursor.take_line()
        else:
            yield from _object(cursor)


def _elements(cursor: Cursor) -> Iterator[Record]:
    cursor.take("[")
    while cursor.peek() != "]":
        line = cursor.line
        yield Record(cursor.take_value(), line)
        if cursor.take(",]") == "]":
            return
    cursor.take("]")


def _object(cursor: Cursor) -> Iterator[Record]:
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
        limits.check(cursor.offset - start, limits.CHAT_CHARACTERS, "characters in one chat")
        if cursor.peek() != "}":
            cursor.take(",}")
    cursor.take("}")
    if not is_export:
        yield Record(fields, line)


def _gathered(found: Iterator[Record], cursor: Cursor) -> Iterator[Record]:
    """The first value that parses says whether these are messages or chats."""
    leading = []
    for record in found:
        leading.append(record)
        limits.check(len(leading), limits.CHATS, "chats")
        if not isinstance(record.value, Refusal):
            break
    if leading and is_message(leading[-1].value):
        yield Record(_messages(chain(leading, found), cursor), leading[0].line)
    else:
        for record in chain(leading, found):
            # Else a list whose first message lost its role would pass for many chats.
            if is_message(record.value):
                raise Refusal(
                    f"line {record.line} has a message, but what comes first is not one: "
                    "each message needs a role"
                )
            yield record


def _messages(found: Iterator[Record], cursor: Cursor) -> list[object]:
    start = cursor.offset
    messages = []
    for record in found:
        if isinstance(record.value, Refusal):
            raise record.value
        messages.append(record.value)
        limits.check(len(messages), limits.MESSAGES, "messages in one chat")
        limits.check(cursor.offset - start, limits.CHAT_CHARACTERS, "characters in one chat")
    return messages
