"""Plays every recording through the real widgets, with no model on the machine.

The lessons are played in the pseudo-language, whose words are longer than the English ones.
"""

import pytest
from PySide6.QtCore import Qt

from tests.languages import lesson_words
from tests.ui.driver import all_words
from tests.ui.slides import check_slide
from willviz.core.prompt.source import SYSTEM
from willviz.lessons.format import library
from willviz.lessons.slideshow.lesson_show import featured_pane
from willviz.ui.widgets.model_badge import status_words

LESSONS = [lesson for lesson in library.lessons() if lesson.name != "talk"]


@pytest.fixture(autouse=True)
def no_model(tmp_path, monkeypatch):
    monkeypatch.setenv("WILLVIZ_MODELS", str(tmp_path / "models"))


def check_page(app, view, words):
    where = f"{view.lesson.name}, step {view.index + 1}, {view.phase}"
    assert not (view.surprise or view.remark), where
    assert all(outcome.held for outcome in view.outcomes), where
    assert not (app.state.notice and app.state.notice.problem), where
    assert (view.see or view.text) in words and view.mode == "recorded", where
    return where


def area(widget):
    return widget.width() * widget.height()


def gives_way(pane, featured):
    """A pane can be no narrower than its heading, which is long in some languages."""
    return area(pane) <= area(featured) or pane.width() == pane.minimumSizeHint().width()


def check_panes(app, view, where):
    assert view.point is None or app.pointed_at is not None, f"{where}: no {view.point} in view"
    wanted = {"budget" if pane == "recall" else pane for pane in view.panes}
    named = app.window.board.named
    assert {name for name, pane in named.items() if pane.isVisible()} == wanted, where
    if featured := featured_pane(view):
        app.until(lambda: all(gives_way(named[name], named[featured]) for name in wanted))


@pytest.mark.parametrize("lesson", LESSONS, ids=lambda lesson: lesson.name)
def test_a_learner_clicks_through_the_recording(pseudo, launch, lesson):
    app, seen, faults = launch(None, lesson=lesson), set(), {}
    for view in app.pages():
        where = check_page(app, view, all_words(app.window).replace("\u200b", ""))
        assert app.panel.source.text() == status_words("recorded")
        check_panes(app, view, where)
        least = app.window.minimumSizeHint()
        assert least.width() <= 1280 and least.height() <= 720
        whole = [app.panel, app.window.chat]  # the other panes shorten a label to fit its row
        faults |= dict.fromkeys(lesson_words.faults(app.window, app.state, lesson, whole), where)
        seen.add(view.index)
    assert seen == set(range(len(lesson.steps) + 1))
    assert faults == {}


def test_the_token_that_a_step_speaks_of_is_in_view(launch):
    app = launch(None, lesson=library.find("attention"))
    rows, holders = app.window.stack.list, {1: SYSTEM, 2: 2, 3: 0}  # the first, London and Paris
    for view in app.pages():
        if view.phase == "see" and (source := holders.pop(view.index, None)) is not None:
            app.qtbot.wait(1)
            row = rows.visualRect(rows.items.index(rows.index_of(source)))
            assert row.top() >= 0 and row.bottom() <= rows.viewport().height(), view.title
    assert not holders


def slides(stage):
    """Yields the name of each stop that a clicker reaches."""
    seen = set()
    while True:
        view = stage.at().view
        where = check_page(stage, view, stage.words)
        assert stage.source == status_words("recorded")
        assert stage.window.slide_view.figure or view.index == view.pages - 1, where
        seen.add(view.index)
        yield where
        if view.phase == "answer":
            break
        stage.key(Qt.Key.Key_PageDown).hurry()
    assert seen == set(range(view.pages))


def test_a_clicker_alone_gives_the_whole_talk(launch):
    stage = launch(None, present=True).stage.resize(1280, 720)
    for where in slides(stage):
        check_slide(stage.window, where)
    assert stage.key(Qt.Key.Key_PageDown).at("answer").window.isVisible()


@pytest.mark.parametrize("lesson", library.lessons(), ids=lambda lesson: lesson.name)
def test_the_stage_speaks_another_language(pseudo, launch, lesson):
    stage, faults = launch(None, present=True, lesson=lesson).stage.resize(1280, 720), {}
    for where in slides(stage):
        found = lesson_words.faults(stage.window, stage.state, lesson, [stage.window])
        faults |= dict.fromkeys(found, where)
    assert faults == {}
