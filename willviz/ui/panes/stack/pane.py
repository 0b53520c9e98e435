"""What the model gets: the same chat as role blocks, as tokens, and as the one raw text."""

from functools import partial

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QButtonGroup, QStackedLayout, QTextEdit

from willviz.app.actions.navigation import ShowSummary
from willviz.app.view.display_state import Moment
from willviz.app.why.heat_map import PLAIN, shading_at
from willviz.core.prompt.prompt import EXAMPLES, OPEN
from willviz.core.units import plural, visible
from willviz.ui.drawing import highlights, theme
from willviz.ui.drawing.sketch import Sketch, format_range
from willviz.ui.panes.blocks.block_list import EditBlock, ListingPane, cut_row
from willviz.ui.panes.blocks.rows import Row, stack_rows
from willviz.ui.panes.stack.cards import Cards
from willviz.ui.widgets.controls import Dispatch, TextBox, button

_CAPTION = "All of it is sent again for every reply."


class StackPane(ListingPane):
    def __init__(self, dispatch: Dispatch, edit: EditBlock) -> None:
        super().__init__("What the model gets", _CAPTION, dispatch, edit)
        self.views = {
            name: button(name, self.refresh, "flat", tip, check=True)
            for name, tip in (
                ("Blocks", "Show role blocks"),
                ("Tokens", "Show each token with its id"),
                ("Raw", "Show the one text that is tokenized"),
            )
        }
        group = QButtonGroup(self)
        for view in self.views.values():
            group.addButton(view)
            self.header.addWidget(view)
        self.header.setSpacing(2)
        self.views["Blocks"].setChecked(True)
        self.copy = button("Copy", self._copy, "flat", "Copy the raw text")
        self.subheader.addWidget(self.copy)
        self.onward = button("", self._go_on, "small")
        self.subheader.addWidget(self.onward)
        self.raw = TextBox("The raw text of the prompt")
        self.raw.setReadOnly(True)
        self.raw.setFont(theme.font(12, mono=True))
        self._pages = QStackedLayout()
        self._pages.addWidget(self.list)
        self._pages.addWidget(self.raw)
        self.body.addLayout(self._pages, 1)
        self._raw_text = ""

    def manner(self) -> object:
        return super().manner(), self.views["Tokens"].isChecked()

    def _next_summary(self) -> int | None:
        moment = self.moment
        call, at = (moment.of_chat.call, moment.state.cursor.summary) if moment else (None, None)
        return at + 1 if call and at is not None and at + 1 < len(call.before) else None

    def _go_on(self) -> None:
        self.dispatch(ShowSummary(self._next_summary()))

    def _copy(self) -> None:
        if self.moment:
            QGuiApplication.clipboard().setText(self.moment.prompt.text)

    def show_moment(self, moment: Moment) -> None:
        self.moment, state, prompt = moment, moment.state, moment.prompt
        view = next(name for name, choice in self.views.items() if choice.isChecked())
        inputs = (prompt, moment.chat, moment.answer, state.cursor, state.ruler, state.gesture)
        marks = (state.inquiry.fact, shading_at(moment))
        if not self.changed(inputs, marks, view, self.unfold.isChecked(), state.engine.status):
            return
        blocks = plural(len(prompt.stack), "block")
        self.summary.say(f"{plural(prompt.tokens, 'token')} · {blocks}  " if moment.counted else "")
        self.caption.say(_caption(moment))
        self.onward.setVisible(moment.main is not None and state.cursor.summary is not None)
        self.onward.setText("Back to the turn" if self._next_summary() is None else "Next call")
        self.copy.setVisible(view == "Raw")
        self.unfold.setVisible(view != "Raw")
        self._pages.setCurrentIndex(view == "Raw")
        if view == "Raw":
            if self._raw_text != prompt.text:
                self._raw_text = prompt.text
                self.raw.setPlainText(prompt.text)
            self._mark_raw(state.inquiry.fact)
            return
        cards = Cards(
            moment, self.dispatch, self.commands, view == "Tokens", self.unfold.isChecked()
        )
        rows = stack_rows(moment, self.unfold.isChecked())
        self.show_rows(moment, rows, partial(self._draw, moment, cards))

    def _mark_raw(self, fact: str) -> None:
        selections = []
        for mark in highlights.watched(self._raw_text, fact):
            span, cursor = format_range(self._raw_text, mark), self.raw.textCursor()
            cursor.setPosition(span.start)
            cursor.setPosition(span.start + span.length, cursor.MoveMode.KeepAnchor)
            selections.append(selection := QTextEdit.ExtraSelection())
            selection.cursor, selection.format = cursor, span.format
        self.raw.setExtraSelections(selections)

    def _draw(self, moment: Moment, cards: Cards, row: Row, width: float) -> Sketch:
        if row.kind == "cut":
            return cut_row(width, "")
        if row.kind == "summary_due":
            return cards.summary_due(width)
        if row.kind == "fold":
            sources = range(row.source, row.stop)
            if row.source >= 0:
                text = plural(row.size, "more dropped block" if row.dropped else "more block")
            elif row.source >= EXAMPLES:
                text = f"{row.size} blocks of worked examples"
            else:
                text = plural(row.size, "note") + " left out" * row.dropped
            if moment.counted:
                text += f" · {plural(moment.tokens_of(sources), 'token')}"
            return self.fold_row(moment, row, width, text, False)
        return cards.open_block(width) if row.source == OPEN else cards.block(row, width)


def _caption(moment: Moment) -> str:
    spot, position = moment.state.cursor.spot, moment.position
    if not moment.counted:
        return "Markers and counts appear once a model is loaded."
    if spot and spot.offset is not None and position is not None:
        part = moment.part(spot.source)
        if spot.offset < part.tokens:
            piece, token = visible(part.pieces[spot.offset]), part.ids[spot.offset]
            return f"Token {position + 1:,} is “{piece}”, id {token}."
    if (shading := shading_at(moment)) is not PLAIN:
        return f"More amber: {'more attention' if shading.tokens else 'the reply owes it more'}."
    if moment.main:
        return "A separate call, to sum up the dropped turns."
    if moment.model and moment.history and moment.history[0].origin == "imported":
        return f"Counted with the tokenizer of {moment.model.name}."
    if moment.prompt.why == "history_off":
        return "History is off: only the newest message is sent."
    if moment.dropped:
        return "Hatched blocks are not sent. The rest is, every time."
    if moment.turn is None:
        return "What would be sent next: the whole chat, again."
    return _CAPTION if moment.call else "What would be sent for this turn."
