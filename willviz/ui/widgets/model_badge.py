"""Names the model whose figures are shown, and says whether they are recorded or live."""

from willviz.app.panes import phrases
from willviz.app.view.display_state import DisplayState
from willviz.core.model import ModelInfo


def source_of(display: DisplayState) -> tuple[ModelInfo | None, str]:
    """Returns the model of the reply in view, or else the loaded one, and its status."""
    state = display.state
    info = display.call.model if display.call else state.engine.info
    if display.recorded or (info and info.recorded):
        return info, "recorded"
    if info:
        return info, "live"
    if state.recordings:
        return state.counted_by, "recorded"
    return None, "Loading the model…" if state.engine.status == "loading" else "No model"


def model_status(display: DisplayState) -> str:
    info, when = source_of(display)
    names = [phrases.shortened(info.name, 32), info.quantization, info.backend] if info else []
    return " · ".join(filter(None, [*names, when]))
