"""What a caption speaks of is on screen, and a translation is of the words above it."""

# ruff: noqa: F811

from tests.languages.on_screen import misfits, texts
from tests.pseudo_language import disguised
from tests.ui.conftest import launch  # noqa: F401
from tests.ui.slides import check_slide
from tests.ui.test_recordings import no_model, slides  # noqa: F401
from willviz.app.panes.chat import TRANSLATED
from willviz.core import language
from willviz.lessons.format import library
from willviz.storage.languages import shelf


def lesson(number):
    return next(each for each in library.lessons() if each.path.name.startswith(f"{number:02}"))


def figure_after(launch, number, step):
    stage = launch(None, present=True, lesson=lesson(number)).stage.resize(1280, 720)
    for where in slides(stage):
        if (stage.at().view.index + 1, stage.at().view.phase) == (step, "see"):
            check_slide(stage.window, where)
            return stage.window.slide_view.drawing.words()
    raise AssertionError(f"Lesson {number} has no step {step}.")


def window_after(launch, number, step):
    app = launch(None, lesson=lesson(number))
    next(view for view in app.pages() if (view.index + 1, view.phase) == (step, "see"))
    return app


def test_the_stage_lists_what_a_summary_lost(launch):
    words = figure_after(launch, 14, 2)
    assert {"7316", "412", "Never book anything before noon"} <= set(words)
    assert any("planning a trip to Oslo" in each for each in words)


def test_the_stage_shows_the_whole_working(launch):
    (working,) = (each for each in figure_after(launch, 9, 2) if each.startswith("<think>"))
    assert "$70 - $10 = $60" in working and working.endswith("Answer: $60")


def test_the_stage_has_no_translation_of_another_part(pseudo, launch):
    words = figure_after(launch, 17, 1)
    assert any(each.startswith("…") and "fuse blew" in each for each in words)
    assert disguised("Why did") in " ".join(words)
    assert disguised("Greenhouse log") not in " ".join(words)


def test_the_working_is_translated(pseudo, launch):
    shown = painted(window_after(launch, 9, 2).window.stack)
    assert disguised("subtract the coupon amount") in shown


def test_a_reply_keeps_its_translation_while_a_token_is_selected(pseudo, launch):
    app = window_after(launch, 5, 1)
    assert app.display.written < len(app.display.steps)
    assert disguised("whole reply") in painted(app.window.chat)


def test_why_translates_the_answer_that_it_quotes_where_that_fits(pseudo, launch):
    why = window_after(launch, 13, 2).window.board.named["why"]
    assert misfits(why) == [] and TRANSLATED() in " ".join(why.words())
    why.page.setFixedHeight(110)
    assert TRANSLATED() not in " ".join(why.words())


def test_only_a_list_has_the_chinese_list_comma(home):
    with language.speaking(shelf.choose("zh", [])):
        assert language.series(["甲", "乙"]) == "甲、乙"
        assert "、" not in language.clauses(["单元", "13.1 MiB"])


def painted(pane):
    return " ".join(text for _, text in texts(pane))
