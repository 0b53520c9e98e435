"""The experiments in another language."""

from dataclasses import asdict

import pytest
from PySide6.QtWidgets import QFileDialog

from tests.fakes import FakeEngine
from tests.languages.on_screen import misfits, untranslated
from tests.languages.test_pane_words import Page
from tests.pseudo_language import plain_words
from tests.ui.conftest import app, launch  # noqa: F401
from tests.ui.test_experiments import QUICK, finish
from willviz.app.services.experiment_runner import sample_subject
from willviz.core.language import ENGLISH, speaking
from willviz.experiments import length, middle, policies, repeats, wipe
from willviz.ui.experiments.chart import Chart
from willviz.ui.experiments.dialog import open_experiments
from willviz.ui.experiments.figure import for_a_slide
from willviz.ui.figures import layouts

THEIRS = (
    "Fake Q8_0 CPU KiB KV PNG SVG PDF CSV Priya. Your name is What is my name? You are No idea."
)


class Listening(FakeEngine):
    def __init__(self):
        super().__init__(4096)
        self.heard = []

    def read(self, ids):
        self.heard += ids
        return super().read(ids)


@pytest.mark.parametrize(
    "experiment",
    [
        policies.Policies(sample_subject().under(budget=150, reserve=16)),
        middle.Middle(1400, 1),
        length.Length(256, 1),
        wipe.Wiping(sample_subject().under(budget=150, reserve=16), 1),
        repeats.Repeats(sample_subject(), 1),
    ],
    ids=lambda experiment: type(experiment).__name__,
)
def test_what_the_model_reads_and_the_results_stay_english(pseudo, experiment):
    def run():
        engine, told = Listening(), []
        results = list(experiment.run(engine, told.append))
        rows = [{k: v for k, v in asdict(r).items() if "seconds" not in k} for r in results]
        return (engine.heard, rows), [*told, experiment.finding(results)]

    with speaking(ENGLISH):
        english, _ = run()
    data, words = run()
    assert data == english
    assert set(plain_words(" ".join(words))) <= {"Priya", "MiB"}


def test_every_experiment_is_translated_and_fits(pseudo, app, tmp_path, monkeypatch):  # noqa: F811
    plots = []  # a figure's plot has coordinates of its own, so it is checked apart
    monkeypatch.setattr(layouts, "paint_widget", lambda _, plot, room: plots.append(plot))
    monkeypatch.setattr(Chart, "draw_as_shapes", lambda _: None)
    window = app.window
    dialog = open_experiments(window, window.workspace, window.files.suggest)
    dialog.resize(1120, 640)  # as on a screen of 1280 by 720
    for choice, inputs in zip(dialog.choices, QUICK, strict=True):
        app.press(choice)
        assert untranslated(dialog, THEIRS) == [] and misfits(dialog) == []
        for name, value in inputs.items():
            getattr(dialog.form, name).setValue(value)
        run = finish(app, dialog)
        replies = [getattr(result, "reply", "") for result in run.results]
        for _ in ("the plot", "the table"):
            assert untranslated(dialog, THEIRS, *replies) == [] and misfits(dialog) == []
            app.press(dialog.as_table)
        app.qtbot.addWidget(page := Page(for_a_slide(dialog.form, run)))
        page.show()
        assert untranslated(page, THEIRS, *replies) == [] and misfits(page) == []
        plots[-1].setParent(page)
        plots[-1].show()
        assert untranslated(plots[-1], THEIRS, *replies) == [] and misfits(plots[-1]) == []
        page.hide()

    app.press(dialog.choices[0]).press(dialog.csv)
    app.dialog(QFileDialog).fileSelected.emit(str(tmp_path / "a.csv"))
    text = (tmp_path / "a.csv").read_text("utf-8-sig")
    assert "The window is full" in text and "in the sample chat · budget 900 · greedy" in text
    assert not any(letter.isalpha() and not letter.isascii() for letter in text)
