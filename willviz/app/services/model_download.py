"""Fetches a model that the user asked for, and then loads it."""

from pathlib import Path

from willviz.app.actions.options import Notify, UseModel
from willviz.app.store import Host
from willviz.core.errors import Refusal
from willviz.storage.models import catalog
from willviz.storage.models.install import InstallProgress
from willviz.worker.jobs import Job, get_model


class ModelDownloader:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._job = Job(host.post)
        self.name = self.problem = ""

    @property
    def running(self) -> bool:
        return self._job.running

    @property
    def progress(self) -> InstallProgress | None:
        news = self._job.progress
        return news if isinstance(news, InstallProgress) else None

    def get(self, name: str) -> None:
        self.name, self.problem = name, ""
        self._host.dispatch(Notify(None))
        self._job.start(get_model, name, done=self._done, failed=self._failed)

    def cancel(self) -> None:
        """What has arrived is kept, so that another try goes on from there."""
        self.problem = ""
        self._job.cancel()
        self._host.wake()

    def _done(self, path: Path) -> None:
        self._host.dispatch(UseModel(self.name if catalog.find(self.name) else str(path)))

    def _failed(self, refusal: Refusal) -> None:
        self.problem = str(refusal)
