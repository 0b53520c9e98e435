"""A lesson as one web page, made from its recording."""

from pathlib import Path

from willviz.core.errors import Refusal
from willviz.core.units import megabytes
from willviz.exports.web.document import document
from willviz.exports.web.steps import SCRIPTS, STYLES, Surround, lesson_steps
from willviz.exports.web.views import Fullness, Views
from willviz.lessons.format.lesson import Lesson
from willviz.lessons.rehearsal.tour import tour
from willviz.storage.writing import write_atomically

SUFFIX = ".html"
MOST_BYTES = 2_000_000
# What a page gives up, in this order, to stay within its size.
_FULLNESS = {
    Fullness(): "",
    Fullness(5, 4): "each token lists five candidates, and a fold opens to four blocks",
    Fullness(0, 0): "only one token of each reply lists its candidates, and folds don't open",
}


def export_lesson(lesson: Lesson, path: Path, notes: bool = False) -> str:
    """Writes the page whole or not at all. Returns what the user should know about it, or "".

    The speaker's notes are left out unless `notes` is set.
    """
    if path.suffix.lower() not in (SUFFIX, ".htm"):
        raise Refusal(f"Can't export to {path.name or path}: the name must end in {SUFFIX}.")
    visits, report = tour(lesson)
    limit, remarks = megabytes(MOST_BYTES), []
    for fullness, sacrifice in _FULLNESS.items():
        body = lesson_steps(lesson, visits, Views(fullness), notes, Surround("Start again"))
        page = document(lesson.title, body, STYLES, [*SCRIPTS, "lesson"])
        data = page.encode("utf-8", "replace")
        if len(data) < MOST_BYTES:
            if sacrifice:
                remarks.append(f"To keep the page under {limit}, {sacrifice}.")
            break
    else:
        raise Refusal(
            f"{lesson.name} is too long for a page of {limit}. Split it into two lessons."
        )
    if failed := [str(number) for number, step in enumerate(report.steps, 1) if not step.held]:
        remarks.append(f"A claim doesn't hold in step {', '.join(failed)}, and the page says so.")
    write_atomically(path, data)
    return " ".join(remarks)
