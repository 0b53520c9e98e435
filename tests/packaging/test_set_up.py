"""What run.py decides to do. Making an environment and running pip are stood in for."""

import importlib
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.systems import needs_scripts

ROOT = Path(__file__).parents[2]
EVERYTHING = ["venv", "compile", "llama.cpp", "willviz"]
NO_COMPILE = ["venv", "llama.cpp", "willviz"]
pytestmark = needs_scripts


def clone(path):
    shutil.copytree(ROOT / "packaging", path / "packaging")
    shutil.copy(ROOT / "pyproject.toml", path)
    return path


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


@pytest.fixture
def setup(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "packaging")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("WILLVIZ_PORTABLE", raising=False)
    script(tmp_path / "compiler", "exit 0")
    monkeypatch.setenv("CXX", str(tmp_path / "compiler"))
    steps, wheels, environment = (
        importlib.import_module(f"bootstrap.{name}")
        for name in ("steps", "llama_wheel", "environment")
    )
    it = SimpleNamespace(root=clone(tmp_path / "a clone"), done=[], fails=None, wheels=wheels)
    it.environment, it.failure = environment, steps.SetupFailed

    def call(command, environment):
        words = list(map(str, command))
        if "venv" in words:
            did = "venv"
            shutil.rmtree(words[-1], ignore_errors=True)
            script(Path(words[-1], "bin/python"), "exit 0")
        elif "wheel" in words:
            did, folder = "compile", Path(words[words.index("-w") + 1])
            assert "--no-cache-dir" in words
            folder.mkdir(parents=True)
            zipfile.ZipFile(folder / "llama.whl", "w").close()
        elif "--editable" in words:
            did = words[-1].partition("[")[2].rstrip("]") or "willviz"
            script(Path(words[0]).with_name("willviz"), 'printf "%s|" "$@"; exit 3')
        else:
            did = "llama.cpp"
        it.done.append(did)
        return int(did == it.fails), ""

    def prepare(root=it.root, dev=False):
        it.done.clear()
        environment.Environment(root).prepare(dev)
        return it.done

    monkeypatch.setattr(steps, "_shown", call)
    it.prepare = prepare
    return it


def test_only_the_first_run_sets_up_and_it_says_so(setup, capsys):
    assert setup.prepare() == EVERYTHING
    said = capsys.readouterr()
    assert said.out == ""
    assert said.err.index("first run compiles llama.cpp") < said.err.index("Compiling")
    assert setup.prepare() == []
    assert capsys.readouterr().err == ""


def test_the_app_gets_its_arguments_its_output_and_its_exit_code(setup, tmp_path):
    setup.prepare()
    command = [sys.executable, setup.root / "packaging/run.py", "ask", "two words"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (3, "ask|two words|", "")


def test_a_second_or_moved_clone_needs_no_compiler(setup, tmp_path, monkeypatch):
    setup.prepare()
    monkeypatch.setenv("CXX", str(tmp_path / "none"))
    assert setup.prepare(clone(tmp_path / "second")) == NO_COMPILE
    assert setup.prepare(setup.root.rename(tmp_path / "moved")) == NO_COMPILE


def test_the_test_tools_are_added_once_and_stay(setup):
    setup.prepare()
    assert setup.prepare(dev=True) == ["llama.cpp", "dev"]
    assert setup.prepare() == []
    with (setup.root / "pyproject.toml").open("a") as file:
        file.write("# changed\n")
    assert setup.prepare() == ["llama.cpp", "dev"]


def test_another_processor_recipe_or_version_compiles_again(setup, monkeypatch):
    setup.prepare()
    monkeypatch.setattr(setup.wheels, "cpu_features", lambda: "sse2")
    assert setup.prepare() == EVERYTHING[1:]
    (setup.root / "packaging/lean-llama.cmake").write_text("# another")
    assert setup.prepare() == EVERYTHING[1:]
    (setup.root / "pyproject.toml").write_text('project.dependencies = ["llama-cpp-python==9"]')
    assert setup.prepare() == EVERYTHING[1:]


@pytest.mark.parametrize(
    "damage",
    [
        lambda venv: (venv / "bin/willviz").unlink(),
        lambda venv: script(venv / "bin/python", "exit 1"),
        lambda venv: (venv / "willviz-stamp.json").write_text('{"sour'),
    ],
)
def test_a_broken_environment_is_made_again(setup, damage):
    setup.prepare()
    damage(setup.root / ".venv")
    assert setup.prepare() == NO_COMPILE


def test_a_damaged_wheel_is_compiled_again(setup, tmp_path):
    setup.prepare()
    setup.wheels.cached(setup.root).write_bytes(b"PK half")
    assert setup.prepare(clone(tmp_path / "second")) == EVERYTHING


@pytest.mark.parametrize(("step", "again"), [("compile", EVERYTHING), ("willviz", NO_COMPILE)])
def test_a_failed_step_is_never_taken_for_done(setup, step, again):
    setup.fails = step
    with pytest.raises(setup.failure, match="Set-up stopped while"):
        setup.prepare()
    setup.fails = None
    assert setup.prepare() == again


def test_installers_get_their_own_environment_whose_wheel_the_tests_can_share(setup, monkeypatch):
    setup.prepare()
    setup.done.clear()
    setup.environment.Environment(setup.root, building=True).prepare(dev=False)
    assert setup.done == ["venv", "compile", "llama.cpp", "build"]
    assert setup.prepare() == []
    monkeypatch.setenv("WILLVIZ_PORTABLE", "1")
    assert setup.prepare() == ["llama.cpp", "willviz"]


def test_no_venv_module(setup, monkeypatch):
    monkeypatch.setattr(setup.environment, "find_spec", lambda name: name == "venv")
    with pytest.raises(setup.failure, match=r"apt install python3\.\d+-venv"):
        setup.prepare()


def test_no_compiler(tmp_path):
    root = clone(tmp_path / "clone")
    bare = os.environ | {"PATH": "", "CXX": "", "XDG_CACHE_HOME": str(tmp_path / "cache")}
    command = [sys.executable, "-S", root / "packaging/run.py"]  # -S: the standard library only
    done = subprocess.run(command, env=bare, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("willviz needs a C++ compiler")
    assert not (root / ".venv").exists()


def test_an_old_python():
    old = "import runpy, sys; sys.version_info=(3, 9); runpy.run_path(sys.argv[1], {}, '__main__')"
    command = [sys.executable, "-c", old, ROOT / "packaging/run.py"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.startswith("willviz needs Python 3.11 or newer")


def test_the_check_finds_conflict_markers_even_inside_a_docstring(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "packaging")
    markers = importlib.import_module("bootstrap.conflicts").markers
    lines = ['"""Help.', f"    {'<' * 7} HEAD", "=" * 7, f"{'>' * 7} 7cd388c", "=" * 8, '"""']
    for name in ("a.py", ".venv/b.py"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("\n".join(lines))
    assert list(markers(tmp_path)) == ["a.py:2", "a.py:3", "a.py:4"]
    assert list(markers(ROOT)) == []
