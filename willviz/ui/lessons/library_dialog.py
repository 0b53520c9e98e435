"""The list of lessons, with how far the learner has come in each."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QTreeWidgetItem, QWidget

from willviz.core.errors import Refusal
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


class LibraryDialog(Dialog):
    """`begin` takes a lesson and its step, or None to go on from last time. It may refuse."""

    def __init__(
        self,
        parent: QWidget,
        begin: Callable[[Lesson, int | None], None],
        player: Player,
        suggest: Suggest,
    ) -> None:
        sentence = "Guess, try it, and see. The first four say why a chatbot forgets."
        super().__init__(parent, "Lessons", sentence, 660)
        self._begin, self._player, self._suggest = begin, player, suggest
        self._entries = [
            e for e in every_lesson() if isinstance(e, tuple) or e.name != library.TALK
        ]
        self.table = table("Lessons", {"Lesson": 390, "Takes": 80, "Progress": 120})
        self.table.setMinimumHeight(372)
        self.about = Text(size=13)
        self.about.setMinimumHeight(36)
        self.start = button("Start", lambda: self._open(None), "primary")
        self.again = button("Start over", lambda: self._open(0))
        browse = button("Open a lesson file…", self._browse)
        self.answers = button("My answers…", self._show_answers, tip="See them, or hand them in")
        buttons = row(
            browse, self.answers, None, button("Close", self.reject), self.again, self.start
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
        self.table.setCurrentItem(next((i for i in items if "Done" not in i.text(2)), items[0]))

    def _cells(self, entry: Lesson | tuple[Path, str]) -> list[str]:
        if isinstance(entry, tuple):
            return [entry[0].name, "", "has a mistake"]
        place, far = self._places.get(entry.name), ""
        if place:
            far = "✓ Done" if place.done else f"step {place.step + 1} of {len(entry.steps) + 1}"
        return [entry.numbered, f"{entry.minutes} min", far]

    def _show_choice(self) -> None:
        entry = self._entries[self.table.currentIndex().row()]
        self.start.setEnabled(not isinstance(entry, tuple))
        self.about.say(*((entry[1], "cut") if isinstance(entry, tuple) else (entry.summary, "")))
        begun = self._begun(entry)
        self.start.setText("Go on" if begun else "Start")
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

        ask_for_file(self, "Open a lesson", "Lessons (*.toml)", load)

    def _try(self, begin: Callable[[], None]) -> None:
        try:
            begin()
        except Refusal as refusal:
            self.about.say(str(refusal), "cut")
        else:
            self.accept()
