"""Budget: where the tokens go, as a sum and as one bar whose handle is the slider."""

from functools import partial

from PySide6.QtCore import QRectF

from willviz.app.actions.options import SetCeiling, ceiling_for
from willviz.app.view.display_state import DisplayState
from willviz.core.prompt.breakdown import Term
from willviz.core.units import plural
from willviz.ui.drawing import theme
from willviz.ui.drawing.sketch import SMALL, STRONG, Sketch, width_of
from willviz.ui.panes.budget.bar import BudgetBar
from willviz.ui.panes.budget.recall_curve import RecallCurve
from willviz.ui.panes.pane import Pane, PaneContext
from willviz.ui.widgets.canvas import Canvas
from willviz.ui.widgets.controls import button, fill

_CAPTION = "Prompt and reply share it. Drag the handle, and the oldest turns drop out."
_KEY_ROOM = 22  # pixels that a term takes beyond its words


class BudgetPane(Pane):
    def __init__(self, context: PaneContext) -> None:
        dispatch = context.dispatch
        super().__init__("Budget", _CAPTION, dispatch)
        self.sum = Canvas("The budget's sum")
        self.sum.setFixedHeight(20)
        self.header.insertWidget(1, self.sum, 1)
        self.header.removeWidget(self.summary)
        self.header.setSpacing(12)
        self.offer = button("", lambda: dispatch(SetCeiling(self._offered)), "small")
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
        self.targets = {"slider": self.bar, "recall": self.recall}
        self._offered = 0

    def show_display(self, display: DisplayState) -> None:
        self.display, state = display, display.state
        self.watch.setVisible(bool(state.chat.nodes) and not state.why.fact)
        call = (display.prompt, display.settings, display.written, display.chat, state.cursor)
        limits = (state.settings, state.ceiling, state.token_counts, state.engine.info)
        if self.changed(call, limits, state.abandoned, state.why.fact, state.gesture):
            self._show_budget(display)
        self.recall.show_display(display)  # after the bar, whose axis it shares

    def _show_budget(self, display: DisplayState) -> None:
        state = display.state
        self.bar.show_display(display)
        self.sum.show_drawing(partial(_draw_sum, display))
        self.sum.setAccessibleDescription(str(display.breakdown))
        calls, tokens = display.sent_so_far
        sent = f"Sent over the whole chat: {plural(tokens, 'token')} in {plural(calls, 'call')}"
        self.summary.say(sent)
        self.summary.setFixedWidth(round(width_of(sent, SMALL)) + 4)
        needed = display.too_long.needed if display.too_long else display.floor
        self._offered = max(state.ceiling, ceiling_for(needed))
        trained = state.engine.info.trained_context if state.engine.info else self._offered
        self.offer.setVisible(display.too_long is not None and needed <= trained)
        self.summary.setVisible(display.too_long is None)
        if display.too_long:
            self._offered = min(self._offered, trained)
            self.offer.setText(f"Use a budget of {self._offered:,}")
            beyond = f" This model holds {trained:,} at most." if needed > trained else ""
            self.caption.say(f"{display.too_long}{beyond}", "cut")
        elif display.counted and display.settings.budget <= display.floor:
            pinned = "pinned" in display.prompt.mark.values()
            always = "the system block" + ", the tools" * display.settings.tools
            always += ", the pinned blocks" * pinned
            self.caption.say(
                f"The slider stops at {display.floor:,}: {always}, the newest message and"
                " the reply's room need that much.",
                "cut",
            )
        elif display.settings.budget != state.settings.budget:
            then, now = display.settings.budget, state.settings.budget
            text = f"This call had a budget of {then:,}. The next one gets {now:,}."
            self.caption.say(text, "muted")
        else:
            self.caption.say(_CAPTION, "muted")


def _draw_sum(display: DisplayState, width: float, height: float) -> Sketch:
    sketch, colours, x = Sketch(width, height), theme.current(), 0.0
    if not display.counted:
        sketch.text(0, 3, "Tokens are counted once a model is loaded.", SMALL, colours.muted)
        return sketch
    breakdown = display.breakdown
    terms = breakdown.terms
    if width_of(str(breakdown), SMALL) + _KEY_ROOM * len(terms) > width:
        sent = Term("history", "sent", display.prompt.tokens, breakdown.markers)
        terms = (sent, *breakdown.reply)
    keys = {
        "tools": [colours.tool],
        "history": [colours.user, colours.assistant],
        "message": [colours.user],
        "opening": [colours.marker],
        "reserve": [""],
        "overrun": [""],
    }
    for index, term in enumerate(terms):
        if index:
            x = sketch.text(x + 5, 3, "+", SMALL, colours.muted).right() + 5
        start, fills = x, keys.get(term.share, [colours.system])
        for at, key in enumerate(fills):
            border = colours.ink if term.share == "message" else "" if key else colours.assistant
            swatch = QRectF(x + 11 * at / len(fills), 5, 11 / len(fills), 11)
            sketch.box(swatch, key, border, 2, 1.5)
        x = sketch.text(x + 15, 3, f"{term.tokens:,}", STRONG, colours.ink).right()
        x = sketch.text(x + width_of(" ", SMALL), 3, term.label, SMALL, colours.muted).right()
        sketch.on(QRectF(start, 0, x - start, height), None, _detail(display, term))
    ink = colours.cut if display.too_long else colours.ink
    sketch.text(x + 5, 3, f"= {breakdown.result}", STRONG, ink)
    return sketch


def _detail(display: DisplayState, term: Term) -> str:
    if term in display.breakdown.reply:
        used = f" This reply has {plural(display.written, 'token')}." * bool(display.written)
        return f"Turns are dropped until this much is free for the reply.{used}"
    return f"{term.tokens - term.markers:,} of text and {plural(term.markers, 'role marker')}"
