"""A recording may come from anybody, so whatever is wrong with one is found when it is opened."""

import json
import lzma
import os
import random
from functools import reduce
from operator import getitem

import pytest

from tests.storage.recordings import SAMPLES
from willviz.core.calls import advance
from willviz.core.errors import Refusal
from willviz.worker.replay import recordingfile
from willviz.worker.replay.recordingfile.encode import encode

GONE = object()
BARE = {
    "$": "Call",
    "model": {"$": "ModelInfo", "shape": None},
    "settings": {"$": "Settings"},
    "prompt": {"$": "Prompt", "stack": []},
}


def unpacked(name):
    return json.loads(lzma.decompress((SAMPLES / f"{name}.recording").read_bytes()))


@pytest.fixture
def load(tmp_path):
    def load(file):
        data = file if isinstance(file, bytes) else json.dumps(file).encode()
        (path := tmp_path / "x.recording").write_bytes(lzma.compress(data, preset=0))
        return recordingfile.load(path)

    return load


def changed(file, place, value):
    *way, last = [int(k) if k.lstrip("-").isdigit() else k for k in place.split(".")]
    holder = reduce(getitem, way, file)
    if value is GONE:
        del holder[last]
    else:
        holder[last] = value(holder[last]) if callable(value) else value
    return file


def test_it_is_saved_as_it_was_read(tmp_path):
    recording = recordingfile.load(SAMPLES / "everything-v2.recording")
    recordingfile.save(recording, path := tmp_path / "new" / "x.recording")
    assert encode(recordingfile.load(path)) == encode(recording)
    assert b"Block" not in lzma.decompress(path.read_bytes())


def test_a_calls_events_build_it_up_again():
    [reel, _] = recordingfile.load(SAMPLES / "everything-v2.recording").models
    for each in (each for take in reel.answers for each in take.calls):
        call = reduce(advance, (e for e in each.events() if not isinstance(e, str)), None)
        for name in ("steps", "cache", "stop", "tool", "read_seconds", "write_seconds"):
            assert getattr(call, name) == getattr(each.call, name)


@pytest.mark.parametrize(
    ("place", "value", "cause"),
    [
        ("takes.0.events.-1", GONE, "has no end"),
        ("takes.0.events.0", GONE, "out of order"),
        ("takes.0.events", lambda events: events[::-1], "out of order"),
        ("takes.0.events", lambda events: events * 2, "goes on after its end"),
        ("takes.0.events", [], "at least 1 item"),
        ("takes.0.events.-1.stop", "tool_call", "has no end"),
        ("takes.0.events.-2.step.chosen.p", 2, "less than or equal to 1"),
        ("takes.0.events.-2.step.chosen.piece.b", "x", "two texts"),
        ("takes.0.events.0.call.prompt.stack.0.source", -5_000_000_000, "has no place"),
        ("takes.0.events.0.call.prompt", GONE, "a value is missing"),
        ("takes.0.events.0.call.before", [BARE] * 20_000, "too many calls"),
        ("info.name", 5, "name: Input should be a valid string"),
        ("parts", [], "it is empty"),
        ("parts.0.ids.0", GONE, "don't match their texts"),
    ],
)
def test_damage_to_version_1_is_named(load, place, value, cause):
    with pytest.raises(Refusal, match=rf"^The recording x.recording is damaged \(.*{cause}"):
        load(changed(unpacked("lesson-v1"), f"recording.reels.0.{place}", value))


@pytest.mark.parametrize(
    ("place", "value", "cause"),
    [
        ("version", "2", "doesn't state its version"),
        ("format", "willviz-chat", "another kind of file"),
        ("models.0.name", 5, "valid string"),
        ("models.0.trained_context", "8192", "valid integer"),
        ("models.0.pieces", {}, "has no text"),
        ("models.0.pieces", lambda pieces: pieces | {"9": "x" * 513}, "token is too long"),
        (
            "parts",
            lambda parts: [p | {"opener": "x" * 4_000_000} for p in parts[:1]] + parts[1:],
            "prompt is too long",
        ),
        ("reels", lambda reels: reels * 2, "a model twice"),
        ("reels.0", GONE, "it is empty"),
        ("reels.0.takes.0.calls", [], "at least 1 item"),
        ("reels.0.takes.-1.calls.-1", GONE, "has no end"),
        ("reels.0.takes.-1.calls", lambda calls: [calls[0], *calls], "calls are out of order"),
        ("reels.0.takes.-1.calls.0.result", None, "its result don't match"),
        ("reels.0.takes.0.calls.0.notes", ["Planted."], "its result don't match"),
        ("reels.0.takes.0.calls.0.reads", lambda reads: reads * 2, "read out of order"),
        ("reels.0.takes.0.calls.0.call.stop", "stopped", "has no end"),
        ("reels.0.takes.0.calls.0.call.steps.0.ends", True, "goes on after its end"),
        ("reels.0.takes.0.calls.0.call.cache.generated", 0, "cells don't match"),
        ("reels.0.takes.0.calls.0.call.settings.budget", 9, "too many tokens"),
        ("reels.0.takes.0.calls.0.call.stack.-2", GONE, "holds no message"),
        ("reels.0.findings.0.key", f"blame {'0' * 20}", "should match pattern"),
    ],
)
def test_damage_to_version_2_is_named(load, place, value, cause):
    with pytest.raises(Refusal, match=rf"^The recording x.recording is damaged \(.*{cause}"):
        load(changed(unpacked("everything-v2"), place, value))


@pytest.mark.parametrize(
    "data", [b" " * 32_000_001, b"[" + b"0," * 2_000_000], ids=["MB", "values"]
)
def test_one_that_unpacks_past_a_limit_is_refused(load, data):
    with pytest.raises(Refusal, match=r"too large.* 32 MB and 2,000,000 values"):
        load(data)


def test_a_huge_file_is_not_read_to_its_end(tmp_path):
    with (path := tmp_path / "x.recording").open("wb") as file:
        file.truncate(3 * 10**9 if os.name == "posix" else 10**8)  # sparse, where that is free
    with pytest.raises(Refusal, match="too large"):
        recordingfile.load(path)


def test_one_too_large_to_open_is_not_saved(tmp_path, monkeypatch):
    recording = recordingfile.load(SAMPLES / "lesson-v1.recording")
    monkeypatch.setattr(recordingfile, "MOST_VALUES", 100)
    with pytest.raises(Refusal, match="too large"):
        recordingfile.save(recording, tmp_path / "x.recording")
    assert not list(tmp_path.iterdir())


def places(value, way=()):
    inside = (
        value.items()
        if isinstance(value, dict)
        else enumerate(value)
        if isinstance(value, list)
        else ()
    )
    for key, item in inside:
        yield (*way, key)
        yield from places(item, (*way, key))


def mutants(name, count):
    """Every field is as likely to change as any other, however rare it is."""
    chance, text, by_field = random.Random(1), json.dumps(unpacked(name)), {}
    for way in places(json.loads(text)):
        by_field.setdefault(tuple(k for k in way if not str(k).isdigit()), []).append(way)
    for _ in range(count):
        file = json.loads(text)
        *way, last = chance.choice(chance.choice(list(by_field.values())))
        holder = reduce(getitem, way, file)
        odd = [
            GONE,
            None,
            True,
            -1,
            0,
            7,
            2**63,
            10**400,
            0.5,
            float("nan"),
            "",
            "é😀",
            [],
            [[]],
            {},
        ]
        if (value := chance.choice(odd)) is GONE:
            del holder[last]
        else:
            holder[last] = value
        yield file


@pytest.mark.parametrize(("name", "count"), [("lesson-v1", 200), ("everything-v2", 80)])
def test_a_mutant_is_refused_or_is_whole(load, name, count):
    refused = 0
    for file in mutants(name, count):
        try:
            data = encode(load(file))
        except Refusal as refusal:
            refused += 1
            assert "Error" not in str(refusal)
        else:
            assert encode(load(data)) == data
    assert refused > count / 2


def test_one_with_too_many_extras_is_refused_before_they_are_checked(load):
    file = unpacked("everything-v2") | {"more": [{"source": "tools"}] * 100_001}
    with pytest.raises(Refusal, match="over 100,000 extras"):
        load(json.dumps(file).encode())
