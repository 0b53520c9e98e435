"""Shifts and experiments on llama.cpp itself."""

from contextlib import suppress
from dataclasses import replace
from itertools import count

import pytest

from tests.engine import tiny
from tests.engine.chats import chat
from tests.engine.turns import run
from willviz.engine.interface import Interrupted
from willviz.engine.llama import model as llama
from willviz.experiments import length, middle, repeats, wipe
from willviz.experiments.experiment import sample

HISTORY = chat("user:One", "assistant:Two", "user:Three", "assistant:Four", "user:Five")


def short_sample(max_tokens):
    subject = sample().under(budget=256, max_tokens=max_tokens)
    history = subject.request.history
    return replace(subject, request=replace(subject.request, history=(*history[:4], history[-1])))


def shift_and_read_again(path, monkeypatch):
    monkeypatch.setattr("willviz.engine.llama.hardware.default_threads", lambda: 1)
    with llama.load(path, 256) as engine:
        budget = run(engine, HISTORY).prompt.tokens + 7
        return [run(engine, HISTORY, budget=budget, cache=mode) for mode in ("shift", "reuse")]


def test_with_one_layer_a_shift_is_exact(tmp_path, monkeypatch):
    """The first layer's cells depend only on token and position, so this checks the move itself."""
    layers, settings = tiny._KINDS["llama"]
    monkeypatch.setitem(tiny._KINDS, "llama", (layers[:1], settings))
    shifted, again = shift_and_read_again(tiny.make(tmp_path / "one.gguf"), monkeypatch)
    assert shifted.cache.shifted and not again.cache.shifted
    assert wipe.largest_difference(shifted, again) < 0.002


def test_with_two_layers_it_is_a_different_computation(tmp_path, monkeypatch):
    shifted, again = shift_and_read_again(tiny.make(tmp_path / "two.gguf"), monkeypatch)
    assert wipe.largest_difference(shifted, again) > 0.01


@pytest.mark.parametrize("architecture", ["mamba", "lfm2", "gemma3"])
def test_other_caches_are_read_again(architecture, tmp_path, monkeypatch):
    path = tiny.make(tmp_path / "other.gguf", architecture)
    fallback, again = shift_and_read_again(path, monkeypatch)
    assert fallback.cache.cannot_shift and not fallback.cache.shifted
    assert wipe.largest_difference(fallback, again) < 0.003


def test_wiping_changes_next_to_nothing_and_shifting_more(engine):
    kept, wiped, shifted, again = wipe.Wiping(short_sample(4), 1).run(engine, lambda _: None)
    assert kept.reply == wiped.reply and wiped.difference < 0.02
    assert shifted.shifted > 40 and shifted.computed == kept.computed
    assert again.difference > wiped.difference


def test_a_fact_at_any_depth_beats_one_never_told(engine):
    never, *told = middle.Middle(280, 1).run(engine, lambda _: None)
    assert never.depth is None and len(told) == 5
    assert all(result.p > 100 * never.p for result in told)


def test_the_cache_grows_as_its_shape_says(engine):
    results = list(length.Length(128, 1).run(engine, lambda _: None))
    assert [r.cache_bytes for r in results] == pytest.approx([64 * 17_640, 128 * 17_640], rel=0.01)


def test_only_sampling_changes_the_answer(engine):
    results = list(repeats.Repeats(short_sample(4), 3, 1.5).run(engine, lambda _: None))
    assert len(repeats.tally(results, greedy=True)) == 1
    assert len(repeats.tally(results, greedy=False)) > 1


def test_a_stop_cannot_leave_a_shift_half_done(tmp_path, monkeypatch):
    monkeypatch.setattr("willviz.engine.llama.hardware.default_threads", lambda: 1)

    def scores(engine, patience):
        engine.keep(0)
        engine.read(range(40))
        engine.remove_cells(5, 20)
        asked = count()
        engine.interrupt = lambda: next(asked) >= patience
        with suppress(Interrupted):
            engine.read([1, 2])
        engine.interrupt = lambda: False
        engine.keep(25)
        return engine.read([1]).tolist()

    with llama.load(tiny.make(tmp_path / "two.gguf"), 256) as engine:
        whole = scores(engine, 10**6)
        for patience in range(12):
            assert scores(engine, patience) == pytest.approx(whole, abs=0.001)
