"""The cards above the message box: a notice, work in progress, and the offer of a model."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame

from willviz.app.actions.options import Notify, UseModel
from willviz.app.panes import phrases
from willviz.app.services.model_download import ModelDownloader
from willviz.app.state import State
from willviz.app.view.recorded import shows_log
from willviz.core.units import megabytes
from willviz.storage.models import catalog
from willviz.storage.models.install import InstallProgress
from willviz.ui.widgets.controls import (
    Dispatch,
    ProgressBar,
    Stretch,
    Text,
    button,
    column,
    fill,
    no_mnemonic,
    row,
    set_look,
    sign_button,
)
from willviz.worker.jobs import Job

Offer = tuple[str, Callable[[], object]]


class Banner(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("note")
        self.text = Text(size=12)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.body, self.bar = column(margins=(10, 8, 10, 8)), ProgressBar()
        self.setLayout(self.body)
        self.hide()

    def show_share(self, share: float | None) -> None:
        self.bar.show_count(int(1000 * (share or 0)), 0 if share is None else 1000)


class NoticeBanner(Banner):
    def __init__(self, dispatch: Dispatch) -> None:
        super().__init__()
        self._dispatch = dispatch
        self._offered: Offer | None = None
        self.way_to_live: Offer | None = None  # a lesson's, for what its recording lacks
        self.offer = button("", self._accept, "small")
        dismiss = partial(dispatch, Notify(None))
        self.dismiss = sign_button("✕", "Dismiss the notice", dismiss, "Dismiss")
        top = row(Stretch(self.text), self.dismiss)
        top.setAlignment(self.dismiss, Qt.AlignmentFlag.AlignTop)
        self.body.addLayout(top)
        self.body.addWidget(self.offer, 0, Qt.AlignmentFlag.AlignLeft)

    def _accept(self) -> None:
        if self._offered:
            self._offered[1]()

    def show_state(self, state: State) -> None:
        notice = state.notice
        self.setVisible(notice is not None)
        if notice:
            set_look(self, "problem", notice.problem and not notice.unrecorded)
            self.text.say(phrases.shortened(notice.text, 600))
            self._offered = self.way_to_live if notice.unrecorded else None
            if notice.offer:
                self._offered = notice.offer[0], partial(self._dispatch, notice.offer[1])
            self.offer.setVisible(self._offered is not None)
            self.offer.setText(no_mnemonic(self._offered[0]) if self._offered else "")


class ImportBanner(Banner):
    def __init__(self, job: Job) -> None:
        super().__init__()
        self._job = job
        self.cancel = button("Cancel", job.cancel, "small")
        self.text.say("Reading the file…")
        fill(self.body, row(Stretch(self.text), self.cancel), self.bar)

    def show_state(self, state: State) -> None:
        self.setVisible(self._job.running)
        self.show_share(self._job.progress if self._job.running else 0)


def describe(progress: InstallProgress | None) -> tuple[str, float | None]:
    if progress is None:
        return "Connecting…", None
    share = progress.done / max(1, progress.total)
    if progress.stage == "Downloading":
        return f"Downloading: {megabytes(progress.done)} of {megabytes(progress.total)}", share
    return f"{progress.stage}: {share:.0%}", share


class ModelBanner(Banner):
    """Offers a download while there is no model, and shows its progress."""

    def __init__(
        self, dispatch: Dispatch, downloader: ModelDownloader, choose: Callable[[], None]
    ) -> None:
        super().__init__()
        self._dispatch, self._downloader = dispatch, downloader
        self._model, self._missing = "", False
        self.shows_downloads = True  # a lesson's panel shows them itself
        self.title = Text(bold=True)
        self.go = button("", self._go, "primary")
        self.cancel = button("Cancel", downloader.cancel)
        self.other = button("Other models…", choose)
        fill(
            self.body, self.title, self.text, self.bar, row(self.go, self.cancel, self.other, None)
        )

    def _go(self) -> None:
        if self._downloader.problem or self._missing:
            self._downloader.get(self._downloader.name if self._downloader.problem else self._model)
        else:
            self._dispatch(UseModel(self._model))

    def show_state(self, state: State) -> None:
        engine, downloader = state.engine, self._downloader
        stuck = engine.status in ("missing", "failed")
        self._model, self._missing = engine.setup.model, engine.status == "missing"
        fetching = downloader.running or bool(downloader.problem)
        needless = self._missing and not fetching and shows_log(state)  # a log needs no model
        self.setVisible((stuck and not needless) or (fetching and self.shows_downloads))
        if self.isHidden():
            return
        entry = catalog.find(downloader.name if fetching else self._model)
        name = entry.title if entry else "the model"
        failed = bool(downloader.problem) or not self._missing
        set_look(self, "problem", failed and not downloader.running)
        self.bar.setVisible(downloader.running)
        self.go.setVisible(not downloader.running)
        self.cancel.setVisible(downloader.running or not stuck)
        self.other.setVisible(not downloader.running and stuck)
        self.go.setText("Download" if self._missing and not downloader.problem else "Try again")
        if downloader.running:
            text, share = describe(downloader.progress)
            self.title.say(f"Getting {name}")
            self.text.say(text)
            self.show_share(share)
        elif failed or not entry:
            self.title.say(
                f"Couldn't get {name}" if downloader.problem else "The model didn't load"
            )
            self.text.say(downloader.problem or engine.problem)
        else:
            self.title.say("First, a real model")
            self.text.say(
                f"{entry.title} ({entry.licence}) is a {megabytes(entry.download_size)} download"
                f" from Hugging Face, and takes {megabytes(entry.size)} once converted."
                " After that, willviz works offline."
            )
