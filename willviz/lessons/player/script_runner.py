"""Runs a script against the controller without ever blocking its thread."""

from collections.abc import Generator
from threading import Event, Timer

from willviz.app.controller import Controller
from willviz.app.counting import chat_blocks, extra_blocks
from willviz.app.state import State
from willviz.app.why import scheduler
from willviz.worker.protocol import Prime, SaveCache, TakeFingerprint, Wipe

# At each yield it waits for the engine to catch up; and for so many seconds, unless hurried.
Script = Generator[float | None, None, None]


def is_stuck(state: State) -> bool:
    return state.engine.status in ("missing", "failed")


def _is_counted(state: State) -> bool:
    if state.counted_by != state.engine.info or state.draft_part is None:
        return False
    known = state.token_counts.parts
    return state.draft_part.block.text == state.draft and all(
        block in known for block in (*chat_blocks(state), *extra_blocks(state))
    )


def is_settled(controller: Controller) -> bool:
    """Whether the engine has answered everything, or has failed."""
    state = controller.state
    owes = controller.session.owes(Wipe, Prime, SaveCache, TakeFingerprint)
    if state.engine.status != "ready" or state.pending or owes:
        return is_stuck(state)
    if not (_is_counted(state) or controller.session.counter.refusal):
        return False
    return state.gesture == "drag" or not scheduler.busy(state)


class Runner:
    def __init__(self, controller: Controller) -> None:
        self._controller = controller
        self._script: Script | None = None
        self._timer: Timer | None = None
        self._due = self._stepping = False
        self.hurried = Event()

    @property
    def running(self) -> bool:
        return self._script is not None

    def run(self, script: Script) -> None:
        """Starts a script, and cancels any other."""
        self.cancel()
        self._script = script
        self._step(script, first=True)

    def run_soon(self, script: Script) -> None:
        """Like `run`, but starts on the next pump, since a listener must not dispatch."""
        self.cancel()
        self._script = script
        self.observe()

    def cancel(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._script = self._timer = None

    def observe(self) -> None:
        """For the controller to call, as a listener."""
        if (script := self._script) and not (self._due or self._stepping) and self._may_go_on():
            self._due = True
            self._controller.post(lambda: self._step(script))

    def _may_go_on(self) -> bool:
        paused = self._timer and not self._timer.finished.is_set() and not self.hurried.is_set()
        return not paused and is_settled(self._controller)

    def _step(self, script: Script, first: bool = False) -> None:
        self._due, self._stepping = False, True
        try:
            while script is self._script and (first or self._may_go_on()):
                first = False
                if (pause := next(script)) and not self.hurried.is_set():
                    self._pause(pause)
        except StopIteration:
            if script is self._script:
                self.cancel()
        except Exception:
            self.cancel()
            raise
        finally:
            self._stepping = False
        self._controller.refresh()

    def _pause(self, seconds: float) -> None:
        def wake() -> None:
            timer.finished.set()
            self._controller.post(lambda: None)

        self._timer = timer = Timer(seconds, wake)
        timer.daemon = True
        timer.start()
