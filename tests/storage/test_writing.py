import errno
import os
from pathlib import Path

import pytest

from tests.systems import WINDOWS, needs_links, needs_pipes
from willviz.core.errors import Refusal
from willviz.storage.writing import write_atomically


@pytest.fixture
def path(tmp_path):
    (tmp_path / "chat").write_bytes(b"old")
    return tmp_path / "chat"


def half_written(path, data):
    with path.open("wb") as file:
        file.write(data[:1])
    raise OSError(errno.ENOSPC, "No space left on device")


def not_synced(_):
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize("fault", [(Path, "write_bytes", half_written), (os, "fsync", not_synced)])
def test_a_full_disk_leaves_the_old_file_and_nothing_else(path, monkeypatch, fault):
    monkeypatch.setattr(*fault)
    with pytest.raises(Refusal, match="chat: the disk is full"):
        write_atomically(path, b"new")
    assert path.read_bytes() == b"old"
    assert list(path.parent.iterdir()) == [path]


def test_a_missing_folder_and_a_folder_are_named(tmp_path):
    with pytest.raises(Refusal, match="no such file or folder"):
        write_atomically(tmp_path / "nowhere" / "chat", b"")
    with pytest.raises(Refusal, match="it is a folder"):
        write_atomically(tmp_path, b"")


@needs_links
def test_a_link_stays_a_link_and_a_private_file_private(path):
    path.chmod(0o600)
    link = path.with_name("link")
    link.symlink_to(path)
    write_atomically(link, b"new")
    assert link.is_symlink()
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"new", 0o600)


@needs_pipes
def test_a_pipe_is_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with pytest.raises(Refusal, match="not an ordinary file"):
        write_atomically(pipe, b"new")
    assert pipe.is_fifo()


class InUse(PermissionError):
    winerror = 32


def test_a_file_that_is_open_for_a_moment_is_waited_for(path, monkeypatch):
    replace, refusals = Path.replace, [InUse(), InUse()]

    def as_on_windows(old, new):
        if refusals:
            raise refusals.pop()
        replace(old, new)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    write_atomically(path, b"new")
    assert path.read_bytes() == b"new"


@pytest.mark.skipif(not WINDOWS, reason="elsewhere an open file can be replaced")
def test_a_file_that_stays_open_is_named_and_kept(path):
    with path.open("rb"), pytest.raises(Refusal, match="another program has it open"):
        write_atomically(path, b"new")
    assert path.read_bytes() == b"old"
    assert list(path.parent.iterdir()) == [path]
