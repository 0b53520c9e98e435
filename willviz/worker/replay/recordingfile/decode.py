"""Reads a recording, and checks that an engine could have given each of its answers."""

import math
from base64 import b64decode
from itertools import pairwise

from willviz.core.calls import Call
from willviz.core.language import tr
from willviz.core.model import Fingerprint
from willviz.core.prompt.prompt import Part
from willviz.formats.chatfile import findings
from willviz.formats.chatfile import schema as chat
from willviz.formats.chatfile.decode import TableReader, require
from willviz.why.findings import Attention, Kept, Point
from willviz.worker.replay.recording import (
    ModelRecording,
    PlayableCall,
    RecordedAnswer,
    Recording,
    history_length,
)
from willviz.worker.replay.recordingfile import schema

# A short file can refer to one long text many times, so what it adds up to has limits too.
MOST_TOKENS = 262_144  # of a call
MOST_CHARACTERS = 4_000_000  # of a prompt
LONGEST_TOKEN = 512  # bytes


def decode(file: schema.SavedRecording) -> Recording:
    tables, roles = TableReader(file, recorded=True), [reel.role for reel in file.reels]
    require("" in roles and all(reel.ruler.parts for reel in file.reels), tr("it is empty"))
    require(len(set(roles)) == len(roles), tr("it holds a model twice"))
    pieces = (piece for model in file.models for piece in model.pieces.values())
    require(all(len(piece) <= LONGEST_TOKEN for piece in pieces), tr("a token is too long"))
    return Recording(file.made, tuple(_reel(tables, reel) for reel in file.reels))


def _reel(tables: TableReader, reel: schema.Reel) -> ModelRecording:
    return ModelRecording(
        reel.role,
        tables.model(reel.ruler.model),
        tables.frame(reel.ruler),
        tuple(map(tables.part, reel.ruler.parts)),
        tuple(_take(tables, take) for take in reel.takes),
        {finding.key: _finding(tables, finding) for finding in reel.findings},
        attention={each.key: _attention(each) for each in reel.attention},
        fingerprints={each.key: Fingerprint(each.sha256, each.size) for each in reel.fingerprints},
    )


def _attention(saved: schema.SavedAttention) -> Attention:
    import numpy as np  # it is slow to import, and most recordings have no attention

    data = b64decode(saved.weights, validate=True)
    require(len(data) == 4 * math.prod(saved.shape), tr("some attention doesn't match its shape"))
    weights = np.frombuffer(data, "<f4").reshape(saved.shape)
    are_shares = bool(((weights >= 0) & (weights <= 1)).all())
    require(
        are_shares and np.allclose(weights.sum(axis=2), 1, atol=1e-3),
        tr("a head's attention doesn't add up to 1"),
    )
    return Attention(weights)


def _take(tables: TableReader, take: schema.Take) -> RecordedAnswer:
    *earlier, last = (each.call for each in take.calls)
    require(
        all((call.cause == "summary") != (call.stop == "tool_call") for call in earlier),
        tr("an answer goes on after its end"),
    )
    require(
        last.cause != "summary" and last.stop not in ("tool_call", "stopped"),
        tr("an answer has no end"),
    )
    # A tool's call and its result make the chat two blocks longer.
    lengths = [_length(call) for call in (*earlier, last) if call.cause != "summary"]
    require(all(a + 2 == b for a, b in pairwise(lengths)), tr("an answer's calls are out of order"))
    return RecordedAnswer(
        take.request, take.cache, tuple(_recorded(tables, each) for each in take.calls)
    )


def _recorded(tables: TableReader, saved: schema.SavedTakeCall) -> PlayableCall:
    call, reads = _call(tables, saved.call), saved.reads
    result = None if saved.result is None else tables.block(saved.result)
    require(
        all(a < b for a, b in pairwise(reads)) and reads[-1] == call.cache.computed,
        tr("a prompt is read out of order"),
    )
    require(
        result.role == "tool" and (call.stop, call.tool) == ("tool_call", result.name)
        if result
        else not (call.stop == "tool_call" or call.tool or saved.notes),
        tr("a tool's call and its result don't match"),
    )
    return PlayableCall(call, tuple(reads), tuple(saved.notes), result)


def _length(call: chat.SavedCall) -> int:
    return history_length(source for source, _ in call.stack if isinstance(source, int))


def _size(part: Part) -> int:
    return len(part.opener) + max(len(part.body), len(part.block.text)) + len(part.closer)


def _call(tables: TableReader, saved: chat.SavedCall) -> Call:
    require(length := _length(saved), tr("a prompt holds no message"))
    whole = tables.call(saved, length)
    for call in (*whole.before, whole):
        cache, tokens = call.cache, call.prompt.tokens + len(call.steps)
        require(
            (cache.cells, cache.generated) == (tokens, len(call.steps) - call.inherited),
            tr("a call's cache cells don't match its tokens"),
        )
        require(tokens <= min(call.settings.budget, MOST_TOKENS), tr("a call has too many tokens"))
        require(not any(step.ends for step in call.steps[:-1]), tr("a reply goes on after its end"))
        sizes = (_size(part) for _, part in call.prompt.stack)
        require(sum(sizes) <= MOST_CHARACTERS, tr("a prompt is too long"))
    return whole


def _finding(tables: TableReader, saved: chat.SavedFinding) -> Kept:
    finding = findings.decode(saved)
    if isinstance(finding, Point) and isinstance(saved, chat.SavedPoint) and saved.call:
        return Point(finding.score, _call(tables, saved.call))
    return finding
