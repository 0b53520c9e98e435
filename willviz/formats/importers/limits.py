"""The size limits of an import. docs/reference/importing.md states these figures."""

from typing import Literal

from willviz.core.errors import Refusal
from willviz.core.language import Later

FILE_BYTES = 2_000_000_000  # a plain file, or all the chat files in a zip once unpacked
CHAT_CHARACTERS = 128_000_000  # one chat's JSON, which is held in memory whole
TEXT_CHARACTERS = 32_000_000  # a transcript or ChatML
UNCLEAR_CHARACTERS = 2_000_000  # a file whose turns the window asks the user to mark
CHATS = 500_000
MESSAGES = 200_000  # in one chat
LOG_LINES = 2_000_000  # of an agent's log, most of which are not messages

# Repetitive chats can pack very well, so the ratio counts only once the size is large too.
BOMB_BYTES = 500_000_000
BOMB_RATIO = 200


Unit = Literal["bytes", "unpacked", "chats", "messages", "lines", "json", "text"]
_TOO_LARGE: dict[Unit, Later] = {
    "bytes": Later("it is too large: the limit is {limit:,} bytes"),
    "unpacked": Later("it is too large: the limit is {limit:,} bytes once unpacked"),
    "chats": Later("it is too large: the limit is {limit:,} chats"),
    "messages": Later("it is too large: the limit is {limit:,} messages in one chat"),
    "lines": Later("it is too large: the limit is {limit:,} lines in one log"),
    "json": Later("it is too large: the limit is {limit:,} characters in one chat"),
    "text": Later("it is too large: the limit is {limit:,} characters of plain text"),
}


class OverLimit(Refusal):
    """Ends the whole import, where another refusal may spoil only one chat."""


def check(amount: int, limit: int, unit: Unit) -> None:
    if amount > limit:
        raise OverLimit(_TOO_LARGE[unit](limit=limit))
