from tests.ui.soak import Soak


def test_a_short_soak(qtbot, tmp_path):
    soak = Soak(1, tmp_path)
    try:
        for move in (soak.talk, soak.kill, soak.switch, soak.reopen, soak.take_up, soak.reopen):
            for _ in range(40):
                soak.step()
            move()
            soak.check()
    finally:
        soak.close()
    assert soak.done.total() == 240 and soak.replies
