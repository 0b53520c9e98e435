"""Writes a recording. The file calls a model's part a reel, and an answer a take."""

import json
from functools import partial
from typing import Any

from willviz.formats.chatfile.encode import Tables, dump
from willviz.formats.sources import spell
from willviz.why.findings import Causes, Point, Score, Stem, Verdict
from willviz.worker.replay.recording import Kept, ModelRecording, RecordedCall, Recording
from willviz.worker.replay.recordingfile.schema import FORMAT, VERSION


def encode(recording: Recording) -> bytes:
    tables = Tables()
    reels = [dump(_model(tables, model)) for model in recording.models]
    return tables.file({"format": FORMAT, "version": VERSION, "made": recording.made}, reels=reels)


def _model(tables: Tables, model: ModelRecording) -> dict[str, Any]:
    token_counts = tables.measured(model.info, model.frame, model.parts)
    call = partial(_call, tables)
    takes = [
        {"request": a.request_key, "cache": a.cache_key, "calls": [*map(call, a.calls)]}
        for a in model.answers
    ]
    findings = [{"key": key, **_finding(tables, each)} for key, each in model.findings.items()]
    return {"role": model.role, "ruler": token_counts, "takes": takes, "findings": findings}


def _call(tables: Tables, recorded: RecordedCall) -> dict[str, Any]:
    return {
        "call": json.loads(tables.call(recorded.call)),
        "reads": recorded.reads,
        "notes": recorded.notes,
        "result": tables.block(recorded.result) if recorded.result else None,
    }


def _score(score: Score) -> list[object]:
    return [
        (token.id, token.piece.decode("latin-1"), token.p, token.rank) for token in score.tokens
    ]


def _finding(tables: Tables, finding: Kept) -> dict[str, Any]:
    match finding:
        case Stem():
            return {"kind": "stem", "text": finding.text, "source": finding.source}
        case Point():
            call = json.loads(tables.call(finding.call)) if finding.call else None
            return {"kind": "point", "score": _score(finding.score), "call": call}
        case Causes():
            losses = [([*map(spell, loss.sources)], loss.nats) for loss in finding.losses]
            return {"kind": "blame", "losses": losses}
        case Verdict():
            return {
                "kind": "verdict",
                "outcome": finding.outcome,
                "fact": finding.fact,
                "stem": (finding.stem.text, finding.stem.source),
                "reply": finding.reply,
                "copies": [(spell(copy.source), copy.fate, copy.echo) for copy in finding.copies],
                "sent": _score(finding.sent),
                "restored": _score(finding.restored),
                "removed": _score(finding.removed),
                "repeated": _score(finding.repeated) if finding.repeated else None,
                "other_reply": finding.other_reply,
                "steered": finding.steered,
                "cut_short": finding.cut_short,
            }
