"""A class's answers as one table for a spreadsheet, with a row for each student."""

import re
from datetime import UTC
from pathlib import Path

from willviz.core.errors import Refusal
from willviz.core.language import ENGLISH, speaking, tr
from willviz.exports.table import as_text, csv_of
from willviz.lessons.answers.gather import Asked, ClassAnswers, Student, guesses_of
from willviz.storage.writing import write_atomically

SUFFIX = ".csv"
_HEADER = ("student", "files", "saved", "lessons_done", "guesses", "right")
# A spreadsheet that expects semicolons starts a new cell at each of these, even inside quotes.
_FORMULA_AFTER_A_BREAK = re.compile(r'([;\t\n][ "]*)(?=[=+\-@])')


def require_csv(path: Path) -> None:
    if path.suffix.lower() != SUFFIX:
        raise Refusal(
            tr(
                "Can't write the table to {file}: the name must end in {suffix}.",
                file=path.name or path,
                suffix=SUFFIX,
            )
        )


def write_table(answers: ClassAnswers, path: Path) -> None:
    require_csv(path)
    with speaking(ENGLISH):
        questions = [_text(f"{asked.place}: {asked.question}") for asked in answers.questions]
    rows: list[list[object]] = [[*_HEADER, *questions]]
    rows += [_row(student, answers.questions) for student in answers.students]
    write_atomically(path, csv_of(rows, quotes_all_text=True).encode("utf-8", "replace"))


def _row(student: Student, questions: list[Asked]) -> list[object]:
    sheet = student.sheet
    said = {Asked.ending(each): each.explanation.text for each in sheet.lessons if each.explanation}
    for asked, guess in guesses_of(sheet).items():
        if guess.guess:
            said[asked] = guess.choices[guess.guess - 1]
    saved = sheet.saved.astimezone(UTC).strftime("%Y-%m-%d %H:%M UTC")
    return [
        *(_text(sheet.student), _text(", ".join(student.files)), saved),
        *(sheet.done, len(sheet.guesses), sheet.right),
        *(_text(said.get(asked, "")) for asked in questions),
    ]


def _text(text: str) -> str:
    """A word joiner, which doesn't show, stands before what could start a formula."""
    return _FORMULA_AFTER_A_BREAK.sub("\\1\u2060", as_text(text)) if text else ""
