"""How the engine's set-up goes from route to route. Its long steps are stood in for."""

import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
import threading
import time
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from bootstrap import engine, llama_wheel, routes, steps
from bootstrap.environment import Environment
from bootstrap.steps import SetupFailed
from bootstrap.workshop import Workshop

from tests.packaging.clones import clone, script
from tests.systems import needs_scripts
from willviz.engine.llama import trial
from willviz.engine.llama.context import Context
from willviz.worker import engine_build

pytestmark = needs_scripts
BY_SYSTEM = ["tools", "source", "compile", "install", "try"]
BY_ZIG = ["zig", "source", "compile with zig", "install", "try"]


class Ended(BaseException):
    """Stands for the end of the process, after which nothing is tidied."""


def _stand_in(words, variables):
    """Leaves what the step would leave, and returns its name."""
    if "ziglang==0.17.1" in words:
        script(Path(words[0]).parents[1] / "lib/python/site-packages/ziglang/zig", "")
        return "zig"
    if "--only-binary=:all:" in words:
        return "tools"
    if "--no-binary=:all:" in words:
        with tarfile.open(Path(words[words.index("--dest") + 1], "l.tar.gz"), "w:gz") as archive:
            archive.addfile(tarfile.TarInfo("l/CMakeLists.txt"), io.BytesIO())
        return "source"
    if "NINJA_STATUS" in variables:
        assert Path(words[-3], "CMakeLists.txt").exists()
        zipfile.ZipFile(Path(words[-2], "llama.whl"), "w").close()
        return "compile with zig" if "WILLVIZ_ZIG" in variables else "compile"
    return "install" if "--no-index" in words else "try" if "trial" in words[-1] else ""


@pytest.fixture
def it(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("CXX", str(script(tmp_path / "compiler", "exit 0")))
    it = SimpleNamespace(
        fails=[], news=[], ninja=[], environment=Environment(clone(tmp_path / "c"))
    )
    it.environment.folder.mkdir()
    it.building = llama_wheel.cache_folder() / "building"

    def run(command, variables, hear):
        if name := _stand_in(list(map(str, command)), variables):
            it.done.append(name)
        for line in it.ninja if name.startswith("compile") else ():
            hear(line)
        if not (it.fails and it.fails[0][0] == name):
            return 0, ""
        if (output := it.fails.pop(0)[1]) is Ended:
            shutil.copytree(it.building, tmp_path / "as it was")
            raise Ended
        return 1, output

    def provide():
        it.done = []
        it.environment.engine_order.touch()
        try:
            engine.provide(it.environment, it.news.append)
        except Ended:
            (tmp_path / "as it was").rename(it.building)
        else:
            assert not (it.environment.engine_order.exists() or it.building.exists())
        return it.done

    monkeypatch.setattr(steps, "_run", run)
    it.provide = provide
    return it


def test_the_systems_compiler_is_used_once_for_all_checkouts(it):
    assert it.provide() == BY_SYSTEM
    assert it.provide() == ["install", "try"]


def test_zig_stands_in_for_a_compiler_that_is_missing_or_cannot_link(it, tmp_path):
    script(tmp_path / "compiler", 'test "$1" = --version')
    assert it.provide() == BY_ZIG


@pytest.mark.parametrize("step", ["compile", "try"])
def test_zig_takes_over_if_the_systems_build_fails_or_does_not_decode(it, step):
    it.fails.append((step, "error: no"))
    assert it.provide() == [*BY_SYSTEM[: BY_SYSTEM.index(step) + 1], "zig", *BY_ZIG[2:]]


def test_a_wheel_that_never_decodes_does_not_count(it):
    it.fails += [("try", "")] * 2
    with pytest.raises(SetupFailed, match=r"while trying llama\.cpp"):
        it.provide()
    assert it.environment.engine_order.exists() and not llama_wheel.cached(it.environment.root)


def test_a_cached_wheel_that_is_damaged_or_does_not_decode_is_made_again(it):
    it.provide()
    it.fails.append(("try", ""))
    assert it.provide() == ["install", "try", *BY_SYSTEM]
    llama_wheel.cached(it.environment.root).write_bytes(b"PK half")
    assert it.provide() == BY_SYSTEM


@pytest.mark.parametrize(
    ("step", "output", "words"),
    [("tools", "NewConnectionError", "Check the network"), ("compile", "No space left", "is full")],
)
def test_the_machines_trouble_ends_it_and_frees_the_disk(it, step, output, words):
    it.fails.append((step, output))
    with pytest.raises(SetupFailed, match=words):
        it.provide()
    assert it.done[-1] == step and not it.building.exists()
    assert it.provide() == BY_SYSTEM


def test_a_disk_that_is_too_full_is_named_before_anything_is_fetched(it, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=3_000_000))
    with pytest.raises(SetupFailed, match="needs 600 MB, and 3 MB is free"):
        it.provide()
    assert it.done == []


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has /dev/full.")
def test_a_disk_that_fills_up_is_named_by_the_real_process(it, monkeypatch):
    order, root = it.environment.engine_order, it.environment.root
    command = [sys.executable, "-E", str(root / "packaging/engine.py")]
    order.write_text(json.dumps({"version": 1, "command": command}))
    monkeypatch.setattr(engine_build, "order", lambda: order)
    llama_wheel.cache_folder().mkdir(parents=True)
    (llama_wheel.cache_folder() / "engine-progress.json").symlink_to("/dev/full")
    with pytest.raises(engine_build.NoEngine, match="The disk is full"):
        engine_build.build(lambda _: None)
    assert order.exists() and not it.building.exists()


def test_the_next_try_goes_on_from_the_same_route_and_share(it):
    it.fails += [("compile", ""), ("compile with zig", Ended)]
    it.ninja = ["[1/2] checking", "[30/40] cc"]
    it.provide()
    it.ninja, it.news[:] = ["[2/10] cc"], []
    assert it.provide() == BY_ZIG[2:]
    assert [news["share"] for news in it.news if news["share"]] == [0.8]


def test_one_that_waits_for_another_shows_its_progress_and_does_nothing_twice(it):
    it.environment.engine_order.touch()
    cache, news = llama_wheel.cache_folder(), {"stage": "Compiling", "share": 0.5}
    heard = threading.Event()
    tell = lambda told: told == news and heard.set()  # noqa: E731
    second = threading.Thread(target=engine.provide, args=(it.environment, tell))
    with steps.alone(cache / "engine.lock"):
        (cache / "engine-progress.json").write_text(json.dumps(news))
        second.start()
        assert heard.wait(60)
        it.environment.engine_order.unlink()
    second.join()
    assert not (cache / "engine.log").exists()


def test_each_systems_routes(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert routes.available(tmp_path, False, "win32") == ["zig", "release"]
    with pytest.raises(SetupFailed, match="installers carry"):
        routes.available(tmp_path, True, "win32")
    with pytest.raises(SetupFailed, match="xcode-select --install"):
        routes.available(tmp_path, False, "darwin")
    script(tmp_path / "xcode-select", "exit 0")
    assert routes.available(tmp_path, False, "darwin") == ["system"]
    monkeypatch.setenv("CXX", str(script(tmp_path / "c++", "exit 0")))
    assert routes.available(tmp_path, False, "linux") == ["system", "zig"]
    assert routes.available(tmp_path, True, "linux") == ["system"]


def test_the_maintainers_wheel_is_fetched_by_its_address(tmp_path, monkeypatch):
    name = "llama_cpp_python-1-py3-none-any.whl"
    with zipfile.ZipFile(tmp_path / name, "w") as wheel:
        about = "llama_cpp_python-1.dist-info"
        wheel.writestr(
            f"{about}/METADATA", "Metadata-Version: 2.1\nName: llama_cpp_python\nVersion: 1"
        )
        wheel.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0")
    assert routes.release_address("1").endswith("/v1/llama_cpp_python-1-py3-none-win_amd64.whl")
    environment = Environment(clone(tmp_path / "c"))
    environment.python = Path(sys.executable)
    workshop = Workshop(environment, tmp_path / "c", lambda *_: None, print)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        monkeypatch.setenv("WILLVIZ_WHEEL_URL", f"http://127.0.0.1:{server.server_port}/{name}")
        assert workshop.make("release").read_bytes() == (tmp_path / name).read_bytes()


@pytest.mark.skipif(sys.platform != "linux", reason="the stand-in is a Linux compiler")
def test_the_real_process_gives_way_and_ends_all_that_it_started_with_its_pipe(tmp_path):
    root, pid = clone(tmp_path / "c"), tmp_path / "pid"
    (root / ".venv").mkdir()
    Environment(root).engine_order.touch()
    # Ninja too gives each compiler a process group of its own.
    compiler = script(
        tmp_path / "cxx", f"setsid sleep 600 & echo $! >{pid}.0; mv {pid}.0 {pid}; wait"
    )
    variables = os.environ | {"CXX": str(compiler), "XDG_CACHE_HOME": str(tmp_path / "cache")}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "env": variables}
    with subprocess.Popen([sys.executable, root / "packaging/engine.py"], **pipes) as process:
        assert json.loads(process.stdout.readline())["stage"] == "Looking for a compiler"
        while not pid.exists():
            time.sleep(0.01)
        sleeper = psutil.Process(int(pid.read_text()))
        assert sleeper.nice() == min(19, os.nice(0) + 10)
        process.stdin.close()
        assert process.stdout.read() == b""
    while sleeper.is_running() and sleeper.status() != psutil.STATUS_ZOMBIE:
        time.sleep(0.01)
    assert (
        Environment(root).engine_order.exists() and (tmp_path / "cache/willviz/building").exists()
    )


def test_the_trial_passes_this_engine_and_not_one_that_computes_wrongly(monkeypatch):
    assert trial.decodes_rightly()
    read = Context.read
    monkeypatch.setattr(Context, "read", lambda self, ids: read(self, ids) * 0.9)
    assert not trial.decodes_rightly()
