import errno
import os
import sys
from pathlib import Path

import pytest

from willviz.core.errors import Refusal
from willviz.storage.files import write_atomically

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX files")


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


@posix
def test_a_link_stays_a_link_and_a_private_file_private(path):
    path.chmod(0o600)
    link = path.with_name("link")
    link.symlink_to(path)
    write_atomically(link, b"new")
    assert link.is_symlink()
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"new", 0o600)


@posix
def test_a_pipe_is_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with pytest.raises(Refusal, match="not an ordinary file"):
        write_atomically(pipe, b"new")
    assert pipe.is_fifo()
