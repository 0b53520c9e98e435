"""The answers that a class handed in: how it guessed, each student's own, and the table."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QBoxLayout, QFileDialog, QStackedWidget, QTreeWidgetItem, QWidget

from willviz.core.errors import Refusal
from willviz.core.language import Later, sentences, series, tr, tr_as
from willviz.exports.class_table import SUFFIX, write_table
from willviz.lessons.answers.gather import ClassAnswers, GatherProgress, Poll, gather
from willviz.lessons.answers.sheet import in_words
from willviz.ui.dialogs.dialog import Dialog, Suggest, ask_for_file, table
from willviz.ui.lessons.library_dialog import fit_columns
from willviz.ui.widgets.controls import (
    ProgressBar,
    Stretch,
    Text,
    button,
    column,
    fill,
    holder,
    row,
    scrolling,
)
from willviz.ui.widgets.text_boxes import TextBox
from willviz.worker.jobs import Emit, Job, sparingly
from willviz.worker.mailbox import Post

_SENTENCE = Later("Put the files that your students handed in into one folder, and choose it.")
_MOST_POLLS = 300  # each is several widgets
_NO_GUESSES = Later("Nobody has made a guess.")


def _gather(emit: Emit, folder: Path) -> ClassAnswers:
    return gather(sparingly(emit), [folder])


class ClassDialog(Dialog):
    def __init__(self, parent: QWidget, post: Post, suggest: Suggest) -> None:
        super().__init__(parent, tr("Students' answers"), _SENTENCE(), 760)
        self.resize(920, 600)
        self._suggest, self._job = suggest, Job(post)
        self._answers: ClassAnswers | None = None
        self.students = table(
            tr("Students"),
            {
                tr("Student"): 170,
                tr_as("how many lessons", "Done"): 48,
                tr_as("how many guesses", "Right"): 62,
            },
        )
        self.students.setFixedWidth(320)
        fit_columns(self.students)
        self.students.currentItemChanged.connect(self._show_choice)
        self.polls = scrolling(tr("How the class guessed"), column())
        self.own, self.skipped = TextBox(tr("The student's answers")), TextBox(tr("Skipped files"))
        self._pages = QStackedWidget()
        self._pages.addWidget(self.polls)
        self._pages.addWidget(self.own)
        for box in (self.own, self.skipped):
            box.setReadOnly(True)
        self.skipped.setFixedHeight(84)
        self.skipped.hide()
        self.about, self.bar = Text(), ProgressBar(tr("Reading the files"))
        self.choose = button(tr("Choose a folder…"), self.ask_for_folder)
        self.stop = button(tr("Stop"), self._stop)
        self.save = button(tr("Save the table…"), self._ask_where, "primary")
        fill(self.body, Stretch(row(self.students, self._pages, spacing=14)), self.skipped)
        buttons = row(self.choose, self.stop, None, button(tr("Close"), self.reject), self.save)
        fill(self.body, self.about, self.bar, buttons)
        self.finished.connect(lambda: self._job.cancel())
        self._say("", "muted")

    def ask_for_folder(self) -> None:
        dialog = QFileDialog(self, tr("Choose the folder of answers"))
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setFileMode(QFileDialog.FileMode.Directory)
        dialog.fileSelected.connect(lambda name: self._read(Path(name)))
        dialog.open()

    def _say(self, text: str, tone: str) -> None:
        working = self._job.running
        self.about.say(text, tone)
        for part in (self.bar, self.stop):
            part.setVisible(working)
        self.save.setEnabled(bool(self._answers and self._answers.students) and not working)

    def _read(self, folder: Path) -> None:
        def heard(news: GatherProgress) -> None:
            self.bar.show_count(news.done, news.files)

        self._job.start(_gather, folder, done=self._list, failed=self._refused, heard=heard)
        self.bar.show_count(0, 0)
        self._say(tr("Reading {folder}…", folder=folder), "muted")

    def _refused(self, refusal: Refusal) -> None:
        self._say(str(refusal), "cut")

    def _stop(self) -> None:
        self._job.cancel()
        self._say(tr("Stopped."), "muted")

    def _list(self, answers: ClassAnswers) -> None:
        self.students.clear()
        self._answers = answers
        everybody = QTreeWidgetItem(self.students, [tr("The whole class")])
        for student in answers.students:
            sheet, name = student.sheet, " ".join(student.label.split())
            QTreeWidgetItem(self.students, [name, str(sheet.done), sheet.score])
        self.students.setCurrentItem(everybody)
        polls = column(*map(_poll, answers.polls[:_MOST_POLLS]), spacing=16, margins=(0, 0, 8, 0))
        if answers.polls[_MOST_POLLS:]:
            fill(
                polls,
                Text(
                    tr("These are the first {most} questions. The table has all.", most=_MOST_POLLS)
                ),
            )
        elif answers.students and not answers.polls:
            fill(polls, Text(_NO_GUESSES()))
        self.polls.setWidget(holder(fill(polls, None), "clear"))
        lines = (
            sentences(tr("Skipped {file}.", file=each.file), each.why) for each in answers.skipped
        )
        self.skipped.setPlainText("\n".join(lines))
        self.skipped.setVisible(bool(answers.skipped))
        if answers.students:
            counts = tr(
                "Students: {students:,}. Files skipped: {skipped:,}.",
                students=len(answers.students),
                skipped=len(answers.skipped),
            )
            self._say(counts, "muted")
        else:
            self._say(tr("No file of answers was found in that folder."), "cut")

    def _show_choice(self) -> None:
        at = self.students.currentIndex().row()
        self._pages.setCurrentWidget(self.own if at > 0 else self.polls)
        if at > 0 and self._answers:
            student = self._answers.students[at - 1]
            about = f"{student.label}\n{series(student.files)}\n{student.sheet.summary}"
            self.own.setPlainText(f"{about}\n\n{in_words(student.sheet)}")

    def _ask_where(self) -> None:
        where = self._suggest(SUFFIX, "answers")
        ask_for_file(self, tr("Save the table"), f"{tr('Table')} (*{SUFFIX})", self._save, where)

    def _save(self, path: Path) -> None:
        assert self._answers
        try:
            write_table(self._answers, path)
        except Refusal as refusal:
            self._refused(refusal)
        else:
            self._say(tr("Saved {path}.", path=path), "hint")


def _poll(poll: Poll) -> QBoxLayout:
    asked, total = poll.asked, sum(poll.counts)
    lines = column(Text(asked.place, 12, "muted"), Text(asked.question, 14, bold=True), spacing=3)
    for number, (choice, count) in enumerate(zip(asked.choices, poll.counts, strict=True), 1):
        bar, share = ProgressBar(choice), Text(tr("{number} of {total}", number=count, total=total))
        bar.show_count(count, max(total, 1))
        bar.setFixedWidth(140)
        share.setFixedWidth(84)
        words = (
            Text(tr("{choice} (right)", choice=choice), bold=True)
            if number == poll.answer
            else Text(choice)
        )
        fill(lines, row(bar, share, Stretch(words), spacing=8))
    return lines
