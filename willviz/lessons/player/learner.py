"""What the window keeps of a learner's work: their place, first guesses and explanations."""

from collections.abc import Callable
from functools import partial

from willviz.lessons.player.view import View
from willviz.storage import progress
from willviz.storage.progress import Guess, LearnerProgress

ProgressChange = Callable[[LearnerProgress], None]


class Learner:
    """Changes are written in the background. Those not yet written, or unwritable, still count."""

    def __init__(self, write: Callable[[Callable[[], None]], None]) -> None:
        self._write = write
        self._unwritten: list[ProgressChange] = []

    def known(self) -> LearnerProgress:
        changes = list(self._unwritten)  # first, so that none can slip between the two
        known = progress.load()
        for change in changes:
            change(known)
        return known

    def change(self, change: ProgressChange) -> None:
        """Making `change` twice must come to the same as making it once."""
        self._unwritten.append(change)
        self._write(self._flush)

    def _flush(self) -> None:
        if changes := list(self._unwritten):
            progress.update(partial(_make_all, changes))
            del self._unwritten[: len(changes)]

    def start_again(self) -> None:
        """Forgets everything, for the next learner at this computer."""

        def clear(known: LearnerProgress) -> None:
            known.last, known.lessons, known.blanks = None, {}, {}
            known.student = known.sheet = ""

        self.change(clear)


def _make_all(changes: list[ProgressChange], known: LearnerProgress) -> None:
    for change in changes:
        change(known)


def guess_in(view: View) -> Guess:
    """The guess at a step whose answer is in view."""
    return Guess(
        step=view.index + 1,
        question=view.written_question,
        choices=list(view.written_choices),
        answer=None if view.answer is None else view.answer + 1,
        guess=None if view.guess is None else view.guess + 1,
    )
