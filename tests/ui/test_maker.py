"""Making a lesson in the real window."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog

from tests.ui.test_why import measured
from willviz.app.actions.options import Switch
from willviz.app.actions.why import Explain, ExplainFact, Watch
from willviz.app.panes import plot
from willviz.app.why.curve import curve_at
from willviz.app.why.report import report_at
from willviz.lessons.format import library
from willviz.ui.maker.dialog import MakerDialog


def opened(app):
    dialog = app.command("Make a lesson…").dialog(MakerDialog)
    app.until(lambda: not dialog.work.running)
    return dialog


def choose(dialog, row):
    dialog.steps.setCurrentItem(item := dialog.steps.topLevelItem(row))
    return item


def saved(app, dialog, button=None):
    app.press(button or dialog.save).until(lambda: not dialog.work.running)
    return dialog.saved


def name_the_file(app, path):
    (chooser := app.dialog(QFileDialog)).fileSelected.emit(str(path))
    chooser.close()


def slide(dialog):
    return " ".join(dialog.form.preview.slide_view.words())


def test_a_teacher_edits_previews_presents_and_hands_out_a_lesson(told, home, tmp_path):
    dialog = opened(told.drag(480).idle())
    form, keys = dialog.form, told.qtbot.keyClicks
    assert [step.moment.kind for step in dialog.draft.steps] == ["turn", "filler", "turn", "cut"]
    keys(dialog.title, "Forgetting")
    choose(dialog, 1).setCheckState(0, Qt.CheckState.Unchecked)
    choose(dialog, 3)
    form.see.setPlainText("<b>Only</b> {budget} {tokens}")
    keys(form.notes, "Pause here")
    told.press(form.panes["cache", "blocks"])
    budget = told.state.settings.budget
    assert f"<b>Only</b> {budget} {{tokens}}" in slide(dialog) and "KV cache" in slide(dialog)
    form.claims[0].click()
    form.asks.click()
    assert "Will the reply have “Priya”?" in slide(dialog)

    lesson = saved(told, dialog, dialog.present)
    assert lesson.path == home / "lessons" / "forgetting-2.toml"  # ours has the plain name
    last = lesson.steps[-1]
    assert (len(lesson.steps), len(last.checks), last.predict.answer) == (3, 2, 1)
    stage = told.stage.at()
    assert not dialog.isVisible() and stage.source == "recorded"
    for _ in range(5):
        stage.key(Qt.Key.Key_PageDown).at()
    assert (stage.slide.text, stage.slide.notes) == (
        f"<b>Only</b> {budget} {{tokens}}",
        "Pause here",
    )
    assert stage.slide.figure == "cache" and "No idea." in stage.words
    stage.key(Qt.Key.Key_Escape, Qt.Key.Key_Escape)

    told.until(dialog.isVisible).press(dialog.copy)
    name_the_file(told, tmp_path / "01-week.toml")
    assert "Pause here" not in (tmp_path / "01-week.toml").read_text("utf-8")
    dialog.speaker_notes.click()
    name_the_file(told.press(dialog.copy), tmp_path / "01-week.toml")
    assert library.find(tmp_path / "01-week.toml").steps == lesson.steps
    assert (tmp_path / "week.recording").exists()
    name_the_file(told.press(dialog.page), tmp_path / "week.html")
    page = told.until(lambda: not dialog.work.running) and (tmp_path / "week.html").read_text(
        "utf-8"
    )
    assert "No idea." in page and "&lt;b&gt;Only" in page and "Pause here" not in page


def test_quitting_warns_once_of_edits_that_are_not_saved(app):
    dialog = opened(app.say("Hello."))
    app.qtbot.keyClicks(dialog.title, "Mine")
    dialog.reject()
    assert not app.window.close()
    app.until(lambda: app.state.notice and "aren't saved" in app.state.notice.text)
    assert app.window.close()


def test_edits_outlast_closing_and_a_file_that_was_edited_by_hand_is_kept(app, home):
    dialog = opened(app.say("Hello"))
    dialog.form.text.setPlainText("")
    assert saved(app, dialog) is None and "Step 1 needs words" in dialog.status.text()
    dialog.form.text.setPlainText("Mine")
    first = saved(app, dialog)
    dialog.reject()
    assert [step.text for step in opened(app.say("Again")).draft.steps][:1] == ["Mine"]
    app.qtbot.keyClicks(dialog.title, "Better")
    better = saved(app, dialog)
    assert len(better.steps) == 2 and not first.path.exists()
    better.path.write_text("# edited\n" + better.path.read_text("utf-8"), "utf-8")
    assert saved(app, dialog).name == "better-2" and better.path.exists()
    dialog.reject()
    assert opened(app.command("New chat").idle().say("Other")).draft.steps[0].text != "Mine"


def test_notes_are_offered_only_if_some_were_sent_and_are_left_out_at_first(app):
    assert "no turns" in app.command("Make a lesson…").idle().state.notice.text
    app.window.workspace.notes().add("My name is Zelda", lambda: None)
    app.window.dispatch(Switch("memory", "all"))
    dialog = opened(app.until(lambda: app.state.notes).say("What is my name?"))
    assert "Zelda" not in slide(dialog) and "without your private notes" in dialog.status.text()
    assert dialog.notes.isVisible() and not dialog.notes.isChecked()
    dialog.notes.click()
    app.until(lambda: not dialog.work.running)
    assert "Zelda" in saved(app, dialog).path.read_text("utf-8")


@pytest.mark.parametrize("asks", [[Explain()], [Watch("Priya")], [Watch("Priya"), ExplainFact()]])
@pytest.mark.parametrize("finished", [True, False])
def test_the_preview_shows_the_curve_that_was_measured(told, asks, finished):
    told.drag(480).idle()
    for action in asks:
        told.window.dispatch(action)
    if finished:
        measured(told)
    else:
        told.until(lambda: curve_at(told.display) and report_at(told.display).status != "working")
    dialog = opened(told)
    curve = curve_at(measured(told).display)
    wanted = ["".join(plot.heading(curve)), *(level.words for level in plot.levels(curve))]
    at = [step.moment.kind for step in dialog.draft.steps].index("cut")
    choose(dialog, at)
    recall = dialog.form.preview.slide_view.budget.recall
    told.until(lambda: not any("not measured" in hit.tip for hit in recall.sketch.hits))
    assert all(words in slide(dialog) for words in wanted)
