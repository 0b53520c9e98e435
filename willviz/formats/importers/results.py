"""What an import returns, and how its errors are worded."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from willviz.core.blocks import Block, encodable
from willviz.core.conversation.log import Log
from willviz.core.conversation.original import Original
from willviz.core.errors import Refusal
from willviz.core.language import Later, series, tr

# Translators: it is the {source} of "Can't import {source}: {reason}."
PASTED = Later("the pasted text")
UNTITLED = Later("Untitled chat")  # a chat's title is stored in English

# Translators: these name a file's format.
LOG = Later("{app} log")
EXPORT = Later("{app} export")
CHAT = Later("{app} chat")
MESSAGES = Later("{app} messages")


class Unclear(Refusal):
    """Plain text in which the turns or the roles can't be told, so that the user must say."""


@dataclass(frozen=True)
class Imported:
    """One chat's active branch. It has at least one block."""

    title: str
    format: str  # as a person would name it: "ChatGPT export"
    blocks: tuple[Block, ...]
    skipped: tuple[tuple[str, int], ...] = ()  # ("messages on other branches", 4)
    guessed: bool = False  # the reading is a guess, which the user should confirm
    assumption: str = ""  # a sentence on what the guess took for granted
    question: str = ""  # what the guess could not tell; only `read_transcript` gives one
    log: Log | None = None  # the calls and compactions, if the file recorded any
    original: Original | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Listing:
    """One row of the picker. `read_chat` refuses it exactly when it has a `problem`."""

    number: int  # from 1
    title: str
    messages: int  # how many blocks it gives
    preview: str
    updated: float | None = None  # seconds since the epoch
    problem: str = ""
    unclear: bool = False  # the problem is one that the user can settle


def tally(skipped: Iterable[tuple[str, int]]) -> str:
    # Translators: a kind of thing that an import skipped, and how many there were.
    return series(tr("{what} ({count:,})", what=what, count=count) for what, count in skipped)


def sentence(source: str, cause: object) -> str:
    return encodable(tr("Can't import {source}: {reason}.", source=source, reason=cause))


@contextmanager
def named(source: str) -> Iterator[None]:
    """Readers give only a cause. This makes it a sentence that names the source."""
    try:
        yield
    except Refusal as refusal:
        kind = Unclear if isinstance(refusal, Unclear) else Refusal
        raise kind(sentence(source, refusal)) from None
