"""Finds the line on which each value of a TOML file is written. tomllib keeps no positions."""

import re
from collections.abc import Iterator, Mapping, Sequence

from willviz.core.language import tr

KeyPath = Sequence[str | int]
TomlPlace = tuple[str | int, ...]

_DEEPEST = 32  # tomllib's time grows with the square of a key's depth
_MOST_VALUES = 50_000

_MARKS = frozenset("[]{}=,.\n")
# A string's end is optional, so that an unclosed one is passed over once and not searched again.
_TOKEN = re.compile(
    r'"""(?:[^"\\]+|\\.|"(?!""))*"{0,5}'
    r"|'''(?:[^']+|'(?!''))*'{0,5}"
    r'|"(?:[^"\\\n]+|\\.)*"?'
    r"|'[^'\n]*'?"
    r"|#[^\n]*"
    r"|[][{}=,.\n]"
    r"""|[^][{}=,.#"'\s]+""",
    re.DOTALL,
)


class PastLimit(Exception):
    """Its arguments are the line, and a sentence that states the limit."""


def _tokens(source: str) -> Iterator[tuple[str, int]]:
    line = 1
    for token in _TOKEN.findall(source):
        if token[0] != "#":
            yield token, line
        line += token.count("\n")


def lines_of(source: str) -> dict[TomlPlace, int]:
    """The line, from 1, where each key and list item begins. The source needn't be valid."""
    lines: dict[TomlPlace, int] = {(): 1}
    newest: dict[TomlPlace, int] = {}  # the last index of each [[list of tables]]
    opened: list[tuple[TomlPlace, str]] = []  # the brackets around this value
    table: TomlPlace = ()
    at: TomlPlace = ()
    in_key, header, previous = True, 0, "\n"
    for token, line in _tokens(source):
        if token == "\n":
            if not opened:
                at, in_key, header = table, True, 0
        elif token in ("]", "}") and opened:
            at, in_key = opened.pop()[0], False
        elif token == "," and opened:
            outer, bracket = opened[-1]
            in_key = bracket == "{"
            at = outer if in_key else (*outer, int(at[len(outer)]) + 1)
        elif not in_key:
            lines.setdefault(at, line)
            if token in ("[", "{"):
                opened.append((at, token))
                at, in_key = ((*at, 0), False) if token == "[" else (at, True)
        elif token == "=":
            in_key = False
        elif token == "[" and not opened:
            at, header = (), header + 1
        elif token == "]":
            if header == 2:
                newest[at] = newest.get(at, -1) + 1
                lines[at := (*at, newest[at])] = line
            table, header = at, 0
        elif token not in _MARKS and previous in _MARKS:
            inside = (newest[at],) if header and at in newest else ()
            lines.setdefault(at := (*at, *inside, token.strip("\"'")), line)
        if max(len(at), len(opened)) > _DEEPEST:
            raise PastLimit(
                line, tr("This is nested too deeply: the limit is {most} levels.", most=_DEEPEST)
            )
        if len(lines) > _MOST_VALUES:
            raise PastLimit(
                line, tr("Here the file passes its limit of {most:,} values.", most=_MOST_VALUES)
            )
        previous = token
    return lines


def line_of(lines: Mapping[TomlPlace, int], keys: KeyPath) -> int:
    """For a key that is missing, this is the line of the table that should hold it."""
    places = (tuple(keys[:depth]) for depth in range(len(keys), -1, -1))
    return next(lines[place] for place in places if place in lines)
