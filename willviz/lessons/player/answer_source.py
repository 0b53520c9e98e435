"""Where a lesson's answers come from: the model, a recording, or a rehearsal."""

from collections.abc import Callable
from functools import partial, reduce
from pathlib import Path
from threading import Event

from willviz.core.errors import Refusal
from willviz.core.language import tr
from willviz.lessons.format import library
from willviz.lessons.format.lesson import Lesson
from willviz.lessons.player import rehearsal_store
from willviz.lessons.player.view import Mode
from willviz.storage.models import catalog
from willviz.worker import engine_build
from willviz.worker.process import Deliver, Link
from willviz.worker.protocol import Setup
from willviz.worker.replay.on_demand import OnDemand
from willviz.worker.replay.playback import Replay
from willviz.worker.replay.recorder import Recorder
from willviz.worker.replay.recording import Recording


def is_here(model: str) -> bool:
    """Whether it can be run: it is downloaded, and the engine is set up."""
    return catalog.has(model) and not engine_build.is_due()


def _load(path: Path) -> Recording:
    from willviz.worker.replay import recordingfile  # its schema is slow to import

    return recordingfile.load(path)


def _paths(lesson: Lesson) -> list[Path]:
    borrowed = (path for other in lesson.borrows for path in _paths(other))
    return list(dict.fromkeys([library.recording_path(lesson), *borrowed]))


def is_recorded(lesson: Lesson) -> bool:
    return any(path.exists() for path in _paths(lesson))


def recording_of(lesson: Lesson) -> Recording | None:
    """Its own, with those of the lessons that it borrows from, each read once."""
    found = [_load(path) for path in _paths(lesson) if path.exists()]
    return reduce(Recording.including, found) if found else None


class AnswerSource:
    def __init__(self, spawn: Callable[[Setup, Deliver], Link], hurried: Event) -> None:
        self._spawn, self._hurried = spawn, hurried
        self.shipped: Recording | None = None
        self.mode: Mode = "live"
        self.role = ""  # the model that the lesson has switched to, if it has
        self.recorder: Recorder | None = None
        self._rehearsal: Recording | None = None
        self._caches: Path | None = None

    def choose(self, lesson: Lesson, setup: Setup, mode: Mode | None, presenting: bool) -> str:
        """Takes the mode that was asked for, or else the best there is. Returns any remark."""
        remark = ""
        try:
            self.shipped = recording_of(lesson)
        except Refusal as refusal:
            if mode == "recorded" or not is_here(setup.model):
                raise
            remark = str(refusal)
        if presenting and mode in (None, "rehearsed"):
            folder = rehearsal_store.folder(lesson, setup)
            try:
                if folder.exists():
                    self.use_rehearsal(folder)
                    return remark
            except Refusal:
                remark = tr("The rehearsal is damaged, so it isn't used.")
        self.mode = mode or ("recorded" if self.shipped and not is_here(setup.model) else "live")
        self.require(self.mode, lesson, setup)
        return remark

    def require(self, mode: Mode, lesson: Lesson, setup: Setup) -> None:
        if mode == "live" and not is_here(setup.model):
            catalog.locate(setup.model)  # its refusal says how to get the model
            engine_build.require()
        if mode == "recorded" and self.shipped is None:
            raise Refusal(
                tr(
                    "The lesson {name} has no recording. Make one with: {command}",
                    name=lesson.name,
                    command="willviz lessons record",
                )
            )
        if mode == "rehearsed" and self._rehearsal is None:
            raise Refusal(
                tr("The lesson {name} hasn't been rehearsed on this model.", name=lesson.name)
            )

    def use_rehearsal(self, folder: Path) -> None:
        self._rehearsal, self._caches = _load(folder / rehearsal_store.RECORDING), folder
        self.mode = "rehearsed"

    def start_from(self, known: Recording) -> None:
        """It stands for both the lesson's recording and its rehearsal, and may need no model."""
        self.shipped = self._rehearsal = known
        spawn = self._spawn
        self._spawn = lambda setup, deliver: OnDemand(partial(spawn, setup), deliver)

    def connect(self, setup: Setup, deliver: Deliver) -> Link:
        connect = partial(self._link, setup)
        return self.recorder.tap(self.role, connect, deliver) if self.recorder else connect(deliver)

    def _link(self, setup: Setup, deliver: Deliver) -> Link:
        spawn = partial(self._spawn, setup)
        rehearsal = self._rehearsal if self.mode == "rehearsed" else None
        if rehearsal and (reel := rehearsal.for_role(self.role)):
            (at_once := Event()).set()
            return Replay(reel, setup.context, deliver, at_once, spawn, self._caches)
        replays = self.mode == "recorded" or (self.role and not is_here(self.role))
        if replays and self.shipped and (reel := self.shipped.for_role(self.role)):
            return Replay(reel, setup.context, deliver, self._hurried)
        return spawn(deliver)
