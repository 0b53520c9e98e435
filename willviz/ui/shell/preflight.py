"""Says what Qt lacks on this machine. Left to find out by itself, Qt aborts the process."""

import ctypes
import os
import sys
from functools import cache

from willviz.core.errors import Refusal

Packages = dict[str, tuple[str, str]]  # a library, and its Debian and Fedora packages

_ALWAYS: Packages = {
    "libEGL.so.1": ("libegl1", "libglvnd-egl"),
    "libGL.so.1": ("libgl1", "libglvnd-glx"),
    "libX11.so.6": ("libx11-6", "libX11"),
    "libdbus-1.so.3": ("libdbus-1-3", "dbus-libs"),
    "libfontconfig.so.1": ("libfontconfig1", "fontconfig"),
    "libfreetype.so.6": ("libfreetype6", "freetype"),
    "libglib-2.0.so.0": ("libglib2.0-0", "glib2"),
    "libgthread-2.0.so.0": ("libglib2.0-0", "glib2"),
    "libxkbcommon.so.0": ("libxkbcommon0", "libxkbcommon"),
    "libz.so.1": ("zlib1g", "zlib"),
    "libzstd.so.1": ("libzstd1", "libzstd"),
}
_BY_PLUGIN: dict[str, Packages] = {
    "xcb": {
        "libX11-xcb.so.1": ("libx11-xcb1", "libX11-xcb"),
        "libxcb-cursor.so.0": ("libxcb-cursor0", "xcb-util-cursor"),
        "libxcb-icccm.so.4": ("libxcb-icccm4", "xcb-util-wm"),
        "libxcb-image.so.0": ("libxcb-image0", "xcb-util-image"),
        "libxcb-keysyms.so.1": ("libxcb-keysyms1", "xcb-util-keysyms"),
        "libxcb-randr.so.0": ("libxcb-randr0", "libxcb"),
        "libxcb-render-util.so.0": ("libxcb-render-util0", "xcb-util-renderutil"),
        "libxcb-render.so.0": ("libxcb-render0", "libxcb"),
        "libxcb-shape.so.0": ("libxcb-shape0", "libxcb"),
        "libxcb-shm.so.0": ("libxcb-shm0", "libxcb"),
        "libxcb-sync.so.1": ("libxcb-sync1", "libxcb"),
        "libxcb-util.so.1": ("libxcb-util1", "xcb-util"),
        "libxcb-xfixes.so.0": ("libxcb-xfixes0", "libxcb"),
        "libxcb-xkb.so.1": ("libxcb-xkb1", "libxcb"),
        "libxcb.so.1": ("libxcb1", "libxcb"),
        "libxkbcommon-x11.so.0": ("libxkbcommon-x11-0", "libxkbcommon-x11"),
    },
    "wayland": {
        "libwayland-client.so.0": ("libwayland-client0", "libwayland-client"),
        "libwayland-cursor.so.0": ("libwayland-cursor0", "libwayland-cursor"),
    },
}
_NO_DISPLAY = (
    "There is no display to open a window on. Run willviz from a desktop or under xvfb-run,"
    " or use a command that needs no window, such as: willviz ask"
)


def require_qt(display: bool = True) -> None:
    """Raises Refusal unless Qt can start. With `display` off, only its libraries are checked."""
    if sys.platform != "linux":
        return
    plugins = _plugins()
    if display and not plugins:
        raise Refusal(_NO_DISPLAY)
    problems = []
    for plugin in plugins or ["offscreen"]:
        problem = _missing_libraries(plugin) or (_display_problem(plugin) if display else "")
        if not problem:
            return
        problems.append(problem)
    raise Refusal(problems[0])


def libraries(plugin: str) -> Packages:
    """The system's libraries that Qt loads with this platform plugin."""
    return _ALWAYS | _BY_PLUGIN.get(plugin, {})


def _plugins() -> list[str]:
    """The platform plugins that Qt will try, in its order."""
    if chosen := os.environ.get("QT_QPA_PLATFORM", "").strip("; "):
        names = [name.partition(":")[0].strip().lower() for name in chosen.split(";") if name]
        return ["wayland" if name.startswith("wayland") else name for name in names]
    wayland = os.environ.get("WAYLAND_DISPLAY") or os.environ.get("XDG_SESSION_TYPE") == "wayland"
    return [name for name, on in (("wayland", wayland), ("xcb", os.environ.get("DISPLAY"))) if on]


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def _missing_libraries(plugin: str) -> str:
    missing = {name: packages for name, packages in libraries(plugin).items() if not _loads(name)}
    if not missing:
        return ""
    debian, fedora = (" ".join(sorted(set(names))) for names in zip(*missing.values(), strict=True))
    return (
        f"Qt needs libraries that this machine lacks: {', '.join(missing)}. Install them with:\n"
        f"  Debian, Ubuntu: sudo apt install {debian}\n"
        f"  Fedora:         sudo dnf install {fedora}"
    )


def _display_problem(plugin: str) -> str:
    if plugin == "xcb":
        name = os.environ.get("DISPLAY", "")
        if not name:
            return _NO_DISPLAY
        reached = _reaches_x(name)
    elif plugin == "wayland" and "WAYLAND_SOCKET" not in os.environ:  # that one works only once
        name = os.environ.get("WAYLAND_DISPLAY") or "wayland-0"
        reached = _reaches_wayland(name)
    else:
        return ""
    return "" if reached else f"The display {name} can't be reached: it is gone, or not yours."


@cache
def _reaches_x(name: str) -> bool:
    xcb = ctypes.CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = ctypes.c_void_p
    # Left open: a bare X server restarts when its last client leaves, and would turn Qt away.
    connection = ctypes.c_void_p(xcb.xcb_connect(os.fsencode(name), None))
    return not xcb.xcb_connection_has_error(connection)


def _reaches_wayland(name: str) -> bool:
    wayland = ctypes.CDLL("libwayland-client.so.0")
    wayland.wl_display_connect.restype = ctypes.c_void_p
    connection = wayland.wl_display_connect(os.fsencode(name))
    if connection:
        wayland.wl_display_disconnect(ctypes.c_void_p(connection))
    return bool(connection)
