"""Before the talk: choose what to present, and rehearse it on this machine."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QCheckBox, QPlainTextEdit, QTreeWidgetItem, QWidget

from willviz.app.panes import phrases
from willviz.app.state import State
from willviz.app.store import Host
from willviz.core import amounts
from willviz.core.conversation.document import Document
from willviz.core.errors import Refusal
from willviz.core.language import figure, tr, tr_as, tr_count
from willviz.lessons.format.lesson import Lesson
from willviz.lessons.format.library import TALK
from willviz.lessons.player.answer_source import is_here
from willviz.lessons.rehearsal import rehearse
from willviz.lessons.rehearsal.check import RunReport
from willviz.ui.dialogs.dialog import Dialog, table
from willviz.ui.lessons.library_dialog import every_lesson, fit_columns
from willviz.ui.widgets.controls import ProgressBar, Text, button, fill, row, set_look
from willviz.worker.jobs import Job
from willviz.worker.protocol import Setup

Subject = Lesson | Document


class Lobby(Dialog):
    """`present` takes what to show, and whether to play only its recording. It may refuse."""

    def __init__(
        self,
        parent: QWidget,
        host: Host,
        model: str,
        current: Subject | None,
        present: Callable[[Subject, bool], object],
    ) -> None:
        sentence = tr(
            "Full screen, and a clicker is all that you need. Rehearse first: every step then"
            " plays at once, from a run on this machine."
        )
        super().__init__(parent, tr_as("on a stage", "Present"), sentence, 680)
        self._host, self._model, self._present = host, model, present
        self.rehearsal = Job(host.post)
        self._report: RunReport | None = None
        lessons = [entry for entry in every_lesson() if isinstance(entry, Lesson)]
        self._subjects: list[Subject] = sorted(lessons, key=lambda lesson: lesson.name != TALK)
        listed = isinstance(current, Lesson) and current.path in [each.path for each in lessons]
        if current and not listed:
            self._subjects.insert(1, current)
        self.table = table(
            tr("What to present"),
            {
                tr_as("to present", "What"): 420,
                tr_as("how long a lesson lasts", "Takes"): 80,
                tr_as("of a talk", "Rehearsed"): 100,
            },
        )
        self.table.setMinimumHeight(100)
        fit_columns(self.table)
        self.resize(680, 540)
        for subject in self._subjects:
            QTreeWidgetItem(self.table, _cells(subject))
        self.table.setCurrentIndex(self.table.model().index(0, 0))
        self.table.itemActivated.connect(self._go)
        self.table.currentItemChanged.connect(lambda: self._show_state(host.state))
        self.recorded = QCheckBox(tr("Play the lesson's recording, and use no model"))
        self.status, self.bar = Text(), ProgressBar(tr("The rehearsal's progress"))
        self.report = QPlainTextEdit(readOnly=True)
        self.report.setAccessibleName(tr("The rehearsal's report"))
        self.report.setFixedHeight(150)
        self.rehearse = button(
            tr_as("a talk", "Rehearse"), self._rehearse, tip=tr("Run every step on the live model")
        )
        self.cancel = button(tr("Stop rehearsing"), self._cancel)
        self.go = button(tr_as("on a stage", "Present"), self._go, "primary")
        buttons = row(self.rehearse, self.cancel, None, button(tr("Close"), self.reject), self.go)
        fill(self.body, self.table, self.recorded, self.status, self.bar, self.report, buttons)
        self._drawn: object = None
        self._refusal = ""
        host.listeners.append(self._show_state)
        self.finished.connect(self._leave)
        self._mark_rehearsed()
        self._show_state(host.state)

    @property
    def _subject(self) -> Subject:
        return self._subjects[self.table.currentIndex().row()]

    def _leave(self) -> None:
        self._host.listeners.remove(self._show_state)
        self.rehearsal.cancel(wait=True)

    def _rehearse(self) -> None:
        self._refusal, self._report = "", None
        self.rehearsal.start(
            rehearse.rehearse,
            self._subject,
            Setup(self._model, template=self._host.state.engine.setup.template),
            self._host.opener,
            done=partial(setattr, self, "_report"),
            failed=lambda refusal: setattr(self, "_refusal", str(refusal)),
            on_thread=True,
        )
        self._show_state(self._host.state)

    def _cancel(self) -> None:
        self.rehearsal.cancel(wait=True)
        self._show_state(self._host.state)

    def _go(self) -> None:
        if self.rehearsal.running:
            return
        try:
            self._present(self._subject, self.recorded.isEnabled() and self.recorded.isChecked())
        except Refusal as refusal:
            self._refusal = str(refusal)
            self._show_state(self._host.state)
        else:
            self.accept()

    def _mark_rehearsed(self) -> None:
        template = self._host.state.engine.setup.template
        for at, subject in enumerate(self._subjects):
            if item := self.table.topLevelItem(at):
                item.setText(
                    2,
                    tr_as("it is rehearsed", "✓ yes")
                    if rehearse.rehearsed(subject, self._model, template)
                    else "",
                )

    def _show_state(self, _: State) -> None:
        running, progress = self.rehearsal.running, self.rehearsal.progress
        report, problem = self._report, self._refusal
        if (drawn := (running, progress, report, problem, id(self._subject))) == self._drawn:
            return
        self._drawn, here = drawn, is_here(self._model)
        for part in (self.table, self.go):
            part.setEnabled(not running)
        self.recorded.setEnabled(not running and isinstance(self._subject, Lesson))
        self.rehearse.setVisible(not running)
        self.rehearse.setEnabled(here)
        self.cancel.setVisible(running)
        self.bar.setVisible(running)
        self.report.setVisible(report is not None and not running)
        text = (
            "" if here else tr("Until this machine can run the model, the recording is what plays.")
        )
        if running:
            self.bar.show_count(*((progress.index, progress.steps) if progress else (0, 0)))
            text = tr("Loading the model…")
            if progress:
                text = str(replace(progress, detail=""))
        elif report:
            text = _summary(report)
            self.report.setPlainText("\n".join(_lines(report)))
            self._mark_rehearsed()
        self.status.say_or_hide(problem or text)
        failed = report is not None and not report.held and not running
        set_look(self.status, "tone", "cut" if problem or failed else "")


def _cells(subject: Subject) -> list[str]:
    if isinstance(subject, Document):
        name = phrases.shortened(subject.name, 32)
        return [tr("This window's chat: {name}", name=name), amounts.turns(len(subject.chat.turns))]
    return [subject.numbered, tr("{minutes} min", minutes=subject.minutes)]


def _summary(report: RunReport) -> str:
    steps, named = len(report.steps), {"title": report.title, "model": report.model}
    if failed := sum(not step.held for step in report.steps):
        return tr_count(
            "{title}: {failed} of {count:,} step didn't hold on {model}.",
            "{title}: {failed} of {count:,} steps didn't hold on {model}.",
            steps,
            failed=failed,
            **named,
        )
    return tr_count(
        "{title}: its {count:,} step held on {model}.",
        "{title}: all {count:,} steps held on {model}.",
        steps,
        **named,
    )


def _lines(report: RunReport) -> list[str]:
    """What didn't hold comes first, with the figures."""
    lines = []
    for number, step in sorted(enumerate(report.steps, 1), key=lambda pair: pair[1].held):
        took = tr("{seconds} s", seconds=figure(step.seconds, ".1f"))
        lines.append(f"{'✓' if step.held else '✗'} {number}. {step.title} ({took})")
        lines += [f"     {step.problem}"] if step.problem else []
        lines += [
            "     "
            + tr("Didn't hold: {claim}", claim=each.claim)
            + (f" ({each.measured})" if each.measured else "")
            for each in step.outcomes
            if not each.held
        ]
    return lines
