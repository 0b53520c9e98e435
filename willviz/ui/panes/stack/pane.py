"""What the model gets: the same chat as role blocks, as tokens, and as the one raw text."""

from functools import partial

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QGuiApplication, QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QButtonGroup, QStackedLayout, QTextEdit

from willviz.app.actions.navigation import Select, ShowSummary
from willviz.app.panes import stack
from willviz.app.panes.rows import Row
from willviz.app.panes.stack_rows import StackRows
from willviz.app.state import Spot
from willviz.app.view.display_state import DisplayState
from willviz.app.why.heat_map import heat_map_at
from willviz.app.why.marks import marks_at
from willviz.core.language import Later, tr
from willviz.ui.drawing import highlights
from willviz.ui.drawing.sketch import SMALL, Sketch, format_range, width_of
from willviz.ui.panes.blocks.block_list import BlockListPane
from willviz.ui.panes.pane import PaneContext
from willviz.ui.panes.stack import line
from willviz.ui.panes.stack.cards import Cards
from willviz.ui.panes.stack.chips import ChipLines
from willviz.ui.widgets.controls import Stretch, button, column, fill
from willviz.ui.widgets.text_boxes import code_box

_CAPTION = Later("All of it is sent again for every reply.")
_VIEWS = {
    "blocks": (Later("Blocks", "view of the stack"), Later("Show role blocks")),
    "tokens": (Later("Tokens", "view of the stack"), Later("Show each token with its id")),
    "raw": (Later("Raw", "view of the stack"), Later("Show the one text that is tokenized")),
}
_FIGURE_MIDDLE = 12  # pixels below the top of its row
_STEPS: dict[int, int] = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}


class StackPane(BlockListPane):
    defines = ("Block",)

    def __init__(self, context: PaneContext) -> None:
        super().__init__(stack.TITLE(), _CAPTION(), context)
        self.views = {
            view: button(name(), self.refresh, "flat", tip(), check=True)
            for view, (name, tip) in _VIEWS.items()
        }
        group = QButtonGroup(self)
        for view in self.views.values():
            group.addButton(view)
            self.header.addWidget(view)
        self.header.setSpacing(4)
        self.header.insertStretch(1)
        self.body.removeItem(self.header)
        self._head = column(self.header, spacing=0)
        self.body.insertLayout(0, self._head)
        self.views["blocks"].setChecked(True)
        self.copy = button(tr("Copy"), self._copy, "flat", tr("Copy the raw text"))
        self.onward = button("", self._go_on, "small")
        fill(self.subheader, self.copy, self.onward)
        self.raw = code_box(tr("The raw text of the prompt"))
        self._pages = QStackedLayout()
        self._pages.addWidget(self.list)
        self._pages.addWidget(self.raw)
        fill(self.body, Stretch(self._pages), self.second_line)
        self.list.settled.connect(self._count_rows_above)
        self._raw_text, self._details = "", False
        self._chip_lines = ChipLines(self.dispatch)
        self._moment: tuple[int, int, bool] = (-1, 0, False)  # chat, blocks dropped, reply begun

    def view_options(self) -> object:
        return super().view_options(), self.views["tokens"].isChecked()

    def _next_summary(self) -> int | None:
        display = self.display
        call, at = (display.of_chat.call, display.state.cursor.summary) if display else (None, None)
        return at + 1 if call and at is not None and at + 1 < len(call.before) else None

    def _go_on(self) -> None:
        self.dispatch(ShowSummary(self._next_summary()))

    def _copy(self) -> None:
        if self.display:
            QGuiApplication.clipboard().setText(self.display.prompt.text)

    def show_display(self, display: DisplayState) -> None:
        self.display, state, prompt = display, display.state, display.prompt
        if self._details and not state.details:
            self.views["blocks"].setChecked(True)
        self._details = state.details
        view = next(name for name, choice in self.views.items() if choice.isChecked())
        inputs = (prompt, display.chat, display.answer, state.cursor, state.token_counts)
        shading = (state.gesture, state.details, marks_at(display), heat_map_at(display))
        if not self.changed(inputs, shading, view, self.unfold.isChecked(), state.engine.status):
            return
        for choice in self.views.values():  # a lesson can choose a view without Details
            choice.setVisible(state.details or view != "blocks")
        self._say_size(stack.size(display))
        self.caption.say(
            stack.RAW() if view == "raw" and display.counted else stack.caption(display)
        )
        self.onward.setVisible(display.main is not None and state.cursor.summary is not None)
        self.onward.setText(
            tr("Back to the turn") if self._next_summary() is None else tr("Next call")
        )
        self.copy.setVisible(view == "raw")
        self.unfold.setVisible(view != "raw" and (state.details or self.unfold.isChecked()))
        self._pages.setCurrentIndex(view == "raw")
        if view == "raw":
            if self._raw_text != prompt.text:
                self._raw_text = prompt.text
                self.raw.setPlainText(prompt.text)
            self._highlight_raw(marks_at(display).fact)
            return
        # Attention falls on the markers too, so they are shown with it.
        detailed = state.details or view == "tokens" or bool(heat_map_at(display).tokens)
        rows = StackRows(display, detailed, self.unfold.isChecked())
        cards = Cards(rows, self.dispatch, self.commands, self._chip_lines, view == "tokens")
        self.show_rows(display, rows.places, partial(self._draw, cards), cards.basis)
        self._animate(display, rows.places, cards)

    def _say_size(self, words: str) -> None:
        """The total stands beside the title, or below it where it would be cut short.

        Beside the buttons it is given room for its longest form, so that scrolling moves nothing.
        """
        self.summary.say(words)
        buttons = [view for view in self.views.values() if not view.isHidden()]
        if buttons and self.display:
            words = stack.size(self.display, self.display.prompt.tokens)
        taken = sum(part.sizeHint().width() + 4 for part in (self.name, *buttons))
        beside = width_of(words, SMALL) + taken + 2 <= self.body.contentsRect().width()
        if beside and self.header.indexOf(self.summary) < 0:
            self._head.removeWidget(self.summary)
            self.header.insertWidget(2, self.summary, 1)
        elif not beside and self._head.indexOf(self.summary) < 0:
            self.header.removeWidget(self.summary)
            self._head.addWidget(self.summary)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._say_size(self.summary.text())

    def _count_rows_above(self) -> None:
        """The column in view doesn't add up to the total once its top has scrolled away."""
        if not ((display := self.display) and display.counted) or self.views["raw"].isChecked():
            return
        rows, starts = self.list.rows, display.prompt.starts
        first = max(0, self.list.rowAt(0))
        first += self.list.rowViewportPosition(first) < -_FIGURE_MIDDLE
        in_view = (rows[at] for at in range(first, len(rows)) if rows[at].blocks)
        top = next((row.source for row in in_view if row.source in starts), None)
        self._say_size(stack.size(display, 0 if top is None else starts[top]))

    def _animate(self, display: DisplayState, rows: list[Row], cards: Cards) -> None:
        """A block that was just dropped falls out, and a reply that just began slides in."""
        state, (opened, dropped, begun) = display.state, self._moment
        self._moment = (state.opened, len(display.dropped), bool(display.steps))
        if not state.motion or opened != state.opened or display.main or not self.isVisible():
            return
        if len(display.dropped) > dropped:
            if self.list.motion.falling:  # in a quick drag none would get far enough to be seen
                return
            falling = cards.draw(
                Row("block", display.dropped[dropped], dropped=True), self.list.viewport().width()
            )
            self.list.motion.play(max(i for i, row in enumerate(rows) if row.dropped), falling)
        elif state.pending and display.steps and not begun:
            self.list.motion.play(len(rows) - 1)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Among the tokens of the selected block, Left and Right step from one to the next."""
        by = _STEPS.get(event.key())
        spot = self.display.state.cursor.spot if self.display else None
        if not (self.display and by and spot and self.views["tokens"].isChecked()):
            event.ignore()
            return
        offset = 0 if spot.offset is None else spot.offset + by
        if (
            spot.source in self.display.prompt.parts
            and 0 <= offset < self.display.part(spot.source).tokens
        ):
            self.dispatch(Select(Spot(spot.source, offset)))

    def _highlight_raw(self, fact: str) -> None:
        selections = []
        for mark in highlights.watched(self._raw_text, fact):
            span, cursor = format_range(self._raw_text, mark), self.raw.textCursor()
            cursor.setPosition(span.start)
            cursor.setPosition(span.start + span.length, cursor.MoveMode.KeepAnchor)
            selections.append(selection := QTextEdit.ExtraSelection())
            selection.cursor, selection.format = cursor, span.format
        self.raw.setExtraSelections(selections)

    def _draw(self, cards: Cards, row: Row, width: float) -> Sketch:
        sketch = cards.draw(row, width)
        if row.kind == "fold":
            self.opens(sketch, QRectF(0, 0, width, sketch.height - line.GAP), row)
        return sketch
