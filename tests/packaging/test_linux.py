"""The Linux installers, made around a small program by the real compiler and dpkg-deb."""

import subprocess
import sys
import tarfile
from pathlib import Path, PurePath

import pytest
from installers import elf, linux, trimming
from installers.elf import Needs

from tests.systems import needs_programs
from willviz import __version__
from willviz.core.errors import Refusal

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's own tools")
needs_a_compiler = needs_programs("cc", "objdump")


def compiled(path, *flags):
    path.parent.mkdir(parents=True, exist_ok=True)
    source = b'#include <stdio.h>\nint main() { puts("ran"); }'
    subprocess.run(["cc", "-x", "c", "-", "-o", path, *flags], input=source, check=True)
    return path


@pytest.fixture
def built(tmp_path):
    bundle, work = tmp_path / "a bundle", tmp_path / "work"
    compiled(bundle / "willviz").chmod(0o700)
    (bundle / "THIRD-PARTY-NOTICES.txt").write_text("notices")
    (bundle / "THIRD-PARTY-NOTICES.txt").chmod(0o600)
    (bundle / "link").symlink_to("willviz")
    (work / "icons").mkdir(parents=True)
    (work / "icons/willviz.png").write_bytes(b"picture")
    return linux.wrap(bundle, work, tmp_path / "willviz-0.1.0-linux")


@needs_a_compiler
def test_the_archive_keeps_links_names_no_builder_and_is_readable_by_all(built):
    with tarfile.open(built[0]) as archive:
        entries = {entry.name: entry for entry in archive}
    assert entries["willviz/link"].linkname == "willviz"
    assert entries["willviz/willviz"].mode == 0o755
    assert entries["willviz/THIRD-PARTY-NOTICES.txt"].mode == 0o644
    assert {(entry.uid, entry.uname) for entry in entries.values()} == {(0, "")}


@needs_a_compiler
@needs_programs("dpkg-deb", "desktop-file-validate")
def test_the_package_has_a_menu_entry_a_file_type_and_no_scripts(built, tmp_path):
    root = tmp_path / "unpacked"
    subprocess.run(["dpkg-deb", "--raw-extract", built[1], root], check=True)
    assert [path.name for path in (root / "DEBIAN").iterdir()] == ["control"]
    program = root / (root / "usr/bin/willviz").readlink().relative_to("/")
    assert subprocess.check_output([program]) == b"ran\n"
    entry = root / "usr/share/applications/willviz.desktop"
    assert subprocess.check_output(["desktop-file-validate", entry]) == b""
    assert f"MimeType={linux.MIME_TYPE};" in entry.read_text()
    assert '"*.willviz"' in (root / "usr/share/mime/packages/willviz.xml").read_text()
    control = (root / "DEBIAN/control").read_text()
    assert f"Version: {__version__}\n" in control
    assert "libc6 (>= 2." in control and "libxkbcommon-x11-0" in control


@pytest.mark.parametrize(
    ("search", "unsafe"),
    [("$ORIGIN:/usr/lib", False), ("$ORIGIN:", True), ("lib", True), (".", True), (":::", True)],
)
@needs_a_compiler
def test_a_search_of_the_current_folder_is_refused(tmp_path, search, unsafe):
    program = compiled(tmp_path / "program", "-Xlinker", "-rpath", "-Xlinker", search)
    needs = elf.needs(program)
    assert "libc.so.6" in needs.libraries and needs.glibc > (2,)
    assert needs.searches_current_folder == unsafe
    if unsafe:
        with pytest.raises(Refusal, match="program would load libraries from the current folder"):
            linux.requirements({program: needs})


def test_the_newest_version_asked_for_sets_the_oldest_system():
    files = {
        Path("a"): Needs(("libc.so.6", "b"), glibc=(2, 9)),
        Path("b"): Needs(("libstdc++.so.6",), glibc=(2, 34), glibcxx=(3, 4, 30)),
    }
    needed = linux.requirements(files)
    assert needed.glibc == "2.34"
    assert {"libc6 (>= 2.34)", "libstdc++6 (>= 12)"} <= set(needed.packages)
    with pytest.raises(Refusal, match=r"c needs librare\.so\.1"):
        linux.requirements({**files, Path("c"): Needs(("librare.so.1",))})


def test_only_libraries_that_are_asked_for_and_that_a_desktop_may_lack_are_carried():
    asks = {
        "QtCore.so": ("libQt6Core.so.6",),
        "libQt6Core.so.6": ("libxcb-cursor.so.0", "libglib-2.0.so.0", "libstdc++.so.6"),
        "libglib-2.0.so.0": ("libpcre2.so.0",),
    }
    kept = ["libpython3.11.so.1.0", "libxcb-cursor.so.0", "PySide6/Qt/lib/libQt6Core.so.6"]
    dropped = ["libglib-2.0.so.0", "libpcre2.so.0", "libstdc++.so.6", "PySide6/Qt/lib/libQml.so"]
    files = [(place, place, "BINARY") for place in kept + dropped]
    files.append(("PySide6/QtCore.so", "QtCore.so", "EXTENSION"))
    reached = trimming.only_reached(files, lambda path: Needs(asks.get(path.name, ())))
    assert {place for place, _, _ in reached} == {*kept, "PySide6/QtCore.so"}


@pytest.mark.parametrize(
    ("names", "real", "link"),
    [
        (["libggml.so.0.9.1", "libggml.so", "libggml.so.0"], "libggml.so.0", "libggml.so"),
        (
            ["libggml.dylib", "libggml.0.9.1.dylib", "libggml.0.dylib"],
            "libggml.0.dylib",
            "libggml.dylib",
        ),
    ],
)
def test_a_library_under_three_names_becomes_one_file_and_a_link(tmp_path, names, real, link):
    for name in names:
        (tmp_path / name).write_text("the same")
    (tmp_path / "ggml.dll").write_text("another")
    files = [(f"llama_cpp/lib/{n}", str(tmp_path / n), "BINARY") for n in [*names, "ggml.dll"]]
    files += [(name, f"llama_cpp/lib/{name}", "SYMLINK") for name in names]
    assert set(trimming.without_dead_links(trimming.link_copies(files))) == {
        (f"llama_cpp/lib/{real}", str(tmp_path / real), "BINARY"),
        (f"llama_cpp/lib/{link}", real, "SYMLINK"),
        ("llama_cpp/lib/ggml.dll", str(tmp_path / "ggml.dll"), "BINARY"),
        *((name, f"llama_cpp/lib/{name}", "SYMLINK") for name in (real, link)),
    }


def test_only_the_shipped_languages_bring_their_numbers_and_qts_words(monkeypatch):
    monkeypatch.setattr(trimming, "shipped_languages", lambda: {"es", "zh"})
    locales = ["root.dat", "en.dat", "es.dat", "es_419.dat", "zh_Hans_CN.dat"]
    words = ["qtbase_es.qm", "qtbase_zh_CN.qm"]
    for folder, kept, others in (
        ("babel/locale-data", locales, ["en_GB.dat", "et.dat", "de.dat"]),
        ("PySide6/Qt/translations", words, ["qtbase_de.qm", "qt_help_es.qm"]),
    ):
        assert [name for name in kept + others if trimming.wanted(PurePath(folder, name))] == kept


def test_each_systems_platform_plugin_stays_and_unused_ones_go():
    for name in ("Qt/plugins/platforms/libqcocoa.dylib", "plugins/platforms/qwindows.dll"):
        assert trimming.wanted(PurePath("PySide6", name))
    for name in ("Qt/plugins/platforms/libqvnc.so", "translations/qt_de.qm", "opengl32sw.dll"):
        assert not trimming.wanted(PurePath("PySide6", name))
