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
from willviz.core.language import Later, sentences, series, tr
from willviz.lessons.format import blanks, formulas, limits
from willviz.lessons.format import lesson as schema
from willviz.lessons.format.lesson import Act, Blank, Lesson, LessonStep, Loan, map_texts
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
_LANGUAGE_TAG = re.compile(r"[a-z]{2,3}([-_][A-Za-z0-9]{2,8}){0,3}")
_PAST_TOTAL = {
    "steps": Later("Here the lesson passes its limit of {most:,} steps in all."),
    "acts": Later("Here the lesson passes its limit of {most:,} acts in all."),
    "formulas": Later("Here the lesson passes its limit of {most:,} formulas in all."),
    "characters of text": Later(
        "Here the lesson passes its limit of {most:,} characters of text in all."
    ),
}
_NUMBERED = re.compile(r"(\d{1,3})-(.+)")


def name_of(path: Path) -> tuple[int | None, str]:
    """The number that orders a file among the others, and the lesson's name."""
    match = _NUMBERED.fullmatch(path.stem)
    return (int(match[1]), match[2]) if match else (None, path.stem)


def _source(path: Path) -> str:
    data = read_bytes(path, CANT_OPEN_LESSON, limits.FILE_BYTES + 1)
    if len(data) > limits.FILE_BYTES:
        raise Refusal(tr("{file} is over 500 kB, too large to be a lesson.", file=path.name))
    try:
        return decode(data).replace("\r\n", "\n")
    except Undecodable as error:
        raise Mistakes(path, [(error.line, tr("This isn't UTF-8 text."))]) from None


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
            raise Refusal(
                tr("{file} holds a number with too many digits.", file=path.name)
            ) from None
        line = int(place[1]) if place[1] else source.rstrip().count("\n") + 1
        cause = str(error)[: place.start()]
        raise Mistakes(path, [(line, tr("This isn't valid TOML: {cause}.", cause=cause))]) from None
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
        self._loans: dict[int, Loan] = {}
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
            self._give_up(_PAST_TOTAL[what](most=most), *keys)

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
                tr(
                    "Filled in, this text has {length:,} characters. The limit is {most:,}.",
                    length=length,
                    most=most,
                ),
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
            self._give_up(tr("This lesson needs a newer willviz."), "version")
        if (file := self._validated(schema.LessonTable, data)) is None:
            return None
        if not _LANGUAGE_TAG.fullmatch(file.language):
            self._report(tr("language should be a code, such as es or zh-CN."), "language")
        if file.version == 1:
            self._reserved = {*schema.VERSION_1_MEASURES.split()}
        self._blanks = {n: Blank(n, b.label, b.default) for n, b in file.blanks.items()}
        self._texts = dict(file.texts)
        for table in ("blanks", "texts"):
            for name in getattr(file, table):
                if name in self._reserved or (table == "texts" and name in file.blanks):
                    self._report(tr("The name {name} is already taken.", name=name), table, name)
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
            self._loans,
            file.language,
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
                raise ValueError(
                    sentences(tr("There is no blank or text called {name}.", name=name), guess)
                )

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
                text = tr("{lesson} has no step called {id}.", lesson=other.name, id=last)
                self._report(sentences(text, formulas.suggest(last, ids)), "step", index, "through")
                return
            for name, text in other.texts.items():
                if self._texts.setdefault(name, text) != text:
                    raise ValueError(
                        tr("{lesson} has another text called {name}.", lesson=other.name, name=name)
                    )
            for blank in other.blanks:
                if self._blanks.setdefault(blank.name, blank).default != blank.default:
                    raise ValueError(
                        tr(
                            "{lesson} has another default for {name}.",
                            lesson=other.name,
                            name=blank.name,
                        )
                    )
            first, *rest = other.steps[: ids.index(last) + 1] if borrowed.through else other.steps
            first = first.with_notes_before(borrowed.notes)
            for at, step in enumerate((first, *rest)):
                self._loans[len(self._steps)] = Loan(other, at, "" if at else borrowed.notes)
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
                    names = series(entry.name for entry in catalog.entries())
                    raise ValueError(
                        tr("A lesson can switch only to one of {models}.", models=names)
                    )

    def _step(self, step: LessonStep, index: int) -> LessonStep:
        def wrong(text: str, *keys: str | int) -> None:
            self._report(text, "step", index, *keys)

        self._count("steps", 1, "step", index)
        id, fresh = step.id or f"step{len(self._steps) + 1}", step.fresh or index == 0
        if fresh:
            self._earlier = set()
        if id in self._earlier or id in self._words or id in self._reserved:
            wrong(tr("The name {name} is already taken.", name=id), "id")
        for key, target in (("point", step.point), ("then_point", step.then_point)):
            pane = target_panes().get(target or "")
            if pane and pane not in step.panes:
                wrong(
                    tr(
                        "To point at {target}, add {pane} to this step's panes.",
                        target=target,
                        pane=pane,
                    ),
                    key,
                )
        for key in ("button", "see"):
            if step.do and not getattr(step, key).strip():
                wrong(tr("A step with {key} also needs {other}.", key="do", other=key), "do")
        for key in ("button", "see", "predict", "solution", "then_point"):
            if getattr(step, key) and not step.do:
                wrong(tr("A step with {key} also needs {other}.", key=key, other="do"), key)
        for key in ("predict", "solution"):
            if getattr(step, key) and not step.checks:
                wrong(tr("A step with {key} needs a check, to tell how it came out.", key=key), key)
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
                wrong(
                    tr("The answer counts from 1 to {last}.", last=len(given.choices)),
                    "predict",
                    "answer",
                )
        self._earlier.add(id)
        for key in ("prepare", "do", "solution"):
            self._acts(getattr(step, key), "step", index, key)
        return step.model_copy(update={"id": id, "fresh": fresh})
