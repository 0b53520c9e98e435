"""Runs willviz as a user does: in a process of its own."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

from tests.systems import WINDOWS

COMMAND = [sys.executable, "-m", "willviz"]
ENCODING = {} if WINDOWS else {"PYTHONIOENCODING": "utf-8"}  # there, the default
CHAT = [
    {"role": "user", "content": "My name is Priya."},
    {"role": "assistant", "content": "Got it."},
    {"role": "user", "content": "What's my name?"},
]


def willviz(*args, code=0, **environment):
    result = subprocess.run(
        [*COMMAND, *map(str, args)],
        capture_output=True,
        encoding="utf-8",
        env={**os.environ, **ENCODING, **environment},
    )
    assert "Traceback" not in result.stderr, result.stderr
    assert result.returncode == code, result.stderr
    return result


# Windows sends Ctrl+C only to a whole console, so there the program presses it when a file appears.
_PRESSING = """
import os, signal, threading, time
from willviz.cli import main
def press():
    while not os.path.exists(os.environ["WILLVIZ_HOME"] + ".ctrl-c"):
        time.sleep(0.01)
    signal.raise_signal(signal.SIGINT)
threading.Thread(target=press, daemon=True).start()
main()
"""


def started(*args, **options):
    """A command that `ctrl_c` can reach."""
    command = [sys.executable, "-c", _PRESSING] if WINDOWS else COMMAND
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    return subprocess.Popen([*command, *map(str, args)], start_new_session=True, **pipes)


def ctrl_c(process):
    if WINDOWS:
        Path(os.environ["WILLVIZ_HOME"] + ".ctrl-c").touch()
    else:
        os.killpg(process.pid, signal.SIGINT)  # a terminal signals the child too


def as_json(*args, **environment):
    return json.loads(willviz(*args, "--json", **environment).stdout)


def refusal(*args, **environment):
    result = willviz(*args, code=1, **environment)
    assert result.stdout == ""
    return result.stderr


def write(path, value):
    path.write_text(json.dumps(value))
    return path
