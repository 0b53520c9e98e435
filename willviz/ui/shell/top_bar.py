"""The menus, the three ways in, what the app sends, which model is answering, and Details."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QResizeEvent
from PySide6.QtWidgets import QFrame, QPushButton, QSizePolicy, QWidget

from willviz.app.panes import phrases
from willviz.app.view.display_state import DisplayState
from willviz.core.language import tr, tr_as
from willviz.ui.shell.menus import Menus
from willviz.ui.widgets.controls import (
    Dispatch,
    button,
    fill,
    menu_button,
    no_mnemonic,
    row,
    tooltip,
)
from willviz.ui.widgets.model_badge import model_status, source_of, status_words
from willviz.ui.widgets.switches import Switches
from willviz.ui.widgets.tucked import Tucked

Command = Callable[[], None]
_GAP = 8
_PADDING = 30  # around a button's text


class TopBar(QWidget):
    """A switch from the menu also stands beside it, for as long as a lesson points at it."""

    def __init__(self, menus: Menus, dispatch: Dispatch, system: Command, models: Command) -> None:
        super().__init__()
        self._menus, self._in_lesson = menus, False
        self.lessons = self._way(
            tr_as("way to use willviz", "Learn"), menus.lessons, tr("Short guided lessons")
        )
        self.explore = self._way(
            tr_as("way to use willviz", "Explore"), menus.explore, tr("Your own chat")
        )
        self.present = self._way(
            tr_as("way to use willviz", "Present"), menus.present, tr("Full screen, for a room")
        )
        self.ways = QFrame()
        self.ways.setObjectName("ways")
        self.ways.setLayout(
            row(self.lessons, self.explore, self.present, spacing=0, margins=(2, 2, 2, 2))
        )
        self.sends = menu_button("", menus.sends, tip=tr("Choose what goes into the prompt"))
        self.switches = switches = Switches(dispatch, system, (menus.memory, menus.policy))
        self._tucked = [Tucked(row(switch)) for switch in switches.named.values()]
        self.model = button("", models, "flat", tr("Choose a model"))
        tip = tr("Role markers, token ids, tensor shapes, sampling, cache modes and attention")
        self.details = button(
            tr_as("switch", "Details"), menus.details.trigger, "", tip, check=True
        )
        for shrinks in (self.sends, self.model):
            shrinks.setMinimumWidth(70)
        self._names: tuple[str, ...] = ("", "")
        self._shown: object = None
        self._sent: tuple[str, ...] = ("",)
        menus.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        layout = row(menus, self.ways, self.sends, *self._tucked, spacing=_GAP)
        fill(layout, None, self.model, self.details)
        layout.setAlignment(menus, Qt.AlignmentFlag.AlignVCenter)
        self.setLayout(layout)
        for tucked in self._tucked:
            tucked.toggled.connect(self._fit_words)

    def _way(self, title: str, command: QAction, tip: str) -> QPushButton:
        def go() -> None:
            command.trigger()
            self._show_way()  # the click has toggled it, but a dialog may yet be cancelled

        return button(title, go, "way", tip, check=True)

    def _show_way(self) -> None:
        for way in (self.lessons, self.explore, self.present):
            way.setChecked(way is (self.lessons if self._in_lesson else self.explore))

    def show_display(self, display: DisplayState, in_lesson: bool) -> None:
        state, self._in_lesson = display.state, in_lesson
        shown = (replace(state.settings, budget=0), state.details, in_lesson, source_of(display))
        if shown == self._shown:
            return
        self._shown = shown
        self._show_way()
        self._menus.show_state(state)  # its width decides how many words fit
        self.details.setChecked(state.details)
        self.switches.show_settings(state.settings)
        info, code = source_of(display)
        when = status_words(code)
        name, status = phrases.shortened(info.name, 32) if info else "", model_status(display)
        names = (" · ".join(filter(None, [name, when])), when)
        self._names = (status, *names) if state.details else names
        self._sent = phrases.what_is_sent(state.settings)
        self.model.setAccessibleName(status)
        self.model.setToolTip(tooltip(f"{status}\n{tr('Click to choose a model')}"))
        self.sends.setAccessibleName(self._sent[0])
        self._fit_words()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_words()

    def _fit_words(self) -> None:
        """In a narrow window words go, but "recorded" or "live" never does."""
        fixed = (self._menus, self.ways, *self._tucked, self.details)
        room = self.width() - sum(w.sizeHint().width() + _GAP for w in fixed if not w.isHidden())

        def width(control: QWidget, text: str) -> int:
            return control.fontMetrics().horizontalAdvance(text) + _PADDING

        spare = room - width(self.model, self._names[-2]) - _GAP
        sent = next((t for t in self._sent if width(self.sends, f"{t} ▾") <= spare), self._sent[-1])
        spare = room - width(self.sends, f"{sent} ▾")
        name = next((t for t in self._names if width(self.model, t) <= spare), self._names[-1])
        self.sends.setText(f"{sent} ▾")
        self.model.setText(no_mnemonic(name))
