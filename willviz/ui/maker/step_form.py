"""The fields of one step, beside its slide."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import QEvent, QObject
from PySide6.QtWidgets import (
    QButtonGroup,
    QCheckBox,
    QGridLayout,
    QLayout,
    QLineEdit,
    QRadioButton,
    QWidget,
)

from willviz.core.language import Later, tr, tr_as
from willviz.lessons.format.lesson import Prediction, StackView
from willviz.lessons.format.limits import LINE_CHARACTERS
from willviz.lessons.maker.draft import DraftStep, LessonDraft
from willviz.ui.maker.preview import Preview
from willviz.ui.widgets.controls import (
    Text,
    button,
    column,
    fill,
    heading,
    holder,
    no_mnemonic,
    row,
    tooltip,
)
from willviz.ui.widgets.text_boxes import TextBox, line_edit
from willviz.why.findings import Kept

_MOST_CLAIMS = 4
_PREVIEW = (512, 288)
_BETWEEN = 3  # pixels between the panes' buttons
_PANES: dict[tuple[str, StackView], Later] = {
    ("chat", "blocks"): Later("Chat", "a pane or a view"),
    ("stack", "blocks"): Later("Stack", "a pane or a view"),
    ("stack", "tokens"): Later("Tokens", "a pane or a view"),
    ("stack", "raw"): Later("Raw", "a pane or a view"),
    ("next_token", "blocks"): Later("Next token", "a pane or a view"),
    ("cache", "blocks"): Later("Cache", "a pane or a view"),
    ("budget", "blocks"): Later("Budget", "a pane or a view"),
    ("memory", "blocks"): Later("Notes", "a pane or a view"),
    ("why", "blocks"): Later("Why?"),
}
_FIGURES = Later(
    "A measure between braces, such as {prompt_tokens}, is filled in when the step runs."
)


def line(name: str, changed: Callable[[str], object], hint: str = "") -> QLineEdit:
    made = line_edit(name, hint, longest=LINE_CHARACTERS // 2)  # braces are doubled
    made.textEdited.connect(changed)
    return made


def _in_rows(buttons: Sequence[QWidget]) -> QLayout:
    """One row, or two where the labels are too long for the preview's width."""
    fits = sum(each.sizeHint().width() + _BETWEEN for each in buttons) <= _PREVIEW[0]
    half = (len(buttons) + 1) // 2
    rows = [buttons] if fits else [buttons[:half], buttons[half:]]
    return column(*(row(*each, None, spacing=_BETWEEN) for each in rows), spacing=_BETWEEN)


class StepForm(QWidget):
    """`change` is given each field that the teacher edits. The slide follows the cursor."""

    def __init__(self, change: Callable[[str, Any], None]) -> None:
        super().__init__()
        self._tell, self._filling = change, False
        self._shown: tuple[LessonDraft, DraftStep | None] | None = None
        self.title = line(tr("The step's title"), partial(self._change, "title"))
        self.text, self.see = (
            self._box("text", tr("Before it runs")),
            self._box("see", tr("After it runs")),
        )
        self.notes = self._box("notes", tr("Speaker notes"))
        self.notes.setPlaceholderText(tr("Only you see these, on your own screen."))
        self._before, self._after = heading("", 13), heading("", 13)
        self.panes = {
            shown: button(name(), partial(self._choose_pane, *shown), "small", check=True)
            for shown, name in _PANES.items()
        }
        self._build_question()
        self.preview = Preview()
        self.preview.setFixedSize(*_PREVIEW)
        self.phases = [
            button(name, partial(self._show_phase, after), "flat", check=True)
            for after, name in (
                (False, tr_as("a step runs", "Before")),
                (True, tr_as("a step runs", "After")),
            )
        ]
        self.claims = [QCheckBox() for _ in range(_MOST_CLAIMS)]
        for claim in self.claims:
            claim.clicked.connect(self._choose_claims)
        shows = _in_rows(list(self.panes.values()))
        checked = heading(tr("Claims, which are checked each time it runs"), 13)
        self._measured = holder(
            column(heading(tr("The pane to show"), 13), shows, checked, *self.claims, spacing=5)
        )
        self._titled, self._noted = (
            heading(tr_as("of a step", "Title"), 13),
            heading(tr("Speaker notes"), 13),
        )
        words = column(self._titled, self.title, self._before, self.text, self.asks, spacing=5)
        fill(words, self._question, self._after, self.see, Text(_FIGURES(), 11, "muted"))
        fill(words, self._noted, self.notes)
        phases = row(heading(tr("The slide"), 13), None, *self.phases, spacing=2)
        slide = column(phases, self.preview, self._measured, None, spacing=5)
        self.setLayout(row(words, slide, spacing=16))
        self._measured.setFixedWidth(_PREVIEW[0])
        for field in (self.text, self.ask, *self.choices, self.see):
            field.installEventFilter(self)
        self._show_phase(True)

    def _box(self, field: str, name: str) -> TextBox:
        box = TextBox(name)
        box.setMinimumHeight(46)
        box.textChanged.connect(lambda: self._change(field, box.text()))
        return box

    def _build_question(self) -> None:
        self.asks = QCheckBox(tr("Ask the room to predict"))
        self.asks.clicked.connect(self._toggle_question)
        self.ask = line(tr("The question for the room"), self._edit_question)
        self.right = QButtonGroup(self)
        self.right.idClicked.connect(self._edit_question)
        self._question, self.choices = QWidget(), list[QLineEdit]()
        grid = QGridLayout(self._question)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(4)
        grid.addWidget(self.ask, 0, 0, 1, 2)
        for at, letter in enumerate("ABCD"):
            mark = QRadioButton()
            mark.setToolTip(tr("The right answer"))
            mark.setAccessibleName(tr("{letter} is right", letter=letter))
            self.right.addButton(mark, at)
            name = tr("Choice {letter}", letter=letter)
            self.choices.append(line(name, self._edit_question, name))
            grid.addLayout(row(mark, self.choices[-1], spacing=0), 1 + at // 2, at % 2)

    def show_step(self, draft: LessonDraft, step: DraftStep | None) -> None:
        """Fills every field. None is the last page, whose two texts take a step's two boxes."""
        self._filling = True
        for part in (self._titled, self.title, self.asks, self._noted, self.notes, self._measured):
            part.setVisible(step is not None)
        self._before.say(
            tr("Before it runs") if step else tr("A question to explain in their own words")
        )
        self._after.say(tr("After it runs") if step else tr("A good answer"))
        self.text.setPlainText(step.text if step else draft.ask)
        self.see.setPlainText(step.see if step else draft.answer)
        if step:
            self._fill_in(step)
        self._filling = False
        self.redraw(draft, step)

    def _fill_in(self, step: DraftStep) -> None:
        self.notes.setPlainText(step.notes)
        self.asks.setChecked(step.asks)
        choices = (*step.question.choices, "", "")
        texts = zip(self.choices, choices, strict=False)
        for field, text in ((self.title, step.title), (self.ask, step.question.ask), *texts):
            field.setText(text)
            field.setCursorPosition(0)
        self.right.button(step.question.answer).setChecked(True)
        self.panes["why", "blocks"].setVisible(bool(step.moment.after.why.verdict))
        self.panes["memory", "blocks"].setVisible(bool(step.moment.after.notes))
        for at, box in enumerate(self.claims):
            box.setVisible(at < len(step.claims))
        for box, claim in zip(self.claims, step.claims, strict=False):
            box.setText(no_mnemonic(step.filled(claim.claim, True)))
            box.setToolTip(tooltip(claim.that))
            box.setChecked(claim.that not in step.unclaimed)

    def redraw(self, draft: LessonDraft, step: DraftStep | None) -> None:
        """Leaves the fields as they are, since the teacher is typing in one."""
        self._shown, after = (draft, step), self.phases[1].isChecked()
        self._question.setVisible(step is not None and step.asks)
        if step:
            for shown, choice in self.panes.items():
                choice.setChecked(shown == (step.pane, step.stack_view))
            self.preview.show_step(draft, step, after)
        else:
            self.preview.show_ending(draft, after)

    def show_findings(self, findings: Mapping[str, Kept]) -> None:
        self.preview.findings = findings
        self._show_phase(self.phases[1].isChecked())

    def _show_phase(self, after: bool) -> None:
        for at, phase in enumerate(self.phases):
            phase.setChecked(at == after)
        if self._shown:
            self.redraw(*self._shown)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusIn:
            self._show_phase(watched is self.see)
        return False

    def _change(self, field: str, value: Any) -> None:
        if self._shown and not self._filling:
            on_last_page = {"text": "ask", "see": "answer"}
            self._tell(field if self._shown[1] else on_last_page[field], value)

    def _choose_pane(self, pane: str, view: StackView) -> None:
        self._show_phase(True)
        self._change("pane", pane)
        self._change("stack_view", view)

    def _toggle_question(self, asks: bool) -> None:
        self._show_phase(not asks)
        self._change("asks", asks)

    def _edit_question(self, _: object) -> None:
        choices = tuple(choice.text() for choice in self.choices)
        self._change("question", Prediction(self.ask.text(), choices, self.right.checkedId()))

    def _choose_claims(self) -> None:
        if self._shown and (step := self._shown[1]):
            pairs = zip(step.claims, self.claims, strict=False)
            self._change("unclaimed", frozenset(c.that for c, box in pairs if not box.isChecked()))
