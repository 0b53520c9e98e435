import ctypes
import os
import signal
import sys

import pytest
from filelock import FileLock
from hypothesis import HealthCheck, settings

from tests.app.rig import Rig
from tests.engine_order import EngineOrder
from willviz.core import language
from willviz.engine.llama import hardware
from willviz.engine.llama.model import load
from willviz.engine.llama.quantize import quantize
from willviz.storage import paths, processor
from willviz.storage.models import install

# Even where there is a display: its size and window manager would decide the windows' layout, and
# the tests would take its keyboard and clipboard.
if sys.platform == "linux":
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
# A shell's background job ignores Ctrl+C, and so would the commands that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)
if sys.platform != "win32":  # and likewise a closed terminal, under nohup
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
# Fixed before any test moves the home folder, so that the model is made once and kept.
os.environ["WILLVIZ_MODELS"] = str(paths.models())
# Workers share the cores, and llama.cpp's threads spin while they wait for one that has none.
if workers := int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", 0)):
    os.environ.setdefault(processor.THREADS, str(max(1, hardware.default_threads() // workers)))

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("WILLVIZ_HOME", str(tmp_path / "home"))
    # An option or the dialog sets these. Runs that share the cores may bring their own threads.
    monkeypatch.setenv(processor.DEVICE, "")
    monkeypatch.setenv(processor.THREADS, os.environ.get(processor.THREADS, ""))
    monkeypatch.setenv("LANGUAGE", "en")  # whatever the system's is
    yield tmp_path / "home"
    language.speak(language.ENGLISH)


@pytest.fixture
def pseudo(home):
    """The whole process speaks a made-up language, as a window in it would."""
    from tests import pseudo_language

    language.speak(pseudo_language.install())
    return language.current()


@pytest.fixture(scope="session")
def model_path():
    """The real 135M model. Without it, or a network to get it from, its tests fail."""
    with FileLock(paths.models() / ".making" / "tests.lock"):  # another worker may be making it
        return install.get("smollm2-135m", quantize, lambda progress: None)


@pytest.fixture
def engine_order(tmp_path, monkeypatch):
    return EngineOrder(tmp_path / "engine order", monkeypatch)


@pytest.fixture
def make_read_only():
    """Takes write permission from a folder and all in it, for root as well."""
    locked, libc = [], ctypes.CDLL(None) if sys.platform == "linux" else None
    header, before = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()

    def make(folder):
        locked.extend((path, path.stat().st_mode) for path in (folder, *folder.rglob("*")))
        for path, mode in locked:
            path.chmod(mode & ~0o222)
        if libc:  # this thread, and those that it starts, give up root's right to ignore modes
            libc.capget(header, before)
            libc.capset(header, (ctypes.c_uint32 * 6)(before[0] & ~0b10, *before[1:]))
        with pytest.raises(PermissionError):
            (folder / "probe").touch()

    yield make
    if libc and locked:
        libc.capset(header, before)
    for path, mode in locked:
        path.chmod(mode)


@pytest.fixture(scope="session")
def engine(model_path):
    with load(model_path, 512) as engine:
        yield engine


@pytest.fixture
def rig():
    return Rig()
