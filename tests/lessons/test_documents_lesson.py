"""Lesson 16, with a learner who uses the document's own controls."""

import pytest

from willviz.app.actions.attachment import Attach, SendInPassages
from willviz.app.actions.conversation import Send, Undo
from willviz.app.actions.navigation import Drag, Release
from willviz.app.why.report import report_at
from willviz.lessons.format import library

LESSON = library.find("documents")
MEDDLING = {
    "switches": lambda whole: [SendInPassages(whole), Send()],
    "removes": lambda _: [Attach(None), Send(), Undo()],
    "drags": lambda _: [Drag(0), Release()],
}


def test_the_missed_passage_would_have_given_the_answer(modelless):
    modelless.press("open", LESSON, step=3, presenting=True)
    while modelless.press("forward").phase != "see":
        pass
    report = report_at(modelless.display)
    assert report.title == "Passage 3 wasn't sent." and "shed" in report.other[1]


@pytest.mark.parametrize("meddling", MEDDLING)
def test_every_step_holds_after_the_learner_has_meddled_with_the_one_before(modelless, meddling):
    view, held = modelless.press("open", LESSON, presenting=True), set()
    while view.phase != "explain":
        if view.phase == "see":
            assert view.headline and not view.surprise, view
            held.add(view.index)
            attached = modelless.state.settings.attachment
            modelless.do(*MEDDLING[meddling](not (attached and attached.in_passages)))
        view = modelless.press("forward")
    assert len(held) == len(LESSON.steps)


def test_a_document_that_no_longer_overflows_loses_its_tick(modelless):
    modelless.press("open", LESSON)
    assert modelless.press("act").headline and modelless.display.too_long
    assert not modelless.do(Drag(1024), Release()).headline
