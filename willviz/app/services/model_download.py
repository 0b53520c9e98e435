"""Fetches a model that the user asked for, and then loads it."""

from collections.abc import Callable
from pathlib import Path

from willviz.app.actions.options import Notify, UseModel
from willviz.app.services.engine_setup import EngineSetup
from willviz.app.store import Host
from willviz.core.errors import Refusal
from willviz.storage.models import catalog
from willviz.storage.models.install import InstallProgress, NeedsQuantizer
from willviz.worker.jobs import Job, get_model


class ModelDownloader:
    """A model is of no use without the engine, so asking for one also starts any `engine` due."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._job = Job(host.post)
        self.engine = EngineSetup(host, then=self._go_on)
        self.name = self.problem = ""
        self._then: Callable[[str], None] = self._use
        self.waiting = False  # all has arrived, and it takes the engine to convert it

    @property
    def running(self) -> bool:
        return self._job.running or self.waiting

    @property
    def progress(self) -> InstallProgress | None:
        news = self._job.progress
        return news if isinstance(news, InstallProgress) else None

    def get(self, name: str, then: Callable[[str], None] | None = None) -> None:
        """With `then`, the model is given to that, and the one in use stays."""
        is_another_try = bool(self.problem) and name == self.name
        self._then = then or (self._then if is_another_try else self._use)
        self.name, self.problem = name, ""
        self._host.dispatch(Notify(None))
        self.engine.start()
        self._start()

    def cancel(self) -> None:
        """What has arrived is kept, so that another try goes on from there."""
        self.problem, self.waiting = "", False
        self._job.cancel()
        self._host.wake()

    def _start(self) -> None:
        self.waiting = False
        self._job.start(get_model, self.name, done=self._done, failed=self._failed)

    def _go_on(self) -> None:
        if self.waiting:
            self._start()

    def _done(self, path: Path) -> None:
        self._then(self.name if catalog.find(self.name) else str(path))

    def _use(self, model: str) -> None:
        self._host.dispatch(UseModel(model))

    def _failed(self, refusal: Refusal) -> None:
        if not isinstance(refusal, NeedsQuantizer):
            self.problem = str(refusal)
        elif self.engine.due:
            self.waiting = True
        else:  # it became ready during the download
            self._start()
