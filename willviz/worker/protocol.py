"""The messages between a session and the engine's process.

Every order goes in a `Request` with an id. The engine answers with any `News` under that id, and
then with exactly one `Done`, even if the request was cancelled or refused.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from willviz.core.blocks import Block
from willviz.core.calls import Call
from willviz.core.errors import Refusal
from willviz.core.model import ModelInfo
from willviz.core.prompt.prompt import Part
from willviz.core.prompt.token_counts import Frame
from willviz.core.prompt.tools import PLAIN_CALLS, CallFormat
from willviz.core.request import TurnRequest
from willviz.core.settings import DEFAULT_BUDGET

if TYPE_CHECKING:
    from willviz.engine.interface import Engine
    from willviz.why.probes import Probe

LOADING = 0  # the id of the request that starting a process is


class NotRecorded(Refusal):
    """A recording was asked for something that it lacks."""


@dataclass(frozen=True)
class Setup:
    """The order that starts an engine. Its news is `Loaded`."""

    model: str  # a catalog name or a path
    context: int = DEFAULT_BUDGET  # 0 loads only the tokenizer
    template: str | None = None  # Jinja source, in place of the model's own
    gpu: bool = True
    device: str | None = None  # these two come before the environment and the settings
    threads: int | None = None


@dataclass(frozen=True)
class Loaded:
    info: ModelInfo
    context: int
    calls: CallFormat = PLAIN_CALLS  # how the model writes a call to another app's tool


@dataclass(frozen=True)
class Ask:
    """Takes a turn. Its news is each event of each call."""

    turn: TurnRequest
    saves_notes: bool = False  # if not, a note that the model writes comes back as `Remembered`
    takes_over: bool = False  # it may go on from a probe's reading of the same prompt


@dataclass(frozen=True)
class Remembered:
    note: str


@dataclass(frozen=True)
class ReadAhead:
    """Reads the start of a call that hasn't been made. Its news is that call's events."""

    call: Call


@dataclass(frozen=True)
class Fit:
    """Its news is the prompt that the turn would send."""

    turn: TurnRequest


@dataclass(frozen=True)
class Count:
    """Answered at once, even while the model reads or writes. Its news is `Counted`."""

    blocks: tuple[Block, ...]
    day: str
    on_all_cores: bool = False  # for a caller that only waits; a window needs one to draw with


@dataclass(frozen=True)
class Counted:
    frame: Frame
    parts: tuple[Part, ...]


@dataclass(frozen=True)
class Investigate:
    """Runs on the second cache, and makes way for any other order. Each finding is news.

    With no probe, it says that nothing is left to measure, so that saved copies can go.
    """

    key: str = ""
    probe: "Probe | None" = None


@dataclass(frozen=True)
class Conduct:
    """Lends the engine to `work`, with an empty cache. Its news is its progress and its results."""

    work: Callable[["Engine", Callable[[str], None]], Iterator[Any]]


@dataclass(frozen=True)
class TakeFingerprint:
    """Reads the model's whole file. Its news is each share read, and then a `Fingerprint`."""

    key: str  # under which a recording keeps it


@dataclass(frozen=True)
class Wipe:
    pass


@dataclass(frozen=True)
class Prime:
    """Has the cache hold these tokens. It is done before they are read, which a turn waits for."""

    ids: tuple[int, ...]
    folder: Path | None = None  # where a saved copy may be


@dataclass(frozen=True)
class SaveCache:
    folder: Path


Order = (
    Setup
    | Ask
    | ReadAhead
    | Fit
    | Count
    | Investigate
    | Conduct
    | TakeFingerprint
    | Wipe
    | Prime
    | SaveCache
)


@dataclass(frozen=True)
class Request:
    id: int | None  # None if nobody waits for the answer
    order: Order


@dataclass(frozen=True)
class Cancel:
    """A reply ends between two tokens, and anything else as soon as it can."""

    id: int


@dataclass(frozen=True)
class News:
    id: int | None
    value: Any


@dataclass(frozen=True)
class Done:
    id: int | None
    refusal: Refusal | None = None
