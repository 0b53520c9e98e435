"""The messages that pass between the window and the engine's process."""

from dataclasses import dataclass
from pathlib import Path

from willviz.core.blocks import Block
from willviz.core.calls import Call, Event
from willviz.core.errors import Refusal
from willviz.core.model import ModelInfo
from willviz.core.prompt.prompt import Part
from willviz.core.prompt.token_counts import Frame
from willviz.core.prompt.tools import PLAIN_CALLS, CallFormat
from willviz.core.request import TurnRequest
from willviz.core.settings import DEFAULT_BUDGET
from willviz.why.findings import Failed, Finding
from willviz.why.probes import Probe


class NotRecorded(Refusal):
    """A recording was asked for something that it lacks."""


@dataclass(frozen=True)
class Setup:
    model: str  # a catalog name or a path
    context: int = DEFAULT_BUDGET
    template: str | None = None  # Jinja source, in place of the model's own
    gpu: bool = True


@dataclass(frozen=True)
class Ask:
    """Replaces any earlier request."""

    request: int
    turn: TurnRequest
    saves_notes: bool = True  # if not, a note that the model writes comes back as news
    takes_over: bool = False  # it may go on from a probe's reading of the same prompt


@dataclass(frozen=True)
class ReadAhead:
    """A request like any other, for a call that isn't made. Its numbers count down from -1."""

    request: int
    call: Call


@dataclass(frozen=True)
class Halt:
    pass


@dataclass(frozen=True)
class Wipe:
    pass


@dataclass(frozen=True)
class Prime:
    """Has the cache hold these tokens. It is acknowledged before they have been read."""

    number: int
    ids: tuple[int, ...]
    folder: Path | None = None  # where a saved copy may be


@dataclass(frozen=True)
class SaveCache:
    folder: Path


@dataclass(frozen=True)
class Measure:
    """Answered at once, even while the model reads or writes."""

    blocks: tuple[Block, ...]
    day: str
    purpose: str  # "first" begins new counts, "more" adds to them, "draft" is the unsent message


@dataclass(frozen=True)
class Investigate:
    """Replaces any earlier probe; None only cancels it. A probe makes way for every request."""

    key: str = ""
    probe: Probe | None = None


@dataclass(frozen=True)
class Loaded:
    info: ModelInfo
    context: int
    calls: CallFormat = PLAIN_CALLS  # how the model writes a call to another app's tool


@dataclass(frozen=True)
class LoadFailed:
    refusal: Refusal


@dataclass(frozen=True)
class Measured:
    frame: Frame
    parts: tuple[Part, ...]
    purpose: str


@dataclass(frozen=True)
class Happened:
    request: int
    event: Event


@dataclass(frozen=True)
class Refused:
    request: int | None
    refusal: Refusal


@dataclass(frozen=True)
class Remembered:
    request: int
    note: str


@dataclass(frozen=True)
class Primed:
    number: int


@dataclass(frozen=True)
class CacheSaved:
    pass


@dataclass(frozen=True)
class Wiped:
    pass


@dataclass(frozen=True)
class Found:
    key: str
    finding: Finding


def refusing(order: object, refusal: Refusal) -> "Refused | Found":
    """What the engine would have answered, had it refused an order."""
    if isinstance(order, Investigate):
        return Found(order.key, Failed(str(refusal)))
    return Refused(order.request if isinstance(order, Ask | ReadAhead) else None, refusal)
