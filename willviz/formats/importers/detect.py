"""Detects a file's format from its content, and locates each chat without reading it yet."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from willviz.core.errors import Refusal
from willviz.formats.importers import (
    ai_studio,
    anthropic,
    chatgpt,
    chatml,
    claude,
    gemini_cli,
    limits,
    llama_cpp,
    lmstudio,
    open_webui,
    openai,
    responses,
    sharegpt,
)
from willviz.formats.importers.cursor import JsonCursor
from willviz.formats.importers.draft import Draft
from willviz.formats.importers.fields import Fields, as_time, lower_keys, parsed
from willviz.formats.importers.json_chats import records

_HEAD = 1 << 16
_TITLE_LINES = 10
# Not "[10:32] Ann:", "[User]" or "{{user}}:", with which a transcript can begin.
_JSON = re.compile(r"""(?:^|(?<=\r))[ \t\0]*+(?:\{(?!\{)|\[\s*+(?:[\[\]{"'/]|\Z))""", re.MULTILINE)
_CHAT_SIGN = re.compile(
    r'<\|im_start\|>|"(?:role|mapping|parentUuid|payload|sessionId|chat_metadata|runSettings|(?:chat_)?messages|conversations?)"\s*:'
)
_MESSAGE_KEYS = ("messages", "conversations", "conversation")
_TIME_KEYS = (
    *("update_time", "updated_at", "updatedat", "create_time", "created_at", "createdat"),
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
        raise Refusal("it is empty")
    head = cursor.ahead(_HEAD)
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
        chat = _unwrapped(record.value)
        titles = (chat.get(key) for key in ("title", "name"))
        yield FoundChat(
            partial(_read_json, record.value, chat),
            next((title for title in titles if title and isinstance(title, str)), ""),
            next(filter(None, (as_time(chat.get(key)) for key in _TIME_KEYS)), None),
            record.line,
            len(above),
        )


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
    limits.check(len(text), limits.TEXT_CHARACTERS, "characters of plain text")
    return text


def _unwrapped(value: object) -> Fields:
    """The chat's fields in lower case, with any list of turns under "messages"."""
    if isinstance(value, list):
        return {"messages": value}
    chat = lower_keys(value) if isinstance(value, dict) else {}
    if isinstance(chat.get("conv"), dict):  # llama.cpp keeps the title and the date there
        chat = lower_keys(chat["conv"]) | chat
    for key in ("conversation", "body", "chat"):  # "body" is a request in a batch file
        if "messages" not in chat and isinstance(chat.get(key), dict):
            chat |= lower_keys(chat.pop(key))
    if key := next((key for key in _MESSAGE_KEYS if chat.get(key) is not None), ""):
        chat["messages"] = parsed(chat[key])  # a table's cell holds the list as a string
    return chat


def _read_json(value: object, chat: Fields) -> Draft:
    if isinstance(value, Refusal):
        raise value
    if isinstance(value, Draft):
        return value
    if "chunkedprompt" in chat:
        return ai_studio.read(chat)
    if open_webui.matches(chat):
        return open_webui.read(chat)
    if "mapping" in chat:
        return chatgpt.read(chat)
    if "chat_messages" in chat:
        return claude.read(chat)
    if responses.matches(chat):
        return responses.read(chat)
    if "messages" not in chat:
        claude.refuse_manifest(chat)
        raise Refusal(
            'this JSON is not a chat: it has no "messages", "mapping", "chat_messages" '
            'or "conversations", and no "role"'
        )
    if isinstance(chat.get("conv"), dict):
        return llama_cpp.read(chat)
    if "projecthash" in chat:
        return gemini_cli.read_whole(chat)
    listed = chat["messages"] if isinstance(chat["messages"], list) else []
    messages = [lower_keys(message) for message in listed if isinstance(message, dict)]
    if any("versions" in message for message in messages):
        return lmstudio.read(chat)
    if any("from" in message and "role" not in message for message in messages):
        return sharegpt.read(chat)
    return anthropic.read(chat) if anthropic.matches(chat, messages) else openai.read(chat)
