import csv
from collections import Counter

import psutil
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QImage
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSpinBox,
    QComboBox,
    QFileDialog,
    QGraphicsTextItem,
    QLineEdit,
)

from willviz.app.actions.why import Watch
from willviz.ui.drawing import theme
from willviz.ui.experiments.dialog import Experiments

POLICIES, MIDDLE, LENGTH, WIPING, REPEATS = range(5)
# The fake engine's tokens are bytes, so the sample is four times as long for it.
QUICK = (
    {"budget": 900},
    {"tokens": 1400, "facts": 2},
    {"tokens": 512, "rounds": 1},
    {"rounds": 1},
    {"times": 2},
)


def opened(app, which=POLICIES):
    dialog = app.command("Experiments…").dialog(Experiments)
    app.press(dialog.choices[which])
    return dialog


def finish(app, dialog):
    app.press(dialog.run).until(lambda: not dialog.runner.running)
    return dialog.runner.runs[dialog.form.key]


def pixels(image, colour):
    data = image.convertToFormat(QImage.Format.Format_RGB32)
    return Counter(data.constBits().cast("I"))[QColor(colour).rgb()]


def words(dialog):
    items = dialog.figure.chart.scene().items()
    return [item.toPlainText() for item in items if isinstance(item, QGraphicsTextItem)]


def save(app, dialog, button, path):
    app.press(button)
    chooser = app.dialog(QFileDialog)
    chooser.fileSelected.emit(str(path))
    chooser.close()
    return dialog.doing.text()


@pytest.mark.parametrize("which", range(5))
def test_each_experiment_draws_what_it_measured(app, which):
    dialog, colours = opened(app, which), theme.current()
    colour = (colours.user, colours.user, colours.cut, colours.user, None)[which]
    colour = colour or colours.wash(colours.cut, 0.34)
    assert "not measured yet" in words(dialog) and not dialog.csv.isEnabled()
    assert pixels(dialog.figure.chart.grab().toImage(), colour) == 0
    for name, value in QUICK[which].items():
        getattr(dialog.form, name).setValue(value)
    run = finish(app, dialog)
    assert (run.status, len(run.results)) == ("done", run.experiment.trials)
    assert pixels(dialog.figure.chart.grab().toImage(), colour) > 150
    assert "not measured yet" not in words(dialog)
    assert dialog.figure.count.text() == f"{len(run.results)} trials"
    assert dialog.figure.finding.text() == run.experiment.finding(run.results) != ""
    assert dialog.figure.table.topLevelItemCount() == len(run.results)


def test_it_starts_from_the_chat_in_view_and_leaves_it_alone(told):
    told.window.dispatch(Watch("Priya", "You are"))
    before, dialog = told.window.workspace.state, opened(told)
    form = dialog.form
    assert (form.chat.currentText(), form.fact.text()) == ("The chat in view", "Priya")
    assert form.stem.text() == "You are"
    oldest, kept_first, *_, stop = finish(told, dialog).results
    assert (oldest.recalled, kept_first.recalled, stop.p) == (False, True, None)
    after = told.window.workspace.state
    assert (after.chat, after.engine.last) == (before.chat, before.engine.last)
    assert not after.why.suspended
    assert told.command("Regenerate").idle().display.call.cache.computed == 1


def start_slowly(app):
    children, dialog = set(psutil.Process().children()), opened(app, REPEATS)
    dialog.form.question.setText("Go slowly")
    dialog.form.times.setValue(100)
    app.press(dialog.run).until(lambda: dialog.runner.runs[dialog.form.key].results)
    (job,) = set(psutil.Process().children()) - children
    return dialog, job


def test_cancel_ends_the_process_and_keeps_what_was_measured(app):
    dialog, job = start_slowly(app)
    assert app.window.workspace.state.why.suspended and dialog.bar.isVisible()
    app.press(dialog.cancel)
    assert not job.is_running() and not app.window.workspace.state.why.suspended
    assert dialog.figure.count.text().startswith("Cancelled after")
    assert dialog.csv.isEnabled() and dialog.run.isEnabled() and not dialog.bar.isVisible()
    app.qtbot.keyClick(dialog, Qt.Key.Key_Escape)
    assert not dialog.isVisible()
    assert opened(app, REPEATS).figure.table.topLevelItemCount() > 0


def test_closing_the_window_ends_the_experiment(app):
    dialog, job = start_slowly(app)
    app.window.close()
    assert not (job.is_running() or dialog.isVisible())


def test_a_crash_is_reported_and_it_can_run_again(app):
    dialog, job = start_slowly(app)
    job.kill()
    app.until(lambda: not dialog.runner.running)
    assert "engine stopped" in dialog.figure.finding.text() and dialog.run.isEnabled()


def test_what_cannot_run_says_why(app):
    dialog = opened(app)
    dialog.form.budget.setValue(10)
    assert finish(app, dialog).status == "failed"
    assert "doesn't fit" in dialog.figure.finding.text()
    dialog.form.fact.clear()
    app.press(dialog.run)
    assert "Type the fact" in dialog.doing.text() and not dialog.runner.running


def test_without_a_model_it_says_so(launch):
    app = launch("refuses")
    dialog = opened(app.until(lambda: app.state.engine.status == "failed"))
    assert "no model" in dialog.figure.finding.text() and not dialog.run.isEnabled()


def test_a_models_words_stay_text_in_the_plot_and_the_exports(app, tmp_path):
    dialog, said = opened(app, REPEATS), "=1+<b>x</b><img src=y>"
    dialog.form.question.setText(f"Say {said}")
    dialog.form.times.setValue(2)
    finish(app, dialog)
    assert any(said in text for text in words(dialog))
    assert save(app, dialog, dialog.csv, tmp_path / "a.csv") == "Saved a.csv."
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert (len(rows), rows[0]["reply"], rows[0]["model"]) == (4, f"“{said}”", "“Fake Q8_0”")
    save(app, dialog, dialog.picture, tmp_path / "a.png")
    colours = theme.current()
    assert pixels(QImage(str(tmp_path / "a.png")), colours.wash(colours.user, 0.34)) > 1000
    assert "no such file or folder" in save(app, dialog, dialog.csv, tmp_path / "no" / "a.csv")


def test_it_fits_a_small_screen_follows_the_theme_and_names_its_controls(app):
    dialog = opened(app)
    least = dialog.minimumSizeHint()
    assert least.width() <= 1260 and least.height() <= 660
    for control in dialog.findChildren(QAbstractButton):
        assert control.text()
    for kind in (QAbstractSpinBox, QComboBox, QLineEdit):
        for control in dialog.findChildren(kind):
            assert control.accessibleName() or control.parent().accessibleName()
    dialog.activateWindow()
    dialog.choices[0].setFocus()
    app.until(dialog.choices[0].hasFocus)
    app.qtbot.keyClick(dialog.choices[0], Qt.Key.Key_Down)
    assert dialog.figure.title.text() == "Lost in the middle"
    app.window.choose_theme("dark")
    assert pixels(dialog.figure.chart.grab().toImage(), theme.DARK.card) > 50_000


def test_the_cache_pane_labels_a_shift_until_it_is_read_again(app):
    cache = app.command("Details").say("My name is Priya.", "Say two", "Say three").window.cache
    whole = app.press(cache.shift).display.call
    app.drag(whole.prompt.tokens + app.state.settings.reserve - 12, release=False)
    assert ", shift " in cache.counts.text()
    app.qtbot.mouseRelease(app.window.budget.bar, Qt.MouseButton.LeftButton)
    call = app.idle().display.call
    assert call.cache.shifted and cache.grid.cells.held == len(call.ids)
    assert "different computation" in cache.caption.text()
    assert f"{call.cache.shifted} shifted" in cache.counts.text()
    assert "shifted" in cache.grid.describe(call.cache.unshifted)
    cache.grid.setFixedSize(400, 200)
    assert pixels(cache.grid.grab().toImage(), theme.current().ink) >= call.cache.shifted
    call = app.press(cache.keep).command("Regenerate").idle().display.call
    assert not call.cache.shifted and "different" not in cache.caption.text()
