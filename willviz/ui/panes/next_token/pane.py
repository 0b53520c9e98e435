"""Next token: the model's probabilities at one point of its reply, and along all of it."""

from willviz.app.actions.why import ShowAttention
from willviz.app.panes import attention, next_token, phrases
from willviz.app.view.display_state import DisplayState
from willviz.core.language import sentences, tr, tr_as
from willviz.ui.drawing.sketch import SMALL, width_of
from willviz.ui.panes.next_token.bars import ProbabilityBars
from willviz.ui.panes.next_token.reply_plot import ReplyPlot
from willviz.ui.panes.pane import Pane, PaneContext
from willviz.ui.panes.why.watch_line import WatchLine
from willviz.ui.widgets.controls import Stretch, button, fill, row
from willviz.ui.widgets.tucked import Tucked


class NextTokenPane(Pane):
    defines = ("Token",)

    def __init__(self, context: PaneContext) -> None:
        dispatch = context.dispatch
        super().__init__(next_token.TITLE(), next_token.CAPTION(), dispatch)
        tip = tr("Temperature, top-k, top-p and seed")
        self.sampling = button("", context.change_settings, "small", tip)
        tip = tr("See which earlier tokens the model looked at here")
        self.attention = button(
            attention.TITLE(), lambda: dispatch(ShowAttention(True)), "small", tip
        )
        self._controls = Tucked(row(None, self.attention, self.sampling))
        self.bars, self.plot = ProbabilityBars(dispatch), ReplyPlot(dispatch)
        self.watch = WatchLine(self.choose_fact)
        fill(self.body, Stretch(self.bars), self.watch, self.plot, self.second_line, self._controls)

    def show_display(self, display: DisplayState) -> None:
        self.display, fact, details = display, display.state.why.fact, display.state.details
        self.watch.show_display(display)
        focus, answer, sampling = display.focus, display.answer, display.state.settings.sampling
        temperature = tr("Temperature {temperature:g}", temperature=sampling.temperature)
        self.sampling.setText(
            tr_as("button that opens its settings", "Sampling…") if sampling.greedy else temperature
        )
        waiting = phrases.activity(display) if display.turn is not None else ""
        unscored = answer and not answer.call and answer.block.origin
        if not self.changed(display.steps, focus, waiting, unscored, fact, details):
            return
        self._controls.set_opened(details)
        self.plot.setVisible(details and focus is not None)
        self.attention.setVisible(focus is not None)
        if focus is None or display.call is None:
            self.summary.say("")
            self.caption.say(next_token.CAPTION())
            if answer and unscored:
                waiting = sentences(
                    next_token.unscored(answer), tr("Regenerate it to see the model's own.")
                )
            self.bars.show_waiting(waiting or tr("Send a message to see what the model might say."))
            return
        step = display.steps[focus]
        for lead in range(next_token.LEAD, 4, -4):  # the words nearest to the token matter most
            if (
                width_of(place := next_token.place(display.steps, focus, lead), SMALL)
                <= self.summary.width()
            ):
                break
        self.summary.say(place)
        happened = next_token.what_happened(step)
        self.caption.say(
            sentences(happened, "" if display.main else tr("Click another to force it."))
        )
        self.bars.show_step(display.call, focus, details)
        self.plot.show_steps(display.steps, focus, fact)
