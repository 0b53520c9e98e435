"""Chooses the lessons of a course, and writes it in a process of its own."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QTreeWidgetItem, QWidget

from willviz.core.errors import Refusal
from willviz.exports.course.export import (
    PACKAGE,
    PAGE,
    TITLE,
    CourseProgress,
    WrittenCourse,
    export_course,
)
from willviz.lessons.format import library
from willviz.lessons.format.lesson import Lesson
from willviz.lessons.player.answer_source import is_recorded
from willviz.ui.dialogs.dialog import Dialog, Suggest, ask_for_file, table
from willviz.ui.lessons.library_dialog import every_lesson
from willviz.ui.widgets.controls import ProgressBar, Text, button, fill, heading, row
from willviz.worker.jobs import Job
from willviz.worker.mailbox import Post

_SENTENCE = (
    "One page for phones and laptops, which works offline and keeps each student's answers."
    " A SCORM package is the same page for a learning system."
)
_TICKS = {True: Qt.CheckState.Checked, False: Qt.CheckState.Unchecked}


class CourseDialog(Dialog):
    def __init__(self, parent: QWidget, post: Post, suggest: Suggest, notes: bool) -> None:
        super().__init__(parent, "Export a course", _SENTENCE, 680)
        self.resize(680, 560)
        self._suggest, self._notes, self._job = suggest, notes, Job(post)
        self._rows: dict[Path, QTreeWidgetItem] = {}
        self.title = QLineEdit(TITLE, maxLength=200)
        self.title.setAccessibleName("Title")
        self.table = table("Lessons", {"Lesson": 470, "Takes": 140})
        self.table.setObjectName("lessons")
        self.about, self.bar = Text(), ProgressBar("Writing the course")
        self.every = button("Tick all", partial(self._tick_all, True), "small")
        self.none = button("Tick none", partial(self._tick_all, False), "small")
        self.add = button("Add a lesson file…", self._browse, "small")
        self.stop = button("Stop", self._stop)
        self.package = button("SCORM package…", partial(self._ask_where, PACKAGE, "SCORM package"))
        self.page = button("Web page…", partial(self._ask_where, PAGE, "Web page"), "primary")
        fill(self.body, row(heading("Title", 13), self.title), self.table)
        fill(self.body, row(self.every, self.none, self.add, None), self.about, self.bar)
        close = button("Close", self.reject)
        fill(self.body, row(None, self.stop, close, self.package, self.page))
        for entry in every_lesson():
            if isinstance(entry, tuple):
                QTreeWidgetItem(self.table, [entry[0].name, "has a mistake"]).setDisabled(True)
            else:
                self._list(entry, entry.name != library.TALK)
        self.table.itemChanged.connect(self._count)
        self.finished.connect(lambda: self._job.cancel())
        self._count()

    def _list(self, lesson: Lesson, ticked: bool) -> None:
        recorded = is_recorded(lesson)
        if lesson.path not in self._rows:
            takes = f"{lesson.minutes} min" if recorded else "isn't recorded"
            self._rows[lesson.path] = QTreeWidgetItem(self.table, [lesson.numbered, takes])
        self._rows[lesson.path].setDisabled(not recorded)
        self._rows[lesson.path].setCheckState(0, _TICKS[ticked and recorded])

    @property
    def _chosen(self) -> list[Path]:
        return [path for path, item in self._rows.items() if item.checkState(0) == _TICKS[True]]

    def _tick_all(self, ticked: bool) -> None:
        for item in self._rows.values():
            item.setCheckState(0, _TICKS[ticked and not item.isDisabled()])

    def _browse(self) -> None:
        def add(path: Path) -> None:
            try:
                self._list(lesson := library.find(path), True)
            except Refusal as refusal:
                self._say(str(refusal), "cut")
            else:
                self.table.scrollToItem(self._rows[lesson.path])

        ask_for_file(self, "Add a lesson", "Lessons (*.toml)", add)

    def _count(self) -> None:
        notes = " The speaker's notes are included." if self._notes else ""
        self._say(f"Lessons chosen: {len(self._chosen)}.{notes}", "muted")

    def _say(self, text: str, tone: str) -> None:
        working = self._job.running
        self.about.say(text, tone)
        for part in (self.bar, self.stop):
            part.setVisible(working)
        for control in (self.title, self.table, self.every, self.none, self.add):
            control.setEnabled(not working)
        for way in (self.page, self.package):
            way.setEnabled(bool(self._chosen) and not working)

    def _ask_where(self, suffix: str, kind: str) -> None:
        where = self._suggest(suffix, self.title.text().strip() or TITLE)
        ask_for_file(self, "Export the course", f"{kind} (*{suffix})", self._write, where)

    def _write(self, path: Path) -> None:
        def heard(news: CourseProgress) -> None:
            self.bar.show_count(news.done, news.lessons + 1)
            self._say(f"{news.doing}…", "muted")

        def done(made: WrittenCourse) -> None:
            self._say(" ".join([f"Exported {path}.", *made.remarks]), "hint")

        # The file dialog has already asked whether to replace a file.
        order = (self._chosen, path, self.title.text(), self._notes, True)
        self._job.start(export_course, *order, done=done, failed=self._refused, heard=heard)
        self.bar.show_count(0, 0)
        self._say("Starting…", "muted")
        self.stop.setFocus()

    def _refused(self, refusal: Refusal) -> None:
        self._say(str(refusal), "cut")

    def _stop(self) -> None:
        self._job.cancel()
        self._say("Stopped.", "muted")
