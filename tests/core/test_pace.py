from willviz.core.pace import Pace


def test_time_left_comes_from_what_was_watched_of_this_stage():
    pace = Pace()
    assert pace.left("Compiling", 0.5, now=100) == ""  # an earlier try did the first half
    assert pace.left("Compiling", 0.55, now=101) == ""
    assert pace.left("Compiling", 0.6, now=130) == "about 2 min left"
    assert pace.left("Converting", 0.7, now=140) == ""
    assert pace.left("Converting", None, now=150) == ""


def test_work_that_starts_again_is_timed_again():
    pace = Pace()
    pace.left("Downloading", 0.5, now=0)
    assert pace.left("Downloading", 0, now=60) == ""
    assert pace.left("Downloading", 0.5, now=70) == "about 10 s left"
