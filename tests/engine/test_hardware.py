"""The choice of the processor, the threads and the cache's keys."""

import subprocess

import pytest

from tests.engine import tiny
from willviz.core.errors import Refusal
from willviz.engine.llama import hardware, native
from willviz.engine.llama import model as llama
from willviz.storage import preferences, processor


@pytest.mark.parametrize(
    ("machine", "device", "used"),
    [
        ("arm64", "auto", "Metal"),
        ("arm64", "cpu", None),
        ("x86_64", "auto", None),
        ("x86_64", "metal", "Metal"),
    ],
)
def test_an_intel_mac_uses_metal_only_when_asked(monkeypatch, machine, device, used):
    monkeypatch.setattr(native, "gpu_backend", lambda: "Metal")
    monkeypatch.setattr("platform.system", lambda: "Darwin")
    monkeypatch.setattr("platform.machine", lambda: machine)
    assert hardware.accelerator(device) == used


@pytest.mark.parametrize(("printed", "threads"), [("4\n", 4), ("", 6), ("12\n", 8)])
def test_a_mac_s_efficiency_cores_get_no_thread(monkeypatch, printed, threads):
    def sysctl(command, **_):
        assert command[-1] == "hw.perflevel0.physicalcpu"
        return subprocess.CompletedProcess(command, 0, printed)

    monkeypatch.setattr("platform.system", lambda: "Darwin")
    monkeypatch.setattr(subprocess, "run", sysctl)
    monkeypatch.setattr("psutil.cpu_count", lambda logical: 6)
    monkeypatch.setattr(hardware, "usable_cores", lambda: 16)
    assert hardware.default_threads() == threads


def test_the_environment_comes_before_the_setting(tmp_path, monkeypatch):
    monkeypatch.setattr(native, "gpu_backend", lambda: None)
    monkeypatch.setenv("WILLVIZ_THREADS", "")
    path = tiny.make(tmp_path / "tiny.gguf")
    preferences.update(lambda stored: vars(stored).update(device="metal", threads=3))
    with llama.load(path, 64) as engine:
        assert engine.options.threads == 3
        assert engine.info.warnings[0].startswith("Metal isn't available")
    monkeypatch.setenv("WILLVIZ_DEVICE", " CPU ")
    monkeypatch.setenv("WILLVIZ_THREADS", "1")
    with llama.load(path, 64) as engine:
        assert (engine.options.threads, engine.info.warnings) == (1, ())


@pytest.mark.parametrize(
    ("name", "value"),
    [("WILLVIZ_DEVICE", "cuda"), ("WILLVIZ_THREADS", "-1"), ("WILLVIZ_THREADS", "999")],
)
def test_a_bad_variable_is_named(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(Refusal, match=f"{name} is '{value}'"):
        processor.chosen()


def test_a_model_that_refuses_eight_bit_keys_gets_the_usual_ones(model_path, monkeypatch):
    open_context = llama.open_context

    def fussy(model, options):
        if options.key_type == "Q8_0":
            raise Refusal("Keys and values must be of one type.")
        return open_context(model, options)

    monkeypatch.setattr(llama, "open_context", fussy)
    with llama.load(model_path, 256) as engine:
        assert (engine.info.shape.key_type, engine.info.shape.bytes_per_token) == ("F16", 23_040)
        engine.read([1, 2, 3])
        assert engine.probe_engine().restore(engine.save())
