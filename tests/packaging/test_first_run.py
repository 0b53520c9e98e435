"""What the set-up meets on a laptop. The steps here are real programs."""

import io
import socket
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
from bootstrap import routes, short_pip, steps
from bootstrap.causes import cause
from bootstrap.environment import require_system
from bootstrap.steps import SetupFailed

BACKEND = """
import pathlib
def build_wheel(*args, **options):
    files = sorted(p.as_posix() for p in pathlib.Path("vendor").rglob("*.txt"))
    raise SystemExit(f"unpacked {files}")
"""


def test_the_long_paths_of_llama_cpp_stay_packed(tmp_path, capsys):
    files = {
        "pyproject.toml": "[build-system]\nrequires=[]\nbuild-backend='b'\nbackend-path=['.']",
        "b.py": BACKEND,
        "vendor/llama.cpp/src/ui/kept.txt": "",
        "vendor/llama.cpp/examples/app.txt": "",
        f"vendor/llama.cpp/ui/{'deep/' * 40}button.txt": "",
    }
    with tarfile.open(archive := tmp_path / "source-1.tar.gz", "w:gz") as tar:
        for name, text in files.items():
            member = tarfile.TarInfo(f"source-1/{name}")
            member.size = len(text)
            tar.addfile(member, io.BytesIO(text.encode()))
    options = ["--no-index", "--no-build-isolation", "-w", tmp_path]
    with pytest.raises(SetupFailed, match=r"while compiling\. The first error was"):
        steps.pip("compiling", Path(sys.executable), "wheel", *options, archive)
    assert "unpacked ['vendor/llama.cpp/src/ui/kept.txt']" in capsys.readouterr().err
    with tarfile.open(archive) as tar:  # as a newer pip goes through it
        short_pip.used_members(tar)
        assert len(list(tar)) == 3


def test_an_index_that_cannot_be_reached_is_named(tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        index = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        options = ["--isolated", "--retries=1", "--index-url", index, "--dest", tmp_path]
        with pytest.raises(SetupFailed, match="Check the network"):
            steps.pip("installing", Path(sys.executable), "download", *options, "willviz")


@pytest.mark.parametrize(
    ("output", "words"),
    [
        ("OSError: [Errno 28] No space left on device\n*** CMake build failed", "disk is full"),
        (f"[Errno 2] No such file or directory: 'C:{'x' * 258}'", "259 characters"),
        ("[Errno 2] No such file or directory: 'C:short'", "named no error"),
        ("this system does not have Windows Long Path support enabled", "259 characters"),
        ("OSError: [WinError 5] Access is denied: 'llama.dll'", "Close willviz"),
        ("Error: [Errno 13] Permission denied: '.venv'", "may not write"),
        ("c++: fatal error: Killed signal terminated program cc1plus", "memory"),
        ("CMAKE_C_COMPILER not set\n*** CMake configuration failed", "no C++ compiler"),
        ("-Werror=x a.c\na.c:1: error: no <x>.\nerror: 2", "The first error was: no <x>."),
        ("CMake Error at a.cmake:1 (message):\n  Too old\n", "The first error was: Too old."),
        ("ERROR: Failed building wheel for text2num", "Rust"),
        ("[SSL: CERTIFICATE_VERIFY_FAILED]\nNo matching distribution found", "PIP_CERT"),
        ("ProxyError('Cannot connect', NewConnectionError())", "proxy"),
        ("ERROR: No matching distribution found for PySide6-Essentials", "version of Python"),
    ],
)
def test_a_failure_names_its_own_cause_and_not_the_network(output, words):
    assert words in cause(output).words
    assert "Check the network" not in cause(output).words


@pytest.mark.parametrize(
    ("kind", "macos", "words"),
    [
        ("win32", "", "64-bit x86 Python"),
        ("win-arm64", "", "64-bit x86 Python"),
        ("macosx-10.9-universal2", "14.3.1", r"macOS 14\.4 or later, and this is 14\.3\.1"),
    ],
)
def test_a_system_that_cannot_run_it_is_refused_before_the_compile(kind, macos, words):
    with pytest.raises(SetupFailed, match=words):
        require_system(kind, macos)


def test_the_systems_that_can_are_let_through():
    for macos in "14.4", "14.10", "26.0", "10.16":
        assert require_system("macosx-10.9-universal2", macos) is None
    assert require_system("win-amd64", "") is require_system("linux-aarch64", "") is None


def test_visual_studio_without_its_compiler_does_not_count(tmp_path, monkeypatch):
    (tmp_path / "Microsoft Visual Studio").mkdir()
    assert not routes.has_visual_cpp(tmp_path)
    answer = subprocess.CompletedProcess([], 0, b"\r\n")
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: answer)
    assert not routes.has_visual_cpp(tmp_path)
    answer.stdout = b"3f2a9c1e\r\n"
    assert routes.has_visual_cpp(tmp_path)


def test_a_second_set_up_waits_for_the_first(tmp_path):
    second = (
        "import pathlib, sys; from bootstrap.steps import alone\n"
        "with alone(pathlib.Path(sys.argv[1])): print('in')"
    )
    command = [sys.executable, "-c", second, tmp_path / "lock"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with steps.alone(tmp_path / "lock"):
        waiting = subprocess.Popen(command, cwd=Path(steps.__file__).parents[1], **pipes)
        assert waiting.stderr.readline().startswith("Waiting for another set-up")
        assert waiting.poll() is None
    assert waiting.communicate()[0] == "in\n"
