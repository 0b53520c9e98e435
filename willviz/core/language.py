"""Puts willviz's own words into the user's language. What a model reads never comes through here.

A message is a literal, whole sentence with named placeholders, as in `str.format`. It is translated
when it is shown, and never while a module is imported: a constant is a `Later`.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from gettext import NullTranslations
from numbers import Real
from string import Formatter


@dataclass(frozen=True)
class Numerals(Formatter):
    """Formats as Python does, and then writes each number with a language's own signs."""

    group: str
    decimal: str
    percent: str  # with the space before it, if there is one
    in_words: Callable[[float], str]  # a round number of millions or more

    def format_field(self, value: object, format_spec: str) -> str:
        written = format(value, format_spec)
        if not isinstance(value, Real):
            return written
        return written.translate(
            str.maketrans({",": self.group, ".": self.decimal, "%": self.percent})
        )


@dataclass(frozen=True, eq=False)
class Language:
    code: str  # which names its catalog, as in "es" or "pt_BR"
    tag: str  # which may add the region whose numbers it writes, as in "es_MX"
    catalog: NullTranslations = field(default_factory=NullTranslations)
    numerals: Numerals | None = None  # Python's own are English
    faults: tuple[str, ...] = ()  # a sentence for each part of its catalog that was left out

    def fill(self, message: str, values: Mapping[str, object]) -> str:
        if self.numerals:
            return self.numerals.vformat(message, (), values)
        return message.format_map(values)


ENGLISH = Language("en", "en")

_of_process = ENGLISH
_of_task: ContextVar[Language | None] = ContextVar("language", default=None)


def current() -> Language:
    return _of_task.get() or _of_process


def speak(language: Language) -> None:
    """Sets the language of the whole process. Only the window does, so commands stay English."""
    global _of_process
    _of_process = language


@contextmanager
def speaking(language: Language) -> Iterator[None]:
    """Sets the language of this thread, and of the jobs and processes that it starts meanwhile."""
    before = _of_task.set(language)
    try:
        yield
    finally:
        _of_task.reset(before)


def tr(message: str, /, **values: object) -> str:
    """Braces are only placeholders in a message that is given values."""
    language = current()
    translated = language.catalog.gettext(message)
    return language.fill(translated, values) if values else translated


def tr_as(context: str, message: str, /, **values: object) -> str:
    """For a message that is too short to translate alone, or that has two meanings."""
    translated = translation(context, message)
    return current().fill(translated, values) if values else translated


def tr_count(one: str, several: str, count: int, /, **values: object) -> str:
    """The count chooses the form, and fills the placeholder `count`."""
    language = current()
    form = language.catalog.ngettext(one, several, int(count))
    return language.fill(form, values | {"count": count})


def translation(context: str, text: str) -> str:
    """A text from a data file, such as a lesson. Without a translation, it is the text itself."""
    return current().catalog.pgettext(context, text)


@dataclass(frozen=True)
class Later:
    """A message that is written down now, and translated each time that it is called."""

    message: str
    context: str = ""

    def __call__(self, **values: object) -> str:
        if self.context:
            return tr_as(self.context, self.message, **values)
        return tr(self.message, **values)

    def __str__(self) -> str:
        return self()


def figure(number: float, spec: str = ",") -> str:
    """A number that stands alone. In a message, a placeholder writes it in the same way."""
    numerals = current().numerals
    return numerals.format_field(number, spec) if numerals else format(number, spec)


def sentences(*each: str) -> str:
    """One after another, without the empty ones. Chinese puts no space between them."""
    return _between(tr_as("between two sentences", "{first} {second}")).join(filter(None, each))


def series(items: Iterable[str]) -> str:
    """As in "a, b, c"."""
    return _between(tr_as("between two items of a list", "{first}, {second}")).join(items)


def clauses(items: Iterable[str]) -> str:
    """Remarks on one thing, as in "cells, 13 MiB". Chinese has another comma for a list."""
    return _between(tr_as("between two remarks on one thing", "{first}, {second}")).join(items)


def all_of(items: Iterable[str]) -> str:
    """As in "a, b and c"."""
    *others, last = list(items) or [""]
    return tr("{others} and {last}", others=series(others), last=last) if others else last


def one_of(items: Iterable[str]) -> str:
    """As in "a, b or c"."""
    *others, last = list(items) or [""]
    return tr("{others} or {last}", others=series(others), last=last) if others else last


def _between(pair: str) -> str:
    return pair.format(first="", second="")
