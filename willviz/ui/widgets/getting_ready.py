"""The notice of what a live reply still lacks: the engine, a model, or both."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from willviz.app.actions.options import UseModel
from willviz.app.services.engine_setup import EngineSetup
from willviz.app.services.model_download import ModelDownloader
from willviz.app.state import State
from willviz.app.view.recorded import shows_log
from willviz.core.language import Later, clauses, sentences, tr, tr_as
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

_STAGES = {
    "Downloading": Later("Downloading the model: {done} of {total}"),
    "Checking": Later("Checking the download: {share:.0%}"),
    "Converting": Later("Converting: {share:.0%}"),
    "Quantizing": Later("Quantizing: {share:.0%}"),
}


class EngineRow(QWidget):
    def __init__(self, setup: EngineSetup) -> None:
        super().__init__()
        self._setup = setup
        self.text, self.bar = Text(size=12), ProgressBar(tr("Setting up the engine"))
        self.go = button("", setup.start, "small")
        self.cancel = button(tr_as("button", "Cancel"), lambda: setup.cancel(), "small")
        self.cancel.setAccessibleName(tr("Cancel the engine's set-up"))
        self.setLayout(column(row(Stretch(self.text), self.go, self.cancel), self.bar))

    def refresh(self) -> None:
        setup = self._setup
        self.setVisible(setup.due)
        if not setup.due:
            return
        self.go.setVisible(not setup.running)
        self.go.setText(tr("Try again") if setup.problem else tr_as("button", "Go on"))
        self.cancel.setVisible(setup.running)
        self.bar.setVisible(setup.running)
        if setup.running:
            self.text.say(sentences(tr("Setting up the engine, once."), str(setup.progress)))
            show_share(self.bar, setup.progress.share)
        elif setup.problem:
            outlook = tr("The engine isn't ready, but recorded lessons work.")
            self.text.say(sentences(outlook, setup.problem))
        else:
            self.text.say(tr("The engine's set-up is paused. Recorded lessons work without it."))


def _download_words(downloader: ModelDownloader) -> tuple[str, float | None]:
    if downloader.waiting:
        return tr("The model has arrived, and will be converted once the engine is ready."), 1
    if (progress := downloader.progress) is None:
        return tr("Connecting…"), None
    sizes = {"done": megabytes(progress.done), "total": megabytes(progress.total)}
    words = _STAGES[progress.stage](share=progress.share, **sizes)
    return clauses(filter(None, [words, progress.left])), progress.share


class LessonNotice(Banner):
    """Offers the model to someone who is clicking through a recording."""

    def __init__(self, downloader: ModelDownloader) -> None:
        super().__init__()
        self._downloader = downloader
        self.engine = EngineRow(downloader.engine)
        self.go = button(tr_as("button", "Download"), self._get, "small")
        self.cancel = button(tr_as("button", "Cancel"), downloader.cancel, "small")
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
        self.go.setText(tr("Try again") if downloader.problem else tr_as("button", "Download"))
        self.bar.setVisible(downloader.running and not downloader.waiting)
        self.cancel.setVisible(downloader.running or has_model)
        if downloader.running:
            text, share = _download_words(downloader)
            self.text.say(text)
            show_share(self.bar, share)
        elif entry:
            self.text.say(
                downloader.problem
                or tr(
                    "This is a recording of a real run. To run your own, get {model}"
                    " from Hugging Face ({size}, {licence}).",
                    model=entry.title,
                    size=entry.download_words,
                    licence=entry.licence,
                )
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
        self.cancel = button(tr_as("button", "Cancel"), downloader.cancel)
        self.other = button(tr("Other models…"), choose)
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
        self.go.setText(
            tr_as("button", "Download")
            if self._missing and not downloader.problem
            else tr("Try again")
        )
        self._describe(downloader.name if fetching else self._model, failed, engine.problem)

    def _describe(self, model: str, failed: bool, problem: str) -> None:
        downloader, entry = self._downloader, catalog.find(model)
        if entry:
            getting = tr("Getting {model}", model=entry.title)
            not_got = tr("Couldn't get {model}", model=entry.title)
        else:
            getting, not_got = tr("Getting the model"), tr("Couldn't get the model")
        if downloader.running:
            text, share = _download_words(downloader)
            self.title.say(getting)
            self.text.say(text)
            show_share(self.bar, share)
        elif failed or not entry:
            self.title.say(not_got if downloader.problem else tr("The model didn't load"))
            self.text.say(downloader.problem or problem)
        else:
            self.title.say(tr("First, a real model"))
            self.text.say(
                tr(
                    "{model} ({licence}) comes from Hugging Face: {download}. It takes {size} on"
                    " this computer, and after that willviz works offline.",
                    model=entry.title,
                    licence=entry.licence,
                    download=entry.download_words,
                    size=megabytes(entry.size),
                )
            )
