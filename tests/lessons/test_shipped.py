"""The lessons that come with willviz, and their recordings."""

import re

import pytest

from willviz.app.actions.navigation import Drag, Release
from willviz.app.actions.options import SetMark
from willviz.app.why.curve import curve_at
from willviz.app.why.report import report_at
from willviz.lessons.format import library
from willviz.lessons.player.answer_source import recording_of
from willviz.storage import paths

LESSONS = library.lessons()
each_lesson = pytest.mark.parametrize("shipped", LESSONS, ids=lambda lesson: lesson.name)


def test_they_are_numbered_and_a_talk_made_from_them():
    *numbered, talk = LESSONS
    assert [lesson.number for lesson in numbered] == list(range(1, 15))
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


def test_lesson_13s_proof_has_the_same_figures_as_its_curve(modelless):
    modelless.press("open", library.find("correction"), step=3)
    modelless.press("act")
    curve, (sent, put_back) = curve_at(modelless.display), report_at(modelless.display).bars
    assert (sent.p, put_back.p) == (curve.here.p, curve.points[-1].score.p)


def test_lesson_4s_challenge_is_lost_until_all_three_facts_are_kept(modelless):
    modelless.press("open", library.find("forgetting"), step=5)
    for pinned in range(4):
        view = modelless.press("act")
        assert [outcome.held for outcome in view.outcomes[:3]] == [n < pinned for n in range(3)]
        modelless.press("try_again")
        modelless.do(SetMark(2 * pinned, "pinned"))
