"""Where rehearsals are kept. One serves only the script and the model file that it was made of."""

import shutil
from contextlib import suppress
from pathlib import Path

from willviz.core.conversation.document import Document
from willviz.core.errors import Refusal
from willviz.core.request import TurnRequest
from willviz.core.settings import SYSTEM_PROMPT
from willviz.lessons.format.lesson import Lesson
from willviz.storage import paths
from willviz.storage.files import CANT_DELETE, explained
from willviz.storage.models import catalog
from willviz.why.keys import digest
from willviz.worker.protocol import Setup
from willviz.worker.replay.keys import spell_request

RECORDING = "rehearsal.recording"
_MOST_KEPT = 5  # their cache states can take a gigabyte each


def _store() -> Path:
    return paths.home() / "rehearsals"


def count() -> int:
    return len(list(_store().glob("*/")))


def delete_all() -> None:
    with explained(CANT_DELETE, _store()):
        for each in _store().glob("*/"):
            shutil.rmtree(each)


def folder(subject: Lesson | Document, setup: Setup) -> Path:
    """Rewording a lesson's texts keeps its rehearsal. Changing what it does, doesn't."""
    script: object
    if isinstance(subject, Lesson):
        steps = []
        for step in subject.steps:
            scripts = (step.prepare, step.do, step.solution)
            acts = (tuple((act.verb, act.value) for act in script) for script in scripts)
            steps.append((step.fresh, *acts, step.record_cuts))
        script = (steps, subject.defaults, subject.texts)
    else:
        script = spell_request(TurnRequest(subject.chat.history, subject.settings))
    model: object = setup.model
    with suppress(Refusal, OSError):
        status = (path := catalog.locate(setup.model)).stat()
        model = (str(path.resolve()), status.st_size, status.st_mtime_ns)
    systems = []
    if isinstance(subject, Lesson):
        starts = (at for at, step in enumerate(subject.steps) if step.fresh)
        systems = [subject.systems.get(at, SYSTEM_PROMPT).text for at in starts]
    own = _store() / digest([script, model, setup.template, systems])
    if own.exists() or not count() or SYSTEM_PROMPT.text in systems:
        return own
    from willviz.worker.replay import recordingfile  # its schema is slow to import

    talk = script if isinstance(subject, Lesson) else subject
    older = _store() / recordingfile.older_rehearsal_name(talk, model, setup.template)
    return older if older.exists() else own


def tidy(newest: Path) -> None:
    """Deletes the oldest, and any that was never finished."""
    with suppress(OSError):
        others = [each for each in newest.parent.iterdir() if each != newest]
        whole = [each for each in others if (each / RECORDING).exists()]
        kept = sorted(whole, key=lambda each: each.stat().st_mtime)[1 - _MOST_KEPT :]
        for each in set(others) - set(kept):
            shutil.rmtree(each, ignore_errors=True)
