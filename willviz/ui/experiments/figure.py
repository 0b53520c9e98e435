"""One experiment's card: its question, plot and finding."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QFrame, QStackedWidget, QTreeWidgetItem

from willviz.app.panes import phrases
from willviz.app.services.experiment_runner import ExperimentRun
from willviz.core.units import plural
from willviz.ui.dialogs.dialog import table
from willviz.ui.drawing import theme
from willviz.ui.experiments.chart import Chart
from willviz.ui.experiments.form import Form
from willviz.ui.figures import figure, layouts
from willviz.ui.widgets.controls import Line, Stretch, Text, column, heading, row, set_look, tooltip

_WIDEST_COLUMN = 320
_EMPTY = (
    "Nothing is measured yet. Run takes a second copy of the model, so the chat stays as it is."
)


class ResultsFrame(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("pane")
        self.title, self.count = heading("", 18), Line(size=13, right=True)
        self.asks = Text(tone="muted")
        self.chart, self.table = Chart(), table("Every trial", {})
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
        self.title.setText(form.title)
        self.asks.say(form.asks)
        self.count.say(progress_of(run) if run else "")
        self.setting.say(_setting(form, run) if run else "")
        self.say(*_finding(run))
        if (form, experiment, results, theme.current()) == self._drawn:
            return
        self._drawn = (form, experiment, results, theme.current())
        self.chart.show_plot(lambda chart: form.draw(chart, experiment, results))
        self.chart.setAccessibleName(f"Plot: {form.title}")
        self.chart.setAccessibleDescription(self.finding.text())
        self._list(run.rows if run else [])

    def say(self, text: str, tone: str) -> None:
        self.finding.say(phrases.shortened(text, 420), tone)
        set_look(self._finding_box, "problem", tone == "cut")

    def _list(self, rows: Sequence[Mapping[str, object]]) -> None:
        names = [name.replace("_", " ") for name in rows[0]] if rows else [""]
        self.table.clear()
        self.table.setColumnCount(len(names))
        self.table.setHeaderLabels(names)
        for values in rows:
            item = QTreeWidgetItem(self.table, [_cell(value) for value in values.values()])
            for at, value in enumerate(values.values()):
                item.setToolTip(at, tooltip(value) if isinstance(value, str) else "")
        for at in range(len(names)):
            self.table.resizeColumnToContents(at)
            self.table.setColumnWidth(at, min(self.table.columnWidth(at), _WIDEST_COLUMN))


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
    return layouts.of_plot(form.title, form.asks, _finding(run)[0], source, plot)


def _setting(form: Form, run: ExperimentRun) -> str:
    if run.model is None:
        return ""
    where = f"{run.model_name} on {run.model.backend}"
    return " · ".join(filter(None, [where, form.setting(run.experiment, run.results)]))


def progress_of(run: ExperimentRun) -> str:
    done = len(run.results)
    if run.status == "done":
        return plural(done, "trial")
    if run.status != "working" and not done:
        return run.status.capitalize()
    so_far = f"{done:,} of {plural(run.experiment.trials, 'trial')}"
    return so_far if run.status == "working" else f"{run.status.capitalize()} after {so_far}"


def _finding(run: ExperimentRun | None) -> tuple[str, str]:
    if run is None:
        return _EMPTY, "muted"
    if run.status == "failed":
        return run.problem, "cut"
    finding = run.experiment.finding(run.results)
    if run.status == "done":
        return finding, ""
    if run.status == "cancelled":
        return f"Cancelled. {finding or 'Too little was measured to draw a conclusion.'}", "muted"
    return f"So far: {finding}" if finding else "Measuring…", "muted"


def _cell(value: object) -> str:
    match value:
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float():
            return f"{value:.3g}"
    return "" if value is None else " ".join(str(value).split())
