import subprocess
import sys
from dataclasses import replace

import pytest
from click.testing import CliRunner

from tests.cli.shell import willviz
from willviz import __version__
from willviz.cli import root, terminal
from willviz.core.blocks import Block
from willviz.core.settings import Sampling, Settings
from willviz.server.config import ServerConfig


def invoke(*args):
    return CliRunner().invoke(root.willviz, list(map(str, args)), catch_exceptions=False)


@pytest.fixture
def launches(monkeypatch):
    """What the window would have been opened with."""
    seen = []
    monkeypatch.setattr(
        "willviz.ui.shell.start.run_window", lambda launch: seen.append(launch) or 0
    )
    return seen


def test_version():
    assert willviz("--version").stdout == f"willviz {__version__}\n"


def test_no_arguments_open_the_window_with_nothing_chosen(launches):
    assert invoke().exit_code == 0
    assert [launch == type(launch)() for launch in launches] == [True]


def test_the_window_gets_only_the_options_given_before_or_after_the_file(launches, chat, tmp_path):
    (template := tmp_path / "t.jinja").write_text("{{ x }}")
    invoke("--budget", 512, "--model", "X", chat, "--top-k", 0, "--template", template)
    [launch] = launches
    assert (launch.file, launch.chat, launch.model, launch.template) == (chat, None, "X", "{{ x }}")
    own = Settings(900, 9, 99, Block("system", "Own."), False, Sampling(0.5, 5), "discard")
    assert launch.adjust(own) == replace(own, budget=512, sampling=Sampling(0.5, 0))


def test_the_window_takes_the_options_for_the_stack(launches):
    invoke("--policy", "middle", "--tools", "--think", "--keep-reasoning", "--memory", "recall")
    assert launches[0].adjust(Settings()) == Settings(
        policy="middle", tools=True, think=True, keep_reasoning=True, memory="recall"
    )


def test_listen_passes_on_the_servers_options(monkeypatch):
    seen = []
    monkeypatch.setattr(
        "willviz.ui.shell.start.run_window", lambda launch: seen.append(launch) or 0
    )
    assert invoke("--listen", "--port", 0, "--overflow", "cut", "--budget", 300).exit_code == 0
    assert invoke().exit_code == 0
    assert [launch.listen for launch in seen] == [ServerConfig(0, "cut", 300), None]
    assert invoke("--port", 0).exit_code == invoke("--listen", "--present").exit_code == 2


def test_selftest_passes_on_its_options_and_its_exit_code(monkeypatch, tmp_path):
    seen = []
    monkeypatch.setattr("willviz.ui.shell.start.run_selftest", lambda *args: seen.append(args) or 1)
    assert invoke("selftest", "--model", "X", "--screenshot", tmp_path / "a.png").exit_code == 1
    assert seen == [("X", tmp_path / "a.png")]


@pytest.mark.parametrize(
    ("args", "code", "message"),
    [
        (["inspcet", "x.json", "--json"], 2, "Did you mean inspect?"),
        (["--model", "X", "ask", "Hi"], 2, "Options go after the command"),
        (["a.json", "b.json"], 2, "one file"),
        (["--chat", "2"], 2, "needs FILE"),
        (["ask"], 2, "Give a message"),
        (["ask", " "], 2, "empty"),
        (["missing.json"], 1, "missing.json: no such file"),
        (["inspect", "missing.json"], 1, "missing.json: no such file"),
        (["--template", "missing.jinja"], 1, "missing.jinja: no such file"),
    ],
)
def test_mistakes_are_named(args, code, message):
    result = invoke(*args)
    assert (result.exit_code, result.stdout) == (code, "")
    assert message in result.stderr


@pytest.mark.parametrize("value", ["nan", "inf", "-inf", "-1", "1e400", "9" * 30, "ten", ""])
@pytest.mark.parametrize(
    "option", ["budget", "reserve", "max-tokens", "temperature", "top-p", "top-k", "seed", "chat"]
)
def test_impossible_numbers_are_usage_errors(option, value):
    result = invoke("ask", "Hi", f"--{option}={value}")
    assert result.exit_code == 2
    assert f"Invalid value for '--{option}'" in result.stderr


def test_control_characters_are_shown_not_obeyed():
    assert terminal.harmless("a\x1b[2J\r\x08\x9b\u202e\tb\r\n🙂") == (
        "a\\x1b[2J\\r\\x08\\x9b\\u202e\tb\n🙂"
    )


def test_importing_the_package_imports_nothing_heavy():
    script = "import sys, willviz.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"click", "pydantic", "numpy", "llama_cpp", "PySide6"} & set(loaded)


def test_no_headless_command_imports_qt_and_only_a_child_loads_llama(chat, model, tmp_path):
    for command, children in (
        (["inspect", chat, *model], 1),
        (["ask", "Hi", *model, "--max-tokens", 1], 1),
        (["export", chat, tmp_path / "out.md"], 0),
        (["models", "list"], 0),
        (["memory", "add", "Likes tea."], 0),
    ):
        # Every process, parent or child, lists each module that it imports.
        lines = willviz(*command, PYTHONPROFILEIMPORTTIME="1").stderr.splitlines()
        imported = [line.rpartition("|")[2].strip() for line in lines]
        assert "click" in imported
        assert "PySide6" not in imported
        assert imported.count("llama_cpp") == children
