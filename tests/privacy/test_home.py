"""The home folder is its owner's alone, and holds no leftovers."""

import os
import subprocess
import sys

import pytest

from tests.cli.shell import willviz
from tests.systems import WINDOWS, needs_links
from tests.ui.conftest import app, launch  # noqa: F401
from willviz.storage import error_log, home, progress
from willviz.storage.notes import store as notes
from willviz.storage.writing import unfinished_in, write_atomically

has_modes = pytest.mark.skipif(WINDOWS, reason="Windows has access lists in place of modes")


@pytest.fixture(autouse=True)
def open_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "home"


def open_to_others(folder):
    return [path for path in (folder, *folder.rglob("*")) if path.lstat().st_mode & 0o077]


@has_modes
def test_all_that_is_made_in_the_home_is_private_and_an_export_is_not(app, folder, tmp_path):  # noqa: F811
    notes.add("Mine.", "user")
    progress.update(lambda _: None)
    error_log.write(ValueError())
    app.say("Hello.").command("Details").command("Save as…").name_the_file(tmp_path / "a.willviz")
    app.window.close()
    made = {path.name for path in folder.iterdir()}
    assert made >= {
        "chats",
        "logs",
        "notes.sqlite",
        "progress.json",
        "settings.json",
        "saving.lock",
    }
    assert open_to_others(folder) == []
    write_atomically(page := tmp_path / "page.html", b"")
    notes.export(backup := tmp_path / "backup.json")
    assert (page.stat().st_mode & 0o777, backup.stat().st_mode & 0o777) == (0o644, 0o600)


@has_modes
def test_a_launch_tightens_an_old_home_and_leaves_what_is_not_its_own(folder):
    for name in ("chats/.locks/a", "chats/a.willviz", "logs/errors.log", "settings.json", "my.txt"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    willviz("memory", "list")
    assert open_to_others(folder) == [folder / "my.txt"]


@needs_links
def test_a_shared_folder_and_what_a_link_leads_to_keep_their_modes(folder, tmp_path):
    (folder / "chats").mkdir(parents=True)
    folder.chmod(0o1777)
    (outside := tmp_path / "outside").touch()
    (folder / "chats" / "link").symlink_to(outside)
    home.tighten()
    modes = [path.stat().st_mode & 0o7777 for path in (folder, outside, folder / "chats")]
    assert modes == [0o1777, 0o644, 0o700]


@pytest.mark.skipif(not WINDOWS, reason="only Windows has these access lists")
def test_on_windows_only_the_user_and_the_system_have_access(folder):
    import ctypes

    notes.add("Mine.", "user")
    security, descriptor, text = ctypes.windll.advapi32, ctypes.c_void_p(), ctypes.c_wchar_p()
    ref = ctypes.byref
    security.GetNamedSecurityInfoW(str(folder), 1, 4, None, None, None, None, ref(descriptor))
    write = security.ConvertSecurityDescriptorToStringSecurityDescriptorW
    write(descriptor, 1, 4, ref(text), None)
    users = {entry.rpartition(";")[2] for entry in text.value.strip(")").split(")(")}
    assert len(users) == 2 and "SY" in users and not users & {"WD", "BU", "AU"}


KILLED = """
import os, sys
from pathlib import Path
from willviz.storage.writing import write_atomically
os.fsync = lambda _: os._exit(9)
write_atomically(Path(sys.argv[1]), b"the chat's text")
"""


def test_what_a_killed_writer_left_is_removed_and_a_live_writers_is_not(folder, tmp_path):
    (chats := folder / "chats").mkdir(parents=True)
    for place in (chats, tmp_path):
        subprocess.run([sys.executable, "-c", KILLED, place / "a.willviz"])
        assert len(list(place.glob(".*.part"))) == 1
    (chats / ".0123abcd.part").touch()  # as earlier releases named it
    (live := unfinished_in(chats)).touch()
    willviz("memory", "list")
    assert list(chats.iterdir()) == [live]
    write_atomically(tmp_path / "a.willviz", b"again")
    assert list(tmp_path.glob(".*.part")) == []
