"""Budget: where the tokens go, as a sum and as one bar whose handle is the slider."""

from functools import partial

from PySide6.QtCore import QRectF
from PySide6.QtWidgets import QMenu

from willviz.app.actions.log import ShowRecorded
from willviz.app.actions.options import SetCeiling, TryBudget, ceiling_for
from willviz.app.panes import budget
from willviz.app.panes.axis import Axis
from willviz.app.view.display_state import DisplayState
from willviz.app.view.recorded import is_long
from willviz.core import amounts
from willviz.core.language import sentences, tr
from willviz.core.settings import BUDGET_PRESETS
from willviz.ui.drawing import theme
from willviz.ui.drawing.sketch import SMALL, Sketch, width_of
from willviz.ui.panes.budget.chart import BudgetChart
from willviz.ui.panes.pane import Pane, PaneContext
from willviz.ui.widgets.canvas import Canvas
from willviz.ui.widgets.controls import button, fill
from willviz.ui.widgets.sentence import Sentence

_GAUGE = 70  # pixels


class BudgetPane(Pane):
    defines = ("Budget", "Context window")

    def __init__(self, context: PaneContext) -> None:
        dispatch = context.dispatch
        super().__init__(budget.TITLE(), "", dispatch)
        self.sum, self.terms = Sentence(size=13, tone=""), Sentence(defines=("Role marker",))
        self.header.insertWidget(1, self.sum, 1)
        self.header.setSpacing(10)
        self.summary.hide()
        self.offer = button("", lambda: dispatch(SetCeiling(self._offered)), "small")
        self.presets = button(tr("What if…"), lambda: None, "small", tr("Try another app's budget"))
        self.presets.setMenu(menu := QMenu(tr("What if the budget were"), self))
        for tokens in BUDGET_PRESETS:
            short = f" ({tokens // 1024}k)" if tokens % 8192 == 0 else ""
            menu.addAction(amounts.tokens(tokens) + short, partial(dispatch, TryBudget(tokens)))
        self.recorded = button(tr("Recorded calls"), lambda: dispatch(ShowRecorded(True)), "small")
        fill(self.header, self.recorded, self.presets)
        self.gauge = Canvas(tr("The share of the largest budget that the chat takes"))
        self.subheader.setSpacing(10)
        fill(self.subheader, self.offer, self.gauge)
        self.chart = BudgetChart(dispatch, edit=self.choose_fact)
        self.bar, self.recall = self.chart.bar, self.chart.recall
        self.body.insertWidget(1, self.terms)
        self.body.addWidget(self.chart, 1)
        self.targets = {"slider": self.bar, "recall": self.recall}
        self._offered = 0

    def show_display(self, display: DisplayState) -> None:
        self.display, state = display, display.state
        self.chart.show_display(display)
        prompt = (display.prompt, display.call is None, display.breakdown)
        call = (prompt, display.settings, display.chat, state.cursor)
        limits = (state.settings, state.ceiling, state.engine.info, self.bar.axis)
        in_full = (state.details or self.featured) and display.counted
        if not self.changed(call, limits, state.abandoned, state.details, display.counted, in_full):
            return
        self.recorded.setVisible(state.log is not None)
        self.presets.setVisible(state.details or state.is_what_if or is_long(state))
        tone = "cut" if display.too_long else ""
        self.sum.say(str(budget.in_brief(display)) if display.counted else "", tone)
        self.terms.setVisible(in_full)
        self.terms.say(budget.in_full(display) if in_full else "")
        attached = display.settings.attachment
        is_all = not (attached and attached.in_passages)  # the gauge says what all of it needs
        self.gauge.setVisible(self.bar.axis.zoomed and is_all and not display.too_long)
        needs = max(display.breakdown.total, self.bar.axis.needed)
        words = tr("All of it needs {needs:,} of {most:,}", needs=needs, most=self.bar.axis.top)
        self.gauge.setFixedSize(round(width_of(words, SMALL)) + _GAUGE + 10, 18)
        self.gauge.show_drawing(partial(_draw_gauge, words, self.bar.axis, needs))
        needed = display.too_long.needed if display.too_long else display.floor
        trained = state.engine.info.trained_context if state.engine.info else ceiling_for(needed)
        self._offered = min(max(state.ceiling, ceiling_for(needed)), trained)
        self.offer.setVisible(display.too_long is not None and needed <= trained)
        if display.too_long:
            self.offer.setText(tr("Use a budget of {tokens:,}", tokens=self._offered))
            beyond = (
                tr("This model holds {tokens:,} at most.", tokens=trained)
                if needed > trained
                else ""
            )
            self.caption.say(sentences(str(display.too_long), beyond), "cut")
        else:
            words, tone = budget.what_happened(display)
            self.caption.say(budget.as_what_if(display, words), tone)


def _draw_gauge(words: str, axis: Axis, needs: int, width: float, height: float) -> Sketch:
    sketch, colours = Sketch(width, height), theme.current()
    x = round(sketch.text(0, 2, words, SMALL, colours.muted).right()) + 6
    sketch.box(QRectF(x, 5, _GAUGE, 9), colours.faint, radius=3)
    share = max(2, _GAUGE * needs / axis.top)
    sketch.box(QRectF(x, 5, share, 9), colours.wash(colours.user, 0.65), radius=3)
    tip = tr(
        "So the bar below is enlarged: it is to scale up to {tokens:,} tokens.", tokens=axis.knee
    )
    sketch.on(QRectF(0, 0, width, height), None, tip)
    return sketch
