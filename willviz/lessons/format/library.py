"""Where lessons and their recordings are found."""

from __future__ import annotations

from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from willviz.core.errors import Refusal
from willviz.core.language import ENGLISH, sentences, speaking, tr
from willviz.lessons.format.limits import BORROWING_DEPTH
from willviz.storage import paths

if TYPE_CHECKING:
    from willviz.lessons.format.lesson import Lesson

RECORDING = ".recording"
TALK = "talk"  # it is made of the other lessons, so a list for learners leaves it out


def _files(folder: Path) -> tuple[Path, ...]:
    return tuple(sorted(path for path in folder.glob("*.toml") if not path.name.startswith(".")))


def _bundled() -> tuple[Path, ...]:
    return _files(paths.bundled("resources/lessons"))


def own() -> tuple[Path, ...]:
    """Returns the files of the user's own lessons, from the home folder."""
    return _files(paths.home() / "lessons")


def files() -> tuple[Path, ...]:
    return (*_bundled(), *own())


def _read(path: Path, borrowers: tuple[Path, ...], known: dict[Path, Lesson]) -> Lesson:
    """`known` holds the lessons read so far, so that each is read once however often it is used."""
    from willviz.lessons.format import parser  # its schema is slow to import

    @cache
    def borrow(name: str) -> Lesson:
        other = _named(name, (*_files(path.parent), *files()))
        if other.resolve() in (chain := (*borrowers, path.resolve())):
            raise Refusal(tr("{lesson} borrows from this lesson in its turn.", lesson=name))
        if len(chain) > BORROWING_DEPTH:
            raise Refusal(
                tr(
                    "Lessons can borrow from each other at most {depth} deep.",
                    depth=BORROWING_DEPTH,
                )
            )
        return known.get(other) or _read(other, chain, known)

    known[path] = replace(parser.read(path, borrow), shipped=path in _bundled())
    return known[path]


@cache
def _bundled_lesson(path: Path) -> Lesson:
    """It is kept as it is written, whatever the language."""
    with speaking(ENGLISH):
        return _read(path, (), {})


def _load(path: Path) -> Lesson:
    from willviz.lessons.format.translating import translated

    return translated(_bundled_lesson(path) if path in _bundled() else _read(path, (), {}))


def lessons() -> tuple[Lesson, ...]:
    """Returns the bundled lessons, in order and in the current language."""
    return tuple(map(_load, _bundled()))


def _named(word: str, among: tuple[Path, ...]) -> Path:
    from willviz.lessons.format.formulas import suggest
    from willviz.lessons.format.parser import name_of

    for path in among:
        number, name = name_of(path)
        if word.lower() in (name.lower(), path.stem.lower(), str(number)):
            return path
    guess = suggest(word, [name_of(path)[1] for path in among])
    see = tr("See: {command}", command="willviz lessons list")
    raise Refusal(sentences(tr("There is no lesson called {name}.", name=word), guess, see))


def find(wanted: str | int | Path) -> Lesson:
    """Finds a lesson by its name, its number or the path of its file, in the current language."""
    word = str(wanted)
    if "\0" in word:
        raise Refusal(tr("There is no lesson called {name}.", name=repr(word)))
    is_path = isinstance(wanted, Path) or word.lower().endswith(".toml") or Path(word).name != word
    return _load(Path(word).absolute() if is_path else _named(word, files()))


def recording_beside(lesson_file: Path) -> Path:
    from willviz.lessons.format.parser import name_of

    return lesson_file.with_name(name_of(lesson_file)[1] + RECORDING)


def recording_path(lesson: Lesson) -> Path:
    """A recording lies beside its lesson's file. Bundled ones have a folder of their own."""
    beside = recording_beside(lesson.path)
    if lesson.path in _bundled() and not beside.exists():
        return paths.bundled("resources/recordings") / beside.name
    return beside
