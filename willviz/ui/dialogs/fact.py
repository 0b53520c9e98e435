"""Asks which fact to measure, and after which opening words."""

from PySide6.QtWidgets import QFormLayout, QWidget

from willviz.app.actions.why import ExplainFact, Watch, guess_fact
from willviz.app.view.display_state import DisplayState
from willviz.app.why.curve import curve_at
from willviz.core.language import Later, tr, tr_as
from willviz.ui.dialogs.dialog import Dialog
from willviz.ui.widgets.controls import Dispatch, Text, button, fill, row
from willviz.ui.widgets.text_boxes import line_edit
from willviz.why.facts import LONGEST

_SENTENCE = Later(
    "Name something that the reply should have. willviz marks it in the chat, and measures how"
    " likely the model is to say it. You can also double-click a word in the chat."
)
_STEM = Later(
    "willviz begins the reply with these words, and measures the fact straight after them."
)


class FactDialog(Dialog):
    def __init__(self, parent: QWidget, display: DisplayState, dispatch: Dispatch) -> None:
        super().__init__(parent.window(), tr("Name a fact"), _SENTENCE(), 460)
        why, curve = display.state.why, curve_at(display)
        call = display.of_chat.own_call
        self._dispatch, self._before = dispatch, why.fact
        self._explain = bool(call and call.stop and call.steps and not display.state.obstacle)
        self._found = curve.stem.text if curve and curve.stem and why.stem is None else None
        hint = tr("A name, a number, a few words")
        self.fact = line_edit(
            tr_as("what a reply should have", "Fact"),
            hint,
            why.fact or guess_fact(display),
            LONGEST,
        )
        hint = tr("Leave empty to take them from the model's own answer")
        self.stem = line_edit(tr("Opening words"), hint, why.stem or self._found or "", LONGEST)
        self.confirm = button(tr("Measure it"), self.accept, "primary")
        self.confirm.setDefault(True)
        self.stem.setMinimumWidth(self.stem.fontMetrics().horizontalAdvance(hint) + 16)
        form = QFormLayout()
        form.setRowWrapPolicy(QFormLayout.RowWrapPolicy.WrapAllRows)
        form.addRow(tr_as("what a reply should have", "Fact"), self.fact)
        form.addRow(tr("Opening words"), self.stem)
        fill(self.body, form, Text(_STEM(), 12, "muted"))
        fill(self.body, row(None, button(tr_as("button", "Cancel"), self.reject), self.confirm))
        self.fact.textChanged.connect(self._fact_changed)
        self.accepted.connect(self._watch)
        self._fact_changed()
        self.fact.selectAll()

    def _fact_changed(self) -> None:
        self.confirm.setEnabled(bool(self.fact.text().strip()))
        if self.fact.text() != self._before and not self.stem.isModified():
            self.stem.clear()  # it led up to another fact

    def _watch(self) -> None:
        stem = self.stem.text()
        untouched = stem == self._found and self.fact.text() == self._before
        self._dispatch(Watch(self.fact.text(), stem if stem.strip() and not untouched else None))
        if self._explain:
            self._dispatch(ExplainFact())
