"""Has the engine set up in the background, if it is due, and then loads the model."""

from collections.abc import Callable

from willviz.app.actions.options import UseModel
from willviz.app.store import Host
from willviz.core.errors import Refusal
from willviz.worker import engine_build
from willviz.worker.engine_build import BuildProgress
from willviz.worker.jobs import Job


class EngineSetup:
    def __init__(self, host: Host, then: Callable[[], None]) -> None:
        self._host, self._then = host, then
        self._job = Job(host.post)
        self.due, self.problem = engine_build.is_due(), ""

    @property
    def running(self) -> bool:
        return self._job.running

    @property
    def progress(self) -> BuildProgress:
        news = self._job.progress
        return news if isinstance(news, BuildProgress) else BuildProgress()

    def start(self) -> None:
        if self.due and not self.running:
            self.problem = ""
            build = engine_build.build
            self._job.start(build, done=self._done, failed=self._failed, on_thread=True)

    def cancel(self, wait: bool = False) -> None:
        """What is done is kept, so that another try goes on from there."""
        self._job.cancel(wait)

    def notice_others(self) -> None:
        """A command or another window may have finished what this one gave up."""
        if self.due and not (self.running or engine_build.is_due()):
            self._done(None)
            self._host.wake()

    def _done(self, _: None) -> None:
        self.due, self.problem = False, ""
        if (engine := self._host.state.engine).status == "missing":
            self._host.dispatch(UseModel(engine.setup.model))
        self._then()

    def _failed(self, refusal: Refusal) -> None:
        self.problem = str(refusal)
