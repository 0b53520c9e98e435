import shutil

import pytest

from tests.fakes import open_fake
from tests.lessons.desk import SAMPLE, Desk
from willviz.lessons.format import library
from willviz.lessons.rehearsal.check import Run
from willviz.worker.protocol import Setup
from willviz.worker.replay import recordingfile


@pytest.fixture
def make_desk():
    desks = []

    def make(model="Fake"):
        desks.append(Desk(model))
        return desks[-1]

    yield make
    for desk in desks:
        desk.close()


@pytest.fixture
def desk(make_desk):
    return make_desk()


@pytest.fixture
def modelless(make_desk, tmp_path, monkeypatch):
    """A first launch."""
    monkeypatch.setenv("WILLVIZ_MODELS", str(tmp_path / "no-models"))
    return make_desk("smollm2-360m")


@pytest.fixture(scope="session")
def lesson(tmp_path_factory):
    """The sample lesson, with a recording beside it."""
    lesson = library.find(shutil.copy(SAMPLE, tmp_path_factory.mktemp("lessons")))
    run = Run(Setup("Fake"), open_fake)
    report = run.lesson(lesson, thorough=True)
    assert report.held, report
    recordingfile.save(run.recording, library.recording_path(lesson))
    return lesson
