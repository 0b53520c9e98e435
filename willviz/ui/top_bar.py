"""The switches that decide what is sent, and which model is answering."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QPushButton, QSizePolicy, QWidget

from willviz.app.choosing import SendHistory, Switch
from willviz.app.moment import Moment
from willviz.ui import phrases
from willviz.ui.menus import Menus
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
    def __init__(self, menus: Menus, dispatch: Dispatch, system: Opener, models: Opener) -> None:
        super().__init__()
        self.history = button(
            "Send history",
            lambda: dispatch(SendHistory(self.history.isChecked())),
            "pill",
            "Off: each call starts from nothing, as the model itself always does",
            check=True,
        )
        self.tools = button(
            "Tools",
            lambda: dispatch(Switch("tools", self.tools.isChecked())),
            "pill",
            "Tell the model about a calculator, a clock, the weather and remember",
            check=True,
        )
        self.think = button(
            "Scratchpad",
            lambda: dispatch(Switch("think", self.think.isChecked())),
            "pill",
            "Start each reply with <think>, and hide that part from the chat",
            check=True,
        )
        self.system = button("System prompt", system, "pill", "Edit the block that comes first")
        self.memory = _opening(menus.memory, "Which saved notes are put into the prompt")
        self.policy = _opening(menus.policy, "What happens when the chat outgrows the budget")
        self.model = button("", models, "flat", "Choose a model")
        self.model.setMinimumWidth(60)
        menus.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        switches = (self.history, self.system, self.tools, self.think, self.memory, self.policy)
        self.optional = (self.history, self.system, self.think, self.policy)
        layout = row(heading("willviz", 18), menus, None, *switches, None, self.model, spacing=5)
        layout.setAlignment(menus, Qt.AlignmentFlag.AlignVCenter)
        layout.setContentsMargins(4, 0, 0, 0)
        self.setLayout(layout)

    def show_moment(self, moment: Moment) -> None:
        settings = moment.state.settings
        self.history.setChecked(settings.history)
        self.tools.setChecked(settings.tools)
        self.think.setChecked(settings.think)
        self.memory.setText(f"Memory: {settings.memory} ▾")
        self.policy.setText(f"When full: {phrases.POLICIES[settings.policy]} ▾")
        self.model.setText(no_mnemonic(model_status(moment)))


def _opening(menu: QMenu, tip: str) -> QPushButton:
    made: QPushButton = button(
        "", lambda: menu.popup(made.mapToGlobal(made.rect().bottomLeft())), "pill", tip
    )
    return made
