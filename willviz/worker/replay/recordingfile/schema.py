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


class Reel(Record):
    role: str
    ruler: chat.Ruler
    takes: Many[Take]
    findings: Many[AnyFinding]


class SavedRecording(chat.Tables):
    made: str
    reels: Many[Reel]
