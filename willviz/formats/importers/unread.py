"""Weighs what a reader didn't understand, since a file can be taken for the wrong format."""

import re

from willviz.core.errors import Refusal

_TEXT_KEYS = {
    *("content", "text", "message", "msg", "mes", "parts", "value", "body"),
    *("prompt", "response", "reply", "output", "result", "thinking"),
}
_SPEAKER_KEYS = ("role", "type", "sender", "author", "speaker", "from")
_SPEAKER = re.compile(r"(?i)user|human|assistant|message|turn\b|reply")


class BrokenLine(Refusal):
    """A line of JSON Lines that doesn't parse."""

    length = 0


class Unread:
    """Other branches and the records that an app is known to keep for itself don't belong here."""

    def __init__(self) -> None:
        self._turns = self._others = self._broken = self._longest_broken = 0

    def add(self, value: object) -> None:
        if isinstance(value, BrokenLine):
            self._broken += value.length
            self._longest_broken = max(self._longest_broken, value.length)
            return
        length, is_turn = weigh(value)
        if is_turn:
            self._turns += length
        else:
            self._others += length

    def characters(self, format_is_sure: bool) -> int:
        """One line that a crash cut short is no sign of a wrong format, however long it is.

        Where the format is sure, a record that names no speaker is a newer kind of bookkeeping.
        """
        lost = self._turns + self._broken - self._longest_broken
        return lost if format_is_sure else lost + self._others


def weigh(value: object) -> tuple[int, bool]:
    """The characters under the keys that hold a chat's words, and whether it names a speaker."""
    length, is_turn = 0, False
    waiting: list[tuple[object, object]] = [("text", value)]
    while waiting:
        key, inner = waiting.pop()
        if isinstance(inner, dict):
            waiting += inner.items()
        elif isinstance(inner, list):
            waiting += ((key, each) for each in inner)
        elif isinstance(inner, str) and key in _TEXT_KEYS:
            length += len(inner)
        elif isinstance(inner, str) and key in _SPEAKER_KEYS:
            is_turn = is_turn or bool(_SPEAKER.search(inner))
    return length, is_turn
