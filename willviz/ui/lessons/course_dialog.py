"""Chooses the lessons of a course, and writes it in a process of its own."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QLocale, Qt
from PySide6.QtWidgets import QComboBox, QLineEdit, QTreeWidgetItem, QWidget

from willviz.core.errors import Refusal
from willviz.core.language import Language, Later, current, sentences, speaking, tr, tr_as
from willviz.exports.course.export import (
    PACKAGE,
    PAGE,
    CourseProgress,
    WrittenCourse,
    export_course,
)
from willviz.exports.course.page import TITLE
from willviz.lessons.format import library
from willviz.lessons.format.lesson import Lesson
from willviz.lessons.player.answer_source import is_recorded
from willviz.storage.languages import credits, shelf
from willviz.ui.dialogs.dialog import Dialog, Suggest, ask_for_file, table
from willviz.ui.dialogs.language_choice import language_name
from willviz.ui.lessons.library_dialog import every_lesson
from willviz.ui.widgets.controls import ProgressBar, Text, button, fill, heading, row
from willviz.worker.jobs import Job
from willviz.worker.mailbox import Post

_SENTENCE = Later(
    "One page for phones and laptops, which works offline and keeps each student's answers."
    " A SCORM package is the same page for a learning system."
)
_TICKS = {True: Qt.CheckState.Checked, False: Qt.CheckState.Unchecked}


def _export(
    tell: Callable[[CourseProgress], None],
    lessons: list[Path],
    path: Path,
    title: str,
    notes: bool,
    code: str,
    tag: str,
) -> WrittenCourse:
    # The file dialog has already asked whether to replace a file.
    return export_course(tell, lessons, path, title, notes, True, shelf.load(code, tag))


class CourseDialog(Dialog):
    def __init__(self, parent: QWidget, post: Post, suggest: Suggest, notes: bool) -> None:
        super().__init__(parent, tr("Export a course"), _SENTENCE(), 680)
        self.resize(680, 560)
        self._suggest, self._notes, self._job = suggest, notes, Job(post)
        self._rows: dict[Path, QTreeWidgetItem] = {}
        self.title, self.language = QLineEdit(maxLength=200), QComboBox()
        self.title.setAccessibleName(title := tr_as("of a course", "Title"))
        self.language.setAccessibleName(language := tr("Language"))
        for code in shelf.codes():
            self.language.addItem(language_name(credits.of(code)), code)
        self.language.setCurrentIndex(self.language.findData(current().code))
        self.language.currentIndexChanged.connect(self._choose_language)
        self._choose_language()
        self.table = table(
            tr("Lessons"), {tr("Lesson"): 470, tr_as("column of minutes", "Takes"): 140}
        )
        self.table.setObjectName("lessons")
        self.about, self.bar = Text(), ProgressBar(tr("Writing the course"))
        self.every = button(tr("Tick all"), partial(self._tick_all, True), "small")
        self.none = button(tr("Tick none"), partial(self._tick_all, False), "small")
        self.add = button(tr("Add a lesson file…"), self._browse, "small")
        self.stop = button(tr("Stop"), self._stop)
        self.package = button(
            tr("SCORM package…"), partial(self._ask_where, PACKAGE, tr("SCORM package"))
        )
        self.page = button(
            tr("Web page…"), partial(self._ask_where, PAGE, tr("Web page")), "primary"
        )
        fill(
            self.body,
            row(heading(title, 13), self.title, heading(language, 13), self.language),
            self.table,
        )
        fill(self.body, row(self.every, self.none, self.add, None), self.about, self.bar)
        close = button(tr("Close"), self.reject)
        fill(self.body, row(None, self.stop, close, self.package, self.page))
        for entry in every_lesson():
            if isinstance(entry, tuple):
                QTreeWidgetItem(
                    self.table, [entry[0].name, tr_as("of a lesson", "has a mistake")]
                ).setDisabled(True)
            else:
                self._list(entry, entry.name != library.TALK)
        self.table.itemChanged.connect(self._count)
        self.finished.connect(lambda: self._job.cancel())
        self._count()

    def _choose_language(self) -> None:
        code = self.language.currentData()
        self._language: Language = current()
        if code != current().code:
            self._language = shelf.choose(code, QLocale.system().uiLanguages())
        with speaking(self._language):
            self.title.setPlaceholderText(TITLE())

    def _list(self, lesson: Lesson, ticked: bool) -> None:
        recorded = is_recorded(lesson)
        if lesson.path not in self._rows:
            takes = (
                tr("{minutes} min", minutes=lesson.minutes)
                if recorded
                else tr_as("of a lesson", "isn't recorded")
            )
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

        ask_for_file(self, tr("Add a lesson"), f"{tr('Lessons')} (*.toml)", add)

    def _count(self) -> None:
        chosen = tr("Lessons chosen: {lessons}.", lessons=len(self._chosen))
        notes = tr("The speaker's notes are included.") if self._notes else ""
        self._say(sentences(chosen, notes), "muted")

    def _say(self, text: str, tone: str) -> None:
        working = self._job.running
        self.about.say(text, tone)
        for part in (self.bar, self.stop):
            part.setVisible(working)
        for control in (self.title, self.language, self.table, self.every, self.none, self.add):
            control.setEnabled(not working)
        for way in (self.page, self.package):
            way.setEnabled(bool(self._chosen) and not working)

    def _ask_where(self, suffix: str, kind: str) -> None:
        where = self._suggest(suffix, self.title.text().strip() or self.title.placeholderText())
        ask_for_file(self, tr("Export the course"), f"{kind} (*{suffix})", self._write, where)

    def _write(self, path: Path) -> None:
        def heard(news: CourseProgress) -> None:
            self.bar.show_count(news.done, news.lessons + 1)
            self._say(f"{news.doing}…", "muted")

        def done(made: WrittenCourse) -> None:
            self._say(sentences(tr("Exported {file}.", file=path), *made.remarks), "hint")

        order = (self._chosen, path, self.title.text(), self._notes)
        language = (self._language.code, self._language.tag)
        self._job.start(_export, *order, *language, done=done, failed=self._refused, heard=heard)
        self.bar.show_count(0, 0)
        self._say(tr("Starting…"), "muted")
        self.stop.setFocus()

    def _refused(self, refusal: Refusal) -> None:
        self._say(str(refusal), "cut")

    def _stop(self) -> None:
        self._job.cancel()
        self._say(tr("Stopped."), "muted")
