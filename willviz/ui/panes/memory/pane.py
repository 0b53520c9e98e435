"""Memory: the notes, which live in a database and reach the model only as text."""

from functools import partial
from pathlib import Path

from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QMenu, QTreeWidgetItem

from willviz.app.panes import chat, phrases
from willviz.app.panes.memory import CAPTION, TITLE, UNSENT, byline, fates_of
from willviz.app.view.display_state import DisplayState
from willviz.core.blocks import Block
from willviz.core.language import Later, tr, tr_as
from willviz.core.notes import Note
from willviz.core.prompt.extras import note_block
from willviz.ui.dialogs.dialog import ask_for_file, table
from willviz.ui.dialogs.editor import Editor
from willviz.ui.drawing import theme
from willviz.ui.panes.memory.wrapping import WrappingDelegate
from willviz.ui.panes.pane import Pane, PaneContext
from willviz.ui.widgets.controls import Stretch, button, fill, menu_button, row, tooltip
from willviz.ui.widgets.text_boxes import line_edit
from willviz.why.facts import mentions

_KINDS = Later("Notes (*.json)")


class MemoryPane(Pane):
    def __init__(self, context: PaneContext) -> None:
        super().__init__(TITLE(), CAPTION(), context.dispatch)
        self._editor = context.notes
        self._notes: tuple[Note, ...] = ()
        self.table = table(
            tr("Notes"),
            {
                tr_as("column of notes", "Note"): 100,
                tr_as("column of notes", "By"): 70,
                tr_as("column of notes", "Age"): 96,
                tr_as("column of notes", "Prompt"): 72,
            },
        )
        self.table.setFont(theme.font(12))
        self.table.setHeaderHidden(True)
        self.table.setMinimumHeight(50)
        WrappingDelegate(self.table)
        self.table.header().setStretchLastSection(False)
        self.table.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.table.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.table.itemActivated.connect(self._edit)
        self.table.itemSelectionChanged.connect(self._enable)
        self.box = line_edit(tr("A new note"), tr("Plant a note…"))
        self.box.textChanged.connect(self._enable)
        self.box.returnPressed.connect(self._add)
        self.add = button(tr_as("a note", "Add"), self._add, "small")
        self.edit = button(tr_as("a note", "Edit"), self._edit, "small")
        self.delete = button(tr_as("a note", "Delete"), self._delete, "small")
        self.menu = QMenu(self)
        self.back_up = self.menu.addAction(tr_as("the notes", "Back up…"), self._back_up)
        self.restore = self.menu.addAction(tr_as("the notes", "Restore…"), self._restore)
        self._more = menu_button(tr_as("of the notes", "Backup") + " ▾", self.menu, "flat")
        self.header.addWidget(self._more)
        fill(
            self.body,
            Stretch(self.table),
            row(self.box, self.add, self.edit, self.delete, spacing=4),
        )
        self.box.setVisible(bool(self._editor))
        self._enable()

    def _chosen(self) -> Note | None:
        chosen = self.table.selectedItems()
        return self._notes[self.table.indexOfTopLevelItem(chosen[0])] if chosen else None

    def _enable(self) -> None:
        """A button shows only while it has something to act on."""
        self.add.setVisible(bool(self.box.text().strip()))
        for control in (self.edit, self.delete):
            control.setVisible(bool(self._editor and self.table.selectedItems()))

    def _add(self) -> None:
        if self._editor and (text := self.box.text()).strip():
            self._editor().add(text, lambda: self.box.setText(self.box.text().removeprefix(text)))

    def _edit(self) -> None:
        if self._editor and (note := self._chosen()):
            sentence = tr("The model believes whatever a note says.")
            save = partial(self._editor().edit, note.id)
            Editor(self, tr("Edit the note"), sentence, note.text, tr("Save"), save).open()

    def _delete(self) -> None:
        if self._editor and (note := self._chosen()):
            self._editor().delete(note.id)

    def _back_up(self) -> None:
        if self._editor:
            name = Path.home() / "willviz notes.json"
            ask_for_file(self, tr("Back up the notes"), _KINDS(), self._editor().back_up, name)

    def _restore(self) -> None:
        if self._editor:
            kinds = f"{_KINDS()};;{tr('All files (*)')}"
            ask_for_file(self, tr("Restore notes"), kinds, self._editor().restore)

    def _words(self, display: DisplayState, note: Note) -> str:
        """Only a featured pane has room for a translation under each note."""
        words = " ".join(note.text[:400].split())
        meaning = self.featured and chat.translated(display, Block("system", note.text))
        return f"{words}\n{chat.labelled(meaning)}" if meaning else words

    def show_display(self, display: DisplayState) -> None:
        notes = display.state.notes
        self._more.setVisible(bool(self._editor) and display.state.details)
        fates = fates_of(display)
        fact, age = display.state.why.fact, notes and phrases.age(notes[-1].created)
        if not self.changed(notes, fates, age, fact, self.featured):
            return
        self.summary.say(phrases.notes(len(notes)))
        if notes[::-1] != self._notes:
            self.table.clear()
            self._notes = notes[::-1]
            for note in self._notes:
                item = QTreeWidgetItem(self.table, ["", byline(note)])
                item.setToolTip(0, tooltip(phrases.shortened(note.text, 600)))
        for index, note in enumerate(self._notes):
            if row_item := self.table.topLevelItem(index):
                watched, colours = bool(mentions(note.text, fact)), theme.current()
                ink = colours.legible(colours.watch) if watched else colours.ink
                row_item.setFont(0, theme.font(12, bold=watched))
                row_item.setForeground(0, QColor(ink))
                row_item.setText(0, self._words(display, note))
                row_item.setText(2, phrases.age(note.created))
                row_item.setText(3, fates.get(note_block(note).text) or UNSENT())
