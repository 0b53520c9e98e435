"""A learner's own answers, to read, to save and hand in, or to clear for the next learner."""

import re
import secrets
from pathlib import Path

from PySide6.QtWidgets import QLineEdit, QWidget

from willviz.core.blocks import encodable
from willviz.core.errors import Refusal
from willviz.core.language import Later, tr
from willviz.lessons.answers import sheet as sheets
from willviz.lessons.player.player import Player
from willviz.storage.progress import LearnerProgress
from willviz.ui.dialogs.dialog import Dialog, Suggest, ask_for_file
from willviz.ui.widgets.controls import Text, button, fill, heading, row
from willviz.ui.widgets.text_boxes import TextBox

_SENTENCE = Later("The first guess at each question is the one that counts.")
_NOTHING = Later("There are no answers yet. Begin a lesson, and they will be here.")
_WARNING = Later("This clears your name, and your guesses, explanations and progress, for good.")


class MyAnswers(Dialog):
    def __init__(self, parent: QWidget, player: Player, suggest: Suggest) -> None:
        super().__init__(parent, tr("My answers"), _SENTENCE(), 660)
        self.resize(660, 520)
        self._player, self._suggest = player, suggest
        self.name = QLineEdit(maxLength=sheets.LONGEST_NAME)
        self.name.setAccessibleName(tr("Your name"))
        self.answers = TextBox(tr("Your answers"))
        self.answers.setReadOnly(True)
        self.about = Text()
        self.again = button(tr("Start again"), self._warn)
        # A button of its own, so that no double click or held key answers the question it raises.
        self.clear = button(tr("Yes, clear everything"), self._clear)
        self.save = button(tr("Save to hand in…"), self._ask_where, "primary")
        buttons = row(self.again, self.clear, None, button(tr("Close"), self.reject), self.save)
        named = row(heading(tr("Your name"), 13), self.name)
        fill(self.body, named, self.answers, self.about, buttons)
        self._list()

    def _list(self) -> None:
        sheet = sheets.sheet_of(self._player.learner.known())
        self.name.setText(sheet.student)
        self.answers.setPlainText(sheets.in_words(sheet) or _NOTHING())
        self.about.say(sheet.summary, "muted")
        self.save.setEnabled(bool(sheet.lessons))
        self.clear.hide()

    def _warn(self) -> None:
        self.about.say(_WARNING(), "cut")
        self.clear.show()

    def _clear(self) -> None:
        self._player.close()  # an open lesson would write its answers back
        self._player.learner.start_again()
        self._list()
        self.name.setFocus()

    def _ask_where(self) -> None:
        name = "-".join(["answers", *re.findall(r"\w+", self.name.text())])[:60]
        where, kinds = self._suggest(sheets.SUFFIX, name), f"{tr('Answers')} (*{sheets.SUFFIX})"
        ask_for_file(self, tr("Save your answers"), kinds, self._save, where)

    def _save(self, path: Path) -> None:
        student, drawn = encodable(self.name.text()).strip(), secrets.token_hex(8)

        def sign(known: LearnerProgress) -> None:
            known.student, known.sheet = student, known.sheet or drawn

        learner = self._player.learner
        learner.change(sign)
        self.clear.hide()
        try:
            sheets.save(sheets.sheet_of(learner.known()), path)
        except Refusal as refusal:
            self.about.say(str(refusal), "cut")
        else:
            self.about.say(tr("Saved {path}. Hand that file in.", path=path), "hint")
