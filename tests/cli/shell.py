"""Runs willviz as a user does: in a process of its own."""

import json
import os
import subprocess
import sys

COMMAND = [sys.executable, "-m", "willviz"]
ENCODING = {} if sys.platform == "win32" else {"PYTHONIOENCODING": "utf-8"}  # there, the default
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


def as_json(*args, **environment):
    return json.loads(willviz(*args, "--json", **environment).stdout)


def refusal(*args, **environment):
    result = willviz(*args, code=1, **environment)
    assert result.stdout == ""
    return result.stderr


def write(path, value):
    path.write_text(json.dumps(value))
    return path
