"""How other threads hand work to the one that owns the state."""

from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue

Task = Callable[[], object]
Post = Callable[[Task], object]  # has the owning thread run a task; any thread may call it

_SPELL = 0.05  # seconds; on Windows an endless wait is deaf to Ctrl+C


class Mailbox:
    def __init__(self) -> None:
        self._tasks: SimpleQueue[Task] = SimpleQueue()
        self.post: Post = self._tasks.put

    def run_waiting(self) -> None:
        """Runs the tasks that are here now. One of them may open a dialog, which runs the rest."""
        for _ in range(self._tasks.qsize()):
            try:
                task = self._tasks.get_nowait()
            except Empty:
                return
            task()

    def run_next(self) -> None:
        """Waits a moment for a task, and runs it if one comes."""
        task = None
        with suppress(Empty):
            task = self._tasks.get(timeout=_SPELL)
        if task:
            task()
