"""Terminal output. Control characters from a chat, a model or a file are escaped."""

import codecs
import io
import json
import logging
import os
import re
import shutil
import sys
import textwrap

import click

from willviz.core.errors import Refusal
from willviz.core.escapes import escaped
from willviz.core.escapes import harmless as harmless

# What a shell reports for a program that the signal ended.
INTERRUPTED, PIPE_CLOSED = 130, 141

_BAR = 20  # characters
_PLAINER = {"·": "-", "│": "|", "┊": ":", "█": "#", "▒": "+", "░": ".", "…": "...", "↵": "\\n"}
_PLAINER |= {"“": '"', "”": '"', "─": "-"}


class PipeClosed(Exception):
    """Whoever was reading the output has gone."""


def prepare() -> None:
    """Lets any character be printed in any locale, as an escape if need be, and remarks too."""
    codecs.register_error("willviz", _plainer)
    (remarks := logging.getLogger("willviz")).addHandler(Remarks())
    remarks.setLevel(logging.INFO)
    # A Windows console takes any character, but a pipe or a file would get a code page of 256.
    utf_8 = sys.platform == "win32" and not os.environ.get("PYTHONIOENCODING")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8" if utf_8 else None, errors="willviz")


def _plainer(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    text = error.object[error.start : error.end]
    return "".join(_PLAINER.get(c) or escaped(c) for c in text), error.end


class Painted(str):
    """Text that is already harmless, and may carry colours."""

    __slots__ = ()


def paint(text: str, colour: str | None = None, bold: bool = False, dim: bool = False) -> Painted:
    return Painted(click.style(harmless(text), colour, bold=bold or None, dim=dim or None))


def show(*pieces: str, end: str = "\n") -> None:
    """Writes a command's result to standard output."""
    text = "".join(p if isinstance(p, Painted) else harmless(p) for p in pieces) + end
    try:
        click.echo(text, sys.stdout, nl=False, color=False if os.environ.get("NO_COLOR") else None)
    except OSError as error:
        # Python flushes again as it exits, and would complain a second time.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        # Windows reports a closed pipe as an invalid argument.
        if isinstance(error, BrokenPipeError) or sys.platform == "win32":
            raise PipeClosed from error
        raise Refusal(f"Can't write the output: {str(error.strerror).lower()}.") from error


def show_json(value: object) -> None:
    """In ASCII, which reads the same in every locale."""
    show(json.dumps(value))


def show_result(as_json: bool, value: object, words: str) -> None:
    show(json.dumps(value) if as_json else words)


def bar(p: float) -> Painted:
    """A probability as a bar."""
    filled = round(p * _BAR)
    return Painted(paint("█" * filled, "green") + paint("░" * (_BAR - filled), dim=True))


def wrapped(text: str) -> str:
    return textwrap.fill(harmless(text), width())


def lines_of(text: str, width: int) -> list[str]:
    """Breaks at a space where it can. `textwrap` would take half a minute over an agent's log."""
    line = rf"(.{{1,{width}}})(?: +|$)\n?|(.{{{width}}})|^\n"
    found = re.findall(line, harmless(text).expandtabs() + "\n", re.MULTILINE)
    return [whole.rstrip() or cut for whole, cut in found]


def with_edge(edge: Painted, lines: list[str], dim: bool) -> Painted:
    """Each line of `lines_of` after the edge, and ended."""
    start, end = paint("\n", dim=dim).split("\n")
    return Painted("".join([f"{edge}{start}{line}{end}\n" for line in lines]))


def tell(message: str) -> None:
    """Writes a remark to standard error."""
    _to_stderr(harmless(message) + "\n")


def _to_stderr(text: str) -> None:
    try:
        click.echo(text, sys.stderr, nl=False, err=True)
    except OSError:  # the work doesn't depend on anyone reading its remarks
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())


def width() -> int:
    return max(40, min(shutil.get_terminal_size().columns, 100))


class Remarks(logging.Handler):
    """Prints what a session has to say."""

    def emit(self, record: logging.LogRecord) -> None:
        text = record.getMessage()
        tell(f"Warning: {text}" if record.levelno >= logging.WARNING else text)
