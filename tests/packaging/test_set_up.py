"""What run.py decides to do. Making an environment and running pip are stood in for."""

import importlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from bootstrap import environment, link_wheel, llama_wheel, steps

from tests.packaging.clones import ROOT, clone, script
from tests.systems import needs_scripts

EVERYTHING = ["venv", "packages", "engine"]
PIP_SAYS = """Collecting PySide6-Essentials
  Downloading pyside6_essentials-6.12.0-cp310-abi3-any.whl.metadata (1.1 MB)
Downloading pyside6_essentials-6.12.0-cp310-abi3-any.whl (95.2 MB)
   ━━━━━━━━━━ 95.2/95.2 MB 9.1 MB/s eta 0:00:00
WARNING: Retrying after connection broken
  Downloading https://example.org/a-b/numpy-2.3.0-cp311-any.whl (16.9 MB)
Downloading click-8.3.0-py3-none-any.whl (107 kB)
Installing collected packages: numpy, click

Successfully installed numpy-2.3.0 click-8.3.0
"""
pytestmark = needs_scripts


@pytest.fixture
def setup(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("WILLVIZ_PORTABLE", raising=False)
    it = SimpleNamespace(root=clone(tmp_path / "a clone"), done=[], fails=None)

    def call(command, variables, hear):
        words = list(map(str, command))
        if "venv" in words:
            did = "venv"
            shutil.rmtree(words[-1], ignore_errors=True)
            script(Path(words[-1], "bin/python"), "exit 0")
            Path(words[-1], "lib/python/site-packages").mkdir(parents=True)
        else:
            script(Path(words[0]).with_name("willviz"), 'printf "%s|" "$@"; exit 3')
            names = " ".join(word for word in words if "/" not in word)
            assert "llama" not in names and "PySide6" in names
            did = "dev" if "pytest" in names else "build" if "pyinstaller" in names else "packages"
        it.done.append(did)
        return int(did == it.fails), ""

    def prepare(root=it.root, dev=False, **kind):
        """Then carries out any order for the engine, as willviz would."""
        it.done.clear()
        (made := environment.Environment(root, **kind)).prepare(dev)
        if made.engine_order.exists():
            it.done.append("engine")
            it.command = json.loads(made.engine_order.read_bytes())["command"]
            script(made.folder / "lib/python/site-packages/llama_cpp/__init__.py", "")
            made.engine_order.unlink()
        return it.done

    monkeypatch.setattr(steps, "_run", call)
    it.prepare = prepare
    return it


def test_only_the_first_run_sets_up_and_it_says_so(setup, capsys):
    assert setup.prepare() == EVERYTHING
    said = capsys.readouterr()
    assert said.out == "" and said.err.startswith("Setting up willviz")
    assert setup.prepare() == []
    assert capsys.readouterr().err == ""


def test_the_wait_for_packages_names_large_downloads_and_trouble(setup, monkeypatch, capsys):
    quiet = steps._run

    def talkative(command, variables, hear):
        for line in PIP_SAYS.splitlines() if "install" in command else ():
            hear(line)
        return quiet(command, variables, hear)

    monkeypatch.setattr(steps, "_run", talkative)
    setup.prepare()
    assert capsys.readouterr().err.splitlines()[2:] == [
        "Downloading pyside6_essentials (95.2 MB).",
        "WARNING: Retrying after connection broken",
        "Downloading numpy (16.9 MB).",
        "Unpacking.",
    ]


def test_an_engine_that_is_still_due_does_not_hold_up_the_next_start(setup):
    for _ in range(2):
        setup.done.clear()
        (made := environment.Environment(setup.root)).prepare(dev=False)
    assert setup.done == [] and made.engine_order.exists()


def test_the_app_gets_its_arguments_its_output_and_its_exit_code(setup, tmp_path):
    setup.prepare()
    command = [sys.executable, setup.root / "packaging/run.py", "ask", "two words"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (3, "ask|two words|", "")


def test_a_moved_clone_is_set_up_again(setup, tmp_path):
    setup.prepare()
    assert setup.prepare(setup.root.rename(tmp_path / "moved")) == EVERYTHING


def test_the_test_tools_are_added_once_and_stay(setup):
    setup.prepare()
    assert setup.prepare(dev=True) == ["dev"]
    assert setup.prepare() == []
    with (setup.root / "pyproject.toml").open("a") as file:
        file.write("# changed\n")
    assert setup.prepare() == ["dev"]


def test_another_processor_recipe_or_version_needs_another_engine(setup, monkeypatch):
    setup.prepare()
    monkeypatch.setattr(llama_wheel, "cpu_features", lambda: "sse2")
    assert setup.prepare() == ["engine"]
    (setup.root / "packaging/lean-llama.cmake").write_text("# another")
    assert setup.prepare() == ["engine"]
    shutil.rmtree(setup.root / ".venv/lib/python/site-packages/llama_cpp")
    assert setup.prepare() == ["engine"]
    project = setup.root / "pyproject.toml"
    project.write_text(project.read_text().replace("llama-cpp-python==", "llama-cpp-python==9"))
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
    assert setup.prepare() == EVERYTHING


@pytest.mark.parametrize("step", ["venv", "packages"])
def test_a_failed_step_is_never_taken_for_done(setup, step):
    setup.fails = step
    with pytest.raises(steps.SetupFailed, match="Set-up stopped while"):
        setup.prepare()
    setup.fails = None
    assert setup.prepare() == EVERYTHING


def test_installers_get_their_own_environment_whose_wheel_the_tests_can_share(setup):
    setup.prepare()
    assert setup.prepare(building=True) == ["venv", "build", "engine"]
    assert setup.command[-2:] == ["--building", "--portable"]
    assert setup.prepare() == []
    assert setup.prepare(portable=True) == ["engine"] and setup.command[-1] == "--portable"


def test_pip_takes_the_wheel_that_links_an_environment_to_its_checkout(tmp_path):
    root = clone(tmp_path / "Zoë 教室")
    (root / "willviz/cli.py").write_text("def main(): print('from the checkout')")
    made = environment.Environment(root)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", made.folder], check=True)
    wheel = link_wheel.write(root, min(made.libraries()), tmp_path)
    pip = [sys.executable, "-m", "pip", "--python", made.python, "install", "--no-index", wheel]
    subprocess.run(pip, check=True, env=(bare := os.environ | {"PYTHONPATH": ""}))
    assert subprocess.check_output([made.program("willviz")], env=bare) == b"from the checkout\n"


def test_no_venv_module(setup, monkeypatch):
    monkeypatch.setattr(environment, "find_spec", lambda name: name == "venv")
    with pytest.raises(steps.SetupFailed, match=r"apt install python3\.\d+-venv"):
        setup.prepare()


def test_it_needs_only_the_standard_library(setup, tmp_path):
    setup.prepare()
    command = [sys.executable, "-S", setup.root / "packaging/run.py", "calls"]
    assert subprocess.run(command, capture_output=True, text=True).stdout == "calls|"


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
