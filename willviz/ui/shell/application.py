"""The Qt application around the window."""

import signal
import socket
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSocketNotifier
from PySide6.QtWidgets import QApplication

from willviz.app.actions.options import cache_for
from willviz.app.services.autosave import blank_document
from willviz.core.errors import Refusal
from willviz.formats.documents import Opened
from willviz.storage import preferences
from willviz.storage.models import catalog
from willviz.ui.shell import desktop
from willviz.ui.shell.launch import Launch
from willviz.ui.shell.window import Window
from willviz.ui.widgets.zoom import FRAME
from willviz.worker import garbage
from willviz.worker.engine_start import Opener, open_llama
from willviz.worker.protocol import Setup

_MOST_OBJECTIONS = 3  # a lesson's unsaved edits, an export, and a chat that can't be saved


def application() -> QApplication:
    app = QApplication.instance() or QApplication(["willviz"])
    assert isinstance(app, QApplication)
    app.setApplicationName("willviz")
    app.setDesktopFileName("willviz")
    return app


def _first_model(remembered: str | None) -> str:
    """The one last used; or else the default, unless another is already here and it is not."""
    if remembered and (catalog.find(remembered) or Path(remembered).is_file()):
        return remembered
    here = [entry.name for entry in catalog.entries() if entry.installed]
    return catalog.default() if catalog.default() in here or not here else here[0]


def _greet_newcomer(window: Window) -> None:
    """Opens a lesson for a user who has never opened one, or who can't run a model yet."""
    try:
        from willviz.storage import progress

        can_run = catalog.has(window.model) and not window.downloader.engine.due
        if progress.load().last is None or not can_run:
            window.lesson_mode.greet()
    finally:
        if not window.workspace.in_lesson:  # the user's own engine has waited for this
            own = window.workspace.own
            own.resume(own.state.engine.setup, own.state.opened)
            own.refresh()


def _present(window: Window, launch: Launch) -> None:
    """Presents the file or the lesson that the command line named, or else the built-in talk."""
    if launch.file:
        window.stage_launcher.present_file(launch.file, launch.chat or 1, launch.adjust)
    else:
        window.stage_launcher.present(launch.lesson)


def _begin(window: Window, launch: Launch, last: Path | None) -> None:
    if launch.listen:
        window.server.configure(launch.listen)
        window.server.start()
    if launch.present:  # the last chat stays shut: leaving the stage would show it to the room
        _present(window, launch)
    elif launch.lesson:
        window.lesson_mode.begin(launch.lesson)
    elif launch.file:
        window.files.open(launch.file, launch.chat, launch.adjust)
    elif last and not launch.listen:
        window.files.restore(last, launch.adjust)


def open_window(launch: Launch, opener: Opener = open_llama) -> Window:
    application()
    choices, document = preferences.load(), blank_document()
    if launch.adjust:
        document = replace(document, settings=launch.adjust(document.settings))
    model = launch.model or _first_model(choices.model)
    setup = Setup(model, cache_for(document.settings.budget), launch.template)
    window = Window(setup, opener, choices.theme)
    window.view_as(choices)
    window.zoom.show_at(choices.zoom)
    last = window.saver.last_autosave()
    if launch == Launch() and last is None:
        window.workspace.own.suspend()  # a lesson would only end its engine again
        window.once_painted = partial(_greet_newcomer, window)
    window.saver.open_document(Opened(document))
    desktop.join(window, window.files.open)
    try:
        _begin(window, launch, last)
    except Refusal:
        window.close()
        raise
    if launch.present:
        return window
    if choices.unfinished_download:
        window.go_on_downloading(choices.unfinished_download)
    room = window.screen().availableGeometry().size()
    fits = (window.size() + FRAME).boundedTo(room) == window.size() + FRAME
    window.resize(window.size().boundedTo(room))
    if fits:
        window.show()
    else:
        window.showMaximized()
    return window


def tune_interpreter() -> None:
    """Keeps the interpreter from making the window stutter."""
    garbage.collect_less_often()
    # Qt gives up the interpreter many times a frame, and an autosave would keep it 5 ms each time.
    sys.setswitchinterval(0.0002)


def run() -> int:
    """Until the last window closes, or the process is asked to end."""
    app = application()
    tune_interpreter()
    # Python runs a signal's handler only when it next gets a turn; this socket gives it one.
    receiver, sender = socket.socketpair()
    with receiver, sender:
        sender.setblocking(False)
        signal.set_wakeup_fd(sender.fileno())
        notifier = QSocketNotifier(receiver.fileno(), QSocketNotifier.Type.Read)
        notifier.activated.connect(lambda: (receiver.recv(64), app.exit()))
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: None)
        status = app.exec()
        notifier.setEnabled(False)
        signal.set_wakeup_fd(-1)
    for window in app.topLevelWidgets():
        for _ in range(_MOST_OBJECTIONS + 1):  # after a signal, nobody is there to heed them
            if window.close():
                break
    return status
