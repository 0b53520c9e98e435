"""Versions 2 and 3 of the file. Its tables, calls and findings are those of a saved chat."""

from typing import Annotated

from pydantic import Field

from willviz.formats.chatfile import schema as chat
from willviz.formats.chatfile.schema import AnyFinding, Count, Key, Many, Positive, Record

FORMAT = "willviz-recording"
VERSION = 3


class SavedTakeCall(Record):
    call: chat.SavedCall
    reads: Annotated[Many[Positive], Field(min_length=1)]
    notes: Many[str]
    result: Count | None


class Take(Record):
    request: Key
    cache: Key
    calls: Annotated[Many[SavedTakeCall], Field(min_length=1)]


class SavedAttention(Record):
    key: Annotated[str, Field(pattern="^attention [0-9a-f]{20}$")]
    shape: tuple[Positive, Positive, Positive]  # layers, heads and positions
    weights: str  # base64 of little-endian 32-bit floats


class SavedFingerprint(Record):
    key: Annotated[str, Field(pattern="^weights [0-9a-f]{20}$")]
    sha256: Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
    size: Annotated[int, Field(ge=0, lt=2**63)]


class Reel(Record):
    role: str
    ruler: chat.Ruler
    takes: Many[Take]
    findings: Many[AnyFinding]
    attention: Many[SavedAttention] = Field(default_factory=list)
    fingerprints: Many[SavedFingerprint] = Field(default_factory=list)


class SavedRecording(chat.Tables):
    made: str
    reels: Many[Reel]
