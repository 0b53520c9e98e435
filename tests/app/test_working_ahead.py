"""Idle time goes on the cut that the user is likely to try, and the curve is drawn first."""

from dataclasses import replace
from functools import reduce

import pytest

from tests.app.rig import Rig
from willviz.app.actions.conversation import Regenerate, Type
from willviz.app.actions.navigation import Drag, Release
from willviz.app.actions.options import OpenDocument, SetCacheMode, WipeCache, WorkAhead
from willviz.app.actions.why import PauseCurve, Watch
from willviz.app.engine_events import ProbeFound
from willviz.app.panes.phrases import activity
from willviz.app.view.cache_cells import cells_at
from willviz.app.view.hints import next_hint
from willviz.app.why.curve import curve_at
from willviz.app.why.likely_cut import prepare_likely_cut
from willviz.app.why.scheduler import next_probe
from willviz.chat.call import CHUNK
from willviz.chat.turn import build_prompt, take_turn
from willviz.core.blocks import Block
from willviz.core.calls import Read, advance
from willviz.core.conversation.chat import Chat
from willviz.core.conversation.document import Document
from willviz.privacy.unsent import storable
from willviz.why import probe_cache
from willviz.why.findings import Point
from willviz.why.investigate import run_probe
from willviz.why.probe_cache import ProbeCache

FILLER = [f"{word} is a long turn, and it has nothing to do with it. " * 2 for word in "ABC"]


@pytest.fixture
def asked():
    return Rig().say("Hello.", "My name is Priya.", *FILLER, "What is my name?")


def prepare(rig):
    order = prepare_likely_cut(rig.state)
    [prepared] = run_probe(rig.probe_cache, order.probe)
    rig.hear(ProbeFound(order.key, prepared))
    return order.probe.request.settings.budget


def test_the_first_cut_without_the_fact_is_answered_before_the_user_lets_go(asked):
    held, calls = list(asked.engine.cached_ids), asked.asked
    budget = prepare(asked)
    assert prepare_likely_cut(asked.state).probe is None and asked.engine.cached_ids == held
    assert asked.do(Drag(budget + 1)).display.dropped == [0, 1] and asked.display.call is None
    assert asked.do(Drag(budget - 9)).display.dropped == [0, 1, 2, 3]
    call = asked.do(Release()).run().display.call
    assert (call.reply, asked.asked) == ("No idea.", calls) and asked.display.answer.node
    assert call.cache.prepared and call.cache.computed == call.prompt.tokens
    assert call.read_seconds > 0 and call.write_seconds > 0
    cells = cells_at(asked.display)
    assert cells.past and cells.use == call.cache
    assert prepare_likely_cut(asked.state).probe is None


@pytest.mark.parametrize(
    "action",
    [WorkAhead(False), Type("And"), SetCacheMode("shift"), WipeCache(), PauseCurve(True)],
    ids=repr,
)
def test_nothing_is_prepared_for_one_who_is_doing_something_else(asked, action):
    assert prepare_likely_cut(asked.state).probe
    assert prepare_likely_cut(asked.do(action).state).probe is None


@pytest.mark.parametrize(
    "said", [("My name is Priya.", "What is my name?"), ("My name is Priya.", *FILLER, "Thanks.")]
)
def test_nothing_is_prepared_for_a_short_chat_or_a_reply_that_recalls_nothing(said):
    assert prepare_likely_cut(Rig().say(*said).state).probe is None


def test_a_fact_in_another_language_is_found_by_the_reply():
    rig = Rig().say("Mi perro: My name is Bruno.", *FILLER, "El perro, my name")
    assert rig.do(Drag(prepare(rig))).display.dropped == [0, 1]


def test_a_fact_that_the_model_missed_is_prepared_for_too():
    rig = Rig().say("The door code is 4821.", *FILLER, "What is the door code?")
    assert rig.display.call.reply == "OK."
    assert rig.do(Drag(prepare(rig))).display.dropped == [0, 1]


def test_the_curve_s_answer_is_not_prepared_again(asked):
    asked.do(Watch("Priya")).measure()
    assert prepare_likely_cut(asked.state).probe is None


def test_a_request_goes_on_from_a_half_done_reading_and_counts_its_cost(asked):
    def make_way():
        if len(asked.engine.probe_engine().cached_ids) >= CHUNK:
            raise InterruptedError

    probe, cache = prepare_likely_cut(asked.state).probe, ProbeCache(asked.engine, bool, make_way)
    with pytest.raises(InterruptedError):
        list(run_probe(cache, probe))
    ids = build_prompt(asked.engine, probe.request).ids
    began, *events = cache.handed_over(ids, take_turn(asked.engine, probe.request))
    assert began.call.cache.computed == CHUNK and began.call.read_seconds > 0
    assert next(e for e in events if isinstance(e, Read)).computed == 2 * CHUNK
    call = reduce(advance, events, began.call)
    assert call.cache.prepared and call.cache.cells == len(asked.engine.cached_ids)
    assert call.reply == "No idea." and call.read_seconds > began.call.read_seconds


def run_as_the_window_does(rig):
    """A probe is given up as soon as another is more urgent. Returns each finding's kind."""
    found = []
    while (order := next_probe(rig.state)).probe:
        for finding in run_probe(rig.probe_cache, order.probe):
            rig.hear(ProbeFound(order.key, finding))
            if isinstance(finding, Point):
                assert order.key in storable(rig.state.document)
                found.append("answer" if finding.call else "score")
            assert rig.probe_cache.shelved_bytes <= probe_cache.MOST_SHELVED
            if next_probe(rig.state).key != order.key:
                break
    return found


@pytest.mark.parametrize("room", [10**6, 500])
def test_the_curve_is_drawn_before_it_is_answered_and_saved_caches_spare_a_reading(
    asked, monkeypatch, room
):
    engine, read = asked.engine.probe_engine(), []
    real_read, real_save = engine.read, engine.save
    engine.read = lambda ids: read.append(len(ids)) or real_read(ids)
    engine.save = lambda: replace(real_save(), data=bytes(len(engine.cached_ids)))
    monkeypatch.setattr(probe_cache, "MOST_SHELVED", room)
    found = run_as_the_window_does(asked.do(Watch("Priya")))
    curve = curve_at(asked.display)
    # The cut in view, the cliff's sides, the baseline and the other three cuts.
    assert found == ["score"] * 3 + ["answer"] * 2 + ["score"] * 4 + ["answer"] * 3
    assert all(point.call for point in curve.points[:-1])
    once = sum(span.prompt.tokens for span in curve.spans) + 100
    assert (sum(read) < once) == (room > 500)


def test_a_long_reading_says_how_long_is_left(asked):
    asked.do(Drag(500), Release()).run(1)
    asked.happened(Read(64, 2.0))
    call = asked.display.call
    left = round((call.to_read - call.cache.cells) / 32)
    assert left > 2 and activity(asked.display).split()[-4:] == ["about", str(left), "s", "left"]


@pytest.mark.parametrize("mode", ["shift", "discard"])
def test_a_prepared_answer_does_not_stand_in_for_another_cache_mode(asked, mode):
    budget, calls = prepare(asked), asked.asked
    call = asked.do(SetCacheMode(mode), Drag(budget), Release()).run().display.call
    assert asked.asked == calls + 1 and bool(call.cache.shifted) == (mode == "shift")


def test_a_wipe_empties_the_pane_of_a_prepared_answer(asked):
    asked.do(Drag(prepare(asked)), Release(), WipeCache())
    assert cells_at(asked.display).held == 0


def test_a_copy_of_the_second_cache_keeps_what_its_cells_cost(asked):
    probe, cache = prepare_likely_cut(asked.state).probe, asked.probe_cache
    [prepared] = run_probe(cache, probe)
    saved = cache.save()
    cache.keep(5)
    assert cache.restore(saved)
    again = cache.priced(prepared.call)
    assert (again.cache, again.read_seconds) == (prepared.call.cache, prepared.call.read_seconds)


def test_a_reply_that_opens_the_chat_has_no_question_to_look_at():
    rig = Rig()
    rig.do(OpenDocument(Document(Chat().extend([Block("assistant", "Hi.")]), rig.state.settings)))
    assert rig.do(Regenerate()).run().display.call.reply == "OK."
    assert prepare_likely_cut(rig.state).probe is None and next_hint(rig.display) is None
