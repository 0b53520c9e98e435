"""What you see: the chat as any app would show it, and the line above which nothing is sent."""

import re
from functools import lru_cache, partial

from PySide6.QtCore import Qt

from willviz.app.actions.conversation import Undo
from willviz.app.actions.navigation import StepTurn
from willviz.app.panes import phrases
from willviz.app.panes.chat import TITLE, cut_words, fold_words, is_filler, place
from willviz.app.panes.comparison import label
from willviz.app.panes.rows import Row, chat_rows
from willviz.app.view.display_state import DisplayState
from willviz.app.why.heat_map import heat_map_at
from willviz.app.why.marks import marks_at
from willviz.app.why.report import is_pared_down
from willviz.core.language import tr, tr_as
from willviz.ui.drawing.sketch import BODY, Sketch, width_of
from willviz.ui.panes.blocks.block_list import BlockListPane, Commands, cut_row
from willviz.ui.panes.chat.attached import AttachedCard
from willviz.ui.panes.chat.bubbles import Bubbles
from willviz.ui.panes.chat.composer import Composer
from willviz.ui.panes.chat.markdown import passages
from willviz.ui.panes.chat.welcome import usual_greeting, welcome
from willviz.ui.panes.pane import PaneContext
from willviz.ui.widgets.controls import Line, Stretch, button, fill, row, sign_button
from willviz.why.findings import Quote, Verdict


class ChatPane(BlockListPane):
    def __init__(self, context: PaneContext) -> None:
        dispatch = context.dispatch
        super().__init__(TITLE(), tr("The chat, as an app shows it."), context)
        self.composer, self.attached = Composer(dispatch), AttachedCard(dispatch)
        self.targets = {"message_box": self.composer.box}
        self.greeting = usual_greeting()
        self.undo = button(
            tr("Undo"), lambda: dispatch(Undo()), "flat", tr("Take back the last change")
        )
        self.subheader.insertWidget(1, self.undo)
        back, forward = (partial(dispatch, StepTurn(by)) for by in (-1, 1))
        self.back = sign_button("◀", tr("Previous turn"), back, tr("The turn before (←)"))
        self.forward = sign_button("▶", tr("Next turn"), forward, tr("The next turn (→)"))
        self.place = Line(size=13)
        self.place.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.header.addLayout(row(self.back, self.place, self.forward, spacing=0))
        fill(self.body, Stretch(self.list), *context.banners, self.attached, self.composer)
        self._beside: int | None = None
        self._overlooked: Quote | None = None
        self._read = lru_cache(maxsize=256)(passages)  # a reply is drawn again for each new width

    def show_display(self, display: DisplayState) -> None:
        self.composer.show_display(display)
        self.display = display = display.of_chat
        self.attached.show_display(display)
        state = display.state
        self.undo.setEnabled(bool(state.undo))
        self.second_line.setVisible(state.details or self.unfold.isChecked())
        prompt = display.prompt
        chat = (display.chat, prompt.sources, prompt.covers, display.answer, display.beside)
        inputs = (chat, state.translations, state.cursor, marks_at(display), heat_map_at(display))
        activity = (state.engine.status, state.pending is None, phrases.activity(display))
        controls = (state.details, is_pared_down(display))
        status = (self.greeting, state.gesture, state.wants_what_if, controls, activity)
        pair = (display.answer, display.beside)
        titles = display.beside and [label(display, *two) for two in (pair, pair[::-1])]
        if not self.changed(inputs, status, titles, self.unfold.isChecked(), not display.too_long):
            return
        self._show_place(display)
        # Whoever scrolled up to a marked sentence would miss a second answer's arrival.
        self.list.following |= state.beside not in (None, self._beside)
        self._beside = state.beside
        unfolded = self.unfold.isChecked()
        bubbles = Bubbles(display, self.context, unfolded, self._read, self.offer)
        rows = chat_rows(display, unfolded)
        self.show_rows(display, rows, partial(self._draw, display, bubbles), bubbles.basis)
        self._show_overlooked(display.verdict)

    def _show_overlooked(self, verdict: Verdict | None) -> None:
        """Only as the verdict arrives, so that the user can scroll away again."""
        quote = verdict.quote if verdict and verdict.passage else None
        if quote and quote != self._overlooked:
            self.list.scroll_to_words(quote.source, quote.text.strip())
        self._overlooked = quote

    def _show_place(self, display: DisplayState) -> None:
        turns, turn = len(display.chat.turns), display.turn
        self.place.say(words := place(display))
        # The arrows stand still from one turn to the next, and the window isn't laid out again.
        if (width := round(width_of(re.sub(r"\d", "0", words), BODY)) + 2) != self.place.width():
            self.place.setFixedWidth(width)
        self.back.setEnabled(turn != 0)
        self.forward.setEnabled(turn is not None)
        for part in (self.back, self.place, self.forward):
            part.setVisible(turns > 0)

    def _draw(self, display: DisplayState, bubbles: Bubbles, row: Row, width: float) -> Sketch:
        match row.kind:
            case "block":
                return bubbles.message(row, width)
            case "answer":
                return bubbles.answer(width)
            case "later":
                return bubbles.later(row.size, width)
            case "cut":
                return cut_row(width, cut_words(display))
            case "fold":
                filler, text = is_filler(display, row), fold_words(display, row)
                more: Commands = [
                    (tr_as("filler turns", "Add more"), self.composer.grow_asked.emit)
                ]
                grows = filler and self.composer.coaching and not row.dropped
                grows = grows and not is_pared_down(display)
                return self.fold_row(display, row, width, text, more if grows else [])
        return welcome(width, self.greeting)
