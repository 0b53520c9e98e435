import os
import subprocess
import sys
from contextlib import ExitStack

import pytest

from tests.storage.recordings import recorded
from willviz.core.errors import Refusal
from willviz.formats import autosaves, documents


@pytest.fixture
def slot():
    with ExitStack() as held:

        def make():
            held.callback((made := autosaves.Slot()).release)
            return made

        yield make


def test_a_slot_keeps_one_file_with_a_safe_name(slot):
    mine = slot()
    mine.write(recorded("../a/b: c?"))
    mine.write(recorded("../a/b: c?", "More"))
    assert autosaves.newest_first() == [mine.path]
    assert " a b c " in mine.path.name
    assert len(documents.open_chat(mine.path).document.chat.turns) == 2


def test_two_windows_with_the_same_chat_have_a_file_each(slot):
    one, other = slot(), slot()
    one.write(recorded("Hi"))
    other.write(recorded("Hi"))
    os.utime(other.path, (1, 1))
    assert autosaves.newest_first() == [one.path, other.path]


def test_an_autosave_is_claimed_only_once_it_is_released(slot):
    one, other = slot(), slot()
    one.write(recorded("Hi"))
    assert not other.claim(one.path)
    assert other.path is None
    one.release()
    assert other.claim(one.path)


def test_a_file_elsewhere_is_never_claimed(slot, tmp_path):
    assert not slot().claim(tmp_path / "mine.willviz")


def test_a_killed_window_leaves_its_chat_and_frees_its_lock(slot):
    script = (
        "from willviz.core.conversation.document import Document;"
        "from willviz.formats.autosaves import Slot;"
        "slot = Slot(); slot.write(Document(title='Kept')); print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as window:
        window.stdout.readline()
        [path] = autosaves.newest_first()
        assert not slot().claim(path)
        window.kill()
    assert slot().claim(path)
    assert documents.open_chat(path).document.title == "Kept"


def test_a_home_that_cannot_be_written_is_refused(slot, home):
    home.write_text("a file is in the way")
    with pytest.raises(Refusal, match="Can't autosave in"):
        slot().write(recorded("Hi"))
