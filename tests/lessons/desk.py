"""A real controller and its engine's process, with a player and no window."""

import os
import time
from pathlib import Path
from threading import Event

from tests.fakes import open_fake
from willviz.app.services.autosave import blank_document
from willviz.app.state import State
from willviz.app.view.resolve import resolve
from willviz.app.workspace import Workspace
from willviz.formats.documents import Opened
from willviz.lessons.player.player import Player
from willviz.lessons.player.script_runner import is_settled
from willviz.session.engine_state import EngineState
from willviz.worker.protocol import Setup

SAMPLE = Path(__file__).with_name("sample.toml")
PATIENCE = float(os.environ.get("WILLVIZ_TEST_PATIENCE", "60"))


class Desk:
    def __init__(self, model="Fake"):
        self.workspace = Workspace(State(EngineState(Setup(model))), open_fake)
        self._woken = Event()
        self.workspace.wake = self._woken.set
        self.saver = self.workspace.saver
        self.player = Player(self.workspace.lesson, self.workspace)
        self.saver.open_document(Opened(blank_document()))

    @property
    def controller(self):
        return self.workspace.shown

    @property
    def state(self):
        return self.controller.state

    @property
    def display(self):
        return resolve(self.state)

    @property
    def view(self):
        return self.player.view

    def until(self, ready):
        deadline = time.monotonic() + PATIENCE
        self.workspace.pump()
        while not ready():
            assert time.monotonic() < deadline, (self.view, self.state.engine, self.state.notice)
            self._woken.wait(0.05)
            self._woken.clear()
            self.workspace.pump()
        return self.view

    def settle(self):
        return self.until(
            lambda: is_settled(self.controller) and not (self.view and self.view.busy)
        )

    def do(self, *actions):
        for action in actions:
            self.controller.dispatch(action)
            self.settle()
        return self.view

    def press(self, name, *args, **named):
        getattr(self.player, name)(*args, **named)
        return self.settle()

    def click_through(self, hurry=True):
        """Every page that a clicker stops at."""
        pages = [self.settle()]
        while pages[-1].phase != "answer":
            self.player.forward()
            if hurry and self.view.busy:
                self.player.forward()
            pages.append(self.settle())
        return pages

    def flush(self):
        """Waits for all that the saver's thread has been given."""
        done = Event()
        self.saver.run(done.set)
        self.until(done.is_set)

    def close(self):
        self.workspace.close()
