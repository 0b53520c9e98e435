"""Names the model whose figures are shown, and says whether they are recorded or live."""

from PySide6.QtWidgets import QWidget

from willviz.app.panes import phrases
from willviz.app.view.display_state import DisplayState
from willviz.core.model import ModelInfo
from willviz.ui.widgets.controls import heading, row, set_look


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


class ModelBadge(QWidget):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.model, self.badge = heading("", size, bold=False), heading("", size)
        self.badge.setObjectName("badge")
        set_look(self.model, "tone", "muted")
        self.setLayout(row(self.model, self.badge))

    def text(self) -> str:
        return " · ".join(filter(None, [self.model.text(), self.badge.text()]))

    def show_display(self, display: DisplayState) -> None:
        info, when = source_of(display)
        self.model.setText(phrases.shortened(info.name, 24) if info else "")
        self.badge.setText(when)
        set_look(self.badge, "live", when == "live")
