"""Writes a course: the chosen lessons as one page, or as a SCORM package."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from willviz.core.blocks import encodable
from willviz.core.errors import Refusal
from willviz.core.units import megabytes
from willviz.exports.course import scorm
from willviz.exports.course.chapter import Chapter
from willviz.exports.course.page import CoursePage
from willviz.lessons.format import library
from willviz.storage import originals
from willviz.storage.writing import write_atomically

PAGE, PACKAGE = ".html", ".zip"
MOST_BYTES = 5_000_000
TITLE = "Why a chatbot forgets"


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
    title: str = TITLE,
    notes: bool = False,
    force: bool = False,
) -> WrittenCourse:
    """Writes the file whole or not at all. The speaker's notes are left out unless `notes` is set.

    With nothing `wanted`, it takes every lesson but the talk, and leaves out one of the teacher's
    own that can't be played. It replaces an archive of another kind only with `force`.
    """
    if (suffix := path.suffix.lower()) not in (PAGE, ".htm", PACKAGE):
        raise Refusal(
            f"Can't write a course to {path.name or path}: the name must end in {PAGE}, or in"
            f" {PACKAGE} for a SCORM package."
        )
    originals.check(path, force or suffix != PACKAGE or scorm.is_package(path))
    chapters, remarks = _chapters(tell, wanted)
    tell(CourseProgress(len(chapters), len(chapters), f"Writing {path.name}"))
    title = encodable(title).strip() or TITLE
    page = CoursePage(title, chapters, "scorm" if suffix == PACKAGE else "course", notes)
    if suffix == PACKAGE:
        scorm.require_room(page)
    if (fitted := page.within(MOST_BYTES)) is None:
        raise Refusal(
            f"These lessons are too long for one page of {megabytes(MOST_BYTES)}. Choose fewer."
        )
    html, sacrifice = fitted
    write_atomically(path, scorm.package(page, html) if suffix == PACKAGE else html)
    if sacrifice:
        remarks.append(sacrifice)
    return WrittenCourse([chapter.lesson.name for chapter in chapters], remarks)


def _chapters(
    tell: Callable[[CourseProgress], None], wanted: Sequence[str | Path]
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
            tell(CourseProgress(done, len(files), f"Playing “{lesson.title}”"))
            if other := chapters.get(lesson.name):
                raise Refusal(
                    f"{other.lesson.path} and {file} are both called {lesson.name}. Rename one."
                )
            chapters[lesson.name] = chapter = Chapter.of(lesson)
        except Refusal as refusal:
            if file not in own:
                raise
            remarks.append(f"{file.name} was left out. {refusal}")
            continue
        if steps := ", ".join(map(str, chapter.failed)):
            remarks.append(
                f"A claim doesn't hold in step {steps} of {lesson.name}, and the page says so."
            )
    return list(chapters.values()), remarks
