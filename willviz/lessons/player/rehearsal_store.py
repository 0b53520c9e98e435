"""Where rehearsals are kept. One serves only the script and the model file that it was made of."""

import shutil
from contextlib import suppress
from pathlib import Path

from willviz.core.conversation.document import Document
from willviz.core.errors import Refusal
from willviz.lessons.format.lesson import Act, Lesson
from willviz.storage import paths
from willviz.storage.files import explained
from willviz.storage.models import catalog
from willviz.worker.protocol import Setup
from willviz.worker.replay import keys_v1
from willviz.worker.replay.keys_v1 import Printed, digest

RECORDING = "rehearsal.recording"
_MOST_KEPT = 5  # their cache states can take a gigabyte each
_SERIES = "0.1.0"  # part of every folder's name, so changing it retires every rehearsal


def _store() -> Path:
    return paths.home() / "rehearsals"


def count() -> int:
    return len(list(_store().glob("*/")))


def delete_all() -> None:
    with explained("delete", _store()):
        for each in _store().glob("*/"):
            shutil.rmtree(each)


def _acts(acts: tuple[Act, ...]) -> tuple[Printed, ...]:
    return tuple(Printed({"$": "Act", "verb": act.verb, "value": act.value}) for act in acts)


def folder(subject: Lesson | Document, setup: Setup) -> Path:
    """Rewording a lesson's texts keeps its rehearsal. Changing what it does, doesn't."""
    script: object
    if isinstance(subject, Lesson):
        acts = [
            (s.fresh, _acts(s.prepare), _acts(s.do), _acts(s.solution), s.record_cuts)
            for s in subject.steps
        ]
        script = (acts, subject.defaults, subject.texts)
    else:
        history = tuple(Printed(keys_v1.block(block)) for block in subject.chat.history)
        script = (history, Printed(keys_v1.settings(subject.settings)))
    model: object = setup.model
    with suppress(Refusal, OSError):
        status = (path := catalog.locate(setup.model)).stat()
        model = (str(path.resolve()), status.st_size, status.st_mtime_ns)
    return _store() / digest(_SERIES, script, model, setup.template)


def tidy(newest: Path) -> None:
    """Deletes the oldest, and any that was never finished."""
    with suppress(OSError):
        others = [each for each in newest.parent.iterdir() if each != newest]
        whole = [each for each in others if (each / RECORDING).exists()]
        kept = sorted(whole, key=lambda each: each.stat().st_mtime)[1 - _MOST_KEPT :]
        for each in set(others) - set(kept):
            shutil.rmtree(each, ignore_errors=True)
