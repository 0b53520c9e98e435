"""A lesson as one web page, made from its recording: a course of one lesson, with no index."""

from pathlib import Path

from willviz.core.errors import Refusal
from willviz.core.language import Language, current, sentences, series, tr, tr_count
from willviz.core.units import megabytes
from willviz.exports import wrong_suffix
from willviz.exports.course.chapter import Chapter
from willviz.exports.course.page import CoursePage
from willviz.lessons.format.lesson import Lesson
from willviz.storage.writing import write_atomically

SUFFIX = ".html"
MOST_BYTES = 2_000_000


def export_lesson(
    lesson: Lesson, path: Path, notes: bool = False, language: Language | None = None
) -> str:
    """Writes the page whole or not at all. Returns what the user should know about it, or "".

    The speaker's notes are left out unless `notes` is set. A `language` is only the page's: what
    is returned or refused is in the caller's.
    """
    if path.suffix.lower() not in (SUFFIX, ".htm"):
        raise wrong_suffix(path, SUFFIX)
    chapter = Chapter.of(lesson, language := language or current())
    if (fitted := CoursePage("", [chapter], "lesson", notes, language).within(MOST_BYTES)) is None:
        raise Refusal(
            tr(
                "{lesson} is too long for a page of {size}. Split it into two lessons.",
                lesson=lesson.name,
                size=megabytes(MOST_BYTES),
            )
        )
    html, remark = fitted
    if chapter.failed:
        failure = tr_count(
            "A claim doesn't hold in step {steps}, and the page says so.",
            "A claim doesn't hold in steps {steps}, and the page says so.",
            len(chapter.failed),
            steps=series(map(str, chapter.failed)),
        )
        remark = sentences(remark, failure)
    write_atomically(path, html)
    return remark
