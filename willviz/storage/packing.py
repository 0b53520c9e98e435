"""Frozen values as JSON, by their field names.

A field at its default is left out, so adding one with a default changes no stored value.
"""

import dataclasses
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import Any, get_args, get_origin, get_type_hints

_TYPE = "$"


def _is_record(kind: Any) -> bool:
    return isinstance(kind, type) and (dataclasses.is_dataclass(kind) or hasattr(kind, "_fields"))


@cache
def _defaults(kind: Any) -> dict[str, Any]:
    """Every field of a record, with MISSING for one that has no default."""
    if not dataclasses.is_dataclass(kind):
        return {name: kind._field_defaults.get(name, dataclasses.MISSING) for name in kind._fields}
    return {
        f.name: f.default if f.default_factory is dataclasses.MISSING else f.default_factory()
        for f in dataclasses.fields(kind)
    }


def pack(value: Any) -> Any:
    kind: Any = type(value)
    if _is_record(kind):
        fields = ((name, getattr(value, name), usual) for name, usual in _defaults(kind).items())
        return {_TYPE: kind.__name__} | {name: pack(v) for name, v, usual in fields if v != usual}
    if isinstance(value, bytes):
        return {"b": value.decode("latin-1")}
    if isinstance(value, Mapping):
        return {"map": [[pack(key), pack(item)] for key, item in sorted(value.items())]}
    if isinstance(value, tuple):
        return [pack(item) for item in value]
    if value is None or isinstance(value, str | int | float):
        return value
    raise TypeError(f"A {kind.__name__} can't be stored.")


def _records_in(hint: Any) -> Iterator[type]:
    if _is_record(hint) and get_origin(hint) is None:
        yield hint
    for argument in get_args(hint):
        yield from _records_in(argument)


@cache
def _known(root: type) -> dict[str, type]:
    """The records that a root's annotations lead to. A file can ask for no other."""
    known: dict[str, type] = {}
    waiting = [root]
    while waiting:
        kind = waiting.pop()
        if kind.__name__ not in known:
            known[kind.__name__] = kind
            waiting += (r for hint in get_type_hints(kind).values() for r in _records_in(hint))
        assert known[kind.__name__] is kind, f"Two records are called {kind.__name__}."
    return known


def unpack(data: Any, root: type, amend: Callable[[Any], Any] = lambda record: record) -> Any:
    """Raises ValueError for anything that `pack` didn't write. Unknown fields are passed over."""
    known = _known(root)

    def build(data: Any) -> Any:
        if isinstance(data, list):
            return tuple(map(build, data))
        if not isinstance(data, dict):
            return data
        if _TYPE in data:
            kind = known[data[_TYPE]]
            return amend(kind(**{n: build(data[n]) for n in _defaults(kind) if n in data}))
        return data["b"].encode("latin-1") if "b" in data else dict(build(data["map"]))

    try:
        value = build(data)
    except (LookupError, TypeError, AttributeError, RecursionError) as error:
        raise ValueError(f"{type(error).__name__}: {error}") from error
    if not isinstance(value, root):
        raise ValueError(f"it holds no {root.__name__}")
    return value
