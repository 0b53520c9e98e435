"""Attention: which earlier tokens the model looked at as it predicted one."""

from functools import partial

from PySide6.QtCore import QRectF

from willviz.app.actions.why import ChooseHead, HideFirst, ShowAttention
from willviz.app.panes import attention as words
from willviz.app.panes import phrases
from willviz.app.view.display_state import DisplayState
from willviz.app.why.heat_map import attention_at, heat_map_at
from willviz.app.why.scheduler import attended, attention_key
from willviz.core.language import Later, sentences, tr
from willviz.core.units import percent
from willviz.ui.drawing import highlights, theme
from willviz.ui.drawing.sketch import SMALL_CODE, TINY, Sketch, elide, width_of
from willviz.ui.panes.pane import Pane
from willviz.ui.panes.why.head_map import HeadMap
from willviz.ui.widgets.canvas import Canvas
from willviz.ui.widgets.controls import Dispatch, Stretch, Text, button, fill, row
from willviz.why.findings import Attention, Failed

_CAPTION = Later("Where the model looked. That is no proof of cause.")
_ON_THE_FACT = Later("More amber: more of its attention on “{fact}”.")
_PAST_THE_FIRST = Later("More amber: more of its attention past the first token.")
_MOST_LISTED = 5


class AttentionPane(Pane):
    def __init__(self, dispatch: Dispatch) -> None:
        super().__init__(words.TITLE(), _CAPTION(), dispatch)
        self._best: tuple[int, int] | None = None
        self.dismiss = button(tr("Close"), lambda: dispatch(ShowAttention(False)), "flat")
        self.header.addWidget(self.dismiss)
        self.legend, self.map = Text(size=11, tone="muted"), HeadMap(dispatch)
        self.all_heads = button(
            tr("All heads"),
            lambda: dispatch(ChooseHead(None)),
            "small",
            tr("The mean of every head"),
        )
        best = tr("Choose the head that looks most at the named fact")
        self.find_head = button(
            tr("Find the fact's head"), lambda: dispatch(ChooseHead(self._best)), "small", best
        )
        hide = tr("Shade the other tokens without it")
        self.hide_first = button(
            tr("Hide first token"), self._hide_first, "small", hide, check=True
        )
        self.most = Canvas(tr("The tokens that get most attention"))
        self.most.setMinimumHeight(34)
        self.first = Text(size=11, tone="muted")
        choices = row(self.all_heads, self.find_head, self.hide_first, None, spacing=4)
        fill(
            self.body, self.legend, Stretch(self.map, 3), choices, Stretch(self.most, 2), self.first
        )

    def _hide_first(self) -> None:
        self.dispatch(HideFirst(self.hide_first.isChecked()))

    def show_display(self, display: DisplayState) -> None:
        why, heat_map = display.state.why, heat_map_at(display)
        attention, place = attention_at(display), len(attended(display))
        waiting = "" if attention else _waiting(display, place)
        if not self.changed(heat_map, why.fact, waiting, place):
            return
        shifted = phrases.is_shifted(display)
        self.caption.say(*((phrases.UNSHIFTED(), "cut") if shifted else (_CAPTION(), "muted")))
        self.hide_first.setChecked(why.hide_first)
        self.all_heads.setEnabled(why.head is not None)
        self.summary.say(words.moment(display))
        copies = words.copies_of(display, why.fact)
        self.find_head.setEnabled(bool(attention and copies))
        self.most.show_drawing(partial(_draw_most, display))
        if attention is None:
            self.legend.say("")
            self.first.say("")
            self.map.show_waiting(waiting)
            return
        self._show_heads(attention, why.head, copies, why.fact)
        self.first.say(
            tr(
                "The first token gets {share}. A head's attention must add up to 100%, so heads"
                " with nothing to look for rest there.",
                share=percent(heat_map.shares[0]),
            )
        )

    def _show_heads(
        self, attention: Attention, head: tuple[int, int] | None, copies: list[int], fact: str
    ) -> None:
        weights = attention.weights
        shares = weights[:, :, copies].sum(axis=2) if copies else 1 - weights[:, :, 0]
        self._best = words.head_for(attention, copies)
        legend = _ON_THE_FACT(fact=fact) if copies else _PAST_THE_FIRST()
        self.legend.say(sentences(tr("Each cell is a head."), legend))
        self.map.show_heads(shares.tolist(), head, fact if copies else "")


def _waiting(display: DisplayState, place: int) -> str:
    state = display.state
    if failed := state.why.found(attention_key(display), Failed):
        return failed.reason
    if reason := state.obstacle:
        return reason
    if display.call and not display.own_call:
        model = display.call.model.name
        return tr("{model} wrote this reply. Load it to see its attention.", model=model)
    if not place:
        return tr("Select a token of a reply, or of the prompt in the Tokens view.")
    return (
        tr("It is read when the reply ends.") if state.pending else tr("Reading it from the model…")
    )


def _draw_most(display: DisplayState, width: float, height: float) -> Sketch:
    sketch, colours = Sketch(width, height), theme.current()
    if not heat_map_at(display).shares:
        return sketch
    sketch.text(0, 3, words.lead(display), TINY._replace(bold=True), colours.ink)
    looks = words.looks(display, min(_MOST_LISTED, int((height - 19) // 15)))
    label = min(110, width * 0.3)
    figures = 50 + max([62, *(width_of(look.place, TINY) + 8 for look in looks)])
    for index, look in enumerate(looks):
        y = 19 + index * 15
        ink = colours.legible(colours.watch) if look.watched else colours.ink
        text = elide(look.piece, SMALL_CODE, label)
        sketch.text(label, y, text, SMALL_CODE._replace(bold=look.watched), ink, "right")
        size = max(1.5, (width - label - figures) * look.share / (looks[0].share or 1))
        sketch.box(QRectF(label + 8, y + 2, size, 10), highlights.AMBER, radius=2)
        sketch.text(label + 13 + size, y, percent(look.share), TINY, colours.ink)
        sketch.text(width, y, look.place, TINY, colours.muted, "right")
    return sketch
