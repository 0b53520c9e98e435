import re
import socket
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.systems import needs_programs
from willviz.core.errors import Refusal
from willviz.ui.shell import preflight
from willviz.ui.shell.preflight import libraries, require_qt

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux lacks libraries")
TOOLCHAIN = re.compile(r"lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.|ld-linux")


@pytest.fixture
def machine(monkeypatch):
    for name in "DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET", "XDG_SESSION_TYPE":
        monkeypatch.delenv(name, raising=False)
    monkeypatch.delenv("QT_QPA_PLATFORM", raising=False)

    def set_up(lacks=(), reachable=True, **environment):
        monkeypatch.setattr(preflight, "_loads", lambda library: library not in lacks)
        if reachable is not None:
            monkeypatch.setattr(preflight, "_reaches_x", lambda name: reachable)
            monkeypatch.setattr(preflight, "_reaches_wayland", lambda name: reachable)
        for name, value in environment.items():
            monkeypatch.setenv(name, value)

    return set_up


def problem(**options):
    try:
        require_qt(**options)
    except Refusal as refusal:
        return str(refusal)
    return None


def test_all_missing_libraries_are_named_with_their_packages(machine):
    machine(["libEGL.so.1", "libxcb-cursor.so.0", "libwayland-client.so.0"], DISPLAY=":0")
    assert problem() == (
        "Qt needs libraries that this machine lacks: libEGL.so.1, libxcb-cursor.so.0."
        " Install them with:\n"
        "  Debian, Ubuntu: sudo apt install libegl1 libxcb-cursor0\n"
        "  Fedora:         sudo dnf install libglvnd-egl xcb-util-cursor"
    )


@pytest.mark.parametrize(
    ("lacks", "environment"),
    [
        ("libxcb-cursor.so.0", {"QT_QPA_PLATFORM": "offscreen:configfile=x", "DISPLAY": ":0"}),
        ("libxcb-cursor.so.0", {"QT_QPA_PLATFORM": "xcb;offscreen"}),
        ("libxcb-cursor.so.0", {"WAYLAND_DISPLAY": "wayland-0", "DISPLAY": ":0"}),
        ("libwayland-cursor.so.0", {"XDG_SESSION_TYPE": "wayland", "DISPLAY": ":0"}),
    ],
)
def test_one_working_plugin_is_enough(machine, lacks, environment):
    machine([lacks], **environment)
    assert problem() is None


@pytest.mark.parametrize("environment", [{}, {"QT_QPA_PLATFORM": "xcb"}])
def test_no_display(machine, environment):
    machine(**environment)
    assert "no display" in problem()
    assert problem(display=False) is None


def test_libraries_are_needed_even_without_a_display(machine):
    machine(["libGL.so.1"])
    assert "libgl1" in problem(display=False)


def test_a_display_that_is_gone(machine):
    machine(reachable=False, DISPLAY=":7")
    assert "display :7 can't be reached" in problem()


@pytest.mark.skipif(not preflight._loads("libxcb.so.1"), reason="needs libxcb")
def test_a_name_that_is_no_x_display(machine):
    machine(reachable=None, DISPLAY="nonsense")
    assert "display nonsense can't be reached" in problem()


@pytest.mark.skipif(not preflight._loads("libwayland-client.so.0"), reason="needs Wayland")
def test_a_wayland_display_is_really_tried(machine, tmp_path):
    machine(reachable=None, WAYLAND_DISPLAY="w", XDG_RUNTIME_DIR=str(tmp_path))
    assert "display w can't be reached" in problem()
    with socket.socket(socket.AF_UNIX) as compositor:
        compositor.bind(str(tmp_path / "w"))
        compositor.listen()
        assert problem() is None


@pytest.mark.parametrize("plugin", ["xcb", "wayland", "offscreen"])
@needs_programs("readelf")
def test_the_list_is_what_qt_links(plugin):
    qt = Path(find_spec("PySide6").origin).parent / "Qt"
    files = [qt / f"plugins/platforms/libq{plugin}.so", qt / "lib/libQt6Widgets.so.6"]
    needed = set()
    for file in files:
        table = subprocess.check_output(["readelf", "-d", file], text=True)
        for name in set(re.findall(r"NEEDED.*\[(.*)\]", table)) - needed:
            needed.add(name)
            files += (qt / "lib").glob(name)
    system = {n for n in needed if not (qt / "lib" / n).exists() and not TOOLCHAIN.match(n)}
    assert system == set(libraries(plugin))


def test_ci_installs_every_library():
    script = (Path(__file__).parents[2] / "packaging/debian-packages.sh").read_text().split()
    packages = libraries("xcb") | libraries("wayland")
    assert {debian for debian, _ in packages.values()} <= set(script)


def test_qt_is_not_imported():
    code = "import sys, willviz.ui.shell.preflight; print('PySide6' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
