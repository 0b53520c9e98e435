"""Version 2 of the file. Its models, blocks, parts and calls are those of a saved chat."""

from typing import Annotated, Literal

from pydantic import Field

from willviz.formats.chatfile import schema as chat
from willviz.formats.chatfile.schema import Count, Many, Positive, Record, Share, Source

FORMAT = "willviz-recording"
VERSION = 2

_HASH = "[0-9a-f]{20}"
Key = Annotated[str, Field(pattern=f"^{_HASH}$")]
Token = tuple[Count, str, Share, Positive]  # id, piece, p, rank
Score = Annotated[Many[Token], Field(min_length=1)]
StemSource = Literal["given", "answer", "restored", "told", "none"]
Fate = Literal["sent", "cut", "summed_up", "history_off", "left_out", "reasoning", "unused_note"]


class RecordedCall(Record):
    call: chat.Call
    reads: Annotated[Many[Positive], Field(min_length=1)]
    notes: Many[str]
    result: Count | None


class Take(Record):
    request: Key
    cache: Key
    calls: Annotated[Many[RecordedCall], Field(min_length=1)]


class Stem(Record):
    kind: Literal["stem"]
    key: Key
    text: str
    source: StemSource


class Point(Record):
    kind: Literal["point"]
    key: Annotated[str, Field(pattern=f"^(point|untold) {_HASH} {_HASH}$")]
    score: Score
    call: chat.Call | None


class Verdict(Record):
    kind: Literal["verdict"]
    key: Annotated[str, Field(pattern=f"^verdict {_HASH} {_HASH}$")]
    outcome: Literal[
        "recalled",
        "cut",
        "not_sent",
        "lost_in_summary",
        "present_unused",
        "unlucky_sample",
        "never_said",
    ]
    fact: str
    stem: tuple[str, StemSource]
    reply: str
    copies: Many[tuple[Source, Fate, bool]]  # the last says whether the model wrote it
    sent: Score
    restored: Score
    removed: Score
    repeated: Score | None
    other_reply: str | None
    steered: bool
    cut_short: bool


class Blame(Record):
    kind: Literal["blame"]
    key: Annotated[str, Field(pattern=f"^blame {_HASH}$")]
    losses: Many[
        tuple[
            Annotated[Many[Source], Field(min_length=1)], Annotated[float, Field(gt=-1e9, lt=1e9)]
        ]
    ]


Finding = Stem | Point | Verdict | Blame


class Reel(Record):
    role: str
    ruler: chat.Ruler
    takes: Many[Take]
    findings: Many[Annotated[Finding, Field(discriminator="kind")]]


class File(chat.Tables):
    made: str
    reels: Many[Reel]
