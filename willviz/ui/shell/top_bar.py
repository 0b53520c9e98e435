"""The menus, the ways into lessons and the stage, the switches, and which model is answering."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from willviz.app.view.display_state import DisplayState
from willviz.ui.drawing.phrases import shortened
from willviz.ui.shell.menus import Menus
from willviz.ui.widgets.controls import Dispatch, button, no_mnemonic, row, tooltip
from willviz.ui.widgets.model_badge import model_status, source_of
from willviz.ui.widgets.switches import Switches

Command = Callable[[], None]
_NAME_ROOM = 155  # below this, Present is left to the View menu
_PADDING = 18  # around a flat button's text


class TopBar(QWidget):
    def __init__(self, menus: Menus, dispatch: Dispatch, system: Command, models: Command) -> None:
        super().__init__()
        self.switches = switches = Switches(dispatch, system)
        switches.menus = {switches.memory: menus.memory, switches.policy: menus.policy}
        self.history, self.tools, self.think = switches.history, switches.tools, switches.think
        self.system, self.memory, self.policy = switches.system, switches.memory, switches.policy
        lessons, present = menus.commands["Lessons…"], menus.commands["Present…"]
        self.lessons = button("Lessons", lessons.trigger, "pill", "Short guided lessons")
        self.present = button("Present", present.trigger, "pill", "Full screen, for a room")
        self.model = button("", models, "flat", "Choose a model")
        self.model.setMinimumWidth(90)
        self._wordings: tuple[str, ...] = ("",)
        menus.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.optional = (self.history, self.system, self.think, self.policy, self.lessons)
        self._fixed = (menus, self.lessons, switches)
        layout = row(menus, self.lessons, self.present, None, switches, None, self.model, spacing=5)
        layout.setAlignment(menus, Qt.AlignmentFlag.AlignVCenter)
        self.setLayout(layout)

    def show_display(self, display: DisplayState) -> None:
        self.switches.show_settings(display.state.settings)
        info, when = source_of(display)
        name, backend = (shortened(info.name, 32), info.backend) if info else ("", "")
        plain = backend.partition(" ")[0]  # without the processor's variant
        briefer = [[name, backend], [name, plain], [name], []]
        shorter = (" · ".join(filter(None, [*words, when])) for words in briefer)
        self._wordings = (model_status(display), *shorter)
        self._name_the_model()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._name_the_model()

    def _name_the_model(self) -> None:
        """In a narrow window the details go first, and "recorded" or "live" never does."""
        taken = sum(part.sizeHint().width() + 5 for part in self._fixed if not part.isHidden())
        room, width = self.width() - taken - _PADDING, self.model.fontMetrics().horizontalAdvance
        spare = room - self.present.sizeHint().width() - 5
        self.present.setVisible(not self.lessons.isHidden() and spare >= _NAME_ROOM)
        room = room if self.present.isHidden() else spare
        text = next((text for text in self._wordings if width(text) <= room), self._wordings[-1])
        self.model.setText(no_mnemonic(text))
        self.model.setAccessibleName(self._wordings[0])
        self.model.setToolTip(tooltip(f"{self._wordings[0]}\nClick to choose a model"))
