"""“Make a lesson”. It is hidden rather than closed, so the teacher's edits are kept."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from PySide6.QtCore import QEvent, QObject, QSignalBlocker, QSize, Qt
from PySide6.QtWidgets import QCheckBox, QTreeWidgetItem, QWidget

from willviz.app.actions.options import Notify
from willviz.app.actions.requests import interrupt
from willviz.app.actions.why import SetWhy, SuspendProbes
from willviz.app.state import Notice
from willviz.app.store import Host
from willviz.core.conversation.chat import Chat
from willviz.core.errors import Refusal
from willviz.core.language import Later, sentences, tr, tr_as, tr_count
from willviz.exports import lesson_page
from willviz.lessons.format import library
from willviz.lessons.format.lesson import Lesson
from willviz.lessons.maker import make
from willviz.lessons.maker.draft import DraftStep, LessonDraft
from willviz.lessons.maker.material import Material, material_in
from willviz.lessons.maker.retelling import MomentKey
from willviz.lessons.maker.shelf import Shelf
from willviz.lessons.maker.turn_taking import ResumeWith
from willviz.lessons.rehearsal.check import RunProgress
from willviz.ui.dialogs.dialog import Dialog, Suggest, ask_for_file, chosen_in, table
from willviz.ui.maker.step_form import StepForm, line
from willviz.ui.panes.memory.wrapping import WrappingDelegate
from willviz.ui.stage.screen import Stage
from willviz.ui.widgets.controls import (
    ProgressBar,
    Stretch,
    Text,
    button,
    fill,
    heading,
    row,
    timer,
    tooltip,
)
from willviz.ui.widgets.zoom import FRAME
from willviz.worker.jobs import Emit, Job

T = TypeVar("T")
Present = Callable[[Lesson, bool], Stage]  # takes whether to play the recording

_SIZE, _LIST_WIDTH = QSize(1240, 660), 250
_LOOK_MS = 500
_SENTENCE = Later("Each turn, drag and verdict is a step. Untick those that you don't want.")
_UNSAVED = Later(
    "Your edits to the lesson aren't saved. Save them under File ▸ Make a lesson, or close again"
    " to discard them."
)
_STAYS = Later("A turn that later replies read stays in the chat, without a step of its own.")


def open_maker(window: QWidget, host: Host, present: Present, suggest: Suggest) -> None:
    material = material_in(interrupt(host.state))
    try:
        replace(material, with_notes=True).check()  # the dialog offers the choice about notes
    except Refusal as refusal:
        host.dispatch(Notify(Notice(str(refusal))))
        return
    host.dispatch(SetWhy("whole_curve", True))  # a lesson's curve has every point
    dialog = window.findChild(MakerDialog) or MakerDialog(window, host, present, suggest)
    dialog.take(material)
    dialog.open()


class MakerDialog(Dialog):
    def __init__(self, window: QWidget, host: Host, present: Present, suggest: Suggest) -> None:
        super().__init__(window, tr("Make a lesson"), _SENTENCE())
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose, False)
        self._window, self._present, self._suggest = window, present, suggest
        self._material: Material | None = None
        self._host = host
        self._maker: make.Maker | None = None
        self._proposed: LessonDraft | None = None
        self._edits: dict[MomentKey | None, dict[str, Any]] = {}
        self._shelf = Shelf()
        self.work = Job(host.post)
        self.saved: Lesson | None = None  # while it holds every edit
        self._unsaved = False  # nor has the teacher been warned of that
        self._has_the_turn = False  # so the window's own measuring waits
        self._build()
        window.installEventFilter(self)
        self.finished.connect(self._stop)
        self.resize(_SIZE.boundedTo(self.screen().availableSize() - FRAME))

    def _build(self) -> None:
        self.title = line(tr("The lesson's title"), partial(self._change, None, "title"))
        self.summary = line(tr("The lesson's summary"), partial(self._change, None, "summary"))
        named = row(heading(tr_as("a lesson's title", "Lesson"), 13), Stretch(self.title, 2))
        fill(named, heading(tr_as("of a lesson", "Summary"), 13), Stretch(self.summary, 3))
        self.steps = table(steps := tr_as("of a lesson", "Steps"), {steps: _LIST_WIDTH - 30})
        self.steps.setObjectName("steps")
        self.steps.setFixedWidth(_LIST_WIDTH)
        WrappingDelegate(self.steps)
        self.steps.currentItemChanged.connect(self._show_step)
        self.steps.itemChanged.connect(self._tick)
        self.form = StepForm(self._change_step)
        self.notes = QCheckBox(tr("Include the private notes that these replies were sent"))
        self.notes.clicked.connect(self._choose_notes)
        self.speaker_notes = QCheckBox(
            tr("Put the speaker notes in a copy, where students can read them")
        )
        self.status, self.bar = Text(size=12), ProgressBar()
        self.stop = button(tr_as("a button", "Stop"), self._stop)
        self.save = button(
            tr("Save"), partial(self._saving, None), tip=tr("Adds it to Learn and Present")
        )
        tip = tr("The lesson and its recording, to send to students or to edit by hand")
        self.copy = button(tr("Save a copy…"), self._save_a_copy, tip=tip)
        tip = tr("One file that plays in any browser, with no install")
        self.page = button(tr("Web page…"), self._export, tip=tip)
        self.present = button(
            tr_as("a button, which begins a talk", "Present"),
            partial(self._saving, self._go_on_stage),
            "primary",
        )
        self._needing_a_draft = (self.title, self.summary, self.steps, self.form)
        self._ways_out = (self.save, self.copy, self.page, self.present)
        buttons = row(
            Stretch(self.status), self.stop, button(tr("Close"), self.reject), *self._ways_out
        )
        middle = Stretch(row(self.steps, self.form, spacing=16))
        fill(self.body, named, middle, row(self.notes, None, self.speaker_notes), self.bar, buttons)

        self._findings: object = None
        timer(self, _LOOK_MS, self._follow_the_curve, once=False).start()

    def _follow_the_curve(self) -> None:
        """The window goes on measuring while the teacher edits, and so does saving."""
        findings = (self._host.state.why.findings, self.saved)
        is_idle = self.isVisible() and self._proposed and not self.work.running
        if self._maker and is_idle and findings != self._findings:
            self._findings = findings
            self._maker.take_findings(findings[0])
            self.form.show_findings(self._maker.findings)

    @property
    def draft(self) -> LessonDraft | None:
        return self._proposed and self._proposed.edited(self._edits)

    @property
    def _step(self) -> DraftStep | None:
        return chosen_in(self.steps, self.draft.steps if self.draft else ())

    def take(self, material: Material) -> None:
        """Edits are kept for each step whose block the chat still has."""
        old = self._material.document.chat if self._material else Chat()
        new = material.document.chat

        def stands(node: int) -> bool:
            both = node < min(len(old.nodes), len(new.nodes))
            return both and old.nodes[node].block is new.nodes[node].block

        self._edits = {key: e for key, e in self._edits.items() if stands(key[0] if key else 0)}
        if not stands(0):
            self._shelf = Shelf()
            self.notes.setChecked(False)
        self._material = replace(material, with_notes=self.notes.isChecked())
        self.notes.setVisible(material.has_private_notes)
        self._proposed = self.saved = self._findings = None
        self.form.preview.findings = {}
        self.steps.clear()
        self._stop()
        with self._reporting():
            earlier, self._maker = self._maker, make.Maker(self._material, self._host.opener)
            if earlier:
                self._maker.go_on_from(earlier)
            self._run(tr("Going through the chat"), make.Maker.draft, self._show_draft)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Holds the window open once, if closing it would lose what the teacher wrote."""
        closes = watched is self._window and event.type() == QEvent.Type.Close
        if not (closes and self._unsaved and self._edits):
            return super().eventFilter(watched, event)
        self._unsaved = False
        self._host.dispatch(Notify(Notice(_UNSAVED())))
        event.ignore()
        return True

    def _choose_notes(self) -> None:
        if self._material:
            self.take(self._material)

    def _run(self, doing: str, task: Callable[[make.Maker], T], then: Callable[[T], None]) -> None:
        def work(tell: Emit, maker: make.Maker) -> T:
            maker.tell = tell
            return task(maker)

        def done(result: T) -> None:
            self._stop()
            then(result)

        assert self._maker
        self._stop()
        if not self._host.state.why.suspended:
            self._has_the_turn = True
            self._host.dispatch(SuspendProbes(True))
        self._maker.take_findings(self._host.state.why.findings)
        self.work.start(
            work, self._maker, done=done, failed=self._fail, heard=self._show, on_thread=True
        )
        self._show(RunProgress(0, 0, doing))

    def _stop(self) -> None:
        self.work.cancel(wait=True)
        if self._maker and self._has_the_turn:
            self._has_the_turn = False
            self._host.dispatch(ResumeWith(self._maker.findings))
        self._show(None)

    def _fail(self, refusal: Refusal) -> None:
        self._stop()
        self.status.say(str(refusal), "cut")

    def _show(self, progress: RunProgress | None) -> None:
        ready = progress is None and self._proposed is not None
        for part in (*self._needing_a_draft, *self._ways_out):
            part.setEnabled(ready)
        self.form.setVisible(self._proposed is not None)
        self.speaker_notes.setVisible(bool(self.draft and any(s.notes for s in self.draft.kept)))
        self.bar.setVisible(progress is not None)
        self.stop.setVisible(progress is not None)
        if progress:
            self.bar.show_count(progress.index, progress.steps)
        remarks = sentences(*self._proposed.remarks) if self._proposed else ""
        self.status.say(f"{progress}…" if progress else remarks, "muted" if progress else "")

    def _show_draft(self, proposed: LessonDraft) -> None:
        self._proposed, draft = proposed, proposed.edited(self._edits)
        self.title.setText(draft.title)
        self.summary.setText(draft.summary)
        with QSignalBlocker(self.steps):
            for step in draft.steps:
                ticked = Qt.CheckState.Unchecked if step.removed else Qt.CheckState.Checked
                QTreeWidgetItem(self.steps).setCheckState(0, ticked)
            QTreeWidgetItem(self.steps, [tr("Last page: explain it back")])
        self._name_steps(draft)
        self._show(None)
        self.steps.setCurrentIndex(self.steps.model().index(0, 0))
        self.title.setFocus()
        self.title.selectAll()

    def _name_steps(self, draft: LessonDraft) -> None:
        number = 0
        with QSignalBlocker(self.steps):
            for at, step in enumerate(draft.steps):
                number += not step.removed
                if item := self.steps.topLevelItem(at):
                    item.setText(0, step.title if step.removed else f"{number}. {step.title}")
                    item.setToolTip(0, tooltip(step.title))
                    font = item.font(0)
                    font.setStrikeOut(step.removed)
                    item.setFont(0, font)

    def _show_step(self) -> None:
        if draft := self.draft:
            self.form.show_step(draft, self._step)

    def _tick(self, item: QTreeWidgetItem) -> None:
        assert self.draft
        at, removed = self.steps.indexOfTopLevelItem(item), item.checkState(0).value == 0
        step = self.draft.steps[at]
        self._change(step.moment.key, "removed", removed)
        is_read_later = any(not later.removed for later in self.draft.steps[at:])
        if removed and is_read_later and step.moment.kind in ("turn", "filler", "written"):
            self.status.say(_STAYS(), "muted")

    def _change_step(self, field: str, value: Any) -> None:
        self._change(self._step.moment.key if self._step else None, field, value)

    def _change(self, key: MomentKey | None, field: str, value: Any) -> None:
        self._edits.setdefault(key, {})[field] = value
        self.saved, self._unsaved = None, True
        if draft := self.draft:
            self._show(None)
            self._name_steps(draft)
            self.form.redraw(draft, self._step)

    def _saving(self, then: Callable[[Lesson], None] | None) -> None:
        """Whatever is done with the lesson, it is first recorded, checked and saved."""

        def done(path: Path, draft: LessonDraft) -> None:
            self.saved = lesson = self._shelf.keep(path)
            self._unsaved = False
            claims = sum(len(step.checks) for step in draft.kept)
            held = tr_count("{count:,} claim held.", "{count:,} claims held.", claims)
            # Translators: Learn is a menu.
            where = tr("It is saved as {path}, and listed under Learn.", path=path)
            self.status.say(sentences(held, where), "hint")
            if then:
                then(lesson)

        if self.saved and then and self.saved.path.exists():
            then(self.saved)
        elif draft := self.draft:
            with self._reporting():
                draft.check()
                path = self._shelf.path_for(draft.title)
                self._run(
                    tr("Going through the chat"),
                    lambda maker: maker.save(path, self._edits),
                    lambda made: done(path, made[0]),
                )

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except Refusal as refusal:
            self._fail(refusal)

    def _go_on_stage(self, lesson: Lesson) -> None:
        """It plays the recording, which is what the teacher saw, and comes back here after."""
        with self._reporting():
            self._present(lesson, True).left.connect(self._come_back)
            self.hide()

    def _come_back(self) -> None:
        if self._window.isVisible():  # the stage also closes when the program ends
            self.open()

    def _saving_as(
        self, title: str, kind: str, suffix: str, write: Callable[[Path, Lesson], None]
    ) -> None:
        """The name is asked for first, so that nobody has to wait for the recording to give it."""
        assert self.draft
        with self._reporting():
            self.draft.check()
            where = self._suggest(suffix, self._shelf.path_for(self.draft.title).stem)
            kinds = f"{kind} (*{suffix})"
            ask_for_file(self, title, kinds, lambda path: self._saving(partial(write, path)), where)

    def _save_a_copy(self) -> None:
        def write(path: Path, lesson: Lesson) -> None:
            with self._reporting():
                recording = library.recording_beside(path)
                if recording.exists() and not path.exists():  # the dialog asked only about the one
                    raise Refusal(
                        tr("{file} already exists there. Choose another name.", file=recording.name)
                    )
                make.copy(lesson, path, self.speaker_notes.isChecked())
                names = {"lesson": path.name, "recording": recording.name}
                self.status.say(
                    tr("Saved {lesson} and {recording}. Hand out both.", **names), "hint"
                )

        self._saving_as(tr("Save a copy"), tr("Lessons"), ".toml", write)

    def _export(self) -> None:
        def write(path: Path, lesson: Lesson) -> None:
            def done(remark: str) -> None:
                self.status.say(sentences(tr("Exported {path}.", path=path), remark), "hint")

            self._run(
                tr("Making the page"), lambda _: lesson_page.export_lesson(lesson, path), done
            )

        self._saving_as(tr("Export the lesson"), tr("Web page"), lesson_page.SUFFIX, write)
