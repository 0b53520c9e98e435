"""Asks for the learner's own name or fact."""

from collections.abc import Callable

from PySide6.QtWidgets import QFormLayout, QLineEdit, QWidget

from willviz.core.errors import Refusal
from willviz.core.language import tr, tr_as
from willviz.lessons.player.view import View
from willviz.ui.dialogs.dialog import Dialog
from willviz.ui.widgets.controls import Text, button, fill, row
from willviz.ui.widgets.text_boxes import line_edit


class BlanksDialog(Dialog):
    def __init__(self, parent: QWidget, view: View, use: Callable[[dict[str, str]], None]) -> None:
        sentence = tr(
            "The lesson runs again on the live model with your words. A small model doesn't always"
            " do what it did in the recording; if so, the lesson tells you."
        )
        super().__init__(parent, tr("Your own words"), sentence, 420)
        self._use = use
        self.boxes: dict[str, QLineEdit] = {}
        form = QFormLayout()
        for blank in view.lesson.blanks:
            words = view.values.get(blank.name, blank.default)
            box = self.boxes[blank.name] = line_edit(blank.label, blank.default, words)
            box.returnPressed.connect(self._accept)
            form.addRow(Text(blank.label), box)
        self.problem = Text(size=12, tone="cut")
        self.problem.hide()
        self.ok = button(tr_as("words", "Use these"), self._accept, "primary")
        fill(self.body, form, self.problem, row(None, button(tr("Cancel"), self.reject), self.ok))
        for box in list(self.boxes.values())[:1]:
            box.selectAll()

    def _accept(self) -> None:
        words = {n: box.text().strip() or box.placeholderText() for n, box in self.boxes.items()}
        try:
            self._use(words)
        except Refusal as refusal:
            self.problem.say_or_hide(str(refusal))
            self.resize(self.width(), self.body.totalHeightForWidth(self.width()))
        else:
            self.accept()
