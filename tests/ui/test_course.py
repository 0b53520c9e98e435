"""A course, a learner's answers and a class's answers, in the real window."""

import json
import zipfile

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog

from tests.exports.pages import ODD, ODD_LESSON, recorded_lesson
from tests.lessons.handed_in import hand_in
from tests.ui.driver import all_words
from willviz.lessons.format import library
from willviz.storage import progress
from willviz.ui.lessons.class_dialog import ClassDialog
from willviz.ui.lessons.course_dialog import CourseDialog
from willviz.ui.lessons.my_answers import MyAnswers


def name(app, path):
    dialog = app.dialog(QFileDialog)
    dialog.fileSelected.emit(str(path))
    dialog.close()


def test_a_course_of_chosen_lessons_is_exported_and_can_be_stopped(app, tmp_path):
    recorded_lesson(own := tmp_path / "own.toml", ODD_LESSON)
    dialog = app.command("Course for a class…").dialog(CourseDialog)
    assert dialog.about.text() == f"Lessons chosen: {len(library.lessons()) - 1}."
    dialog.every.click()  # the talk too, which plays the lessons' recordings
    assert dialog.about.text() == f"Lessons chosen: {len(library.lessons())}."
    dialog.page.click()
    name(app, stopped := tmp_path / "stopped.html")
    app.until(lambda: "Playing" in dialog.about.text())
    assert dialog.bar.isVisible() and not dialog.page.isEnabled()
    dialog.stop.click()
    dialog.none.click()
    assert not dialog.package.isEnabled()
    dialog.table.topLevelItem(0).setCheckState(0, Qt.CheckState.Checked)
    dialog.add.click()
    name(app, own)
    dialog.package.click()
    name(app, out := tmp_path / "course.zip")
    app.until(lambda: dialog.about.text().startswith("Exported"))
    page = zipfile.ZipFile(out).read("index.html").decode()
    assert page.count('class="lesson"') == 2 and 'href="#own/"' in page and not stopped.exists()


def test_a_learner_saves_their_answers_and_clears_them_for_the_next(app, tmp_path):
    app.window.lesson_mode.begin(library.find("stacked-blocks"), 2, "recorded")
    app.at("predict").press(app.panel.guessing.options[2]).press(app.panel.go).at("see")
    lessons = app.window.lesson_mode.choose()
    lessons.answers.click()
    dialog = app.dialog(MyAnswers)
    assert "✓ Guessed “Everything so far" in dialog.answers.toPlainText()
    dialog.name.setText("Zoë")
    dialog.save.click()
    name(app, out := tmp_path / "mine.json")
    saved = json.loads(out.read_bytes())
    assert (saved["student"], saved["lessons"][0]["guesses"][0]["guess"]) == ("Zoë", 3)
    app.until(lambda: progress.load().sheet == saved["sheet"])
    dialog.again.click()
    dialog.clear.click()
    app.until(lambda: progress.load() == progress.LearnerProgress())
    assert not (app.view or dialog.save.isEnabled() or dialog.name.text())
    dialog.reject()
    assert lessons.table.topLevelItem(1).text(2) == ""


def test_a_folder_of_answers_shows_how_the_class_guessed_and_makes_a_table(app, tmp_path):
    folder = tmp_path / "class"
    hand_in(folder / "a.json", "<b>Ann</b>", 3, ODD)
    hand_in(folder / "b.json", "Bo", 1)
    (folder / "photo.png").write_bytes(b"\x89PNG\0")
    dialog = app.command("Students' answers…").dialog(ClassDialog)
    name(app, folder)
    app.until(dialog.save.isEnabled)
    assert "1 of 2" in all_words(dialog) and "its own reply too (right)" in all_words(dialog)
    assert dialog.skipped.toPlainText() == "Skipped photo.png. It isn't a file of willviz answers."
    dialog.students.setCurrentItem(ann := dialog.students.topLevelItem(1))
    assert (ann.text(0), ann.text(2)) == ("<b>Ann</b>", "1 of 1")
    assert dialog.own.isVisible() and ODD in dialog.own.toPlainText()
    dialog.save.click()
    name(app, out := tmp_path / "class.csv")
    assert '"“Bo”","“b.json”"' in out.read_text("utf-8")
