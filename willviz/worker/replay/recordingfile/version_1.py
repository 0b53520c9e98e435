"""Migrates a version 1 recording to version 2, JSON to JSON. Its answers keep their keys.

Version 1 wrote each value whole, as {"$": its kind, its fields…}, and each answer as a list of
events. The result is checked as any version 2 file is, so types and ranges aren't checked here.
"""

import re
from collections.abc import Iterator
from typing import Any

from willviz.core.language import tr
from willviz.formats.chatfile.decode import require
from willviz.formats.chatfile.encode import dump
from willviz.formats.chatfile.version_2 import SOURCES
from willviz.worker.replay.recordingfile.old_keys import DEFAULTS, TaggedRecord

_DEFAULTS: dict[str, TaggedRecord] = {
    **DEFAULTS,
    "Reel": {"parts": [], "takes": [], "findings": {"map": []}},
    "ModelInfo": {"cache_note": "", "warnings": [], "native_tools": False},
    "CacheShape": {"value_bytes": 2},
    "Frame": {"added": None},
    "Part": {"note": ""},
    "Prompt": {"why": "budget", "extras": [], "marks": [], "covers": 0},
    "CacheUse": {"reused": 0, "computed": 0, "generated": 0},
    "Call": {
        "cause": "send",
        "steps": [],
        "inherited": 0,
        "cache": {"$": "CacheUse"},
        "stop": None,
        "read_seconds": 0.0,
        "write_seconds": 0.0,
        "before": [],
        "tool": "",
    },
    "Ended": {"read_seconds": 0.0, "write_seconds": 0.0, "result": None},
    "Point": {"call": None},
    "Copy": {"echo": False},
    "Verdict": {"repeated": None, "other_reply": None, "steered": False, "cut_short": False},
}
# A call begins, reads its prompt, writes, saves any notes, and ends.
_LETTERS = {"Began": "b", "Read": "r", "Wrote": "w", "Ended": "e"}
_CALL = re.compile("br+w*n*e")
# Real calls are so long that a file within the limits has fewer. Bare ones swell with defaults.
_MOST_CALLS = 20_000


def migrate(file: TaggedRecord) -> bytes:
    try:
        recording, tables = _record(file["recording"], "Recording"), _Tables()
        reels = [tables.reel(reel) for reel in _records(recording["reels"], "Reel")]
        # Half of a surrogate pair can be in a model's name.
        return tables.file(recording["made"], reels).encode("utf-8", "replace")
    except (LookupError, TypeError, RecursionError) as error:
        raise ValueError(tr("a value is missing, or is of the wrong kind")) from error


def _record(data: Any, kind: str) -> TaggedRecord:
    require(data["$"] == kind, tr("a value is of the wrong kind"))
    return {**_DEFAULTS.get(kind, {}), **data}


def _list(data: Any) -> list[Any]:
    require(isinstance(data, list), tr("a list is missing"))
    return list(data)


def _records(data: Any, kind: str) -> Iterator[TaggedRecord]:
    return (_record(item, kind) for item in _list(data))


def _source(number: Any) -> Any:
    if type(number) is not int or 0 <= number < SOURCES["open"]:
        return number
    first, name = max(((n, name) for name, n in SOURCES.items() if n <= number), default=(0, ""))
    is_series = name in ("note", "recalled", "example")
    require(is_series or number == first, tr("a block has no place"))
    return f"{name}:{number - first}" if is_series else name


def _score(data: Any) -> list[Any]:
    tokens = _records(_record(data, "Score")["tokens"], "TokenOdds")
    return [[token["id"], token["piece"]["b"], token["p"], token["rank"]] for token in tokens]


class _Tables:
    """Each model, block and part is kept once, by its JSON."""

    def __init__(self) -> None:
        self._models: dict[str, int] = {}
        self._blocks: dict[str, int] = {}
        self._parts: dict[str, int] = {}
        self._pieces: dict[int, dict[int, str]] = {}
        self._count = 0  # of calls

    def file(self, made: Any, reels: list[TaggedRecord]) -> str:
        models = (f'{m[:-1]},"pieces":{dump(self._pieces[i])}}}' for m, i in self._models.items())
        lists = {"models": models, "blocks": self._blocks, "parts": self._parts}
        rows = "".join(f'"{name}":[{",".join(items)}],' for name, items in lists.items())
        return f'{{{rows}"made":{dump(made)},"reels":{dump(reels)}}}'

    def reel(self, reel: TaggedRecord) -> TaggedRecord:
        model, frame = self._model(reel["info"]), _record(reel["frame"], "Frame")
        ruler = {
            "model": model,
            "opening": self._part(model, frame["opening"]),
            "added": None if frame["added"] is None else self._part(model, frame["added"]),
            "parts": [self._part(model, part) for part in _list(reel["parts"])],
        }
        takes = [
            {"request": take["question"], "cache": take["cache"], "calls": self._calls(take)}
            for take in _records(reel["takes"], "Take")
        ]
        pairs = _list(reel["findings"]["map"])
        findings = [{**self._finding(pair[1]), "key": pair[0]} for pair in pairs]
        return {"role": reel["role"], "ruler": ruler, "takes": takes, "findings": findings}

    def _model(self, data: Any) -> int:
        model = _record(data, "ModelInfo")
        if model["shape"] is not None:
            model["shape"] = _record(model["shape"], "CacheShape")
        index = self._models.setdefault(dump(model), len(self._models))
        self._pieces.setdefault(index, {})
        return index

    def _block(self, data: Any) -> int | None:
        if data is None:
            return None
        return self._blocks.setdefault(dump(_record(data, "Block")), len(self._blocks))

    def _piece(self, model: int, id: Any, piece: Any) -> None:
        known = self._pieces[model].setdefault(id, piece["b"])
        require(known == piece["b"], tr("a token has two texts"))

    def _part(self, model: int, data: Any) -> int:
        part = _record(data, "Part")
        ids, pieces = _list(part["ids"]), _list(part.pop("pieces"))
        require(len(ids) == len(pieces), tr("a block's tokens don't match their texts"))
        for id, piece in zip(ids, pieces, strict=True):
            self._piece(model, id, piece)
        part |= {"model": model, "block": self._block(part["block"])}
        return self._parts.setdefault(dump(part), len(self._parts))

    def _step(self, model: int, data: Any) -> TaggedRecord:
        step, choices = _record(data, "Step"), []
        for choice in _records([step["chosen"], *_list(step["top"])], "Choice"):
            self._piece(model, choice["id"], choice["piece"])
            choices.append([choice["id"], choice["p"], choice["chance"]])
        return step | {"chosen": choices[0], "top": choices[1:]}

    def _call(self, data: Any) -> TaggedRecord:
        call, self._count = _record(data, "Call"), self._count + 1
        require(self._count <= _MOST_CALLS, tr("it has too many calls"))
        model, prompt = self._model(call["model"]), _record(call.pop("prompt"), "Prompt")
        settings = _record(call["settings"], "Settings")
        settings["system"] = self._block(settings["system"])
        settings["sampling"] = _record(settings["sampling"], "Sampling")
        prompt["stack"] = [
            [_source(placed["source"]), self._part(model, placed["part"])]
            for placed in _records(prompt["stack"], "Placed")
        ]
        prompt["extras"] = [
            extra | {"source": _source(extra["source"]), "block": self._block(extra["block"])}
            for extra in _records(prompt["extras"], "Extra")
        ]
        call["steps"] = [self._step(model, step) for step in _list(call["steps"])]
        call["before"] = [self._call(other) for other in _list(call["before"])]
        call["cache"] = _record(call["cache"], "CacheUse")
        return call | prompt | {"model": model, "settings": settings}

    def _calls(self, take: TaggedRecord) -> list[TaggedRecord]:
        events = _list(take["events"])
        order = "".join("n" if isinstance(e, str) else _LETTERS[e["$"]] for e in events)
        calls, done = [], 0
        while done < len(events):
            if not (found := _CALL.match(order, done)):
                raise ValueError(tr("an answer has no end, or its events are out of order"))
            calls.append(self._played(events[done : (done := found.end())]))
        return calls

    def _played(self, events: list[Any]) -> TaggedRecord:
        """The call as it stood after its events."""
        call, ended = self._call(events[0]["call"]), _record(events[-1], "Ended")
        require(call["stop"] is None, tr("a call ends before it begins"))
        notes = [event for event in events if isinstance(event, str)]
        told = events[: -1 - len(notes)]
        reads = [event["computed"] for event in told if event["$"] == "Read"]
        steps = [self._step(call["model"], e["step"]) for e in told if e["$"] == "Wrote"]
        result = ended.pop("result")
        call["steps"] += steps
        call["cache"] |= {"computed": reads[-1], "generated": len(steps)}
        call |= ended | {"tool": _record(result, "Block")["name"] if result else ""}
        return {"call": call, "reads": reads, "notes": notes, "result": self._block(result)}

    def _finding(self, data: Any) -> TaggedRecord:
        found = _record(data, data["$"])
        match found["$"]:
            case "Point":
                call = None if found["call"] is None else self._call(found["call"])
                return {"kind": "point", "score": _score(found["score"]), "call": call}
            case "Blame":
                losses = [
                    [[_source(source) for source in _list(loss["sources"])], loss["nats"]]
                    for loss in _records(found["losses"], "Loss")
                ]
                require(found["total"] == len(losses), tr("a measurement isn't finished"))
                return {"kind": "blame", "losses": losses}
            case "Verdict":
                stem, copies = _record(found["stem"], "Stem"), _records(found["copies"], "Copy")
                for name in ("sent", "restored", "removed", "repeated"):
                    found[name] = None if found[name] is None else _score(found[name])
                return found | {
                    "kind": "verdict",
                    "stem": [stem["text"], stem["source"]],
                    "copies": [[_source(c["source"]), c["fate"], c["echo"]] for c in copies],
                }
        return _record(data, "Stem") | {"kind": "stem"}
