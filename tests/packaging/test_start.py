"""What starting must not load."""

import shutil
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


@pytest.mark.skipif(sys.platform != "linux", reason="compiles a Linux library")
def test_no_back_end_is_loaded_from_the_current_folder(tmp_path):
    source = b'#include <stdio.h>\n__attribute__((constructor)) void ran() { puts("decoy"); }'
    decoy = tmp_path / "libggml-cuda.so"
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-x", "c", "-", "-o", decoy], input=source, check=True
    )
    shutil.copy(decoy, tmp_path / "libggml-cpu-best.so")
    said = run("from willviz.engine.llama import native; print(native.cpu_name())", cwd=tmp_path)
    assert said[0] == "CPU" and "decoy" not in said
    # The decoy does run when llama.cpp is left to search by itself.
    careless = "from willviz.engine.llama import native; native._ggml().ggml_backend_load_all()"
    assert "decoy" in run(careless, cwd=tmp_path)
