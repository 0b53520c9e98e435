"""One experiment's card: its question, plot and finding."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QFrame, QStackedWidget

from willviz.app.panes import phrases
from willviz.app.services.experiment_runner import ExperimentRun
from willviz.core.language import Later, sentences, tr, tr_as, tr_count
from willviz.ui.dialogs.dialog import table
from willviz.ui.drawing import theme
from willviz.ui.experiments import trial_table
from willviz.ui.experiments.chart import Chart
from willviz.ui.experiments.form import Form
from willviz.ui.figures import figure, layouts
from willviz.ui.widgets.controls import Line, Stretch, Text, column, heading, row, set_look

_LONGEST_FINDING = 600  # characters
_EMPTY = Later(
    "Nothing is measured yet. Run takes a second copy of the model, so the chat stays as it is."
)


class ResultsFrame(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("pane")
        self.title, self.count = heading("", 18), Line(size=13, right=True)
        self.asks = Text(tone="muted")
        self.chart, self.table = Chart(), table(tr("Every trial"), {})
        self.views = QStackedWidget()
        self.views.addWidget(self.chart)
        self.views.addWidget(self.table)
        self.finding = Text(size=14)
        self.finding.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.finding.setMinimumHeight(3 * self.finding.fontMetrics().lineSpacing())
        self._finding_box = QFrame()
        self._finding_box.setObjectName("note")
        self._finding_box.setLayout(column(self.finding, margins=(14, 7, 14, 7)))
        self.setting = Line(size=11)
        above, below = (row(self.title, self.count), self.asks), (self._finding_box, self.setting)
        self.setLayout(
            column(*above, Stretch(self.views), *below, spacing=5, margins=(18, 13, 18, 10))
        )
        self._drawn: object = None

    def show_run(self, form: Form, run: ExperimentRun | None) -> None:
        experiment, results = (run.experiment, run.results) if run else (form.example, ())
        self.title.setText(form.title())
        self.asks.say(form.asks())
        self.count.say(progress_of(run) if run else "")
        self.setting.say(_setting(form, run) if run else "")
        self.say(*_finding(run))
        if (form, experiment, results, theme.current()) == self._drawn:
            return
        self._drawn = (form, experiment, results, theme.current())
        self.chart.show_plot(lambda chart: form.draw(chart, experiment, results))
        self.chart.setAccessibleName(tr("Plot: {title}", title=form.title()))
        self.chart.setAccessibleDescription(self.finding.text())
        trial_table.fill(self.table, results)

    def say(self, text: str, tone: str) -> None:
        self.finding.say(phrases.shortened(text, _LONGEST_FINDING), tone)
        set_look(self._finding_box, "problem", tone == "cut")


def for_a_slide(form: Form, run: ExperimentRun) -> figure.Figure:
    experiment, results = run.experiment, run.results

    def plot(size: QSize) -> Chart:
        chart = Chart()
        chart.setMinimumSize(0, 0)
        chart.resize(size)
        chart.show_plot(lambda chart: form.draw(chart, experiment, results))
        chart.draw_as_shapes()
        return chart

    source = f"{progress_of(run)} · {_setting(form, run)}"
    return layouts.of_plot(form.title(), form.asks(), _finding(run)[0], source, plot)


def _setting(form: Form, run: ExperimentRun) -> str:
    if run.model is None:
        return ""
    where = tr("{model} on {processor}", model=run.model_name, processor=run.model.backend)
    return " · ".join(filter(None, [where, form.setting(run.experiment, run.results)]))


def progress_of(run: ExperimentRun) -> str:
    done, trials = len(run.results), run.experiment.trials
    match run.status:
        case "done":
            return tr_count("{count:,} trial", "{count:,} trials", done)
        case "working":
            return tr_count(
                "{done:,} of {count:,} trial", "{done:,} of {count:,} trials", trials, done=done
            )
        case "cancelled" if done:
            return tr_count(
                "Cancelled after {done:,} of {count:,} trial",
                "Cancelled after {done:,} of {count:,} trials",
                trials,
                done=done,
            )
        case "cancelled":
            return tr_as("an experiment", "Cancelled")
    if not done:
        return tr_as("an experiment", "Failed")
    return tr_count(
        "Failed after {done:,} of {count:,} trial",
        "Failed after {done:,} of {count:,} trials",
        trials,
        done=done,
    )


def _finding(run: ExperimentRun | None) -> tuple[str, str]:
    if run is None:
        return _EMPTY(), "muted"
    if run.status == "failed":
        return run.problem, "cut"
    finding = run.experiment.finding(run.results)
    if run.status == "done":
        return finding, ""
    if run.status == "cancelled":
        finding = finding or tr("Too little was measured to draw a conclusion.")
        return sentences(tr_as("an experiment", "Cancelled."), finding), "muted"
    return tr("So far: {finding}", finding=finding) if finding else tr("Measuring…"), "muted"
