"""The lessons that come with willviz, and their recordings."""

import re

import pytest

from willviz.app.actions.navigation import Drag, Release
from willviz.app.actions.options import SetMark
from willviz.app.panes.rows import chat_rows
from willviz.app.why.curve import curve_at
from willviz.app.why.report import report_at
from willviz.core.units import odds
from willviz.lessons.format import library
from willviz.lessons.player.answer_source import recording_of
from willviz.lessons.player.view import claim_lines
from willviz.storage import paths
from willviz.why.spans import spans_of

LESSONS = library.lessons()
each_lesson = pytest.mark.parametrize("shipped", LESSONS, ids=lambda lesson: lesson.name)


def test_they_are_numbered_and_a_talk_made_from_them():
    *numbered, talk = LESSONS
    numbers = [lesson.number for lesson in numbered]
    assert numbers == list(range(1, 19))
    assert (talk.name, talk.minutes) == ("talk", 20) and not talk.has_acts_of_its_own
    assert sum(lesson.minutes for lesson in numbered[:4]) <= 20
    assert all(step.checks for lesson in numbered for step in lesson.steps)
    assert all(any(step.predict for step in lesson.steps) for lesson in numbered)
    assert all(step.notes for step in talk.steps)


def test_the_recordings_are_small_and_stamped_with_their_models():
    files = list(paths.bundled("resources/recordings").iterdir())
    assert sorted(files) == sorted(map(library.recording_path, LESSONS[:-1]))
    assert sum(file.stat().st_size for file in files) < 5_000_000
    reels = [reel for lesson in LESSONS for reel in recording_of(lesson).models]
    assert {(reel.role, reel.info.name) for reel in reels} == {
        ("", "SmolLM2 360M"),
        ("smollm2-1.7b", "SmolLM2 1.7B"),
    }
    assert len({reel.info.fingerprint for reel in reels}) == 2


@each_lesson
def test_a_clicker_gets_through_it_with_no_model_and_every_page_is_short(modelless, shipped):
    modelless.player.open(shipped, presenting=True)
    pages = modelless.click_through()
    assert {page.index for page in pages} == set(range(len(shipped.steps) + 1))
    for page in pages:
        assert (page.mode, page.surprise, page.remark, page.strayed) == ("recorded", "", "", False)
        for text in (page.text, page.see):
            assert "not measured" not in text and len(text) <= 300, text
            assert len(re.findall(r"[.?!](?: |$)", text)) <= 3, text


def test_lesson_4_has_its_curve_and_an_answer_at_every_cut(modelless):
    modelless.press("open", library.find("forgetting"), step=3)
    curve = curve_at(modelless.display)
    *without, whole = (point.score.p for point in curve.points)
    assert len(without) >= 7 and max(without) < whole / 10
    for span in curve.spans:
        modelless.do(Drag(span.low), Release())
        assert ("Priya" in modelless.display.call.reply) == (span is curve.spans[-1])


def test_lesson_12_asks_for_a_guess_with_no_fact_named_and_no_answer_on_show(modelless):
    modelless.press("open", library.find("longer-window"), step=4)
    assert (modelless.state.why.fact, report_at(modelless.display).status) == ("", "empty")
    modelless.press("act")
    assert [bar.label for bar in report_at(modelless.display).bars][1:] == ["Quoted", "Control"]


def test_lesson_13s_proof_has_the_same_figures_as_its_curve(modelless):
    modelless.press("open", library.find("correction"), step=3)
    modelless.press("act")
    curve, (sent, put_back) = curve_at(modelless.display), report_at(modelless.display).bars
    assert (sent.p, put_back.p) == (curve.here.p, curve.points[-1].score.p)


@pytest.mark.parametrize(("name", "step"), [("forgetting", 3), ("correction", 2)])
def test_every_place_that_a_drag_may_end_at_works_in_the_next_step(modelless, name, step):
    modelless.press("open", library.find(name), step=step)
    *dropping, _ = spans_of(modelless.display.fitter, modelless.state.ceiling)
    accepted = 0
    for span in dropping:
        modelless.press("go_to", step)
        if modelless.do(Drag(span.low), Release()).phase == "see":
            accepted += 1
            modelless.press("forward")
            view = modelless.press("forward")
            assert (view.surprise, view.remark) == ("", "") and view.headline
            assert modelless.display.settings.budget == span.low
            sent, put_back = report_at(modelless.display).bars
            assert put_back.label.startswith("Budget") and put_back.p > 10 * sent.p
    assert accepted >= len(dropping) - 1 > 1


def test_a_steps_figure_follows_the_handle_and_its_ticks_go(modelless):
    modelless.press("open", library.find("forgetting"), step=3)
    modelless.press("forward")
    *dropping, whole = curve_at(modelless.display).spans
    for span in dropping:
        view = modelless.do(Drag(span.low), Release())
        assert f"to {odds(curve_at(modelless.display).here.p)}." in view.see and not view.strayed
    view = modelless.do(Drag(whole.low), Release())
    assert [line[0] for line in claim_lines(view)] == ["✗"] * 3
    assert not view.headline and "no longer" in view.see
    modelless.press("forward")
    assert modelless.press("forward").headline  # from the last place at which they held


def test_lesson_4s_challenge_gives_a_reason_for_each_fact_that_is_still_dropped(modelless):
    modelless.press("open", library.find("forgetting"), step=5)
    facts = modelless.state.chat.history[:6:2]
    assert {block.origin for block in facts} == {"typed"}
    for pinned, source in enumerate([4, 0, 2]):
        view = modelless.press("act")
        assert view.surprise.count("still dropped") == 3 - pinned
        modelless.press("try_again")
        modelless.do(SetMark(source, "pinned"))
    view = modelless.press("act")
    assert view.headline and not view.unasked


def test_a_failed_attempts_ticks_go_when_the_learner_changes_something(modelless):
    modelless.press("open", library.find("forgetting"), step=5)
    assert claim_lines(modelless.press("act"))
    view = modelless.do(Drag(640))
    assert not claim_lines(view) and "still dropped" not in view.surprise


def test_a_drag_that_goes_too_far_says_so(modelless):
    modelless.press("open", library.find("correction"), step=2)
    view = modelless.do(Drag(0), Release())
    assert view.phase != "see" and "Drag a little to the right" in view.remark


def test_an_attempt_that_the_recording_lacks_is_judged_by_its_prompt(modelless):
    modelless.press("open", library.find("forgetting"), step=5)
    modelless.do(SetMark(1, "pinned"))
    assert modelless.press("act").surprise.count("still dropped") == 3
    modelless.press("try_again")
    modelless.do(*(SetMark(source, "left_out") for source in range(6, 16)))
    view = modelless.press("act")
    assert view.unasked and "wasn't asked" in view.see and not view.surprise
    assert not any("says" in line for line in claim_lines(view))
    assert modelless.press("solve").headline


def test_lesson_14_never_folds_the_message_that_it_asks_about(modelless):
    modelless.press("open", library.find("compaction"), presenting=True)
    while (view := modelless.press("forward")).phase != "explain":
        if view.phase == "see":
            assert 2 in [row.source for row in chat_rows(modelless.display, False) if not row.size]
