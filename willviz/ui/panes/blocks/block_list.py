"""What the chat and the stack share: a list of blocks that folds, and follows the selection."""

from collections.abc import Callable
from functools import partial
from operator import attrgetter

from PySide6.QtCore import QPoint, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QCursor, QGuiApplication
from PySide6.QtWidgets import QMenu

from willviz.app.actions.navigation import Select
from willviz.app.actions.options import Notify, SetMark
from willviz.app.actions.why import Watch
from willviz.app.panes import phrases
from willviz.app.panes.rows import Row
from willviz.app.state import Notice, Spot
from willviz.app.view.display_state import DisplayState
from willviz.app.why.heat_map import heat_map_at
from willviz.core.blocks import Block
from willviz.core.language import Later, tr, tr_as
from willviz.core.prompt.source import OPEN, Section, Source, section_of
from willviz.ui.dialogs.editor import Editor
from willviz.ui.drawing import highlights, theme
from willviz.ui.drawing.sketch import BODY, STRONG, Sketch, elide, paragraph, width_of
from willviz.ui.panes.blocks.row_list import RowList
from willviz.ui.panes.blocks.row_model import Basis, Draw
from willviz.ui.panes.pane import Pane, PaneContext
from willviz.ui.widgets.controls import button, no_mnemonic

_NOTED = Later("The note is saved. While Memory is on, any chat can be sent it.")
_NARROWEST = 230  # pixels in which a block can still be read

Commands = list[tuple[str, Callable[[], object]]]


class BlockListPane(Pane):
    def __init__(self, title: str, caption: str, context: PaneContext) -> None:
        super().__init__(title, caption, context.dispatch)
        self.context = context
        self.unfold = button(
            tr_as("rows of blocks", "Unfold"),
            self.refresh,
            "flat",
            tr("Show every block"),
            check=True,
        )
        self.subheader.addWidget(self.unfold)
        self.list = RowList(title)
        self.body.setSpacing(6)
        self.list.moved.connect(self._move_selection)
        self.list.picked.connect(self._watch)
        self.list.entered.connect(self._offer_for_selection)
        self.list.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.list.customContextMenuRequested.connect(self._offer_menu)
        self._place: object = None
        self._settled: object = None  # all that the rows above a reply being written depend on
        self._selection: object = None

    def minimumSizeHint(self) -> QSize:
        """The heading would decide it, and in some languages that is only a few letters wide."""
        return super().minimumSizeHint().expandedTo(QSize(_NARROWEST, 0))

    def view_options(self) -> object:
        """The state of the pane's own switches."""
        return self.unfold.isChecked()

    def show_rows(self, display: DisplayState, rows: list[Row], draw: Draw, basis: Basis) -> None:
        state, pending, before = display.state, display.state.pending, self._settled
        turn = (pending.request, display.prompt, state.cursor, state.why) if pending else ()
        look = (theme.current(), self.view_options(), state.details)
        self._settled = (turn, display.chat, state.token_counts, look)
        place = (state.opened, display.turn, state.requests, len(display.history))
        self.list.following |= place != self._place
        self._place = place
        self.list.show_rows(rows, draw, bool(pending) and before == self._settled, basis)
        self.unfold.setEnabled(self.unfold.isChecked() or "fold" in map(attrgetter("kind"), rows))
        self.unfold.setText(
            tr_as("rows of blocks", "Fold")
            if self.unfold.isChecked()
            else tr_as("rows of blocks", "Unfold")
        )
        self.list.items.current = self.list.index_of(display.selected)
        if (display.selected, display.position) != self._selection:
            self._selection = (display.selected, display.position)
            self.list.reveal(display.selected)

    def show_most_attended(self) -> None:
        """For a single head, the first token is passed over: most heads rest there."""
        if (display := self.display) and (shares := heat_map_at(display).shares):
            first = 1 if display.state.why.head else 0
            token = max(range(first, len(shares)), key=shares.__getitem__, default=0)
            starts = display.prompt.starts
            self.list.bring_up(
                max((s for s in starts if starts[s] <= token), key=starts.__getitem__)
            )

    def commands(self, source: Source) -> Commands:
        display = self.display
        if display and self.context.notes and section_of(source) == Section.PASSAGE:
            return [
                (tr("Save as a note…"), partial(self._save_note, display.part(source).block.text))
            ]
        if display is None or display.main or source in display.prompt.extra:
            return []
        commands: Commands = [
            (tr_as("command on a block", "Edit"), partial(self.context.edits.block, source))
        ]
        if source == OPEN and display.exchange and display.exchange.answered:
            source = display.exchange.asked
        if isinstance(source, int) and source < len(display.chat.history):
            now = display.chat.marks.get(source)
            for mark, (do, undo) in phrases.MARK_COMMANDS.items():
                action = SetMark(source, "" if now == mark else mark)
                commands.append((undo() if now == mark else do(), partial(self.dispatch, action)))
        return commands

    def _save_note(self, passage: str) -> None:
        def save(text: str) -> None:
            assert self.context.notes
            self.context.notes().add(text, partial(self.dispatch, Notify(Notice(_NOTED(), False))))

        sentence = tr("The note will outlast the document, and won't say where it came from.")
        Editor(self, tr("Save as a note"), sentence, passage, tr("Save"), save).open()

    def _watch(self, word: str) -> None:
        self.dispatch(Select(None))
        self.dispatch(Watch(word))

    def fold_row(
        self, display: DisplayState, row: Row, width: float, text: str, more: Commands
    ) -> Sketch:
        """The fold stands in the middle, with the links of `more` beside it."""
        sketch = Sketch(width, 26)
        if copies := phrases.copies_in(display, row.folded):
            text = f"{text} · {copies}"
        if strength := (heat_map := heat_map_at(display)).of_run(row.folded):
            sketch.box(QRectF(0, 0, width, 22), highlights.block_heat(heat_map, strength))
        sketch.name, sketch.value = tr("folded blocks"), text
        room = width - 14 - sum(width_of(name, BODY) + 10 for name, _ in more)
        text = elide(f"▸ {text}", BODY, room)
        x = (room + 14 - width_of(text, BODY)) / 2
        rect = sketch.text(x, 3, text, BODY, theme.current().muted)
        self.opens(sketch, rect.adjusted(-6, -3, 4, 3), row)
        for name, click in more:
            sketch.link(rect.right() + 10, 4, name, click)
        return sketch

    def opens(self, sketch: Sketch, rect: QRectF, row: Row) -> None:
        sketch.on(
            rect,
            partial(self._open_fold, row),
            tr("Show these blocks"),
            tr_as("a run of blocks in one row", "fold"),
            link=True,
        )

    def _open_fold(self, row: Row) -> None:
        self.unfold.setChecked(True)
        self.refresh()
        self.list.scroll_to(row.source)

    def _move_selection(self, by: int) -> None:
        sources = [row.source for row in self.list.rows if row.is_block]
        if self.display and sources:
            selected = self.display.selected
            at = sources.index(selected) + by if selected in sources else len(sources) - 1
            if 0 <= at < len(sources):
                self.dispatch(Select(Spot(sources[at])))

    def _offer_for_selection(self) -> None:
        if self.display and self.display.selected is not None:
            self._offer_menu(self.list.rect().center(), Row("block", self.display.selected))

    def _block(self, row: Row | None) -> Block | None:
        if self.display is None or row is None or row.kind not in ("block", "answer"):
            return None
        if row.source == OPEN:
            return self.display.answer.block if self.display.answer else None
        return self.display.part(row.source).block

    def offer(self, commands: Commands) -> None:
        """Shows a menu under the pointer or, for the keyboard, in the middle of the list."""
        menu, area = QMenu(self), self.list.viewport()
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for text, run in commands:
            menu.addAction(text, run)
        menu.popup(QCursor.pos() if area.underMouse() else area.mapToGlobal(area.rect().center()))

    def _offer_menu(self, point: QPoint, row: Row | None = None) -> None:
        menu, row = QMenu(self), row or self.list.row_at(point)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        if self.list.selection:
            menu.addAction(tr("Copy"), self.list.copy)
        if row and (block := self._block(row)):
            menu.addAction(
                tr("Copy the whole text"), partial(QGuiApplication.clipboard().setText, block.text)
            )
            for text, run in self.commands(row.source):
                menu.addAction(text, run)
        if word := self.list.word_at(QPointF(point)):
            menu.addAction(
                no_mnemonic(tr("Name “{word}” as the fact", word=word)), partial(self._watch, word)
            )
        menu.addActions([self.copy_figure, self.save_figure])
        menu.popup(self.list.viewport().mapToGlobal(point))


def cut_row(width: float, text: str) -> Sketch:
    sketch, colours = Sketch(width, 10), theme.current()
    sketch.name = tr("the edge of what is sent")
    sketch.rule(QPointF(0, 3), QPointF(width, 3), colours.cut, dashed=True)
    if text:
        lines = paragraph(text, STRONG._replace(size=13), width)
        sketch.write(0, 8, lines, colours.legible(colours.cut))
        sketch.height = lines.height + 14
    return sketch
