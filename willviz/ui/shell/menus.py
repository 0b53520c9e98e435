"""Every command, with its key."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QApplication, QMenu, QMenuBar

from willviz.app.actions.conversation import Redo, Regenerate, Stop, Undo
from willviz.app.actions.navigation import DragByCut, StepToken, StepTurn
from willviz.app.actions.options import ReadWhileTyping, SendHistory, Setting, Switch, WipeCache
from willviz.app.actions.why import FindCauses, PauseCurve, ShowAttention, Watch
from willviz.app.state import Action, State
from willviz.formats import autosaves, exports
from willviz.ui.widgets.controls import no_mnemonic

if TYPE_CHECKING:
    from willviz.ui.shell.window import Window

Keys = str | QKeySequence.StandardKey
_Standard = QKeySequence.StandardKey
_MOST_AUTOSAVES = 12
_MEMORY = {
    "off": "Off: send no notes",
    "all": "All: every note, in every prompt",
    "recall": "Recall: the few that best match the message",
}
_POLICIES = {
    "oldest": "Drop the oldest turns",
    "middle": "Drop the middle, and keep the first exchange",
    "summary": "Have the model sum up the dropped turns",
    "notes": "Store the dropped turns, and recall from them",
    "stop": "Stop, and say so",
}


class Menus(QMenuBar):
    def __init__(self, window: "Window") -> None:
        super().__init__()
        self._window = window
        self.commands: dict[str, QAction] = {}
        self._settings: dict[QAction, tuple[Setting, object]] = {}
        self._file_menu()
        self._chat_menu()
        self._why_menu()
        self._view_menu()
        self._help_menu()

    def _add(self, menu: QMenu, name: str, run: Callable[[], object], keys: Keys = "") -> QAction:
        action = self.commands[name] = menu.addAction(name)
        action.setShortcut(QKeySequence(keys))
        action.triggered.connect(lambda: run())
        return action

    def _sending(self, action: Action) -> Callable[[], None]:
        return partial(self._window.dispatch, action)

    def _switch(self, menu: QMenu, title: str, name: Setting) -> None:
        action: QAction = self._add(
            menu, title, lambda: self._window.dispatch(Switch(name, action.isChecked()))
        )
        action.setCheckable(True)
        self._settings[action] = name, True

    def _one_of(self, menu: QMenu, name: Setting, titles: dict[str, str]) -> None:
        group = QActionGroup(self)
        for value, title in titles.items():
            action = group.addAction(self._add(menu, title, self._sending(Switch(name, value))))
            action.setCheckable(True)
            self._settings[action] = name, value

    def _file_menu(self) -> None:
        window, files, menu = self._window, self._window.files, self.addMenu("&File")
        self._add(menu, "New chat", window.saver.new, _Standard.New)
        self._add(menu, "Open…", files.choose, _Standard.Open)
        self.recent = menu.addMenu("Open recent")
        self.recent.aboutToShow.connect(self._list_recent)
        self._add(menu, "Paste a chat…", files.paste, "Ctrl+Shift+V")
        menu.addSeparator()
        self._add(menu, "Save", files.save, _Standard.Save)
        self._add(menu, "Save as…", files.save_as, "Ctrl+Shift+S")
        export = menu.addMenu("Export")
        for suffix, name in exports.FORMATS.items():
            self._add(export, f"{name}…", partial(files.export, suffix, name))
        export.addSeparator()
        for pane in window.board.panes:
            export.addAction(pane.save_picture)
        self._add(
            export, "Save the window as PNG…", partial(files.export_picture, window, "willviz")
        )
        menu.addSeparator()
        self._add(menu, "Models…", window.choose_model, "Ctrl+Shift+M")
        self._add(menu, "Settings…", window.change_settings, "Ctrl+,")
        menu.addSeparator()
        self._add(menu, "Quit", QApplication.closeAllWindows, "Ctrl+Q")

    def _list_recent(self) -> None:
        from willviz.storage import preferences

        self.recent.clear()
        named = [path for path in map(Path, preferences.load().recent) if path.is_file()]
        for title, paths in (
            ("Files", named),
            ("Autosaved", autosaves.newest_first()[:_MOST_AUTOSAVES]),
        ):
            if paths:
                self.recent.addAction(title).setEnabled(False)
            for path in paths:
                name = path.name if title == "Files" else path.stem.rpartition(" ")[0] or path.stem
                self.recent.addAction(no_mnemonic(name), partial(self._window.files.open, path))
        if self.recent.isEmpty():
            self.recent.addAction("Nothing yet").setEnabled(False)

    def _chat_menu(self) -> None:
        window, menu = self._window, self.addMenu("&Chat")
        self._add(menu, "Undo", self._sending(Undo()), _Standard.Undo).setAutoRepeat(False)
        self._add(menu, "Redo", self._sending(Redo()), "Ctrl+Shift+Z")
        menu.addSeparator()
        self._add(menu, "Regenerate", self._sending(Regenerate()), "Ctrl+R")
        self._add(menu, "Start the reply for the model…", window.edits.start_reply)
        self._add(menu, "Stop", self._sending(Stop()), "Ctrl+.")
        self._add(menu, "Edit the system prompt…", window.edits.system, "Ctrl+Shift+E")
        history = self._add(
            menu,
            "Send history",
            lambda: window.dispatch(SendHistory(history.isChecked())),
            "Ctrl+Shift+H",
        )
        history.setCheckable(True)
        self._switch(menu, "Tools", "tools")
        self._switch(menu, "Scratchpad", "think")
        self._switch(menu, "Send old reasoning again", "keep_reasoning")
        self.memory = menu.addMenu("Memory")
        self._one_of(self.memory, "memory", _MEMORY)
        self.memory.addSeparator()
        self._add(self.memory, "Show or hide the notes", window.toggle_notes)
        self._add(self.memory, "Two chats side by side", window.open_beside)
        self.policy = menu.addMenu("When the window is full")
        self._one_of(self.policy, "policy", _POLICIES)
        menu.addSeparator()
        self._add(menu, "Grow the chat", window.turns.add_filler, "Ctrl+G")
        self._add(
            menu, "Drop one more turn", partial(window.budget.bar.nudge, DragByCut(-1)), "Ctrl+["
        )
        self._add(
            menu, "Bring one turn back", partial(window.budget.bar.nudge, DragByCut(1)), "Ctrl+]"
        )
        ahead: QAction = self._add(
            menu,
            "Read ahead while I type",
            lambda: window.dispatch(ReadWhileTyping(ahead.isChecked())),
        )
        ahead.setCheckable(True)
        self._add(menu, "Wipe the cache", self._sending(WipeCache()))

    def _why_menu(self) -> None:
        window, menu = self._window, self.addMenu("&Why")
        self._add(menu, "Explain this reply", window.chat.explain, "Ctrl+I")
        self._add(menu, "Which block caused this reply?", self._sending(FindCauses()), "Ctrl+B")
        attention: QAction = self._add(
            menu,
            "Attention",
            lambda: window.dispatch(ShowAttention(attention.isChecked())),
            "Ctrl+T",
        )
        attention.setCheckable(True)
        menu.addSeparator()
        self._add(menu, "Watch a fact…", window.budget.choose_fact, "Ctrl+F")
        pause: QAction = self._add(
            menu, "Pause the recall curve", lambda: window.dispatch(PauseCurve(pause.isChecked()))
        )
        pause.setCheckable(True)
        self._add(menu, "Stop watching", self._sending(Watch("")))
        menu.addSeparator()
        self._add(menu, "Experiments…", window.open_experiments, "Ctrl+E")

    def _view_menu(self) -> None:
        window, menu = self._window, self.addMenu("&View")
        self._add(menu, "Lessons…", lambda: window.lesson_mode.choose(), "Ctrl+L")
        self._add(menu, "Present…", lambda: window.stage_launcher.choose(), "F5")
        menu.addSeparator()
        self._add(menu, "Previous turn", self._sending(StepTurn(-1)), "Alt+Up")
        self._add(menu, "Next turn", self._sending(StepTurn(1)), "Alt+Down")
        self._add(menu, "Previous token", self._sending(StepToken(-1)), "Alt+Left")
        self._add(menu, "Next token", self._sending(StepToken(1)), "Alt+Right")
        menu.addSeparator()
        group = QActionGroup(self)
        for name, title in (("system", "Follow the desktop"), ("light", "Light"), ("dark", "Dark")):
            action = self._add(menu, title, partial(window.choose_theme, name))
            action.setCheckable(True)
            action.setChecked(name == window.theme_name)
            group.addAction(action)

    def _help_menu(self) -> None:
        window, menu = self._window, self.addMenu("&Help")

        def copy_diagnostics() -> None:
            from willviz.ui.dialogs import diagnostics

            diagnostics.copy(window.controller.state)

        def about() -> None:
            from willviz.ui.dialogs.trouble import AboutDialog

            AboutDialog(window, window.controller.state).open()

        self._add(menu, "Copy diagnostics", copy_diagnostics)
        self._add(menu, "About willviz", about)

    def show_state(self, state: State) -> None:
        self.commands["Undo"].setEnabled(bool(state.undo))
        self.commands["Redo"].setEnabled(bool(state.redo))
        self.commands["Regenerate"].setEnabled(bool(state.chat.turns))
        self.commands["Stop"].setEnabled(state.pending is not None)
        self.commands["Read ahead while I type"].setChecked(state.reads_ahead)
        self.commands["Attention"].setChecked(state.why.attending)
        self.commands["Pause the recall curve"].setChecked(state.why.paused)
        for name in ("Pause the recall curve", "Stop watching"):
            self.commands[name].setEnabled(bool(state.why.fact))
        self.commands["Send history"].setChecked(state.settings.history)
        for action, (name, value) in self._settings.items():
            action.setChecked(getattr(state.settings, name) == value)
