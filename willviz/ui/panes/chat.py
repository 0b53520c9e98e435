"""What you see: the chat as any app would show it, and the line that the app doesn't show."""

from functools import partial

from PySide6.QtWidgets import QWidget

from willviz.app.moment import Moment
from willviz.app.outline import Row, chat_rows
from willviz.core.units import plural
from willviz.ui.panes.bubbles import Bubbles, welcome
from willviz.ui.panes.listing import EditBlock, ListingPane, cut_row
from willviz.ui.sketch import Sketch
from willviz.ui.widgets import Dispatch, fill


class ChatPane(ListingPane):
    def __init__(self, dispatch: Dispatch, edit: EditBlock, *below: QWidget) -> None:
        super().__init__("What you see", "The chat, as an app shows it.", dispatch, edit)
        self.body.addWidget(self.list, 1)
        fill(self.body, *below)

    def show_moment(self, moment: Moment) -> None:
        self.moment, state = moment, moment.state
        inputs = (
            moment.chat,
            moment.prompt.parts.keys(),
            moment.answer,
            moment.beside,
            state.cursor,
        )
        status = (state.gesture, state.wants_what_if, state.engine.status, state.live is None)
        budget = moment.beside and moment.settings.budget
        if not self.changed(inputs, status, budget, self.unfold.isChecked(), not moment.too_long):
            return
        turns = len(moment.chat.turns)
        unsent = sum(
            turn.start not in moment.prompt.parts for turn in moment.chat.turns[: moment.turn]
        )
        where = (
            plural(turns, "turn")
            if moment.turn is None
            else f"turn {moment.turn + 1:,} of {turns:,}"
        )
        self.summary.say(
            "" if not turns else f"{where} · {unsent:,} not sent" if unsent else where,
            "cut" if unsent else "muted",
        )
        bubbles = Bubbles(moment, self.dispatch, self.edit, self.unfold.isChecked())
        rows = chat_rows(moment, self.unfold.isChecked())
        self.show_rows(moment, rows, partial(self._draw, moment, bubbles))

    def _draw(self, moment: Moment, bubbles: Bubbles, row: Row, width: float) -> Sketch:
        match row.kind:
            case "block":
                return bubbles.message(row, width)
            case "answer":
                return bubbles.answer(width)
            case "later":
                return bubbles.later(row.size, width)
            case "cut":
                return cut_row(width, "The model sees nothing above this line")
            case "fold":
                filler = all(b.origin == "filler" for b in moment.history[row.source : row.stop])
                turns = plural(row.size, "filler turn" if filler else "more turn")
                return self.fold_row(row, width, f"{turns}{' not sent' * row.dropped}", True)
        return welcome(width)
