"""Recorded calls: what filled each prompt, with compactions, cache misses and the cost."""

from PySide6.QtCore import QRectF

from willviz.app.actions.log import PickCall, ShowFilling, ShowRecorded
from willviz.app.panes.calls import counts, described
from willviz.app.view.display_state import DisplayState
from willviz.app.view.recorded import fill_in, filling_of, log_of, picked_call
from willviz.core.conversation.costs import costs, read_prices, total
from willviz.core.conversation.log import Log
from willviz.core.errors import Refusal
from willviz.core.language import sentences, tr, tr_as
from willviz.ui.drawing.sketch import BODY, width_of
from willviz.ui.panes.log.call_bars import BELOW, LIFE, TOP, CallBars
from willviz.ui.panes.log.scrubber import Scrubber
from willviz.ui.panes.pane import Pane, PaneContext
from willviz.ui.widgets.controls import Stretch, button, fill, holder, row, timer
from willviz.ui.widgets.sentence import Sentence
from willviz.ui.widgets.text_boxes import line_edit
from willviz.why.filling import COST_CAVEAT, cost_words, jump
from willviz.worker.jobs import Job

SETTLE_MS = 300  # a log is on screen before a thread that studies it competes with the drawing


class CallsPane(Pane):
    def __init__(self, context: PaneContext) -> None:
        super().__init__(tr("Recorded calls"), "", dispatch := context.dispatch)
        self.plot = _Plot(tr("Recorded call"), lambda call: dispatch(PickCall(call)), left=52)
        self.plot.setMinimumHeight(TOP + BELOW + LIFE + 30)
        tip = tr("Colour the bars by what came from the cache, and not by kind")
        self.cache = button(tr("Cache"), self.refresh, "small", tip, check=True)
        tip = tr("What the prompts cost, at your own prices")
        self.cost = button(tr_as("a noun", "Cost"), self._unfold_cost, "small", tip, check=True)
        tip = tr("Try other budgets on this chat, and ask the local model")
        self.what_if = button(tr("What if…"), lambda: dispatch(ShowRecorded(False)), "small", tip)
        name = tr("Your prices for a million input tokens, fresh and cached")
        # Translators: it shows how to type two prices, as in 3,0.3. Keep the plain comma.
        form = tr("fresh,cached")
        self.prices, self.bill = line_edit(name, form, longest=40), Sentence()
        self.prices.setFixedWidth(max(110, round(width_of(form, BODY)) + 24))
        self.prices.textChanged.connect(self.refresh)
        self._costs = holder(row(self.prices, Stretch(self.bill)))
        self._costs.hide()
        fill(self.header, self.cache, self.cost, self.what_if)
        fill(self.body, Stretch(self.plot), self._costs)
        self._task = Job(context.post)
        self._settling = timer(self, SETTLE_MS, self._work_out)
        self._log: Log | None = None
        self._billed: object = None

    def _unfold_cost(self) -> None:
        self._costs.setVisible(self.cost.isChecked())
        self.refresh()
        if self.cost.isChecked():
            self.prices.setFocus()

    def _work_out(self) -> None:
        if log := self._log:
            self._task.start(
                lambda _: fill_in(log),
                done=lambda found: self.dispatch(ShowFilling(found)),
                failed=self.tell,
                on_thread=True,
            )

    def show_display(self, display: DisplayState) -> None:
        self.display, state = display, display.state
        if self.isHidden():
            self._log = None
            return
        log, call, matches = log_of(state), picked_call(state), state.log_view.matches
        filling = filling_of(state)
        if filling:
            self._log = None
        elif log is not self._log:
            self._log = log
            self._settling.start()
        trace = matches.trace if matches and matches.trace.blocks else None
        by_kind = None if self.cache.isChecked() else filling
        if self.changed(log, trace, by_kind):
            self.what_if.setVisible(state.log is not None)
            for control in (self.cache, self.cost):
                control.setVisible(bool(log.calls))
            self._costs.setVisible(self.cost.isChecked() and bool(log.calls))
            self.summary.say(counts(log))
            bars = CallBars(self.plot, self.dispatch, log, by_kind, trace)
            self.plot.below = bars.below
            self.plot.show_drawing(len(log.calls), bars.draw)
        added = jump(log, filling.shares, call) if filling and log.calls else ""
        self.caption.say(words := sentences(described(log, call), added))
        self.plot.show_place(call, words)
        billed = log, filling, self.prices.text()
        if self.cost.isChecked() and billed != self._billed:
            self._billed = billed
            self.bill.say(_bill(log, self.prices.text()) if filling else tr("Adding up…"))


class _Plot(Scrubber):
    below = BELOW

    def handle(self) -> QRectF:
        return super().handle().adjusted(0, TOP - 4, 0, 2 - self.below)


def _bill(log: Log, typed: str) -> str:
    try:
        return sentences(cost_words(log, total(costs(log, read_prices(typed)))), COST_CAVEAT())
    except Refusal as refusal:
        return str(refusal)
