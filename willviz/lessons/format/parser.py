"""Reads a lesson's file, and names the line of every mistake in it."""

import re
import tomllib
from collections import ChainMap, Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from pydantic import BaseModel, ValidationError

from willviz.app.pane_registry import target_panes
from willviz.core.blocks import Block
from willviz.core.errors import Refusal
from willviz.lessons.format import blanks, formulas, limits
from willviz.lessons.format import lesson as schema
from willviz.lessons.format.lesson import Act, Blank, Lesson, LessonStep, map_texts
from willviz.lessons.format.measures import FUNCTIONS, MEASURES
from willviz.lessons.format.mistakes import Mistakes, in_words
from willviz.lessons.format.toml_lines import KeyPath, PastLimit, line_of, lines_of
from willviz.storage.files import CANT_OPEN_LESSON, read_bytes
from willviz.storage.models import catalog
from willviz.storage.text import Undecodable, decode

T = TypeVar("T", bound=BaseModel)
Borrow = Callable[[str], Lesson]

_MOST_MISTAKES = 20
_ON_ONE_LINE = ("title", "button", "predict")
_NUMBERED = re.compile(r"(\d{1,3})-(.+)")


def name_of(path: Path) -> tuple[int | None, str]:
    """The number that orders a file among the others, and the lesson's name."""
    match = _NUMBERED.fullmatch(path.stem)
    return (int(match[1]), match[2]) if match else (None, path.stem)


def _source(path: Path) -> str:
    data = read_bytes(path, CANT_OPEN_LESSON, limits.FILE_BYTES + 1)
    if len(data) > limits.FILE_BYTES:
        raise Refusal(f"{path.name} is over 500 kB, too large to be a lesson.")
    try:
        return decode(data).replace("\r\n", "\n")
    except Undecodable as error:
        raise Mistakes(path, [(error.line, "This isn't UTF-8 text.")]) from None


def read(path: Path, borrow: Borrow) -> Lesson:
    source = _source(path)
    try:
        lines = lines_of(source)
        data = tomllib.loads(source)
    except PastLimit as error:
        raise Mistakes(path, [error.args]) from None
    except ValueError as error:
        place = re.search(r" \(at (?:line (\d+), column \d+|end of document)\)$", str(error))
        if place is None:  # Python itself declines to read a number of thousands of digits
            raise Refusal(f"{path.name} holds a number with too many digits.") from None
        line = int(place[1]) if place[1] else source.rstrip().count("\n") + 1
        cause = str(error)[: place.start()]
        raise Mistakes(path, [(line, f"This isn't valid TOML: {cause}.")]) from None
    reader = _Reader(borrow)
    with suppress(_StopReading):
        if (lesson := reader.lesson(data, path)) and not reader.mistakes:
            return lesson
    raise Mistakes(path, [(line_of(lines, keys), text) for keys, text in reader.mistakes])


class _StopReading(Exception):
    """The lesson is past a limit, or has so many mistakes that the rest isn't read."""


class _Reader:
    def __init__(self, borrow: Borrow) -> None:
        self._borrow = borrow
        self.mistakes: list[tuple[KeyPath, str]] = []
        self._blanks: dict[str, Blank] = {}
        self._texts: dict[str, str] = {}
        self._steps: list[LessonStep] = []
        self._borrows: list[Lesson] = []
        self._earlier: set[str] = set()  # the ids since the last fresh start
        self._totals: Counter[str] = Counter()
        self._systems: dict[int, Block] = {}
        self._reserved = {*MEASURES, *FUNCTIONS}

    def _report(self, text: str, *keys: str | int) -> None:
        self.mistakes.append((keys, text))
        if len(self.mistakes) == _MOST_MISTAKES:
            raise _StopReading

    def _give_up(self, text: str, *keys: str | int) -> NoReturn:
        self._report(text, *keys)
        raise _StopReading

    def _count(self, what: str, amount: int, *keys: str | int) -> None:
        self._totals[what] += amount
        if self._totals[what] > (most := limits.TOTALS[what]):
            self._give_up(f"Here the lesson passes its limit of {most:,} {what} in all.", *keys)

    def _count_text(self, text: str, holes: list[str], *keys: str | int) -> None:
        """Counts a text at the length that it will have once its blanks are filled in."""
        self._count("formulas", len(holes), *keys)
        length = len(text)
        for name in re.findall(r"\w+", " ".join(holes)):
            if blank := self._blanks.get(name):
                length += max(len(blank.default), blanks.LONGEST)
            length += len(self._texts.get(name, ""))
        most = limits.LINE_CHARACTERS if keys[-1] in _ON_ONE_LINE else limits.TEXT_CHARACTERS
        if length > most:
            self._give_up(
                f"Filled in, this text has {length:,} characters. The limit is {most:,}.",
                *keys,
            )
        self._count("characters of text", length, *keys)

    @contextmanager
    def _at(self, *keys: str | int) -> Iterator[None]:
        try:
            yield
        except (ValueError, Refusal) as error:
            self._report(str(error), *keys)

    def _validated(self, kind: type[T], data: Any, *keys: str | int) -> T | None:
        try:
            return kind.model_validate(data)
        except ValidationError as error:
            for at, text in in_words(error, kind):
                self._report(text, *keys, *at)
            return None

    def lesson(self, data: dict[str, Any], path: Path) -> Lesson | None:
        if isinstance(version := data.get("version"), int) and version > schema.VERSION:
            self._give_up("This lesson needs a newer willviz.", "version")
        if (file := self._validated(schema.LessonTable, data)) is None:
            return None
        if file.version == 1:
            self._reserved = {*schema.VERSION_1_MEASURES.split()}
        self._blanks = {n: Blank(n, b.label, b.default) for n, b in file.blanks.items()}
        self._texts = dict(file.texts)
        for table in ("blanks", "texts"):
            for name in getattr(file, table):
                if name in self._reserved or (table == "texts" and name in file.blanks):
                    self._report(f"The name {name} is already taken.", table, name)
        for index, fields in enumerate(file.step):
            if "lesson" in fields:
                if borrowed := self._validated(schema.Borrowed, fields, "step", index):
                    self._borrow_steps(borrowed, index)
            elif step := self._validated(LessonStep, fields, "step", index):
                self._steps.append(self._step(step, index))
                if file.version == 1 and (step.prepare or step.do):
                    starts = (at for at, each in enumerate(self._steps) if each.fresh)
                    self._systems[max(starts, default=0)] = schema.VERSION_1_SYSTEM
            elif isinstance(id := fields.get("id"), str):
                self._earlier.add(id)
        for key, text in file.explain_back:
            self._text(text, "explain_back", key)
        number, name = name_of(path)
        return Lesson(
            name,
            file.title,
            file.summary,
            file.minutes,
            tuple(self._steps),
            file.explain_back,
            path,
            number,
            tuple(self._blanks.values()),
            self._texts,
            tuple(self._borrows),
            self._totals,
            self._systems,
        )

    @property
    def _words(self) -> Mapping[str, object]:
        return ChainMap[str, Any](self._blanks, self._texts)

    def _text(self, text: str, *keys: str | int) -> None:
        with self._at(*keys):
            self._count_text(text, holes := list(formulas.holes(text)), *keys)
            for formula in holes:
                formulas.examine(formula, self._words, self._earlier)

    def _blanks_only(self, keys: KeyPath, text: str) -> None:
        self._count_text(text, holes := list(formulas.holes(text)), *keys)
        for name in holes:
            if name not in self._words:
                guess = formulas.suggest(name, self._words)
                raise ValueError(f"There is no blank or text called {name}.{guess}")

    def _borrow_steps(self, borrowed: schema.Borrowed, index: int) -> None:
        with self._at("step", index, "lesson"):
            try:
                other = self._borrow(borrowed.lesson)
            except Mistakes as mistakes:  # reading on could meet them again, many times over
                self._give_up(str(mistakes), "step", index, "lesson")
            for what, amount in other.totals.items():
                self._count(what, amount, "step", index, "lesson")
            ids = [step.id for step in other.steps]
            if (last := borrowed.through or ids[-1]) not in ids:
                text = f"{other.name} has no step called {last}.{formulas.suggest(last, ids)}"
                self._report(text, "step", index, "through")
                return
            for name, text in other.texts.items():
                if self._texts.setdefault(name, text) != text:
                    raise ValueError(f"{other.name} has another text called {name}.")
            for blank in other.blanks:
                if self._blanks.setdefault(blank.name, blank).default != blank.default:
                    raise ValueError(f"{other.name} has another default for {blank.name}.")
            first, *rest = other.steps[: ids.index(last) + 1] if borrowed.through else other.steps
            first = first.model_copy(update={"notes": f"{borrowed.notes} {first.notes}".strip()})
            for at, step in enumerate((first, *rest)):
                if system := other.systems.get(at):
                    self._systems[len(self._steps)] = system
                self._earlier = {*(() if step.fresh else self._earlier), step.id}
                self._steps.append(step)
            self._borrows.append(other)

    def _acts(self, acts: tuple[Act, ...], *keys: str | int) -> None:
        self._count("acts", len(acts), *keys)
        for index, act in enumerate(acts):
            with self._at(*keys, index):
                map_texts(act.value, partial(self._blanks_only, (*keys, index)))
                if act.verb == "grow":
                    grown = act.value * limits.GROWN_TURN_CHARACTERS
                    self._count("characters of text", grown, *keys, index)
                # A lesson may come from anybody, so it can't name a file to load.
                if act.verb == "model" and not catalog.find(act.value):
                    names = ", ".join(entry.name for entry in catalog.entries())
                    raise ValueError(f"A lesson can switch only to one of {names}.")

    def _step(self, step: LessonStep, index: int) -> LessonStep:
        def wrong(text: str, *keys: str | int) -> None:
            self._report(text, "step", index, *keys)

        self._count("steps", 1, "step", index)
        id, fresh = step.id or f"step{len(self._steps) + 1}", step.fresh or index == 0
        if fresh:
            self._earlier = set()
        if id in self._earlier or id in self._words or id in self._reserved:
            wrong(f"The name {id} is already taken.", "id")
        for key, target in (("point", step.point), ("then_point", step.then_point)):
            pane = target_panes().get(target or "")
            if pane and pane not in step.panes:
                wrong(f"To point at {target}, add {pane} to this step's panes.", key)
        for key in ("button", "see"):
            if step.do and not getattr(step, key).strip():
                wrong(f"A step with do also needs {key}.", "do")
        for key in ("button", "see", "predict", "solution", "then_point"):
            if getattr(step, key) and not step.do:
                wrong(f"A step with {key} also needs do.", key)
        for key in ("predict", "solution"):
            if getattr(step, key) and not step.checks:
                wrong(f"A step with {key} needs a check, to tell how it came out.", key)
        for key in ("title", "text", "button", "see", "headline", "notes"):
            self._text(getattr(step, key), "step", index, key)
        with self._at("step", index, "fact"):
            self._blanks_only(("step", index, "fact"), step.fact)
        for number, check in enumerate(step.checks):
            self._text(check.claim, "step", index, "check", number, "claim")
            self._text(check.otherwise, "step", index, "check", number, "otherwise")
            with self._at("step", index, "check", number, "that"):
                self._count_text(check.that, [check.that], "step", index, "check", number, "that")
                formulas.examine(check.that, self._words, self._earlier)
        if given := step.predict:
            for text in (given.ask, *given.choices):
                self._text(text, "step", index, "predict")
            if given.answer >= len(given.choices):
                wrong(f"The answer counts from 1 to {len(given.choices)}.", "predict", "answer")
        self._earlier.add(id)
        for key in ("prepare", "do", "solution"):
            self._acts(getattr(step, key), "step", index, key)
        return step.model_copy(update={"id": id, "fresh": fresh})
