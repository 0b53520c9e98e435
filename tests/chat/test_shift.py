"""The shift cache mode. `run` checks at every event that the cells are the call's."""

import csv
import io
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.engine.chats import chat
from tests.engine.turns import run
from tests.fakes import FakeEngine
from tests.storage.recordings import SETTINGS, measured, say
from willviz import exports
from willviz.chat.turn import take_turn
from willviz.core.calls import advance
from willviz.core.conversation.chat import Chat
from willviz.core.errors import Refusal
from willviz.core.prompt.extras import ExtraInputs
from willviz.core.request import TurnRequest
from willviz.core.settings import Settings
from willviz.formats import documents

HISTORY = chat(
    *("user:My name is Ada", "assistant:Hello.", "user:Two", "assistant:Second."),
    *("user:Three", "assistant:Third.", "user:Four", "assistant:Fourth.", "user:Five"),
)


@pytest.fixture
def engine():
    return FakeEngine()


def shifted(engine):
    whole = run(engine, HISTORY)
    return whole, run(engine, HISTORY, cache="shift", budget=whole.prompt.tokens + 7)


def test_a_shift_reads_nothing_twice(engine):
    _, cut = shifted(engine)
    assert 0 not in cut.prompt.parts
    assert (cut.cache.computed, cut.cache.cannot_shift) == (1, False)
    assert cut.cache.unshifted == cut.prompt.starts[2] == engine.unshifted
    assert "different computation" in cut.cache.caveat


def test_with_nothing_dropped_it_is_the_ordinary_computation(engine):
    run(engine, HISTORY[:3])
    call = run(engine, HISTORY, cache="shift")
    assert call.cache.reused and not (call.cache.shifted or call.cache.caveat)


def test_what_is_built_on_shifted_cells_stays_labelled(engine):
    _, cut = shifted(engine)
    longer = [*HISTORY, cut.block, *chat("user:Six")]
    later = run(engine, longer, cache="shift", budget=cut.prompt.tokens + 45)
    assert later.cache.reused > cut.prompt.tokens - 1
    assert later.cache.unshifted == cut.cache.unshifted


def test_bringing_the_turn_back_keeps_no_scrap_of_the_shift(engine):
    _, cut = shifted(engine)
    back = run(engine, HISTORY, cache="shift")
    assert (back.cache.reused, back.cache.shifted) == (cut.cache.unshifted, 0)


def test_reuse_reads_shifted_cells_again(engine):
    _, cut = shifted(engine)
    again = run(engine, HISTORY, budget=cut.settings.budget)
    assert again.prompt.ids == cut.prompt.ids
    assert (again.cache.reused, again.cache.shifted) == (cut.cache.unshifted, 0)
    assert engine.unshifted == len(engine.cached_ids)


def test_a_model_that_cannot_shift_reads_again_and_says_so(engine):
    engine.info = replace(engine.info, shape=None)
    _, cut = shifted(engine)
    assert cut.cache.cannot_shift and not cut.cache.shifted
    assert cut.cache.computed > cut.prompt.tokens - cut.prompt.starts[3]
    assert "can't shift" in cut.cache.caveat


def test_several_gaps_are_cut_at_once(engine):
    run(engine, HISTORY)
    marks = dict.fromkeys((0, 1, 4, 5), "left_out")
    question = TurnRequest(tuple(HISTORY), Settings(cache="shift"), extra_inputs=ExtraInputs(marks))
    call = None
    for event in take_turn(engine, question):
        call = advance(call, event)
    assert call.cache.computed == 1
    assert tuple(engine.cached_ids) == call.ids


TURN = st.tuples(
    st.sampled_from([1, 3, 5, 7, 9]),
    st.integers(60, 260),
    st.sampled_from(["shift", "shift", "reuse", "discard"]),
    st.none() | st.integers(1, 3),
)


@given(turns=st.lists(TURN, min_size=2, max_size=6))
def test_only_a_call_that_says_so_rests_on_shifted_cells(turns):
    engine = FakeEngine()
    for length, budget, mode, stop_after in turns:
        call = run(engine, HISTORY[:length], budget=budget + 20, cache=mode, stop_after=stop_after)
        assert mode == "shift" or not call.cache.shifted
        assert engine.unshifted == (0 if mode == "discard" else call.cache.unshifted)


@pytest.fixture
def document(engine):
    talk = say(engine, say(engine, Chat(), "Say one"), "Say two")
    settings = replace(SETTINGS, cache="shift", budget=talk.nodes[-1].call.prompt.tokens + 20)
    return measured(say(engine, talk, "Say six", settings), settings, engine)


def test_a_saved_chat_keeps_the_label(document, tmp_path):
    documents.save(document, path := tmp_path / "a.willviz", "")
    opened, use = documents.open_chat(path).document, document.chat.nodes[-1].call.cache
    assert use.shifted and opened.chat.nodes[-1].call.cache == use
    assert opened.settings.cache == "shift"
    path.write_text(path.read_text().replace(f'"shifted":{use.shifted}', '"shifted":9999'))
    with pytest.raises(Refusal, match="shifted more cells"):
        documents.open_chat(path)


def test_exports_label_the_shifted_call_alone(document, tmp_path):
    for suffix in (".html", ".md", ".csv"):
        exports.export(document, tmp_path / f"a{suffix}")
    for name in ("a.html", "a.md"):
        assert (tmp_path / name).read_text("utf-8").count("a different computation") == 1
    rows = csv.DictReader(io.StringIO((tmp_path / "a.csv").read_text("utf-8-sig")))
    assert {row["turn"]: row["shifted"] for row in rows} == {"1": "no", "2": "no", "3": "yes"}
