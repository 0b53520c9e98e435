"""A lesson as one web page, made from its recording: a course of one lesson, with no index."""

from pathlib import Path

from willviz.core.errors import Refusal
from willviz.core.units import megabytes
from willviz.exports.course.chapter import Chapter
from willviz.exports.course.page import CoursePage
from willviz.lessons.format.lesson import Lesson
from willviz.storage.writing import write_atomically

SUFFIX = ".html"
MOST_BYTES = 2_000_000


def export_lesson(lesson: Lesson, path: Path, notes: bool = False) -> str:
    """Writes the page whole or not at all. Returns what the user should know about it, or "".

    The speaker's notes are left out unless `notes` is set.
    """
    if path.suffix.lower() not in (SUFFIX, ".htm"):
        raise Refusal(f"Can't export to {path.name or path}: the name must end in {SUFFIX}.")
    chapter = Chapter.of(lesson)
    if (fitted := CoursePage(lesson.title, [chapter], "lesson", notes).within(MOST_BYTES)) is None:
        raise Refusal(
            f"{lesson.name} is too long for a page of {megabytes(MOST_BYTES)}. Split it into two"
            " lessons."
        )
    html, remark = fitted
    if steps := ", ".join(map(str, chapter.failed)):
        remark += f" A claim doesn't hold in step {steps}, and the page says so."
    write_atomically(path, html)
    return remark.strip()
