"""The whole app on the real 135M model."""

import json
import signal
import subprocess
import sys
import time
from dataclasses import replace

import psutil
import pytest

from willviz.app.view import hints
from willviz.formats import autosaves, documents
from willviz.worker.engine_start import open_llama

# Chats by itself for ever, and prints each reply once the window shows it as finished.
CHATTER = """
from dataclasses import replace
from PySide6.QtCore import QTimer
from willviz.app.actions.conversation import Send, Type
from willviz.ui.shell import application
from willviz.ui.shell.launch import Launch

def tick():
    state = window.display.state
    if state.counted_by and not state.pending and state is window.workspace.state:
        print(len(state.chat.nodes), flush=True)
        window.dispatch(Type("Count to ten."))
        window.dispatch(Send())

if __name__ == "__main__":
    app = application.application()
    launch = Launch(model="smollm2-135m", adjust=lambda s: replace(s, max_tokens=4))
    window = application.open_window(launch)
    timer = QTimer(interval=5, timeout=tick)
    timer.start()
    raise SystemExit(application.run())
"""


def test_the_model_forgets_a_name_when_the_budget_is_dragged_down(launch, model_path):
    app = launch(str(model_path), open_llama, adjust=lambda s: replace(s, max_tokens=24)).idle()
    app.say(hints.INTRODUCTION, hints.QUESTION)
    assert "Priya" in app.texts[-1]
    assert app.display.call.cache.reused > 20
    app.drag(0).idle()
    assert "Priya" not in app.texts[-1]
    assert "Priya" in app.display.beside.block.text
    assert app.window.cache.grid.cells.held == len(app.display.call.ids)


def test_stop_works_while_a_long_prompt_is_read(launch, model_path):
    app = launch(str(model_path), open_llama).idle()
    for _ in range(5):
        app.command("Grow the chat")
    app.send("Hello").until(lambda: app.display.call and app.display.call.cache.computed)
    assert any(word.startswith("Reading") for word in app.window.chat.list.words())
    app.command("Stop").until(lambda: app.state.engine.last.stop)
    assert app.state.engine.cells < app.display.prompt.tokens
    assert app.texts[-1] == "Hello"


def test_selftest_passes_and_takes_a_screenshot(model_path, tmp_path):
    picture = tmp_path / "shot.png"
    command = ["-m", "willviz", "selftest", "--model", "smollm2-135m", "--screenshot", picture]
    result = subprocess.run(
        [sys.executable, *command], capture_output=True, text=True, cwd=tmp_path
    )
    assert result.returncode == 0, result.stderr
    assert picture.read_bytes().startswith(b"\x89PNG")


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize(
    ("name", "pause"), [("SIGKILL", 0), ("SIGKILL", 0.2), ("SIGTERM", 0.1), ("SIGINT", 0)]
)
def test_ending_at_any_moment_keeps_every_turn_and_leaves_no_child(
    model_path, tmp_path, name, pause
):
    script = tmp_path / "chatter.py"
    script.write_text(CHATTER)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, script], **pipes) as process:
        while (shown := json.loads(process.stdout.readline())) < 4:
            pass
        children = psutil.Process(process.pid).children()
        time.sleep(pause)
        process.send_signal(getattr(signal, name))
        rest, errors = process.communicate()
    assert "Traceback" not in errors
    assert process.returncode == (-9 if name == "SIGKILL" else 0)
    shown = max([shown, *map(int, rest.split())])
    assert len(documents.open_chat(*autosaves.newest_first()).document.chat.nodes) >= shown
    assert children
    while any(map(is_alive, children)):  # the test's timeout is the limit
        time.sleep(0.05)


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
