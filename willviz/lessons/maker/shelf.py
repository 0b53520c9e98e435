"""Names a made lesson's file among the teacher's own, where the lists of lessons find it."""

import unicodedata
from contextlib import suppress
from itertools import count, dropwhile
from pathlib import Path

from willviz.core.language import tr_as
from willviz.lessons.format import library
from willviz.lessons.format.lesson import Lesson
from willviz.lessons.format.parser import name_of
from willviz.storage import home, paths
from willviz.storage.files import CANT_WRITE, explained, patiently


def _stem(title: str) -> str:
    """The title's letters, digits and accents in any script, with a dash for all else."""
    spelt = unicodedata.normalize("NFC", title.lower())
    words = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in spelt).split()
    # A leading number would be taken for the lesson's place in the list.
    return "-".join(dropwhile(str.isdecimal, words))[:40].strip("-")


class Shelf:
    """It replaces only what it saved last, and only if nobody has edited that since."""

    def __init__(self) -> None:
        self._last: tuple[Lesson, bytes] | None = None

    @property
    def _replaceable(self) -> Lesson | None:
        with suppress(OSError):
            if self._last and self._last[0].path.read_bytes() == self._last[1]:
                return self._last[0]
        return None

    def path_for(self, title: str) -> Path:
        folder, mine = paths.home() / "lessons", self._replaceable
        with explained(CANT_WRITE, folder):
            home.make_folder(folder)
        others = (path for path in library.files() if not mine or path != mine.path)
        taken = {unicodedata.normalize("NFC", name_of(path)[1].lower()) for path in others}
        stem = _stem(title) or _stem(tr_as("a file's name", "lesson")) or "lesson"
        names = (f"{stem}-{n}" if n > 1 else stem for n in count(1))
        return folder / f"{next(name for name in names if name not in taken)}.toml"

    def keep(self, path: Path) -> Lesson:
        """Takes note of a lesson that has been saved. A new title leaves no old copy behind."""
        if (old := self._replaceable) and old.path != path:
            for file in (old.path, library.recording_path(old)):
                with suppress(OSError):
                    patiently(file.unlink)
        self._last = library.find(path), path.read_bytes()
        return self._last[0]
