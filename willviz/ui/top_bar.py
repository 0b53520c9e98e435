"""The switches that decide what is sent, and which model is answering."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenuBar, QSizePolicy, QWidget

from willviz.app.exploring import SendHistory
from willviz.app.moment import Moment
from willviz.app.talking import Undo
from willviz.ui import phrases
from willviz.ui.widgets import Dispatch, button, heading, no_mnemonic, row

Opener = Callable[[], None]


def model_status(moment: Moment) -> str:
    engine = moment.state.engine
    if moment.recorded and moment.call:
        info, when = moment.call.model, "recorded"
    elif engine.info:
        info, when = engine.info, "live"
    else:
        return "Loading the model…" if engine.status == "loading" else "No model"
    return " · ".join(
        filter(None, [phrases.shortened(info.name, 32), info.quantization, info.backend, when])
    )


class TopBar(QWidget):
    def __init__(
        self, menus: QMenuBar, dispatch: Dispatch, system: Opener, settings: Opener, models: Opener
    ) -> None:
        super().__init__()
        self.history = button(
            "Send history",
            lambda: dispatch(SendHistory(self.history.isChecked())),
            "pill",
            "Off: each call starts from nothing, as the model itself always does",
            check=True,
        )
        self.system = button("System prompt", system, "pill", "Edit the block that comes first")
        self.sampling = button(
            "", settings, "pill", "Temperature, top-k, top-p, seed and the budget's top"
        )
        self.undo = button("Undo", lambda: dispatch(Undo()), "pill", "Take back the last change")
        self.model = button("", models, "flat", "Choose a model")
        menus.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        layout = row(
            heading("willviz", 18),
            menus,
            None,
            self.history,
            self.system,
            self.sampling,
            self.undo,
            None,
            self.model,
        )
        layout.setAlignment(menus, Qt.AlignmentFlag.AlignVCenter)
        layout.setContentsMargins(4, 0, 0, 0)
        self.setLayout(layout)

    def show_moment(self, moment: Moment) -> None:
        settings = moment.state.settings
        sampling = settings.sampling
        self.history.setChecked(settings.history)
        self.history.setText(f"Send history: {'on' if settings.history else 'off'}")
        self.sampling.setText(
            "Sampling: greedy" if sampling.greedy else f"Temperature {sampling.temperature:g}"
        )
        self.undo.setEnabled(bool(moment.state.undo))
        self.model.setText(no_mnemonic(model_status(moment)))
