"""The budget's chart: the plot and the slider, on one axis."""

from collections.abc import Callable

from PySide6.QtWidgets import QVBoxLayout, QWidget

from willviz.app.view.display_state import DisplayState
from willviz.ui.drawing import theme
from willviz.ui.panes.budget.bar import BudgetBar
from willviz.ui.panes.budget.recall_curve import RecallCurve
from willviz.ui.widgets.controls import Dispatch


class BudgetChart(QWidget):
    """Its text is `size` pixels. With `edit`, which chooses a fact, it has a title and links."""

    def __init__(
        self, dispatch: Dispatch, size: int = 12, edit: Callable[[], None] | None = None
    ) -> None:
        super().__init__()
        self.bar = BudgetBar(dispatch, size)
        self.recall = RecallCurve(dispatch, self.bar, edit)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self.recall, 1)
        layout.addWidget(self.bar)
        self._drawn: object = None

    def show_display(self, display: DisplayState) -> None:
        state = display.state
        call = (display.prompt, display.settings, display.chat, state.cursor, state.gesture)
        limits = (state.settings, state.ceiling, state.token_counts, state.engine.status)
        inputs = (theme.current(), call, limits, state.details, state.why, self.bar.held)
        before, self._drawn = self._drawn, (inputs, display.written, display.answer)
        if before != self._drawn:
            self.bar.show_display(display)
            self.recall.show_display(display)  # after the bar, whose axis it shares
