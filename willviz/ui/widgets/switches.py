"""The switches that decide what is sent."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QMenu, QPushButton, QWidget

from willviz.app.actions.options import SendHistory, Switch
from willviz.app.panes import phrases
from willviz.app.state import Action
from willviz.core.language import Later, tr, tr_as
from willviz.core.settings import Settings
from willviz.ui.widgets.controls import Dispatch, button, menu_button, row

_MEMORY = {
    "off": Later("Memory: off"),
    "all": Later("Memory: all"),
    "recall": Later("Memory: recall"),
}


class Switches(QWidget):
    """`named` has each switch under the name by which a lesson points at it."""

    def __init__(
        self,
        dispatch: Dispatch,
        system: Callable[[], None],
        menus: tuple[QMenu, QMenu] | None = None,
    ) -> None:
        """Without the `menus` of memory and of the policy, those two only show the setting."""
        super().__init__()
        self._dispatch = dispatch
        tip = tr("Off: each call starts from nothing, as the model itself always does")
        self.history = self._toggle(tr("Send history"), SendHistory, tip)
        # Translators: "remember" is the name of a tool.
        tip = tr("Tell the model about a calculator, a clock, the weather and remember")
        self.tools = self._toggle(tr_as("switch", "Tools"), partial(Switch, "tools"), tip)
        tip = tr("Start each reply with <think>, and hide that part from the chat")
        self.think = self._toggle(tr_as("switch", "Scratchpad"), partial(Switch, "think"), tip)
        self.system = button(
            tr("System prompt"), system, "pill", tr("Edit the block that comes first")
        )
        self._arrow, (memory, policy) = " ▾" if menus else "", menus or (None, None)
        self.memory = menu_button(
            "", memory, "pill", tr("Which saved notes are put into the prompt")
        )
        self.policy = menu_button(
            "", policy, "pill", tr("What happens when the chat outgrows the budget")
        )
        self.named: dict[str, QWidget] = {
            "history_switch": self.history,
            "system_button": self.system,
            "tools_switch": self.tools,
            "scratchpad_switch": self.think,
            "memory_menu": self.memory,
            "policy_menu": self.policy,
        }
        self.setLayout(row(*self.named.values(), spacing=5))

    def _toggle(self, title: str, action: Callable[[bool], Action], tip: str) -> QPushButton:
        made = button(title, lambda: self._dispatch(action(made.isChecked())), "pill", tip, True)
        return made

    def show_settings(self, settings: Settings) -> None:
        self.history.setChecked(settings.history)
        self.tools.setChecked(settings.tools)
        self.think.setChecked(settings.think)
        self.memory.setText(_MEMORY[settings.memory]() + self._arrow)
        policy = tr("When full: {policy}", policy=phrases.POLICIES[settings.policy])
        self.policy.setText(policy + self._arrow)
