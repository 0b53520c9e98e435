"""What starting must not load."""

import os
import subprocess
import sys

import pytest


def run(code, **options):
    return subprocess.check_output([sys.executable, "-c", code], text=True, **options).split()


def test_the_window_starts_without_the_slow_libraries():
    loaded = run("import sys, willviz.cli.root, willviz.ui.shell.application; print(*sys.modules)")
    slow = {"huggingface_hub", "jinja2", "llama_cpp", "numpy", "pydantic", "pyqtgraph"}
    assert not (slow | {"chardet"}) & set(loaded)


def test_a_log_is_read_without_the_app_or_the_slow_libraries(tmp_path):
    (log := tmp_path / "log.jsonl").write_text('{"role": "user", "content": "café"}', "utf-8")
    code = "import pathlib, sys; from willviz.worker.reading import look_inside"
    look = f"look_inside(lambda _: None, pathlib.Path({str(log)!r}))"
    loaded = run(f"{code}; {look}; print(*sys.modules)")
    assert not {"chardet", "pydantic", "willviz.app", "willviz.worker.protocol"} & set(loaded)


@pytest.mark.skipif(sys.platform != "linux", reason="reads the log of Linux's loader")
def test_no_back_end_is_loaded_from_the_current_folder(tmp_path):
    for decoy in ("libggml-cuda.so", "libggml-cpu-decoy.so"):
        (tmp_path / decoy).write_text("not a library")
    watched = {
        "cwd": tmp_path,
        "env": os.environ | {"LD_DEBUG": "files"},
        "stderr": subprocess.STDOUT,
    }

    def opens_a_decoy(call):
        said = run(f"from willviz.engine.llama import native; native.{call}", **watched)
        return any(word.startswith(f"file={tmp_path}") and "libggml" in word for word in said)

    assert not opens_a_decoy("cpu_name()")
    assert opens_a_decoy("_ggml().ggml_backend_load_all()")  # as when it searches by itself
