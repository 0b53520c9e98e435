"""Where rehearsals are kept. One serves only the script and the model file that it was made of."""

import shutil
from contextlib import suppress
from pathlib import Path

from willviz import __version__
from willviz.app.inquiry import digest
from willviz.app.lessons.lesson import Lesson
from willviz.core.document import Document
from willviz.core.errors import Refusal
from willviz.storage import places
from willviz.storage.models import catalog
from willviz.worker.messages import Setup

RECORDING = "rehearsal.recording"
_MOST_KEPT = 5  # their cache states can take a gigabyte each


def folder(subject: Lesson | Document, setup: Setup) -> Path:
    """Rewording a lesson's texts keeps its rehearsal. Changing what it does, doesn't."""
    script: object
    if isinstance(subject, Lesson):
        acts = [(s.fresh, s.prepare, s.do, s.solution, s.record_cuts) for s in subject.steps]
        script = (acts, subject.defaults, subject.texts)
    else:
        script = (subject.chat.history, subject.settings)
    model: object = setup.model
    with suppress(Refusal, OSError):
        status = (path := catalog.locate(setup.model)).stat()
        model = (str(path.resolve()), status.st_size, status.st_mtime_ns)
    return places.home() / "rehearsals" / digest(__version__, script, model, setup.template)


def tidy(newest: Path) -> None:
    """Deletes the oldest, and any that was never finished."""
    with suppress(OSError):
        others = [each for each in newest.parent.iterdir() if each != newest]
        whole = [each for each in others if (each / RECORDING).exists()]
        kept = sorted(whole, key=lambda each: each.stat().st_mtime)[1 - _MOST_KEPT :]
        for each in set(others) - set(kept):
            shutil.rmtree(each, ignore_errors=True)
