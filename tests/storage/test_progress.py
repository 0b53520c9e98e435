import json
from pathlib import Path

from willviz.storage import progress

SAMPLE = Path(__file__).parents[1] / "samples" / "progress-v1.json"


def open_lesson(known):
    known.last = "cache"


def test_version_1_is_read_and_later_fields_survive(home):
    home.mkdir()
    (path := home / "progress.json").write_text(
        json.dumps(json.loads(SAMPLE.read_bytes()) | {"x": 1})
    )
    progress.update(open_lesson)
    known = progress.load()
    assert (known.last, known.blanks) == ("cache", {"name": "Zoë"})
    assert known.lessons["two-calls"].done and known.lessons["forgetting"].step == 3
    assert json.loads(path.read_bytes())["x"] == 1


def test_a_file_that_cannot_be_read_is_set_aside(home):
    home.mkdir()
    (home / "progress.json").write_text('{"version": 2}')
    assert progress.load() == progress.LearnerProgress()
    progress.update(open_lesson)
    assert (home / "progress-unreadable.json").read_text() == '{"version": 2}'
    assert progress.load().last == "cache"
