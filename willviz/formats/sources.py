"""Sources as files spell them: a place in the chat, a name, or a name and a place."""

from willviz.core.prompt.prompt import (
    EXAMPLES,
    NOTES,
    OPEN,
    RECALLED,
    SUMMARY,
    SYSTEM,
    TEMPLATE,
    TOOLS,
)

_NAMES = {TEMPLATE: "template", SYSTEM: "system", TOOLS: "tools", SUMMARY: "summary", OPEN: "open"}
_SERIES = {NOTES: "note", RECALLED: "recalled", EXAMPLES: "example"}
_SOURCES = {name: source for source, name in (_NAMES | _SERIES).items()}


def spell(source: int) -> int | str:
    if source in _NAMES or source >= 0:
        return _NAMES.get(source, source)
    first = max(first for first in _SERIES if first <= source)
    return f"{_SERIES[first]}:{source - first}"


def read(spelled: int | str) -> int:
    if isinstance(spelled, int):
        return spelled
    name, _, place = spelled.partition(":")
    return _SOURCES[name] + int(place or 0)
