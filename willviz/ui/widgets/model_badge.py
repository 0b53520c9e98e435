"""Names the model whose figures are shown, and says whether they are recorded or live."""

from willviz.app.panes import phrases
from willviz.app.view.display_state import DisplayState
from willviz.core.language import Later
from willviz.core.model import ModelInfo

_STATUSES = {
    "recorded": Later("recorded", "of a model's figures"),
    "live": Later("live", "of a model's figures"),
    "loading": Later("Loading the model…"),
    "absent": Later("No model"),
}


def source_of(display: DisplayState) -> tuple[ModelInfo | None, str]:
    """Returns the model of the reply in view, or else the loaded one, and its status code."""
    state = display.state
    info = display.call.model if display.call else state.engine.info
    if display.recorded or (info and info.recorded):
        return info, "recorded"
    if info:
        return info, "live"
    if state.recordings:
        return state.counted_by, "recorded"
    return None, "loading" if state.engine.status == "loading" else "absent"


def status_words(status: str) -> str:
    return _STATUSES[status]()


def model_status(display: DisplayState) -> str:
    info, when = source_of(display)
    names = [phrases.shortened(info.name, 32), info.quantization, info.backend] if info else []
    return " · ".join(filter(None, [*names, status_words(when)]))
