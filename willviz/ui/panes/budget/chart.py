"""The budget's chart: the plot and the slider, on one axis."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from willviz.app.view.display_state import DisplayState
from willviz.ui.drawing import theme
from willviz.ui.panes.budget.bar import BudgetBar
from willviz.ui.panes.budget.recall_curve import RecallPlot
from willviz.ui.widgets.controls import Dispatch, Stretch, column


class BudgetChart(QWidget):
    """Its text is `size` pixels. With `edit`, which chooses a fact, it has a title and links.

    A `still` one is a figure: it has titles on its axes, and no handle.
    """

    def __init__(
        self,
        dispatch: Dispatch,
        size: int = 12,
        edit: Callable[[], None] | None = None,
        still: bool = False,
    ) -> None:
        super().__init__()
        self.bar = BudgetBar(dispatch, size, still)
        self.recall = RecallPlot(dispatch, self.bar, edit)
        self.setLayout(column(Stretch(self.recall), self.bar, spacing=0))
        self._bar_for: object = None
        self._plot_for: object = None

    def show_display(self, display: DisplayState) -> None:
        """Most steps of a drag, and most tokens of a reply, leave the plot as it is."""
        state = display.state
        look = (theme.current(), state.details, state.why, state.engine.status, state.ceiling)
        chat = (look, display.prompt, display.chat, display.turn, state.token_counts)
        budget = (display.settings, state.settings)
        bar = (chat, budget, display.written, state.cursor, self.bar.held)
        if bar != self._bar_for:
            self._bar_for = bar
            self.bar.show_display(display)
        plot = (chat, self.bar.axis, state.why.fact and (budget, display.answer))
        if plot != self._plot_for:
            self._plot_for = plot
            self.recall.show_display(display)  # after the bar, whose axis it shares
