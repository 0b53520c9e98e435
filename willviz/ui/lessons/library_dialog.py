"""The list of lessons, with how far the learner has come in each."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QTreeWidget, QTreeWidgetItem, QWidget

from willviz.core.errors import Refusal
from willviz.core.language import tr, tr_as
from willviz.lessons.format import library
from willviz.lessons.format.lesson import Lesson
from willviz.lessons.player.player import Player
from willviz.ui.dialogs.dialog import Dialog, Suggest, ask_for_file, table
from willviz.ui.lessons.my_answers import MyAnswers
from willviz.ui.widgets.controls import Text, button, fill, row


def every_lesson() -> list[Lesson | tuple[Path, str]]:
    """willviz's own, then the teacher's. One that can't be read is its file and its mistake."""
    found: list[Lesson | tuple[Path, str]] = []
    for path in library.files():
        try:
            found.append(library.find(path))
        except Refusal as refusal:
            found.append((path, str(refusal)))
    return found


def fit_columns(rows: QTreeWidget) -> None:
    """The first column gets the room that the words of the others leave."""
    header = rows.header()
    header.setStretchLastSection(False)
    header.setSectionResizeMode(header.ResizeMode.ResizeToContents)
    header.setSectionResizeMode(0, header.ResizeMode.Stretch)
    header.setMinimumSectionSize(80)


class LibraryDialog(Dialog):
    """`begin` takes a lesson and its step, or None to go on from last time. It may refuse."""

    def __init__(
        self,
        parent: QWidget,
        begin: Callable[[Lesson, int | None], None],
        player: Player,
        suggest: Suggest,
    ) -> None:
        sentence = tr("Guess, try it, and see. The first four say why a chatbot forgets.")
        super().__init__(parent, tr("Lessons"), sentence, 660)
        self._begin, self._player, self._suggest = begin, player, suggest
        self._entries = [
            e for e in every_lesson() if isinstance(e, tuple) or e.name != library.TALK
        ]
        self.table = table(
            tr("Lessons"),
            {tr("Lesson"): 390, tr_as("how long a lesson lasts", "Takes"): 80, tr("Progress"): 120},
        )
        self.table.setMinimumHeight(372)
        fit_columns(self.table)
        self.about = Text(size=13)
        self.about.setMinimumHeight(36)
        self.start = button(tr_as("a lesson", "Start"), lambda: self._open(None), "primary")
        self.again = button(tr_as("a lesson", "Start over"), lambda: self._open(0))
        browse = button(tr("Open a lesson file…"), self._browse)
        self.answers = button(
            tr("My answers…"), self._show_answers, tip=tr("See them, or hand them in")
        )
        buttons = row(
            browse, self.answers, None, button(tr("Close"), self.reject), self.again, self.start
        )
        fill(self.body, self.table, self.about, buttons)
        self.table.currentItemChanged.connect(self._show_choice)
        self.table.itemActivated.connect(lambda: self._open(None))
        self._list()

    def _show_answers(self) -> None:
        dialog = MyAnswers(self, self._player, self._suggest)
        dialog.finished.connect(self._list)
        dialog.open()

    def _list(self) -> None:
        self._places = self._player.learner.known().lessons
        self.table.clear()
        items = [QTreeWidgetItem(self.table, self._cells(entry)) for entry in self._entries]
        to_do = (at for at, entry in enumerate(self._entries) if not self._is_done(entry))
        self.table.setCurrentItem(items[next(to_do, 0)])

    def _is_done(self, entry: Lesson | tuple[Path, str]) -> bool:
        place = None if isinstance(entry, tuple) else self._places.get(entry.name)
        return place is not None and place.done

    def _cells(self, entry: Lesson | tuple[Path, str]) -> list[str]:
        if isinstance(entry, tuple):
            return [entry[0].name, "", tr_as("of a lesson's file", "has a mistake")]
        place, far = self._places.get(entry.name), ""
        if place and place.done:
            far = tr_as("a lesson", "✓ Done")
        elif place:
            far = tr("step {number} of {steps}", number=place.step + 1, steps=len(entry.steps) + 1)
        return [entry.numbered, tr("{minutes} min", minutes=entry.minutes), far]

    def _show_choice(self) -> None:
        entry = self._entries[self.table.currentIndex().row()]
        self.start.setEnabled(not isinstance(entry, tuple))
        self.about.say(*((entry[1], "cut") if isinstance(entry, tuple) else (entry.summary, "")))
        begun = self._begun(entry)
        self.start.setText(tr_as("with a lesson", "Go on") if begun else tr_as("a lesson", "Start"))
        self.again.setVisible(begun)

    def _begun(self, entry: Lesson | tuple[Path, str]) -> bool:
        place = None if isinstance(entry, tuple) else self._places.get(entry.name)
        return place is not None and place.step > 0 and not place.done

    def _open(self, step: int | None) -> None:
        entry = self._entries[self.table.currentIndex().row()]
        if not isinstance(entry, tuple):
            self._try(lambda: self._begin(entry, step if self._begun(entry) else 0))

    def _browse(self) -> None:
        def load(path: Path) -> None:
            self._try(lambda: self._begin(library.find(str(path)), 0))

        ask_for_file(self, tr("Open a lesson"), f"{tr('Lessons')} (*.toml)", load)

    def _try(self, begin: Callable[[], None]) -> None:
        try:
            begin()
        except Refusal as refusal:
            self.about.say(str(refusal), "cut")
        else:
            self.accept()
