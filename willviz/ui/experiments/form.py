"""What the inputs of every experiment have in common."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from PySide6.QtWidgets import QComboBox, QFormLayout, QSpinBox, QWidget

from willviz.app.services.experiment_runner import chat_subject, sample_subject
from willviz.app.state import State
from willviz.core.language import Later, tr, tr_as
from willviz.experiments.experiment import Experiment, Subject
from willviz.experiments.length import TURN
from willviz.ui.experiments.chart import Chart
from willviz.ui.widgets.controls import tooltip

AnyControl = TypeVar("AnyControl", bound=QWidget)

_MOST_TOKENS = 131_072


class Form(QWidget):
    title: Later
    asks: Later
    method: Later
    example: Experiment[Any]  # gives the plot its axes until there is a run
    draw: Callable[[Chart, Any, Sequence[Any]], None]

    def __init__(self) -> None:
        super().__init__()
        self._rows = QFormLayout(self)
        self._rows.setContentsMargins(0, 0, 0, 0)
        self._rows.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)

    @property
    def key(self) -> str:
        """That its run is kept under."""
        return type(self).__name__

    def _add(self, name: str, control: AnyControl, tip: str) -> AnyControl:
        control.setAccessibleName(name)
        control.setAccessibleDescription(tip)
        control.setToolTip(tooltip(tip))
        control.setFixedHeight(28)
        self._rows.addRow(name, control)
        return control

    def _number(self, name: str, value: int, least: int, most: int, tip: str) -> QSpinBox:
        return self._add(name, QSpinBox(minimum=least, maximum=most, value=value), tip)

    def _tokens(self, name: str, value: int, least: int, tip: str) -> QSpinBox:
        box = self._number(name, value, least, _MOST_TOKENS, tip)
        box.setSuffix(" " + tr_as("after the number in a box", "tokens"))
        box.setSingleStep(2 * TURN)
        return box

    def suggest(self, state: State) -> None:
        """Fills the inputs in from the chat in view."""

    def experiment(self, state: State) -> Experiment[Any]:
        raise NotImplementedError

    def setting(self, experiment: Any, results: Sequence[Any]) -> str:
        """Describes how the experiment was run, for the line under the plot."""
        raise NotImplementedError


class ChatForm(Form):
    """A form for an experiment that runs on the chat in view or on a sample chat."""

    def __init__(self) -> None:
        super().__init__()
        self.chat = self._add(
            tr_as("that an experiment runs on", "Chat"),
            QComboBox(),
            tr("The sample is a name, small talk and a question"),
        )
        self.chat.activated.connect(self._choose)
        self._state: State | None = None

    def suggest(self, state: State) -> None:
        self._state, subject = state, chat_subject(state)
        self.chat.clear()
        if subject:
            self.chat.addItem(tr("The chat in view"), True)
        self.chat.addItem(tr("A sample chat"), False)
        if subject and not self._suits(subject):
            self.chat.setCurrentIndex(1)
        self._choose()

    def _suits(self, subject: Subject) -> bool:
        return len(subject.request.history) > 2

    def _choose(self) -> None:
        if self._state:
            self._fill(self._subject(self._state), self._state)

    def _fill(self, subject: Subject, state: State) -> None:
        raise NotImplementedError

    def _subject(self, state: State) -> Subject:
        return (self.chat.currentData() and chat_subject(state)) or sample_subject()
