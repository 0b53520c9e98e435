"""One student's answers, as a file to hand in. resources/web/answers.js writes the same file.

It holds each question as it was asked, so that it can be read without the lessons.
"""

import json
import re
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

from pydantic import AwareDatetime, BaseModel, Field, PositiveInt, ValidationError

from willviz.core.errors import Refusal
from willviz.core.escapes import readable_json
from willviz.core.language import ENGLISH, Later, current, tr
from willviz.core.units import megabytes
from willviz.lessons.format import library
from willviz.lessons.format.lesson import Lesson, numbered_title
from willviz.lessons.format.translating import restated
from willviz.storage import text
from willviz.storage.files import read_bytes
from willviz.storage.progress import AnyText, Guess, LearnerProgress, Place
from willviz.storage.writing import write_atomically

FORMAT, VERSION, SUFFIX = "willviz-answers", 1, ".json"
LONGEST_NAME = 100  # characters that can be typed
_MOST_BYTES = 2_000_000
_EARLIEST, _LATEST = (datetime(year, 1, 1, tzinfo=UTC) for year in (1900, 9000))
_FOREIGN = Later("It isn't a file of willviz answers.")


class OwnWords(BaseModel):
    question: AnyText
    text: AnyText


class LessonAnswers(BaseModel):
    name: AnyText
    title: AnyText
    number: Annotated[int, Field(ge=0)] | None = None
    done: bool
    guesses: list[Guess]
    explanation: OwnWords | None = None

    @property
    def numbered(self) -> str:
        return numbered_title(self.number, self.title)


class AnswerSheet(BaseModel):
    sheet: AnyText  # drawn at random, and the same in each file until the student starts again
    student: AnyText
    saved: Annotated[AwareDatetime, Field(ge=_EARLIEST, le=_LATEST)]
    lessons: list[LessonAnswers]

    @property
    def guesses(self) -> list[Guess]:
        return [guess for lesson in self.lessons for guess in lesson.guesses if guess.guess]

    @property
    def right(self) -> int:
        return sum(guess.guess == guess.answer for guess in self.guesses)

    @property
    def score(self) -> str:
        """A guess whose answer hasn't been shown is neither right nor wrong."""
        judged = sum(guess.answer is not None for guess in self.guesses)
        return tr("{right} of {guesses}", right=self.right, guesses=judged)

    @property
    def done(self) -> int:
        return sum(lesson.done for lesson in self.lessons)

    @property
    def summary(self) -> str:
        return tr("Lessons done: {done}. Right guesses: {score}.", done=self.done, score=self.score)


def sheet_of(known: LearnerProgress) -> AnswerSheet:
    """The lessons that were begun in the window."""
    begun = [
        _lesson_answers(name, place)
        for name, place in known.lessons.items()
        if place.step or place.done or place.guesses or place.explanation
    ]
    begun.sort(key=lambda lesson: (lesson.number is None, lesson.number))
    now = datetime.now(UTC).replace(microsecond=0)
    return AnswerSheet(sheet=known.sheet, student=known.student, saved=now, lessons=begun)


def _lesson_answers(name: str, place: Place) -> LessonAnswers:
    title, number, question = place.title, place.number, place.question
    if not (title and question):  # an earlier release kept neither
        try:
            lesson = library.find(name).original
            title, number, question = lesson.title, lesson.number, lesson.explain_back.ask
        except Refusal:
            title = title or name
    guesses = sorted(place.guesses.values(), key=lambda guess: guess.step)
    words = OwnWords(question=question, text=place.explanation) if place.explanation else None
    return LessonAnswers(
        name=name, title=title, number=number, done=place.done, guesses=guesses, explanation=words
    )


def save(sheet: AnswerSheet, path: Path) -> None:
    record = {"format": FORMAT, "version": VERSION} | sheet.model_dump(mode="json")
    write_atomically(path, readable_json(record).encode())


def load(path: Path) -> AnswerSheet:
    """A refusal says what is wrong with the file."""
    data = read_bytes(path, Later("Can't open the answers {path}: {reason}."), _MOST_BYTES + 1)
    if data.startswith(b"PK\x03\x04") and path.suffix.lower() == ".zip":
        raise Refusal(tr("It is a zip archive. Unpack it first."))
    if len(data) > _MOST_BYTES:
        raise Refusal(
            tr("It is over {size}, too large for a file of answers.", size=megabytes(_MOST_BYTES))
        )
    if not data:
        raise Refusal(tr("It is empty."))
    if FORMAT.encode() not in data.replace(b"\0", b""):
        raise Refusal(_FOREIGN())
    try:
        record = json.loads(source := text.decode(data))
    except text.Undecodable as error:
        raise Refusal(tr("It is damaged at line {line}.", line=error.line)) from None
    except (ValueError, RecursionError):
        is_ours = re.match(rf'\s*\{{\s*"format"\s*:\s*"{FORMAT}"', source)
        raise Refusal(tr("It is damaged or cut short.") if is_ours else _FOREIGN()) from None
    if not isinstance(record, dict) or record.get("format") != FORMAT:
        raise Refusal(_FOREIGN())
    try:
        if _Versioned.model_validate(record).version > VERSION:
            raise Refusal(tr("It was saved by a newer willviz. Upgrade to read it."))
        return AnswerSheet.model_validate(record)
    except ValidationError as error:
        field = ".".join(map(str, error.errors()[0]["loc"]))
        raise Refusal(tr("It is damaged: {field} is missing or wrong.", field=field)) from None


class _Versioned(BaseModel):
    version: PositiveInt


def as_shown(answers: Sequence[LessonAnswers]) -> list[LessonAnswers]:
    """With the questions of willviz's own lessons in the user's language. It is never saved."""
    if current() is ENGLISH:
        return [*answers]
    shipped = {lesson.name: lesson for lesson in library.lessons()}
    return [
        _restated(each, shipped[each.name]) if each.name in shipped else each for each in answers
    ]


def _restated(answers: LessonAnswers, lesson: Lesson) -> LessonAnswers:
    guesses = []
    for guess in answers.guesses:
        question, *choices = (
            restated(lesson, words, guess.step) for words in (guess.question, *guess.choices)
        )
        guesses.append(guess.model_copy(update={"question": question, "choices": choices}))
    if own := answers.explanation:
        own = OwnWords(question=restated(lesson, own.question), text=own.text)
    shown = {"title": restated(lesson, answers.title), "guesses": guesses, "explanation": own}
    return answers.model_copy(update=shown)


def in_words(sheet: AnswerSheet) -> str:
    """Every question of the sheet with the student's answer, as plain text."""
    paragraphs = []
    for lesson in as_shown(sheet.lessons):
        paragraphs.append(
            tr("{lesson} (done)", lesson=lesson.numbered) if lesson.done else lesson.numbered
        )
        paragraphs += [f"{guess.question}\n{_outcome(guess)}" for guess in lesson.guesses]
        if words := lesson.explanation:
            paragraphs.append(f"{words.question}\n“{words.text}”".strip())
    return "\n\n".join(paragraphs)


def _outcome(guess: Guess) -> str:
    if guess.guess is None:
        return tr("The answer was shown without a guess.")
    chosen = guess.choices[guess.guess - 1]
    if guess.answer is None:
        return tr("Guessed “{guess}”.", guess=chosen)
    if guess.answer == guess.guess:
        return tr("✓ Guessed “{guess}”, which is right.", guess=chosen)
    return tr(
        "✗ Guessed “{guess}”. The answer is “{answer}”.",
        guess=chosen,
        answer=guess.choices[guess.answer - 1],
    )
