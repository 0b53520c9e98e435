import sys

import pytest

from tests.ui.soak import Soak


def test_a_short_soak(qtbot, tmp_path):
    soak = Soak(1, tmp_path)
    try:
        for move in (
            soak.talk,
            soak.kill,
            soak.switch,
            soak.reopen,
            soak.open_document,
            soak.reopen,
        ):
            for _ in range(40):
                soak.step()
            move()
            soak.check()
    finally:
        soak.close()
    assert soak.done.total() == 240 and soak.replies


@pytest.mark.xcb
def test_no_key_is_lost_during_any_kind_of_background_work(qtbot, tmp_path):
    soak, interval = Soak(2, tmp_path), sys.getswitchinterval()
    sys.setswitchinterval(0.0002)  # as in the app, where threads take turns this often
    try:
        soak.talk()
        for kind in range(len(soak.kinds_of_work)):
            soak.type(soak.kinds_of_work[kind])
            soak.check()
    finally:
        sys.setswitchinterval(interval)
        soak.close()
