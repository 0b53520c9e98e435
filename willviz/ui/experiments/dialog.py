"""The Experiments window. It is hidden rather than closed, so its results are kept."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, QSize, Qt
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QAbstractSpinBox, QStackedWidget, QWidget

from willviz.app.services.experiment_runner import ExperimentRun, ExperimentRunner
from willviz.app.state import State
from willviz.app.store import Host
from willviz.core.errors import Refusal
from willviz.core.language import ENGLISH, Later, speaking, tr, tr_as
from willviz.experiments.experiment import busy_with
from willviz.exports.table import rows_to_csv
from willviz.storage.writing import write_atomically
from willviz.ui.dialogs.dialog import Suggest, ask_for_file
from willviz.ui.experiments import forms
from willviz.ui.experiments.choice import ExperimentButton
from willviz.ui.experiments.figure import ResultsFrame, for_a_slide, progress_of
from willviz.ui.experiments.form import Form
from willviz.ui.figures import figure, output
from willviz.ui.widgets.controls import (
    Line,
    ProgressBar,
    Stretch,
    Text,
    button,
    column,
    holder,
    row,
    timer,
)
from willviz.ui.widgets.zoom import FRAME, ZoomedDialog

_SIZE, _SIDE = QSize(1120, 640), 272
_REMARK_MS = 6000
_NO_MODEL = Later("There is no model to measure. Download or open one under File ▸ Models.")


def open_experiments(
    window: QWidget,
    controller: Host,
    suggest: Suggest,
    shows_notes: Callable[[], bool] = lambda: False,
) -> "Experiments":
    dialog = window.findChild(Experiments) or Experiments(window, controller, suggest, shows_notes)
    dialog.show()
    dialog.show_state(controller.state)
    dialog.raise_()
    dialog.activateWindow()
    return dialog


class Experiments(ZoomedDialog):
    def __init__(
        self, window: QWidget, controller: Host, suggest: Suggest, shows_notes: Callable[[], bool]
    ) -> None:
        super().__init__(window)
        self.setWindowTitle(tr("Experiments"))
        self.setWindowFlag(Qt.WindowType.WindowMaximizeButtonHint)
        self._controller, self._suggest, self._shows_notes = controller, suggest, shows_notes
        self.runner = ExperimentRunner(controller, self._refresh)
        self._seen: object = None  # the chat that the inputs were filled in from
        self._remark = ("", "muted")
        self._fade = timer(self, _REMARK_MS, lambda: self._tell(""))
        self._build()
        controller.listeners.append(self.show_state)
        window.installEventFilter(self)
        self.resize(_SIZE.boundedTo(self.screen().availableSize() - FRAME))

    def _build(self) -> None:
        self.forms = [make() for make in forms.ALL]
        self.choices = [ExperimentButton(form.title(), _SIDE) for form in self.forms]
        listing, self._inputs = holder(column(*self.choices, spacing=2)), QStackedWidget()
        listing.setAccessibleName(tr("Experiments"))
        self.choices[0].setChecked(True)
        for form, choice in zip(self.forms, self.choices, strict=True):
            self._inputs.addWidget(form)
            choice.toggled.connect(partial(self._choose, form))
        self.run = button(tr_as("an experiment", "Run"), self._run, "primary")
        self.run.setDefault(True)
        self.cancel = button(
            tr("Cancel"), self.runner.cancel, tip=tr("Stop now, and keep what is measured")
        )
        self._method = Text(size=12, tone="muted")
        running = row(self.run, self.cancel)
        side = holder(column(listing, self._inputs, running, self._method, None, spacing=16))
        side.setFixedWidth(_SIDE)

        self.figure = ResultsFrame()
        self.bar = ProgressBar()
        self.bar.setFixedWidth(130)
        self.doing = Line()
        self.as_table = button(
            tr_as("of trials", "Table"), self._refresh, tip=tr("List every trial"), check=True
        )
        self.csv = button(tr("Save CSV…"), self._save_csv, tip=tr("One row for each trial"))
        tip = tr("The plot with its finding, laid out for a slide")
        self.copy = button(tr_as("a button", "Copy"), self._copy_figure, tip=tip)
        tip = tr("The plot with its finding, laid out for a slide: PNG, SVG or PDF")
        self.picture = button(tr("Save figure…"), self._save_figure, tip=tip)
        self._exports = (self.csv, self.picture, self.copy)
        close = button(tr("Close"), self.reject)
        below = row(self.bar, self.doing, self.as_table, *self._exports, close)
        main = column(Stretch(self.figure), below, spacing=10)
        self.setLayout(row(side, main, spacing=14, margins=(14, 14, 14, 12)))
        self.choices[0].setFocus()

    @property
    def form(self) -> Form:
        return self.forms[self._inputs.currentIndex()]

    def _choose(self, form: Form, chosen: bool) -> None:
        if chosen:
            self._inputs.setCurrentWidget(form)
            self._tell("")

    def show_state(self, state: State) -> None:
        if not self.isVisible():
            return
        settled = not state.pending and state.gesture == "none"
        watched = (state.why.fact, state.why.stem)
        seen = (state.chat, state.cursor.turn, state.settings, state.token_counts, watched)
        if seen != self._seen and (settled or self._seen is None):
            self._seen = seen
            for form in self.forms:
                form.suggest(state)
        self._refresh()

    def _refresh(self) -> None:
        runner, form, state = self.runner, self.form, self._controller.state
        run = runner.runs.get(form.key)
        self.figure.show_run(form, run)
        self._method.say(form.method())
        self.figure.views.setCurrentIndex(self.as_table.isChecked())
        for each, choice in zip(self.forms, self.choices, strict=True):
            known = runner.runs.get(each.key)
            status = progress_of(known) if known else tr("Not run yet")
            choice.show_status(status, bool(known and known.status == "failed"))
        working = runner.runs[runner.running] if runner.running else None
        has_model = state.engine.status in ("loading", "ready")
        self.run.setText(
            tr("Run again") if run and run is not working else tr_as("an experiment", "Run")
        )
        now, other = (self.cancel, self.run) if working else (self.run, self.cancel)
        now.setEnabled(has_model or bool(working))
        if other.hasFocus():
            now.setFocus()
        other.setEnabled(False)
        for control in self._exports:
            control.setEnabled(bool(run and run.results))
        self.bar.setVisible(bool(working))
        if working:
            done = len(working.results)
            self.bar.show_count(done, working.experiment.trials if done else 0)
        if self._remark[0] or not working:
            self.doing.say(*self._remark)
        elif working is run:
            self.doing.say(working.doing, "muted")
        else:
            title = next(each.title() for each in self.forms if each.key == runner.running)
            self.doing.say(busy_with(title, working.doing), "muted")
        if not (has_model or run):
            self.figure.say(_NO_MODEL(), "cut")

    def _tell(self, text: str, tone: str = "muted") -> None:
        self._remark = (text, tone)
        self._fade.stop()
        if text and tone == "muted":  # good news makes way for the progress again
            self._fade.start()
        self._refresh()

    def _run(self) -> None:
        for box in self.form.findChildren(QAbstractSpinBox):
            box.interpretText()  # half a number goes back to the one that will be used
        try:
            experiment = self.form.experiment(self._controller.state)
        except Refusal as refusal:
            self._tell(str(refusal), "cut")
            return
        self._remark = ("", "muted")
        self.runner.start(self.form.key, experiment)

    def _to_share(self) -> tuple[ExperimentRun, bool]:
        """The run in view as others get it, and whether anything of it is hidden."""
        whole = self.runner.runs[self.form.key]
        run = whole if self._shows_notes() else whole.for_others()
        return run, run != whole

    def _slide(self) -> figure.Figure:
        run, hides_notes = self._to_share()
        return replace(for_a_slide(self.form, run), hides_notes=hides_notes)

    def _save_csv(self) -> None:
        with speaking(ENGLISH):  # as all data is
            run, hides_notes = self._to_share()
            setting = self.form.setting(run.experiment, run.results)
            how = {"model": run.model_name, "setting": setting}
            text = rows_to_csv([values | how for values in run.rows])

        def write(path: Path) -> None:
            try:
                write_atomically(path, text.encode("utf-8", "replace"))
            except Refusal as refusal:
                self._report(str(refusal), True)
            else:
                self._report(
                    output.with_remark(tr("Saved {file}.", file=path.name), hides_notes), False
                )

        where = self._suggest(".csv", self.form.title().replace("'", ""))
        ask_for_file(self, tr("Save as CSV"), "CSV (*.csv)", write, where)

    def _report(self, text: str, problem: bool) -> None:
        self._tell(text, "cut" if problem else "muted")

    def _copy_figure(self) -> None:
        output.copy(self._slide(), self._report)

    def _save_figure(self) -> None:
        output.save(self, self._slide(), self._suggest, self._report)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange and self.isVisible():
            self._refresh()  # the plot is in the old theme's colours

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():  # minimising it isn't closing it
            self.runner.cancel()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Hide and not event.spontaneous():
            self.hide()
        return False
