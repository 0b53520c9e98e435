"""Plays every recording through the real widgets, with no model on the machine."""

import pytest
from PySide6.QtCore import Qt

from tests.ui.driver import all_words
from tests.ui.slides import check_slide
from willviz.lessons.format import library
from willviz.lessons.slideshow.lesson_show import featured_pane

LESSONS = [lesson for lesson in library.lessons() if lesson.name != "talk"]


@pytest.fixture(autouse=True)
def no_model(tmp_path, monkeypatch):
    monkeypatch.setenv("WILLVIZ_MODELS", str(tmp_path / "models"))


def check_page(app, view, words):
    where = f"{view.lesson.name}, step {view.index + 1}, {view.phase}"
    assert not (view.surprise or view.remark), where
    assert all(outcome.held for outcome in view.outcomes), where
    assert not (app.state.notice and app.state.notice.problem), where
    assert (view.see or view.text) in words and "recorded" in words, where
    return where


def area(widget):
    return widget.width() * widget.height()


def check_panes(app, view, where):
    assert view.point is None or app.pointed_at is not None, f"{where}: no {view.point} in view"
    wanted = {"budget" if pane == "recall" else pane for pane in view.panes}
    named = app.window.board.named
    assert {name for name, pane in named.items() if pane.isVisible()} == wanted, where
    if featured := featured_pane(view):
        app.until(lambda: featured == max(wanted, key=lambda name: area(named[name])))


@pytest.mark.parametrize("lesson", LESSONS, ids=lambda lesson: lesson.name)
def test_a_learner_clicks_through_the_recording(launch, lesson):
    app, seen = launch(None, lesson=lesson), set()
    for view in app.pages():
        where = check_page(app, view, all_words(app.window).replace("\u200b", ""))
        check_panes(app, view, where)
        least = app.window.minimumSizeHint()
        assert least.width() <= 1280 and least.height() <= 720
        seen.add(view.index)
    assert seen == set(range(len(lesson.steps) + 1))


def test_a_clicker_alone_gives_the_whole_talk(launch):
    stage, seen = launch(None, present=True).stage.resize(1280, 720), set()
    while True:
        view = stage.at().view
        where = check_page(stage, view, stage.words)
        check_slide(stage.window, where)
        assert stage.window.slide_view.figure or view.index == view.pages - 1, where
        seen.add(view.index)
        if view.phase == "answer":
            break
        stage.key(Qt.Key.Key_PageDown).hurry()
    assert seen == set(range(len(library.find("talk").steps) + 1))
    assert stage.key(Qt.Key.Key_PageDown).at("answer").window.isVisible()
