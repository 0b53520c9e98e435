"""Writes a recording. The file calls a model's part a reel, and an answer a take."""

import json
from base64 import b64encode
from functools import partial
from typing import Any

from willviz.formats.chatfile.encode import TableWriter, dump
from willviz.why.findings import Attention
from willviz.worker.replay.recording import ModelRecording, PlayableCall, Recording
from willviz.worker.replay.recordingfile.schema import FORMAT, VERSION


def encode(recording: Recording) -> bytes:
    tables = TableWriter()
    reels = [dump(_model(tables, model)) for model in recording.models]
    return tables.file({"format": FORMAT, "version": VERSION, "made": recording.made}, reels=reels)


def _model(tables: TableWriter, model: ModelRecording) -> dict[str, Any]:
    token_counts = tables.measured(model.info, model.frame, model.parts)
    call = partial(_call, tables)
    takes = [
        {"request": a.request_key, "cache": a.cache_key, "calls": [*map(call, a.calls)]}
        for a in model.answers
    ]
    found = [json.loads(tables.finding(key, each)) for key, each in model.findings.items()]
    reel: dict[str, Any] = {
        "role": model.role,
        "ruler": token_counts,
        "takes": takes,
        "findings": found,
    }
    if model.attention:
        reel["attention"] = [_attention(key, each) for key, each in model.attention.items()]
    if model.fingerprints:
        reel["fingerprints"] = [
            {"key": key, "sha256": each.sha256, "size": each.size}
            for key, each in model.fingerprints.items()
        ]
    return reel


def _attention(key: str, attention: Attention) -> dict[str, Any]:
    data = b64encode(attention.weights.astype("<f4").tobytes()).decode()
    return {"key": key, "shape": attention.weights.shape, "weights": data}


def _call(tables: TableWriter, recorded: PlayableCall) -> dict[str, Any]:
    return {
        "call": json.loads(tables.call(recorded.call)),
        "reads": recorded.reads,
        "notes": recorded.notes,
        "result": tables.block(recorded.result) if recorded.result else None,
    }
