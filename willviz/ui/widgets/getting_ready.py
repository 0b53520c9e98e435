"""The notice of what a live reply still lacks: the engine, a model, or both."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from willviz.app.actions.options import UseModel
from willviz.app.services.engine_setup import EngineSetup
from willviz.app.services.model_download import ModelDownloader
from willviz.app.state import State
from willviz.app.view.recorded import shows_log
from willviz.core.units import megabytes
from willviz.storage.models import catalog
from willviz.ui.widgets.banners import Banner, show_share
from willviz.ui.widgets.controls import (
    Dispatch,
    ProgressBar,
    Stretch,
    Text,
    button,
    column,
    fill,
    holder,
    row,
    set_look,
)


class EngineRow(QWidget):
    def __init__(self, setup: EngineSetup) -> None:
        super().__init__()
        self._setup = setup
        self.text, self.bar = Text(size=12), ProgressBar("Setting up the engine")
        self.go = button("", setup.start, "small")
        self.cancel = button("Cancel", lambda: setup.cancel(), "small")
        self.cancel.setAccessibleName("Cancel the engine's set-up")
        self.setLayout(column(row(Stretch(self.text), self.go, self.cancel), self.bar))

    def refresh(self) -> None:
        setup = self._setup
        self.setVisible(setup.due)
        if not setup.due:
            return
        self.go.setVisible(not setup.running)
        self.go.setText("Try again" if setup.problem else "Go on")
        self.cancel.setVisible(setup.running)
        self.bar.setVisible(setup.running)
        if setup.running:
            self.text.say(f"Setting up the engine, once. {setup.progress}")
            show_share(self.bar, setup.progress.share)
        elif setup.problem:
            self.text.say(f"The engine isn't ready, but recorded lessons work. {setup.problem}")
        else:
            self.text.say("The engine's set-up is paused. Recorded lessons work without it.")


def _download_words(downloader: ModelDownloader) -> tuple[str, float | None]:
    if downloader.waiting:
        return "The model has arrived, and will be converted once the engine is ready.", 1
    if (progress := downloader.progress) is None:
        return "Connecting…", None
    words = f"{progress.stage}: {progress.share:.0%}"
    if progress.stage == "Downloading":
        words = f"Downloading the model: {megabytes(progress.done)} of {megabytes(progress.total)}"
    return ", ".join(filter(None, [words, progress.left])), progress.share


class LessonNotice(Banner):
    """Offers the model to someone who is clicking through a recording."""

    def __init__(self, downloader: ModelDownloader) -> None:
        super().__init__()
        self._downloader = downloader
        self.engine = EngineRow(downloader.engine)
        self.go = button("Download", self._get, "small")
        self.cancel = button("Cancel", downloader.cancel, "small")
        self._model = holder(column(row(Stretch(self.text), self.go, self.cancel), self.bar))
        fill(self.body, self.engine, self._model)

    def _get(self) -> None:
        downloader = self._downloader
        downloader.get(downloader.name if downloader.problem else catalog.default())

    def show_lack(self, has_model: bool) -> None:
        downloader, entry = self._downloader, catalog.find(catalog.default())
        of_the_model = downloader.running or bool(downloader.problem) or not has_model
        self.setVisible(of_the_model or downloader.engine.due)
        self._model.setVisible(of_the_model)
        self.engine.refresh()
        set_look(self, "problem", bool(downloader.problem or downloader.engine.problem))
        self.go.setVisible(not downloader.running)
        self.go.setText("Try again" if downloader.problem else "Download")
        self.bar.setVisible(downloader.running and not downloader.waiting)
        self.cancel.setVisible(downloader.running or has_model)
        if downloader.running:
            text, share = _download_words(downloader)
            self.text.say(text)
            show_share(self.bar, share)
        elif entry:
            self.text.say(
                downloader.problem
                or f"This is a recording of a real run. To run your own, get {entry.title}"
                f" from Hugging Face ({entry.download_words}, {entry.licence})."
            )


class ModelBanner(Banner):
    """Offers a download while there is no model, and shows its progress and the engine's."""

    def __init__(
        self, dispatch: Dispatch, downloader: ModelDownloader, choose: Callable[[], None]
    ) -> None:
        super().__init__()
        self._dispatch, self._downloader = dispatch, downloader
        self._model, self._missing = "", False
        self.shows_downloads = True  # a lesson's panel shows them itself
        self.engine = EngineRow(downloader.engine)
        self.title = Text(bold=True)
        self.go = button("", self._go, "primary")
        self.cancel = button("Cancel", downloader.cancel)
        self.other = button("Other models…", choose)
        buttons = row(self.go, self.cancel, self.other, None)
        self._about_model = holder(column(self.title, self.text, self.bar, buttons))
        fill(self.body, self._about_model, self.engine)

    def _go(self) -> None:
        if self._downloader.problem or self._missing:
            self._downloader.get(self._downloader.name if self._downloader.problem else self._model)
        else:
            self._dispatch(UseModel(self._model))

    def show_state(self, state: State) -> None:
        engine, downloader, setup = state.engine, self._downloader, self._downloader.engine
        self._model = engine.setup.model
        self._missing = engine.status == "missing" and not (setup.due and catalog.has(self._model))
        stuck = self._missing or engine.status == "failed"
        fetching = downloader.running or bool(downloader.problem)
        needless = self._missing and not fetching and shows_log(state)  # a log needs no model
        of_the_model = (stuck and not needless) or (fetching and self.shows_downloads)
        of_the_engine = setup.due and self.shows_downloads
        self.setVisible(of_the_model or of_the_engine)
        if self.isHidden():
            return
        self.engine.refresh()
        self.engine.setVisible(of_the_engine)
        self._about_model.setVisible(of_the_model)
        failed = of_the_model and not downloader.running and (fetching or not self._missing)
        set_look(self, "problem", failed or bool(of_the_engine and setup.problem))
        self.bar.setVisible(downloader.running and not downloader.waiting)
        self.go.setVisible(not downloader.running)
        self.cancel.setVisible(downloader.running or not stuck)
        self.other.setVisible(not downloader.running and stuck)
        self.go.setText("Download" if self._missing and not downloader.problem else "Try again")
        self._describe(downloader.name if fetching else self._model, failed, engine.problem)

    def _describe(self, model: str, failed: bool, problem: str) -> None:
        downloader, entry = self._downloader, catalog.find(model)
        name = entry.title if entry else "the model"
        if downloader.running:
            text, share = _download_words(downloader)
            self.title.say(f"Getting {name}")
            self.text.say(text)
            show_share(self.bar, share)
        elif failed or not entry:
            self.title.say(
                f"Couldn't get {name}" if downloader.problem else "The model didn't load"
            )
            self.text.say(downloader.problem or problem)
        else:
            self.title.say("First, a real model")
            self.text.say(
                f"{entry.title} ({entry.licence}) comes from Hugging Face:"
                f" {entry.download_words}. It takes {megabytes(entry.size)} on this computer,"
                " and after that willviz works offline."
            )
