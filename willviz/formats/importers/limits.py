"""The size limits of an import. docs/reference/importing.md states these figures."""

from willviz.core.errors import Refusal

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


class OverLimit(Refusal):
    """Ends the whole import, where another refusal may spoil only one chat."""


def check(amount: int, limit: int, unit: str) -> None:
    if amount > limit:
        raise OverLimit(f"it is too large: the limit is {limit:,} {unit}")
