"""Says that the loaded model isn't made for the window's language: once for each such model."""

from collections.abc import Callable

from willviz.app.state import State
from willviz.app.view.recorded import shows_log
from willviz.app.workspace import Workspace
from willviz.core.language import current, sentences, tr
from willviz.storage import preferences
from willviz.storage.models import catalog
from willviz.ui.widgets.banners import RemarkBanner
from willviz.ui.widgets.controls import button, row


def _remark(model: str, code: str) -> str:
    """Nothing is claimed of a model whose languages the catalog doesn't give."""
    entry = catalog.find(model)
    if entry is None or not entry.languages or entry.is_made_for(code):
        return ""
    able = [each.title for each in catalog.entries() if each.is_made_for(code)]
    return sentences(
        tr("{model} isn't made for this window's language.", model=entry.title),
        tr("To chat in this language, choose {model}.", model=able[0]) if able else "",
    )


class ModelLanguageBanner(RemarkBanner):
    def __init__(self, workspace: Workspace, choose: Callable[[], None]) -> None:
        super().__init__()
        self._workspace, self._model = workspace, ""
        self.models = button(tr("Models…"), choose, "small")
        self.body.addLayout(row(self.models, None))

    def show_state(self, state: State) -> None:
        engine = state.engine
        is_free_chat = not (self._workspace.in_lesson or shows_log(state))
        applies = is_free_chat and engine.status == "ready"
        if applies and engine.setup.model != self._model:
            self._model = engine.setup.model
            self.say(self._news())
        self.setVisible(applies and bool(self.text.text()))

    def _news(self) -> str:
        remark, pair = _remark(self._model, current().code), f"{current().code} {self._model}"
        if not remark or pair in preferences.load().told_of_language:
            return ""
        self._workspace.saver.prefer(lambda choices: choices.told_of_language.append(pair))
        return remark
