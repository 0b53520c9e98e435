"""A lesson's panes in other languages."""

from tests.languages.test_lessons import language
from tests.ui.test_recordings import no_model  # noqa: F401
from willviz.app.panes.chat import TRANSLATED
from willviz.core.language import speak
from willviz.lessons.format import library


def test_short_headings_leave_the_chat_and_the_stack_readable(launch):
    speak(language("de", (None, "What you see", "Du"), (None, "What the model gets", "Es")))
    app = launch(None, lesson=library.find("correction"))
    next(view for view in app.pages() if (view.index, view.phase) == (1, "see"))
    app.until(app.window.board.named["why"].isVisible).qtbot.wait(1)
    assert min(app.window.chat.width(), app.window.stack.width()) >= 230


def test_a_note_has_its_translation_under_it(pseudo, launch):
    app = launch(None, lesson=library.find("memory")).play_to("see")
    note, meaning = app.window.board.memory.table.topLevelItem(0).text(0).splitlines()
    assert note == "The user has a dog named Biscuit." and meaning.startswith(TRANSLATED())


def test_a_summary_has_its_translation_under_it(pseudo, launch):
    app = launch(None, lesson=library.find("compaction"))
    next(view for view in app.pages() if (view.index, view.phase) == (1, "see"))
    summary, meaning = app.window.board.named["compaction"].text.toPlainText().split("\n\n")
    assert summary.endswith("staying at room") and meaning.startswith(TRANSLATED())
