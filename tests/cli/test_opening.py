"""`--lesson` and `--present`."""

import subprocess
import sys

import pytest
from click.testing import CliRunner

from willviz.cli import root


@pytest.fixture
def launches(monkeypatch):
    seen = []
    monkeypatch.setattr(
        "willviz.ui.shell.start.run_window", lambda launch: seen.append(launch) or 0
    )
    return seen


@pytest.mark.parametrize("name", ["4", "forgetting"])
def test_a_lesson_is_found_by_number_or_name(launches, name):
    assert CliRunner().invoke(root.willviz, ["--lesson", name, "--present"]).exit_code == 0
    assert (launches[0].lesson.name, launches[0].present) == ("forgetting", True)


@pytest.mark.parametrize(
    ("args", "code", "words"),
    [
        (["--lesson", "forgeting"], 1, "forgetting"),
        (["--lesson", ""], 1, "no lesson"),
        (["--lesson", "4", "chat.json"], 2, "not both"),
        (["--lesson", "4", "--budget", "512"], 2, "its own settings"),
        (["--present", "--tools"], 2, "its own settings"),
    ],
)
def test_a_mistake_is_named_before_any_window_opens(launches, args, code, words):
    result = CliRunner().invoke(root.willviz, args, catch_exceptions=False)
    assert (result.exit_code, launches) == (code, [])
    assert words in result.stderr


INTERRUPTED_AS_QT_LOADS = """
import signal, sys
from willviz.cli import main

def interrupt(event, args):
    if event == "import" and sys._getframe(1).f_code.co_filename == "signature_bootstrap.py":
        signal.raise_signal(signal.SIGINT)

sys.addaudithook(interrupt)
main()
"""


def test_ctrl_c_while_qt_is_loading_ends_the_program_quietly():
    command = [sys.executable, "-c", INTERRUPTED_AS_QT_LOADS, "--present"]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (ended.returncode, ended.stderr) == (130, "")
