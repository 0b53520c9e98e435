"""Typed access to unchecked JSON. Null counts as empty, and a wrong type is refused.

A refusal names the `key` that the value stands under, as the file spells it.
"""

import json
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from typing import Any, TypeVar

from willviz.core.blocks import Role
from willviz.core.errors import Refusal
from willviz.core.language import Later, tr

Fields = dict[str, Any]
T = TypeVar("T")

_ROLES: dict[str, Role] = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "gpt", "chatgpt", "ai", "bot", "model"), "assistant"),
    **dict.fromkeys(("bing", "bard"), "assistant"),
    **dict.fromkeys(("tool", "function", "observation", "function_response", "ipython"), "tool"),
}
_CHAT_KEYS = {"mapping", "chat_messages", "messages", "conversations", "conversation"}
_KINDS: dict[type, Later] = {
    dict: Later("an object", "a kind of JSON value"),
    list: Later("a list", "a kind of JSON value"),
    str: Later("text", "a kind of JSON value"),
}
_YEAR_3000 = 32_503_680_000


def as_object(value: object, key: str) -> Fields:
    if isinstance(value, dict):
        return value
    if value is None:
        return {}
    raise Refusal(tr('"{key}" should be an object, not {found}', key=key, found=_described(value)))


def as_entry(value: object, key: str) -> Fields:
    """One of the several objects that stand under the key."""
    if isinstance(value, dict):
        return value
    if value is None:
        return {}
    found = _described(value)
    raise Refusal(tr('an entry of "{key}" should be an object, not {found}', key=key, found=found))


def as_list(value: object, key: str) -> list[Any]:
    if isinstance(value, list):
        return value
    if value is None:
        return []
    raise Refusal(tr('"{key}" should be a list, not {found}', key=key, found=_described(value)))


def as_objects(value: object, key: str) -> Iterator[Fields]:
    return (as_entry(item, key) for item in as_list(value, key))


def as_text(value: object, key: str) -> str:
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, int | float):  # a script or a spreadsheet took "42" for a number
        return json.dumps(value)
    raise Refusal(tr('"{key}" should be text, not {found}', key=key, found=_described(value)))


def as_count(value: object) -> int | None:
    """A number of tokens or turns. A bad one is none."""
    if isinstance(value, str | float):
        value = parsed(value)
        value = int(value) if isinstance(value, float) and value.is_integer() else value
    return value if type(value) is int and 0 <= value < 2**31 else None


def as_word(value: object, key: str) -> str:
    """A role or a type, without the differences that come of typing it by hand."""
    return unicodedata.normalize("NFKC", as_text(value, key)).strip().rstrip(".:").lower()


def as_role(value: object) -> Role:
    name = as_word(value, "role")
    if not name:
        raise Refusal(tr("it has no role"))
    if role := _ROLES.get(name):
        return role
    raise Refusal(
        tr("the role {name} is unknown. Use system, user, assistant or tool", name=repr(name[:40]))
    )


def as_time(value: object) -> float | None:
    """Seconds since the epoch, from seconds, milliseconds or ISO 8601. A bad date is no date."""
    if isinstance(value, str):
        try:
            time = datetime.fromisoformat(value)
            value = time.replace(tzinfo=time.tzinfo or UTC).timestamp()
        except ValueError:
            value = parsed(value)
    if not isinstance(value, int | float) or not 0 < value < _YEAR_3000 * 1000:
        return None
    return float(value) if value < _YEAR_3000 else value / 1000


def parsed(value: object) -> object:
    """The value that a JSON string spells. Anything else comes back as it is."""
    if not isinstance(value, str):
        return value
    try:
        return json.loads(value)
    except (ValueError, RecursionError):
        return value


def lower_keys(fields: Fields) -> Fields:
    """PowerShell and C# write "Role" and "Content"."""
    return {key.strip().lower(): value for key, value in fields.items()}


def is_chat(fields: Fields) -> bool:
    return not lower_keys(fields).keys().isdisjoint(_CHAT_KEYS)


def is_message(value: object) -> bool:
    if not isinstance(value, dict):
        return False
    keys = lower_keys(value).keys()
    return ("role" in keys or "from" in keys) and keys.isdisjoint(_CHAT_KEYS)


def for_each_message(messages: Iterable[T], read: Callable[[T], None]) -> None:
    """A refusal gains the number of the message that caused it."""
    for number, message in enumerate(messages, 1):
        try:
            read(message)
        except Refusal as refusal:
            raise type(refusal)(
                tr("message {number}: {reason}", number=number, reason=refusal)
            ) from None


def _described(value: object) -> str:
    kind = _KINDS.get(type(value))
    return kind() if kind else json.dumps(value)[:20]
