"""Drives the real window with seeded random actions, and checks it after each.

python -m tests.ui.soak --steps 5000
python -m tests.ui.soak --model smollm2-135m --turns 200
"""

import argparse
import gc
import json
import os
import random
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from weakref import WeakSet

import psutil
from PySide6.QtCore import QEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from tests.app.actions import random_actions
from tests.fakes import open_fake
from willviz.app.actions import conversation as t
from willviz.app.actions import options as c
from willviz.app.actions import why as w
from willviz.app.actions.navigation import Drag, Release
from willviz.app.actions.requests import interrupt
from willviz.app.view.cache_cells import cells_at
from willviz.storage import error_log, filler, paths
from willviz.ui.shell.application import open_window
from willviz.ui.shell.launch import Launch
from willviz.why.findings import Failed
from willviz.worker.engine_start import open_llama

BUG = "Something went wrong inside"
SAID = ["My name is Ada.", "What did I say my name was?", "Why is the sea salty?", "Thanks! 🦙"]
TYPED = "What is my name?"
TAKE_BACK = (t.Undo, t.Redo, t.Grow)


def children():
    """This process's own, which earlier tests' template sandbox isn't counted among."""
    found = []
    for child in psutil.Process().children():
        with suppress(psutil.Error):
            found += [child] if "run_as_child" in " ".join(child.cmdline()) else []
    return found


class Soak:
    def __init__(self, seed, folder, model=None):
        self.dice, self.folder, self.real = random.Random(seed), Path(folder), model is not None
        self.models = [model] if model else ["Fake", "Other"]
        self.done, self.replies, self.resident = Counter(), 0, []
        self.finished, self.opened = set(), None  # the replies that must stay in the chat
        self.counted = WeakSet()
        self.window = self.open()

    @property
    def state(self):
        return self.window.workspace.state

    def open(self):
        window = open_window(Launch(model=self.models[0]), open_llama if self.real else open_fake)
        window.resize(1280, 720)
        return window

    def run(self, seconds):
        end = time.monotonic() + seconds
        while QApplication.processEvents() or time.monotonic() < end:
            time.sleep(0.002)
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def until(self, condition):
        deadline = time.monotonic() + 300
        while not condition():
            assert time.monotonic() < deadline, "the window hangs"
            self.run(0.01)

    def step(self):
        rare = {
            self.kill: 1,
            self.switch: 1,
            self.open_document: 1.5,
            self.reopen: 0.5,
            self.view: 3,
        }
        weights = {self.act: 100, self.talk: 40 if self.real else 5, self.type: 6, **rare}
        [move] = self.dice.choices(list(weights), list(weights.values()))
        self.done[move.__name__] += 1
        move()
        self.run(self.dice.choice([0, 0, 0.01, 0.08]))
        self.check()

    def act(self):
        for action in random_actions(self.dice, self.state):
            if self.real and isinstance(action, c.SetReplyRoom | t.Type):
                action = t.Type(self.dice.choice(SAID))  # long prompts and replies add only time
            self.window.dispatch(action)
            if isinstance(action, TAKE_BACK):
                self.finished.clear()

    def talk(self):
        if self.real and self.state.settings.budget > 320:  # a full window only adds time
            for action in (c.Switch("tools", False), Drag(320), Release()):
                self.window.dispatch(action)
        for action in (c.SetReplyRoom(32, 16), t.Type(self.dice.choice(SAID)), t.Send()):
            self.window.dispatch(action)
        self.until(lambda: not self.state.pending)

    def type(self, work=None):
        """Types, key by key, while the engine or a job is at work. Every key must arrive."""
        window, pid = self.window, self.window.workspace.shown.session.pid
        window.activateWindow()
        self.until(window.isActiveWindow)
        window.composer.box.setFocus()
        window.dispatch(t.Type(""))
        (work or self.dice.choice(self.kinds_of_work))()
        self.finished.clear()  # growing the chat may take filler back
        sent = self.state.draft
        for key in TYPED:
            QTest.keyClick(window.windowHandle(), key)
            self.run(self.dice.choice([0, 0, 0.003]))
        self.until(lambda: not (self.state.pending or window.files.reading.running))
        assert window.composer.box.text().removeprefix(sent) == TYPED, "a key was lost"
        same = window.workspace.shown.session.pid == pid
        assert same or not self.state.engine.crashes, "the engine died"
        assert not error_log.latest(1) and window.error_banner.isHidden()

    @property
    def kinds_of_work(self):
        def doing(*actions):
            return lambda: [self.window.dispatch(action) for action in actions]

        grow = t.Grow(t.trailing_filler(self.state.chat) + 8, filler.exchanges())
        return [
            doing(c.SetCacheMode("reuse"), grow),  # reading ahead
            doing(t.Type(SAID[0]), t.Send()),  # a reply, and its autosave
            doing(Drag(300), Release()),
            doing(w.Watch("Ada"), w.ExplainFact()),  # the curve and the verdict
            doing(w.RankEveryBlock()),
            doing(w.ShowAttention(True)),
            doing(c.WipeCache()),
            self.switch,
            lambda: self.window.files.open(self.export(SAID)),
            lambda: self.window.files.export_to(self.folder / "handout.html"),
        ]

    def view(self):
        self.dice.choice(list(self.window.stack.views.values())).click()
        self.window.chat.unfold.click()
        self.window.resize(self.dice.randrange(1100, 1700), self.dice.randrange(720, 1000))

    def kill(self):
        pid = (session := self.window.workspace.shown.session).pid
        if self.state.engine.status == "ready" and not self.state.engine.crashes:
            with suppress(psutil.NoSuchProcess):
                psutil.Process(self.window.workspace.shown.session.pid).kill()
            self.until(lambda: session.pid != pid and self.state.engine.crashes)

    def switch(self):
        self.window.dispatch(c.UseModel(self.dice.choice(self.models)))

    def export(self, texts):
        messages = [
            {"role": ("user", "assistant")[i % 2], "content": s} for i, s in enumerate(texts)
        ]
        (path := self.folder / "import.json").write_text(json.dumps(messages))
        return path

    def open_document(self):
        texts = self.dice.choices(SAID, k=self.dice.randrange(1, 12))
        opened = self.state.opened
        self.window.files.open(self.export(texts))
        self.until(lambda: self.state.opened > opened)
        assert [block.text for block in self.state.chat.history] == texts
        gc.collect()
        self.resident.append(psutil.Process().memory_info().rss / 1e6)

    def reopen(self):
        def written(chat):
            return [(node.parent, node.block, node.call and node.call.ids) for node in chat.nodes]

        chat = interrupt(self.state).chat
        self.close()
        self.window, self.opened = self.open(), None
        self.until(lambda: not self.window.files.reading.running)
        assert not chat.nodes or written(self.state.chat) == written(chat), "a turn was lost"

    def close(self):
        assert self.window.close()
        self.window.deleteLater()
        self.run(0)
        assert not children(), "a process was left behind"

    def check(self):
        state, display = self.state, self.window.display
        assert BUG not in (state.notice.text if state.notice else ""), state.notice.text
        failures = (f.reason for f in state.why.findings.values() if isinstance(f, Failed))
        bugs = [reason for reason in failures if BUG in reason]
        assert not bugs, bugs
        assert state.engine.status in ("loading", "ready"), state.engine.problem

        calls = {node.call for node in state.chat.nodes if node.call}
        if self.opened == state.opened:
            assert self.finished <= calls, "a turn was lost"
        self.finished, self.opened = calls, state.opened
        new = [call for call in calls - state.recordings if call not in self.counted]
        self.counted.update(new)
        self.replies += len(new)

        prompt, room = display.prompt, max(display.written, display.settings.reserve)
        assert (
            sum(term.tokens for term in display.breakdown.sent) == prompt.tokens == len(prompt.ids)
        )
        assert display.breakdown.total == prompt.tokens + room
        assert display.too_long or prompt.tokens + len(display.steps) <= display.settings.budget
        cells = cells_at(display)
        assert cells.held <= cells.capacity
        if (call := display.call) and call.stop and call.steps:
            assert call.cache.cells == len(call.ids)
        assert len(children()) <= 3  # an engine, one dying, and a reader


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--steps", type=int, default=0)
    parser.add_argument("--turns", type=int, default=0, help="replies written")
    parser.add_argument("--model", help="a real one, in place of the fake")
    options, errors = parser.parse_args(), []
    sys.excepthook = lambda *error: (errors.append(error), sys.__excepthook__(*error))
    os.environ["WILLVIZ_MODELS"] = str(paths.models())
    with tempfile.TemporaryDirectory() as home:
        os.environ["WILLVIZ_HOME"] = home
        soak = Soak(options.seed, home, options.model)
        try:
            while soak.done.total() < options.steps or soak.replies < options.turns:
                soak.step()
                assert not errors
                if soak.done.total() % 50 == 0:
                    print(f"{soak.done.total()} steps, {soak.replies} replies", flush=True)
        finally:
            print(f"{soak.done.total()} steps, {soak.replies} replies: {dict(soak.done)}")
            print("Resident MB after each import:", *(f"{size:.0f}" for size in soak.resident))
            soak.close()
    half = len(soak.resident) // 2
    assert half < 5 or min(soak.resident[-3:]) < max(soak.resident[:half]) + 15, "memory grows"


if __name__ == "__main__":
    main()
