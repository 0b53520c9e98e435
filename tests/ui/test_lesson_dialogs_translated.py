"""The lessons' dialogs and the speaker's screen in the pseudo-language."""

from PySide6.QtCore import Qt

from tests.languages.on_screen import misfits, untranslated
from willviz.lessons.answers import sheet
from willviz.lessons.format import library
from willviz.ui.lessons.blanks_dialog import BlanksDialog
from willviz.ui.lessons.class_dialog import ClassDialog
from willviz.ui.lessons.my_answers import MyAnswers
from willviz.ui.stage.lobby import Lobby


def faults(widget, *ignored):
    return [*untranslated(widget, "Priya Fake CPU", *ignored), *misfits(widget)]


def test_every_dialog_is_translated_and_fits(pseudo, launch, tmp_path):
    app = launch(lesson=library.find(1)).at("act").play_to("explain")
    window, mode = app.window, app.window.lesson_mode
    blanks = app.press(app.panel.own).dialog(BlanksDialog)
    blanks.boxes["name"].setText("?")
    found = faults(app.press(blanks.ok).dialog(BlanksDialog))
    blanks.reject()
    found += faults(lessons := mode.choose())
    mine = app.press(lessons.answers).dialog(MyAnswers)
    found += faults(app.press(mine.again).dialog(MyAnswers))
    mine.reject()
    lessons.reject()

    (folder := tmp_path / "class").mkdir()
    sheet.save(sheet.sheet_of(mode.player.learner.known()), folder / "a.json")
    (folder / "b.json").write_text("{}")
    (gathered := ClassDialog(window, window.workspace.post, window.files.suggest)).open()
    gathered._read(folder)
    app.until(gathered.save.isEnabled)
    found += faults(gathered, "json")
    app.qtbot.keyClick(gathered.students, Qt.Key.Key_End)
    found += faults(gathered, "json")
    gathered.reject()

    window.stage_launcher.choose(window, window.lesson)
    lobby = app.dialog(Lobby)
    found += faults(lobby)
    lobby.table.setCurrentItem(lobby.table.topLevelItem(1))
    app.press(lobby.rehearse).until(lobby.report.isVisible)
    found += faults(lobby, *(c.that for s in library.find(1).steps for c in s.checks))
    lobby.reject()

    stage = window.stage_launcher.present(library.find(1), recorded=True)
    app.until(lambda: stage.speaker.notes.text())
    stage.speaker.show()
    app.qtbot.keyClick(stage, Qt.Key.Key_H)
    found += [
        *faults(stage.speaker, stage.controller.state.engine.info.backend),
        *faults(stage.keys),
    ]
    assert not found, "\n".join(found)
