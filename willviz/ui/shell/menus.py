"""Every command, with its key."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QApplication, QMenu, QMenuBar

from willviz import exports
from willviz.app.actions.attachment import Attach, SendInPassages
from willviz.app.actions.conversation import Redo, Regenerate, Stop, Undo
from willviz.app.actions.log import Search
from willviz.app.actions.navigation import DragByCut, StepToken, StepTurn
from willviz.app.actions.options import (
    SendHistory,
    Setting,
    ShowDetails,
    ShowMotion,
    Switch,
    WipeCache,
    WorkAhead,
)
from willviz.app.actions.why import (
    Explain,
    MeasureMore,
    PauseCurve,
    RankEveryBlock,
    ShowAttention,
    Watch,
)
from willviz.app.state import Action, State
from willviz.app.store import Store
from willviz.core.language import Later, tr, tr_as
from willviz.formats import autosaves
from willviz.ui.dialogs.edit_commands import EditCommands
from willviz.ui.panes.board import Board
from willviz.ui.shell.file_commands import FileCommands
from willviz.ui.widgets.controls import no_mnemonic
from willviz.ui.widgets.zoom import Zoom

if TYPE_CHECKING:
    from willviz.lessons.format.lesson import Lesson

Keys = str | QKeySequence.StandardKey
_Standard = QKeySequence.StandardKey
_MOST_AUTOSAVES = 12
_MEMORY = {
    "off": Later("Off: send no notes"),
    "all": Later("All: every note, in every prompt"),
    "recall": Later("Recall: the few that best match the message"),
}
_POLICIES = {
    "oldest": Later("Drop the oldest turns"),
    "middle": Later("Drop the middle, and keep the first turn"),
    "summary": Later("Have the model sum up the dropped turns"),
    "notes": Later("Store the dropped turns, and recall from them"),
    "stop": Later("Stop, and say so"),
}
_THEMES = {
    "system": Later("Follow the desktop", "colour theme"),
    "light": Later("Light", "colour theme"),
    "dark": Later("Dark", "colour theme"),
}


class WindowCommands(Protocol):
    theme_name: str
    zoom: Zoom

    @property
    def lesson(self) -> "Lesson | None": ...
    def choose_theme(self, name: str) -> None: ...
    def choose_model(self) -> None: ...
    def choose_second_model(self) -> None: ...
    def choose_lesson(self) -> None: ...
    def explore(self) -> None: ...
    def choose_talk(self) -> None: ...
    def make_lesson(self) -> None: ...
    def export_course(self) -> None: ...
    def gather_answers(self) -> None: ...
    def change_settings(self) -> None: ...
    def toggle_listening(self) -> None: ...
    def open_experiments(self) -> None: ...
    def open_beside(self) -> None: ...


def _is_set(name: Setting, value: object, state: State) -> bool:
    return bool(getattr(state.settings, name) == value)


def _is_in_passages(state: State) -> bool:
    return state.settings.attachment is not None and state.settings.attachment.in_passages


class Menus(QMenuBar):
    def __init__(
        self,
        window: WindowCommands,
        store: Store,
        board: Board,
        files: FileCommands,
        edits: EditCommands,
    ) -> None:
        super().__init__()
        self._window, self._store, self._board = window, store, board
        self._files, self._edits = files, edits
        self._enabled: dict[QAction, Callable[[State], object]] = {}
        self._checked: dict[QAction, Callable[[State], bool]] = {}
        self._menus: list[QMenu] = []
        self._file_menu()
        self._chat_menu()
        self._why_menu()
        self._view_menu()
        self._help_menu()
        # Translators: Alt and the letter after & open a menu, so each menu needs another letter.
        self._one = QMenu(tr_as("menu", "&Menu"), self)
        self._one.addActions([menu.menuAction() for menu in self._menus])
        self._spread(False)

    def _menu(self, title: str) -> QMenu:
        self._menus.append(QMenu(title, self))
        return self._menus[-1]

    def _spread(self, details: bool) -> None:
        """The simple view keeps its menus under one, unless the system has its own bar for them."""
        menus = self._menus if details or self.isNativeMenuBar() else [self._one]
        if (actions := [menu.menuAction() for menu in menus]) != self.actions():
            for action in self.actions():
                self.removeAction(action)
            self.addActions(actions)

    def _add(self, menu: QMenu, name: str, run: Callable[[], object], keys: Keys = "") -> QAction:
        action = menu.addAction(name)
        action.setShortcut(QKeySequence(keys))
        action.triggered.connect(lambda: run())
        return action

    def _sending(self, action: Action) -> Callable[[], None]:
        return partial(self._store.dispatch, action)

    def _toggle(
        self, menu: QMenu, title: str, make: Callable[[bool], Action], keys: Keys = ""
    ) -> QAction:
        item: QAction = self._add(
            menu, title, lambda: self._store.dispatch(make(item.isChecked())), keys
        )
        item.setCheckable(True)
        return item

    def _switch(self, menu: QMenu, title: str, name: Setting) -> None:
        item = self._toggle(menu, title, partial(Switch, name))
        self._checked[item] = partial(_is_set, name, True)

    def _one_of(self, menu: QMenu, name: Setting, titles: dict[str, Later]) -> None:
        group = QActionGroup(self)
        for value, title in titles.items():
            action = group.addAction(self._add(menu, title(), self._sending(Switch(name, value))))
            action.setCheckable(True)
            self._checked[action] = partial(_is_set, name, value)

    def _file_menu(self) -> None:
        window, files, menu = self._window, self._files, self._menu(tr_as("menu", "&File"))
        self._add(menu, tr("New chat"), files.new, _Standard.New)
        self._add(menu, tr_as("menu command", "Open…"), files.choose, _Standard.Open)
        self.recent = menu.addMenu(tr("Open recent"))
        self.recent.aboutToShow.connect(self._list_recent)
        self._add(menu, tr("Kept chats…"), files.manage_kept)
        self._add(menu, tr("Paste a chat…"), files.paste, "Ctrl+Shift+V")
        self._add(menu, tr("Attach a document…"), files.choose_attachment)
        self.listening = self._add(menu, tr("Listen for other apps"), window.toggle_listening)
        self.listening.setCheckable(True)
        menu.addSeparator()
        self._add(menu, tr_as("menu command", "Save"), files.save, _Standard.Save)
        self._add(menu, tr("Save as…"), files.save_as, "Ctrl+Shift+S")
        export = menu.addMenu(tr_as("menu", "Export"))
        self._add(export, tr("Course for a class…"), window.export_course)
        self.lesson_pages = export.addMenu(tr("Lesson as a web page"))
        self.lesson_pages.aboutToShow.connect(self._list_lessons)
        for suffix in exports.FORMATS:
            name = exports.format_name(suffix)
            self._add(export, f"{name}…", partial(files.export, suffix, name))
        notes = self._add(export, tr("Include private notes"), lambda: None)
        notes.setCheckable(True)
        notes.toggled.connect(partial(setattr, files, "shares_notes"))
        export.addSeparator()
        for pane in self._board.panes:
            export.addAction(pane.save_figure)
        self._add(menu, tr("Make a lesson…"), window.make_lesson, "Ctrl+Shift+L")
        self._add(menu, tr("Students' answers…"), window.gather_answers)
        menu.addSeparator()
        self._add(menu, tr("Models…"), window.choose_model, "Ctrl+Shift+M")
        self._add(menu, tr("Settings…"), window.change_settings, "Ctrl+,")
        menu.addSeparator()
        self._add(menu, tr_as("menu command", "Quit"), QApplication.closeAllWindows, "Ctrl+Q")

    def _list_lessons(self) -> None:
        from willviz.ui.lessons.library_dialog import every_lesson

        menu, export = self.lesson_pages, self._files.export_lesson
        menu.clear()
        if lesson := self._window.lesson:
            menu.addAction(tr("This lesson…"), partial(export, lesson))
            menu.addSeparator()
        for each in every_lesson():
            if not isinstance(each, tuple):
                menu.addAction(no_mnemonic(f"{each.numbered[:60]}…"), partial(export, each))

    def _list_recent(self) -> None:
        from willviz.storage import preferences

        self.recent.clear()
        named = [path for path in map(Path, preferences.load().recent) if path.is_file()]
        autosaved = autosaves.newest_first()[:_MOST_AUTOSAVES]
        for title, names in (
            (tr_as("heading of recent chats", "Files"), {path: path.name for path in named}),
            (tr("Autosaved"), {path: autosaves.name_of(path) for path in autosaved}),
        ):
            if names:
                self.recent.addAction(title).setEnabled(False)
            for path, name in names.items():
                self.recent.addAction(no_mnemonic(name), partial(self._files.open, path))
        if self.recent.isEmpty():
            self.recent.addAction(tr("Nothing yet")).setEnabled(False)

    def _chat_menu(self) -> None:
        window, board, menu = self._window, self._board, self._menu(tr_as("menu", "&Chat"))
        undo = self._add(menu, tr_as("menu command", "Undo"), self._sending(Undo()), _Standard.Undo)
        undo.setAutoRepeat(False)
        redo = self._add(menu, tr_as("menu command", "Redo"), self._sending(Redo()), "Ctrl+Shift+Z")
        self._add(menu, tr_as("menu command", "Search…"), self._sending(Search()), "Ctrl+F")
        menu.addSeparator()
        again = self._add(
            menu, tr_as("menu command", "Regenerate"), self._sending(Regenerate()), "Ctrl+R"
        )
        self._add(menu, tr("Write the reply's first words…"), self._edits.start_reply)
        stop = self._add(menu, tr_as("menu command", "Stop"), self._sending(Stop()), "Ctrl+.")
        self.sends = sends = menu.addMenu(tr("What the app sends"))
        history = self._toggle(sends, tr("Send history"), SendHistory, "Ctrl+Shift+H")
        self._switch(sends, tr_as("switch", "Tools"), "tools")
        self._switch(sends, tr_as("switch", "Scratchpad"), "think")
        self._switch(sends, tr("Send old reasoning again"), "keep_reasoning")
        sends.addSeparator()
        self._add(sends, tr("Edit the system prompt…"), self._edits.system, "Ctrl+Shift+E")
        self._document_menu(sends.addMenu(tr("The attached document")))
        self.memory = sends.addMenu(tr_as("menu", "Memory"))
        self._one_of(self.memory, "memory", _MEMORY)
        self.memory.addSeparator()
        self._add(
            self.memory,
            tr("Show or hide the notes"),
            lambda: board.show_only(board.shown ^ {"memory"}),
        )
        self._add(self.memory, tr("Two chats side by side"), window.open_beside)
        self.policy = sends.addMenu(tr("When the window is full"))
        self._one_of(self.policy, "policy", _POLICIES)
        menu.addSeparator()
        self._add(menu, tr("Grow the chat"), board.turns.add_filler, "Ctrl+G")
        nudge = board.budget.bar.nudge
        self._add(menu, tr("Drop one more turn"), partial(nudge, DragByCut(-1)), "Ctrl+[")
        self._add(menu, tr("Bring one turn back"), partial(nudge, DragByCut(1)), "Ctrl+]")
        menu.addMenu(board.budget.presets.menu())
        ahead = self._toggle(menu, tr("Work ahead while I read or type"), WorkAhead)
        self._add(menu, tr("Wipe the cache"), self._sending(WipeCache()))
        self._enabled[undo] = lambda state: state.undo
        self._enabled[redo] = lambda state: state.redo
        self._enabled[again] = lambda state: state.chat.turns
        self._enabled[stop] = lambda state: state.pending
        self._checked[history] = lambda state: state.settings.history
        self._checked[ahead] = lambda state: state.works_ahead

    def _document_menu(self, menu: QMenu) -> None:
        passages = self._toggle(menu, tr("Only the passages that best match"), SendInPassages)
        self._add(menu, tr_as("of the attached document", "Remove it"), self._sending(Attach(None)))
        self._enabled[menu.menuAction()] = lambda state: state.settings.attachment
        self._checked[passages] = _is_in_passages

    def _why_menu(self) -> None:
        window, board, menu = self._window, self._board, self._menu(tr_as("menu", "&Why"))
        self._add(menu, tr("Why?"), self._sending(Explain()), "Ctrl+I")
        self._add(
            menu, tr("Which block caused this reply?"), self._sending(RankEveryBlock()), "Ctrl+B"
        )
        attention = self._toggle(menu, tr_as("menu command", "Attention"), ShowAttention, "Ctrl+T")
        self._add(menu, tr("Ask a second model…"), window.choose_second_model)
        menu.addSeparator()
        self._add(menu, tr("Name a fact…"), board.budget.choose_fact, "Ctrl+Shift+F")
        pause = self._toggle(menu, tr("Pause the recall curve"), PauseCurve)
        rest = self._add(menu, tr("Measure the whole curve"), self._sending(MeasureMore()))
        stop = self._add(menu, tr("Clear the fact"), self._sending(Watch("")))
        menu.addSeparator()
        self._add(menu, tr("Experiments…"), window.open_experiments, "Ctrl+E")
        self._enabled[pause] = self._enabled[stop] = lambda state: state.why.fact
        self._enabled[rest] = self._enabled[stop]
        self._checked[attention] = lambda state: state.why.attending
        self._checked[pause] = lambda state: state.why.paused

    def _view_menu(self) -> None:
        window, menu = self._window, self._menu(tr_as("menu", "&View"))
        self.lessons = self._add(menu, tr("Lessons…"), window.choose_lesson, "Ctrl+L")
        self.explore = self._add(menu, tr_as("way to use willviz", "Explore"), window.explore)
        self.present = self._add(menu, tr_as("menu command", "Present…"), window.choose_talk, "F5")
        menu.addSeparator()
        self.details = self._toggle(menu, tr_as("switch", "Details"), ShowDetails, "Ctrl+D")
        motion = self._toggle(menu, tr_as("menu command", "Motion"), ShowMotion)
        self._checked[self.details] = lambda state: state.details
        self._checked[motion] = lambda state: state.motion
        menu.addSeparator()
        self._add(menu, tr("Previous turn"), self._sending(StepTurn(-1)), "Alt+Up")
        self._add(menu, tr("Next turn"), self._sending(StepTurn(1)), "Alt+Down")
        self._add(menu, tr("Previous token"), self._sending(StepToken(-1)), "Alt+Left")
        self._add(menu, tr("Next token"), self._sending(StepToken(1)), "Alt+Right")
        menu.addSeparator()
        larger = self._add(menu, tr("Zoom in"), partial(window.zoom.step, 1))
        larger.setShortcuts([QKeySequence("Ctrl++"), QKeySequence("Ctrl+=")])  # Plus needs Shift
        self._add(menu, tr("Zoom out"), partial(window.zoom.step, -1), "Ctrl+-")
        self._add(menu, tr("Actual size"), partial(window.zoom.step, 0), "Ctrl+0")
        menu.addSeparator()
        group = QActionGroup(self)
        for name, title in _THEMES.items():
            action = self._add(menu, title(), partial(window.choose_theme, name))
            action.setCheckable(True)
            action.setChecked(name == window.theme_name)
            group.addAction(action)

    def _help_menu(self) -> None:
        menu = self._menu(tr_as("menu", "&Help"))

        def copy_diagnostics() -> None:
            from willviz.ui.dialogs import diagnostics

            diagnostics.copy(self._store.state)

        def about() -> None:
            from willviz.ui.dialogs.trouble import AboutDialog

            AboutDialog(self.window(), self._store.state).open()

        def read(page: str, section: str = "") -> None:
            from willviz.ui.dialogs.manual import open_manual

            open_manual(self.window(), page, section)

        self._add(menu, tr_as("menu command", "Manual"), partial(read, "learners/window.md"), "F1")
        self._add(menu, tr_as("menu command", "Glossary"), partial(read, "reference/glossary.md"))
        self._add(menu, tr_as("menu command", "Keys"), partial(read, "learners/window.md", "keys"))
        verdicts = partial(read, "learners/why.md", "how-it-is-measured")
        self._add(menu, tr("How a verdict is measured"), verdicts)
        menu.addSeparator()
        self._add(menu, tr("Copy diagnostics"), copy_diagnostics)
        self._add(menu, tr("About willviz"), about)

    def show_state(self, state: State) -> None:
        self._spread(state.details)
        for action, is_enabled in self._enabled.items():
            action.setEnabled(bool(is_enabled(state)))
        for action, is_checked in self._checked.items():
            action.setChecked(is_checked(state))
