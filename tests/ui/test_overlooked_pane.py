"""The longest verdict, in the smallest window that is promised."""

from contextlib import nullcontext

import pytest

from tests.fakes import DistractedEngine
from tests.ui.test_why import measured, watch, words
from willviz.exports.web.panes.why import why_pane
from willviz.exports.web.views import Fullness, Views
from willviz.ui.stage import figures

CONTROL = "Control: another quote, and the word taken out."
TOLD = "Hello there. My name is Priya, as all of my friends will tell you."


def open_distracted(setup):
    return nullcontext(DistractedEngine(setup.context, setup.model))


@pytest.fixture
def missed(launch):
    app = launch("Fake", open_distracted).idle()
    app.window.resize(1280, 720)
    return app.say(TOLD, "One?", "What is my name?")


def test_the_control_is_explained_and_no_link_is_scrolled_away(missed):
    why = measured(missed.command("Why?")).window.board.named["why"]
    assert why.proof.words()[-1] == figures.verdict(missed.display, 1190, 400).words[-1] == CONTROL
    assert CONTROL in str(why_pane(missed.display, Views(Fullness()), []))
    assert why.remedy.text() == "Ask with it quoted" and why.second.isVisible()
    assert not why.page.isAncestorOf(why.second)
    assert why.remedy.geometry().right() < why.second.x()
    assert why.second.width() >= why.second.sizeHint().width()
    measured(missed.command("Details"))
    assert why.how.isVisible() and why.second.isVisible() and why.page.isAncestorOf(why.second)


@pytest.mark.parametrize("last", ["a", "an", "any", "many"])
def test_long_opening_words_are_cut_between_words(missed, last):
    stem = f"Everybody hereabouts understands perfectly yourself being {last}"
    line = words(watch(missed, "Priya", stem).window.next_token.watch)
    shown = line.partition("“…")[2].partition("”")[0]
    assert shown and stem.endswith(f" {shown}")


@pytest.mark.parametrize("before", [0, 45])
def test_the_chat_scrolls_to_the_overlooked_sentence_once(launch, before):
    app = launch("Fake", open_distracted).idle()
    app.window.resize(1280, 720)
    app.say("So it goes. " * before + TOLD, "One?", "Two?", "What is my name?")
    chat = measured(app.command("Why?")).window.chat.list
    [word] = (
        text.rects(at, at + 5)[0].translated(corner).translated(0, top)
        for top, sketch in chat.placed()
        for corner, text in sketch.prose
        if (at := text.text.find("Priya, as all")) >= 0
    )
    assert word.top() >= 0 and word.bottom() <= chat.viewport().height()
    bar = chat.verticalScrollBar()
    bar.setValue(bar.maximum())
    measured(app.command("Details"))
    assert bar.value() == bar.maximum()
