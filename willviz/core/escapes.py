"""Escapes for control characters, which a terminal would obey and a page would hide."""

import json
import re

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_LEFT_BY_JSON = re.compile("[\x7f-\x9f]")


def escaped(character: str) -> str:
    return character.encode("unicode_escape").decode()


def harmless(text: str) -> str:
    """The text with every control character but a tab or a line break written as an escape."""
    return _CONTROLS.sub(lambda match: escaped(match[0]), text.replace("\r\n", "\n"))


def readable_json(value: object) -> str:
    """Indented JSON that keeps other alphabets as they are, and escapes all control characters."""
    text = json.dumps(value, ensure_ascii=False, indent=2)
    return _LEFT_BY_JSON.sub(lambda match: f"\\u{ord(match[0]):04x}", text) + "\n"
