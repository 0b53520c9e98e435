"""Writes a course: the chosen lessons as one page, or as a SCORM package."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from willviz.core.blocks import encodable
from willviz.core.errors import Refusal
from willviz.core.language import Language, current, series, tr, tr_count
from willviz.core.units import megabytes
from willviz.exports.course import scorm
from willviz.exports.course.chapter import Chapter
from willviz.exports.course.page import CoursePage
from willviz.lessons.format import library
from willviz.storage import originals
from willviz.storage.writing import write_atomically

PAGE, PACKAGE = ".html", ".zip"
MOST_BYTES = 5_000_000


@dataclass(frozen=True)
class CourseProgress:
    done: int
    lessons: int
    doing: str


@dataclass(frozen=True)
class WrittenCourse:
    names: list[str]
    remarks: list[str]  # what the teacher should know about it


def export_course(
    tell: Callable[[CourseProgress], None],
    wanted: Sequence[str | Path],
    path: Path,
    title: str = "",
    notes: bool = False,
    force: bool = False,
    language: Language | None = None,
) -> WrittenCourse:
    """Writes the file whole or not at all. The speaker's notes are left out unless `notes` is set.

    With nothing `wanted`, it takes every lesson but the talk, and leaves out one of the teacher's
    own that can't be played. It replaces an archive of another kind only with `force`. A
    `language` is only the page's: what is told, returned or refused is in the caller's.
    """
    if (suffix := path.suffix.lower()) not in (PAGE, ".htm", PACKAGE):
        raise Refusal(
            tr(
                "Can't write a course to {file}: the name must end in {page}, or in"
                " {package} for a SCORM package.",
                file=path.name or path,
                page=PAGE,
                package=PACKAGE,
            )
        )
    originals.check(path, force or suffix != PACKAGE or scorm.is_package(path))
    chapters, remarks = _chapters(tell, wanted, language := language or current())
    tell(CourseProgress(len(chapters), len(chapters), tr("Writing {file}", file=path.name)))
    title = encodable(title).strip()
    page = CoursePage(title, chapters, "scorm" if suffix == PACKAGE else "course", notes, language)
    if suffix == PACKAGE:
        scorm.require_room(page)
    if (fitted := page.within(MOST_BYTES)) is None:
        raise Refusal(
            tr(
                "These lessons are too long for one page of {size}. Choose fewer.",
                size=megabytes(MOST_BYTES),
            )
        )
    html, sacrifice = fitted
    write_atomically(path, scorm.package(page, html) if suffix == PACKAGE else html)
    if sacrifice:
        remarks.append(sacrifice)
    return WrittenCourse([chapter.lesson.name for chapter in chapters], remarks)


def _chapters(
    tell: Callable[[CourseProgress], None], wanted: Sequence[str | Path], language: Language
) -> tuple[list[Chapter], list[str]]:
    # A name that is wrong is refused before any lesson is played.
    files = list(dict.fromkeys(library.find(each).path for each in wanted))
    own = () if wanted else library.own()
    if not wanted:
        files = [each.path for each in library.lessons() if each.name != library.TALK] + [*own]
    chapters: dict[str, Chapter] = {}
    remarks = []
    for done, file in enumerate(files):
        try:
            lesson = library.find(file)
            tell(CourseProgress(done, len(files), tr("Playing “{lesson}”", lesson=lesson.title)))
            if other := chapters.get(lesson.name):
                raise Refusal(
                    tr(
                        "{first} and {second} are both called {name}. Rename one.",
                        first=other.lesson.path,
                        second=file,
                        name=lesson.name,
                    )
                )
            chapters[lesson.name] = chapter = Chapter.of(lesson, language)
        except Refusal as refusal:
            if file not in own:
                raise
            remarks.append(tr("{file} was left out. {reason}", file=file.name, reason=refusal))
            continue
        if chapter.failed:
            remarks.append(
                tr_count(
                    "A claim doesn't hold in step {steps} of {lesson}, and the page says so.",
                    "A claim doesn't hold in steps {steps} of {lesson}, and the page says so.",
                    len(chapter.failed),
                    steps=series(map(str, chapter.failed)),
                    lesson=lesson.name,
                )
            )
    return list(chapters.values()), remarks
