"""Next token: the model's probabilities at one point of its reply, and along all of it."""

from functools import partial

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QKeyEvent

from willviz.app.actions.conversation import Force
from willviz.app.actions.why import ShowAttention
from willviz.app.view.display_state import DisplayState
from willviz.core.calls import Choice, Step, spoken
from willviz.core.units import percent, visible
from willviz.ui.drawing import phrases, theme
from willviz.ui.drawing.sketch import SMALL, SMALL_CODE, TINY, Sketch, elide, paragraph
from willviz.ui.panes.next_token.reply_plot import ReplyPlot
from willviz.ui.panes.pane import Pane, PaneContext
from willviz.ui.panes.why.watch_line import WatchLine
from willviz.ui.widgets.canvas import Canvas
from willviz.ui.widgets.controls import Dispatch, button

_CAPTION = "The model gives odds for every token."
_ENTER = (Qt.Key.Key_Return, Qt.Key.Key_Enter)


class ProbabilityBars(Canvas):
    """With the keyboard, Up and Down point at an alternative and Enter forces it."""

    def __init__(self, dispatch: Dispatch) -> None:
        super().__init__("The likeliest next tokens")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setMinimumHeight(12 * 12)
        self._dispatch = dispatch
        self._choices: list[Choice] = []
        self._index = self._pointer = 0

    def show_step(self, index: int, step: Step, sampling: str) -> None:
        self._index, self._choices = index, list(step.top)
        if all(choice.id != step.chosen.id for choice in step.top):
            self._choices.append(step.chosen)
        self.show_drawing(partial(self._bars, step, sampling))

    def show_words(self, text: str) -> None:
        def draw(width: float, height: float) -> Sketch:
            sketch, lines = Sketch(width, height), paragraph(text, SMALL, min(width, 260))
            x, y = (width - lines.width) / 2, (height - lines.height) / 2
            sketch.write(x, y, lines, theme.current().muted)
            return sketch

        self._choices = []
        self.show_drawing(draw)

    def _bars(self, step: Step, sampling: str, width: float, height: float) -> Sketch:
        sketch, colours, choices = Sketch(width, height), theme.current(), self._choices
        probs, chances = (
            [*shares, max(0.0, round(1 - sum(shares), 6))]
            for shares in ([c.p for c in choices], [c.chance for c in choices])
        )
        pitch = min(24, (height - 15) / len(probs))
        gap = 2 if pitch >= 15 else 0.75
        label, column = min(120, width * 0.22), width - 56
        room = column - 50 - label - 8
        sketch.text(column, 0, "odds", TINY, colours.muted, "right")
        heading = "greedy" if sampling == "greedy" else "sampled"
        sketch.text(width, 0, heading, TINY, colours.muted, "right")
        tip = f"The chance of being picked with this reply's settings: {sampling}."
        sketch.on(QRectF(column, 0, width - column, 14), None, tip)
        if sampling != "greedy":
            sketch.text(label + 8, 0, elide(sampling, TINY, room + 14), TINY, colours.muted)
        for at, choice in enumerate([*choices, None]):
            line = QRectF(0, 15 + at * pitch, width, pitch)
            y, chosen = line.center().y() - 7, choice is not None and choice.id == step.chosen.id
            if self.hasFocus() and at == self._pointer:
                sketch.box(line, "", colours.user, 4)
            if choice:
                text = elide(visible(choice.piece), SMALL_CODE, label)
                sketch.text(label, y, text, SMALL_CODE._replace(bold=chosen), colours.ink, "right")
                force = None if chosen else partial(self._dispatch, Force(self._index, choice.id))
                tip = f"id {choice.id}, probability {choice.p:.4g}"
                sketch.on(line, force, tip if chosen else f"{tip}\nClick to force it", text)
            else:
                sketch.text(label, y, "all others", TINY, colours.muted, "right")
            bar = QRectF(label + 8, line.y() + gap, max(1.5, room * probs[at]), pitch - 2 * gap)
            sketch.box(bar, colours.assistant if chosen else colours.marker, radius=2)
            if sampling != "greedy" and chances[at]:
                tick = QRectF(bar.x() + room * chances[at] - 1, line.y() + 1, 2, pitch - 2)
                sketch.box(tick, colours.ink, radius=0)
            if chosen:
                word = "forced" if step.forced else "chosen"
                inside = bar.width() > (54 if pitch >= 15 else room - 44)
                reach = room * chances[at] if sampling != "greedy" else 0
                x = bar.x() + (5 if inside else 6 + max(bar.width(), reach if reach < 60 else 0))
                sketch.text(x, y, word, TINY, colours.card if inside else colours.muted)
            sketch.text(column, y, percent(probs[at]), TINY, colours.ink, "right")
            tone = colours.ink if chances[at] else colours.muted
            sketch.text(width, y, percent(chances[at]) if chances[at] else "0", TINY, tone, "right")
        return sketch

    def focusInEvent(self, event: object) -> None:
        self.show_drawing(self._draw)

    focusOutEvent = focusInEvent

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self._choices and event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            by = -1 if event.key() == Qt.Key.Key_Up else 1
            self._pointer = (self._pointer + by) % len(self._choices)
            self.show_drawing(self._draw)
        elif self._pointer < len(self._choices) and event.key() in _ENTER:
            self._dispatch(Force(self._index, self._choices[self._pointer].id))
        else:
            event.ignore()


class NextTokenPane(Pane):
    def __init__(self, context: PaneContext) -> None:
        dispatch = context.dispatch
        super().__init__("Next token", _CAPTION, dispatch)
        self.sampling = button(
            "", context.change_settings, "small", "Temperature, top-k, top-p and seed"
        )
        self.subheader.addWidget(self.sampling)
        tip = "See which earlier tokens the model looked at here"
        self.attention = button("Attention", lambda: dispatch(ShowAttention(True)), "flat", tip)
        self.header.addWidget(self.attention)
        self.bars, self.plot = ProbabilityBars(dispatch), ReplyPlot(dispatch)
        self.watch = WatchLine(self.choose_fact)
        self.body.addWidget(self.bars, 1)
        self.body.addWidget(self.watch)
        self.body.addWidget(self.plot)
        policy = self.plot.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self.plot.setSizePolicy(policy)

    def show_display(self, display: DisplayState) -> None:
        self.display, fact = display, display.state.why.fact
        self.watch.show_display(display)
        focus, answer, sampling = display.focus, display.answer, display.state.settings.sampling
        temperature = f"Temperature {sampling.temperature:g}"
        self.sampling.setText("Sampling…" if sampling.greedy else temperature)
        waiting = phrases.activity(display) if display.turn is not None else ""
        if not self.changed(display.steps, focus, waiting, answer and not answer.call, fact):
            return
        self.plot.setVisible(focus is not None)
        self.attention.setVisible(focus is not None)
        if focus is None or display.call is None:
            self.summary.say("")
            self.caption.say(_CAPTION)
            if answer and not answer.call:
                waiting = (
                    f"This reply is {phrases.not_generated(answer.block)}, so it has no odds."
                    " Regenerate it to see the model's own."
                )
            self.bars.show_words(
                waiting or "Send a message to see the odds behind each token of the reply."
            )
            return
        before = " ".join(spoken(display.steps[:focus]).split())
        before = before if len(before) <= 26 else f"…{before[-25:]}"
        self.summary.say(f"after: {before}" if focus else "the first of the reply")
        self.caption.say("The model's odds here." + " Click one to force it." * (not display.main))
        self.bars.show_step(focus, display.steps[focus], display.call.settings.sampling.describe())
        self.plot.show_steps(display.steps, focus, fact)
