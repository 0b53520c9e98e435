"""Finds the line on which a value of a TOML file is written. tomllib keeps no positions."""

import tomllib
from bisect import bisect_left
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import Any

Keys = Sequence[str | int]


def _depth(value: Any, keys: Keys) -> int:
    """How many of the keys lead somewhere."""
    for depth, key in enumerate(keys):
        try:
            if not isinstance(value, dict | list):
                return depth
            value = value[key]  # type: ignore[index]
        except (LookupError, TypeError):
            return depth
    return len(keys)


def line_of(source: str, keys: Keys) -> int:
    """From 1. For a key that is missing, the line of the table that should hold it."""
    lines = source.split("\n")
    wanted = _depth(tomllib.loads(source), keys)

    @cache
    def upto(count: int) -> dict[str, Any] | None:
        """What the first lines say, unless they end in the middle of a value."""
        for ending in ("\n", "\n]", '\n"""', "\n'''"):
            with suppress(tomllib.TOMLDecodeError):
                return tomllib.loads("\n".join(lines[:count]) + ending)
        return None

    def reaches(count: int) -> bool:
        whole = (upto(more) for more in range(count, len(lines) + 1))
        return _depth(next(found for found in whole if found is not None), keys) >= wanted

    return bisect_left(range(1, len(lines)), True, key=reaches) + 1
