"""One student's answers, as a file to hand in. resources/web/answers.js writes the same file.

It holds each question as it was asked, so that it can be read without the lessons.
"""

import json
import re
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

from pydantic import AwareDatetime, BaseModel, Field, PositiveInt, ValidationError

from willviz.core.errors import Refusal
from willviz.core.escapes import readable_json
from willviz.core.language import Later
from willviz.core.units import megabytes
from willviz.lessons.format import library
from willviz.lessons.format.lesson import numbered_title
from willviz.storage import text
from willviz.storage.files import read_bytes
from willviz.storage.progress import AnyText, Guess, LearnerProgress, Place
from willviz.storage.writing import write_atomically

FORMAT, VERSION, SUFFIX = "willviz-answers", 1, ".json"
LONGEST_NAME = 100  # characters that can be typed
_MOST_BYTES = 2_000_000
_EARLIEST, _LATEST = (datetime(year, 1, 1, tzinfo=UTC) for year in (1900, 9000))
_FOREIGN = "It isn't a file of willviz answers."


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
        return f"{self.right} of {sum(guess.answer is not None for guess in self.guesses)}"

    @property
    def done(self) -> int:
        return sum(lesson.done for lesson in self.lessons)

    @property
    def summary(self) -> str:
        return f"Lessons done: {self.done}. Right guesses: {self.score}."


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
            lesson = library.find(name)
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
        raise Refusal("It is a zip archive. Unpack it first.")
    if len(data) > _MOST_BYTES:
        raise Refusal(f"It is over {megabytes(_MOST_BYTES)}, too large for a file of answers.")
    if not data:
        raise Refusal("It is empty.")
    if FORMAT.encode() not in data.replace(b"\0", b""):
        raise Refusal(_FOREIGN)
    try:
        record = json.loads(source := text.decode(data))
    except text.Undecodable as error:
        raise Refusal(f"It is damaged at line {error.line}.") from None
    except (ValueError, RecursionError):
        is_ours = re.match(rf'\s*\{{\s*"format"\s*:\s*"{FORMAT}"', source)
        raise Refusal("It is damaged or cut short." if is_ours else _FOREIGN) from None
    if not isinstance(record, dict) or record.get("format") != FORMAT:
        raise Refusal(_FOREIGN)
    try:
        if _Versioned.model_validate(record).version > VERSION:
            raise Refusal("It was saved by a newer willviz. Upgrade to read it.")
        return AnswerSheet.model_validate(record)
    except ValidationError as error:
        field = ".".join(map(str, error.errors()[0]["loc"]))
        raise Refusal(f"It is damaged: {field} is missing or wrong.") from None


class _Versioned(BaseModel):
    version: PositiveInt


def in_words(sheet: AnswerSheet) -> str:
    """Every question of the sheet with the student's answer, as plain text."""
    paragraphs = []
    for lesson in sheet.lessons:
        paragraphs.append(f"{lesson.numbered} (done)" if lesson.done else lesson.numbered)
        paragraphs += [f"{guess.question}\n{_outcome(guess)}" for guess in lesson.guesses]
        if words := lesson.explanation:
            paragraphs.append(f"{words.question}\n“{words.text}”".strip())
    return "\n\n".join(paragraphs)


def _outcome(guess: Guess) -> str:
    if guess.guess is None:
        return "The answer was shown without a guess."
    chosen = guess.choices[guess.guess - 1]
    if guess.answer is None:
        return f"Guessed “{chosen}”."
    if guess.answer == guess.guess:
        return f"✓ Guessed “{chosen}”, which is right."
    return f"✗ Guessed “{chosen}”. The answer is “{guess.choices[guess.answer - 1]}”."
