"""Every kind of cache, on tiny models run by the real llama.cpp."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.engine import tiny
from tests.engine.chats import chat
from tests.engine.turns import run
from willviz.core.blocks import Block
from willviz.core.model import CacheShape
from willviz.engine.llama import model as llama

NOTES = {"llama": "", "mamba": "recurrent", "lfm2": "hybrid", "gemma3": "only 8 tokens"}
HISTORY = chat("user:One", "assistant:Two", "user:Three", "assistant:Four", "user:Five")


@pytest.fixture(scope="module", params=NOTES)
def small(request, tmp_path_factory):
    path = tiny.make(tmp_path_factory.mktemp("tiny") / f"{request.param}.gguf", request.param)
    with pytest.MonkeyPatch.context() as patch:
        # Threads would only wait for each other.
        patch.setattr("willviz.engine.llama.hardware.default_threads", lambda: 1)
        engine = llama.load(path, 256)
    with engine:
        yield engine


def odds(call):
    return [choice.p for step in call.steps[call.inherited :] for choice in step.top]


def test_only_a_plain_cache_has_a_shape(small):
    note = NOTES[small.info.name]
    assert small.info.shape == (None if note else CacheShape(2, tiny.HEADS, tiny.HEAD))
    assert note in small.info.cache_note
    assert bool(note) == bool(small.info.cache_note)


def test_only_a_recurrent_cache_keeps_its_size(small):
    run(small, HISTORY[:1])
    short = small.cache_bytes
    run(small, HISTORY)
    assert (small.cache_bytes == short) == (small.info.name == "mamba")


def test_turns_a_regenerate_and_a_cut_give_what_a_cold_start_gives(small):
    letter = {"forced": small.vocabulary.encode("x")[0], "max_tokens": 1}
    grown = [HISTORY[0], Block("assistant", "x"), *HISTORY[2:]]
    asks = [(HISTORY[:1], letter), (grown, {}), (grown, {}), (grown, {"budget": 70}), (grown, {})]
    small.keep(0)
    warm = [run(small, history, **options) for history, options in asks]
    assert warm[1].cache.reused == warm[0].cache.cells
    rewinds = small.info.name in ("llama", "gemma3")
    assert warm[2].cache.reused == (warm[2].prompt.tokens - 1 if rewinds else 0)
    assert 0 not in warm[3].prompt.parts
    for call, (history, options) in zip(warm, asks, strict=True):
        cold = run(small, history, cache="discard", **options)
        assert odds(call) == pytest.approx(odds(cold), abs=0.003)


ACTION = st.fixed_dictionaries(
    {
        "length": st.sampled_from([1, 3, 5]),
        "budget": st.integers(40, 256),
        "max_tokens": st.sampled_from([1, 5, 200]),
        "stop_after": st.none() | st.integers(1, 7),
        "cache": st.sampled_from(["reuse", "reuse", "discard"]),
        "wipe": st.booleans(),
        "branch": st.none() | st.integers(0, 3),
    }
)


@settings(max_examples=25)
@given(actions=st.lists(ACTION, min_size=2, max_size=5))
def test_the_ledger_agrees_with_llama_cpp(small, actions):
    for options in map(dict, actions):
        history, branch = HISTORY[: options.pop("length")], options.pop("branch")
        if options.pop("wipe"):
            small.keep(0)
            assert small.cells == 0
        call = run(small, history, **options)
        if branch is not None and branch < len(call.steps):
            other = call.steps[branch].top[1].id
            options["stop_after"] = None
            forced = run(small, history, inherited=call.steps[:branch], forced=other, **options)
            assert forced.steps[branch].chosen.id == other
            assert odds(forced)[:10] == pytest.approx(odds(call)[10 * branch :][:10], abs=0.003)
