"""Reads the files that a class handed in, and counts how it guessed."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from willviz.core.blocks import encodable
from willviz.core.errors import Refusal
from willviz.core.language import tr
from willviz.lessons.answers import sheet as sheets
from willviz.lessons.answers.sheet import AnswerSheet, LessonAnswers
from willviz.storage.progress import Guess

MOST_FILES = 10_000


@dataclass(frozen=True)
class GatherProgress:
    done: int
    files: int


@dataclass(frozen=True)
class Skipped:
    file: str
    why: str


@dataclass(frozen=True)
class Student:
    sheet: AnswerSheet  # with the latest answers to each lesson, from all of the files
    files: tuple[str, ...]

    @property
    def label(self) -> str:
        return self.sheet.student.strip() or self.files[0]


@dataclass(frozen=True)
class Asked:
    """A question. One that was put in other words is another question."""

    lesson: str
    title: str  # with its number
    step: int | None  # None for the explanation that ends a lesson
    question: str
    choices: tuple[str, ...] = ()

    @classmethod
    def of(cls, lesson: LessonAnswers, guess: Guess) -> "Asked":
        return cls(lesson.name, lesson.numbered, guess.step, guess.question, tuple(guess.choices))

    @classmethod
    def ending(cls, lesson: LessonAnswers) -> "Asked":
        question = lesson.explanation.question if lesson.explanation else ""
        return cls(lesson.name, lesson.numbered, None, question)

    @property
    def place(self) -> str:
        if self.step:
            return tr("{lesson}, step {step}", lesson=self.title, step=self.step)
        # Translators: the heading of the explanation that a student typed at a lesson's end.
        return tr("{lesson}, explained", lesson=self.title)


@dataclass(frozen=True)
class Poll:
    asked: Asked  # in the user's language, where the table has it as the files do
    counts: tuple[int, ...]  # of the students who guessed each choice
    answer: int | None  # the right choice, from 1, if any student saw it come true


@dataclass(frozen=True)
class ClassAnswers:
    students: list[Student]
    questions: list[Asked]  # in the order of the lessons
    polls: list[Poll]
    skipped: list[Skipped]


def gather(
    tell: Callable[[GatherProgress], None], given: Sequence[Path], but: Path | None = None
) -> ClassAnswers:
    """`given` holds files, and folders to search at any depth. `but` is never read."""
    skipped: list[Skipped] = []
    found = list(islice(_files(given, skipped), MOST_FILES + 1))
    if len(found) > MOST_FILES:
        raise Refusal(
            tr("There are over {most:,} files. Choose a folder of answers only.", most=MOST_FILES)
        )
    seen = {os.path.realpath(but)} if but else set()
    by_student: dict[tuple[str, str], list[tuple[str, AnswerSheet]]] = {}
    for done, (path, name) in enumerate(found):
        tell(GatherProgress(done, len(found)))
        if (real := os.path.realpath(path)) in seen:
            continue
        seen.add(real)
        try:
            sheet = sheets.load(path)
        except Refusal as refusal:
            skipped.append(Skipped(name, encodable(str(refusal))))
        else:
            by_student.setdefault((sheet.sheet, sheet.student), []).append((name, sheet))
    students = [_student(files, skipped) for files in by_student.values()]
    students.sort(key=lambda student: student.label.casefold())
    questions = _questions(students)
    return ClassAnswers(students, questions, _polls(students, questions), skipped)


def _files(given: Sequence[Path], skipped: list[Skipped]) -> Iterator[tuple[Path, str]]:
    """Each with the name that the teacher knows it by. A folder's hidden files are left out."""

    def unreadable(error: OSError) -> None:
        why = tr("The folder can't be read: {reason}.", reason=str(error.strerror).lower())
        skipped.append(Skipped(encodable(str(error.filename)), why))

    for top in given:
        if not os.path.isdir(top):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
            yield top, encodable(str(top))
            continue
        for folder, folders, files in os.walk(top, onerror=unreadable):
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            for path in (Path(folder, name) for name in sorted(files) if not name.startswith(".")):
                yield path, encodable(str(path if given[1:] else path.relative_to(top)))


def _student(files: list[tuple[str, AnswerSheet]], skipped: list[Skipped]) -> Student:
    """A student who saved twice is counted once."""
    (newest, sheet), *older = sorted(files, key=lambda file: file[1].saved, reverse=True)
    lessons, used = {(each.name, each.title): each for each in sheet.lessons}, [newest]
    for name, earlier in older:
        more = {(each.name, each.title): each for each in earlier.lessons}
        if more.keys() - lessons.keys():
            lessons = more | lessons
            used.append(name)
        else:
            why = tr("The same student saved {file}, which counts instead.", file=newest)
            skipped.append(Skipped(name, why))
    return Student(sheet.model_copy(update={"lessons": list(lessons.values())}), tuple(used))


def _questions(students: list[Student]) -> list[Asked]:
    lessons = [lesson for student in students for lesson in student.sheet.lessons]
    lessons.sort(key=lambda lesson: (lesson.number is None, lesson.number, lesson.title))
    ranks: dict[tuple[str, str], int] = {}
    found: dict[Asked, int] = {}
    for lesson in lessons:
        rank = ranks.setdefault((lesson.name, lesson.title), len(ranks))
        found |= {Asked.of(lesson, guess): rank for guess in lesson.guesses}
        if lesson.explanation:
            found[Asked.ending(lesson)] = rank
    return sorted(found, key=lambda asked: (found[asked], asked.step is None, asked.step))


def _polls(students: list[Student], questions: list[Asked]) -> list[Poll]:
    guesses: dict[Asked, list[Guess]] = {asked: [] for asked in questions if asked.choices}
    examples: dict[Asked, LessonAnswers] = {}
    for lesson in (lesson for student in students for lesson in student.sheet.lessons):
        for asked, guess in {Asked.of(lesson, guess): guess for guess in lesson.guesses}.items():
            guesses[asked].append(guess)
            if asked not in examples:
                examples[asked] = lesson.model_copy(update={"guesses": [guess]})
    shown = dict(zip(examples, sheets.as_shown([*examples.values()]), strict=True))
    polls = []
    for asked, made in guesses.items():
        chosen = Counter(each.guess for each in made)
        answers = Counter(each.answer for each in made if each.answer)
        counts = tuple(chosen[choice] for choice in range(1, len(asked.choices) + 1))
        put = Asked.of(shown[asked], shown[asked].guesses[0])
        polls.append(Poll(put, counts, answers.most_common(1)[0][0] if answers else None))
    return polls


def guesses_of(sheet: AnswerSheet) -> dict[Asked, Guess]:
    return {Asked.of(each, guess): guess for each in sheet.lessons for guess in each.guesses}
