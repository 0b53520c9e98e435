"""Budget: where the tokens go, as a sum and as one bar whose handle is the slider."""

from functools import partial

from PySide6.QtCore import QRectF

from willviz.app.choosing import SetCeiling, ceiling_for
from willviz.app.moment import Moment
from willviz.core.units import plural
from willviz.ui import theme
from willviz.ui.canvas import Canvas
from willviz.ui.dialogs.watch import WatchDialog
from willviz.ui.panes.budget_bar import BudgetBar
from willviz.ui.panes.pane import Pane
from willviz.ui.panes.recall import RecallCurve
from willviz.ui.sketch import SMALL, STRONG, Sketch, width_of
from willviz.ui.widgets import Dispatch, button, fill

_CAPTION = "Prompt and reply share it. Drag the handle, and the oldest turns drop out."


def terms(moment: Moment) -> list[tuple[int, str]]:
    """They add up to all that the budget must hold."""
    tally = moment.tally
    reply = (
        (moment.written, "reply")
        if moment.steps
        else (moment.settings.reserve, "kept for the reply")
    )
    extras = dict.fromkeys(["tools", "memory", "summary"], 0)
    for source, part in moment.prompt.stack:
        if source in moment.prompt.extra:
            extras["tools" if part.block.origin == "tool" else part.block.origin] += part.content
    return [
        (tally.system - sum(extras.values()), "system"),
        *((count, name) for name, count in extras.items() if count),
        (tally.history, "history"),
        (tally.message, "this message"),
        (tally.markers, "role markers"),
        reply,
    ]


class BudgetPane(Pane):
    def __init__(self, dispatch: Dispatch) -> None:
        super().__init__("Budget", _CAPTION, dispatch)
        self.sum = Canvas("The budget's sum")
        self.sum.setFixedHeight(20)
        self.header.insertWidget(1, self.sum, 1)
        self.header.removeWidget(self.summary)
        self.header.setSpacing(12)
        self.offer = button("", self._take_offer, "small")
        self.subheader.setSpacing(10)
        self.subheader.setStretch(0, 1)
        self.subheader.addWidget(self.summary)
        self.subheader.addWidget(self.offer)
        self.bar = BudgetBar(dispatch)
        self.recall = RecallCurve(dispatch, self.bar, self.choose_fact)
        self.watch = button(
            "Watch a fact…", self.choose_fact, "small", "Plot a fact's odds against the budget"
        )
        self.subheader.addWidget(self.watch)
        fill(self.body, self.recall, self.bar)
        self._moment: Moment | None = None
        self._offered = 0

    def _take_offer(self) -> None:
        self.dispatch(SetCeiling(self._offered))

    def choose_fact(self) -> None:
        if self._moment:
            WatchDialog(self, self._moment, self.dispatch).open()

    def show_moment(self, moment: Moment) -> None:
        self._moment, state = moment, moment.state
        self.watch.setVisible(bool(state.chat.nodes) and not state.inquiry.fact)
        inputs = (
            moment.prompt,
            moment.settings,
            moment.written,
            moment.chat,
            state.cursor,
            state.settings,
            state.abandoned,
            state.inquiry.fact,
        )
        if self.changed(inputs, state.ceiling, state.gesture, state.ruler, state.engine.info):
            self._show_budget(moment)
        self.recall.show_moment(moment)  # after the bar, whose axis it shares

    def _show_budget(self, moment: Moment) -> None:
        state = moment.state
        self.bar.show_moment(moment)
        self.sum.show_drawing(partial(_draw_sum, moment))
        self.sum.setAccessibleDescription(", ".join(f"{n} {name}" for n, name in terms(moment)))
        calls, tokens = moment.sent_so_far
        sent = f"Sent over the whole chat: {plural(tokens, 'token')} in {plural(calls, 'call')}"
        self.summary.say(sent)
        self.summary.setFixedWidth(round(width_of(sent, SMALL)) + 4)
        needed = moment.too_long.needed if moment.too_long else moment.floor
        self._offered = max(state.ceiling, ceiling_for(needed))
        trained = state.engine.info.trained_context if state.engine.info else self._offered
        self.offer.setVisible(moment.too_long is not None and needed <= trained)
        self.summary.setVisible(moment.too_long is None)
        if moment.too_long:
            self._offered = min(self._offered, trained)
            self.offer.setText(f"Use a budget of {self._offered:,}")
            beyond = f" This model holds {trained:,} at most." if needed > trained else ""
            self.caption.say(f"{moment.too_long}{beyond}", "cut")
        elif moment.counted and moment.settings.budget <= moment.floor:
            pinned = "pinned" in moment.prompt.mark.values()
            always = (
                "the system block"
                + ", the tools" * moment.settings.tools
                + ", the pinned blocks" * pinned
            )
            self.caption.say(
                f"The slider stops at {moment.floor:,}: {always}, the newest message and"
                " the reply's room need that much.",
                "cut",
            )
        elif moment.settings.budget != state.settings.budget:
            then, now = moment.settings.budget, state.settings.budget
            self.caption.say(
                f"This call had a budget of {then:,}. The next one gets {now:,}.", "muted"
            )
        else:
            self.caption.say(_CAPTION, "muted")


def _draw_sum(moment: Moment, width: float, height: float) -> Sketch:
    sketch, colours, x = Sketch(width, height), theme.current(), 0.0
    if not moment.counted:
        sketch.text(0, 3, "Tokens are counted once a model is loaded.", SMALL, colours.muted)
        return sketch
    parts = terms(moment)
    keys = {
        "tools": [colours.tool],
        "history": [colours.user, colours.assistant],
        "this message": [colours.user],
        "role markers": [colours.marker],
    }
    for index, (count, name) in enumerate(parts):
        fills = [""] if "reply" in name else keys.get(name, [colours.system])
        if index:
            x = sketch.text(x + 7, 3, "+", SMALL, colours.muted).right() + 7
        for at, key in enumerate(fills):
            border = colours.ink if name == "this message" else "" if key else colours.assistant
            sketch.box(
                QRectF(x + 11 * at / len(fills), 5, 11 / len(fills), 11), key, border, 2, 1.5
            )
        x = sketch.text(x + 15, 3, f"{count:,}", STRONG, colours.ink).right() + width_of(" ", SMALL)
        x = sketch.text(x, 3, name, SMALL, colours.muted).right()
    total = f"= {sum(count for count, _ in parts):,} of {moment.settings.budget:,}"
    sketch.text(x + 7, 3, total, STRONG, colours.cut if moment.too_long else colours.ink)
    return sketch
