"""Runs a talk on this machine beforehand, and keeps its answers and cache states for the stage."""

import secrets
import shutil
from collections.abc import Callable

from willviz.core.conversation.document import Document
from willviz.lessons.format.lesson import Lesson
from willviz.lessons.player import rehearsal_store
from willviz.lessons.rehearsal.check import Run, RunProgress, RunReport
from willviz.storage import home
from willviz.storage.files import CANT_WRITE, explained, patiently
from willviz.worker.engine_start import Opener, open_llama
from willviz.worker.protocol import Setup


def rehearsed(subject: Lesson | Document, model: str, template: str | None = None) -> bool:
    folder = rehearsal_store.folder(subject, Setup(model, template=template))
    return (folder / rehearsal_store.RECORDING).is_file()


def rehearse(
    tell: Callable[[RunProgress], None],
    subject: Lesson | Document,
    setup: Setup,
    opener: Opener = open_llama,
) -> RunReport:
    """An earlier rehearsal of the same talk is replaced only once this one is whole."""
    from willviz.worker.replay import recordingfile  # its schema is slow to import

    folder = rehearsal_store.folder(subject, setup)
    draft = folder.with_suffix(f".{secrets.token_hex(4)}")
    run = Run(setup, opener, tell, draft)
    try:
        with explained(CANT_WRITE, draft):
            home.make_folder(draft)
        report = (
            run.lesson(subject, thorough=True) if isinstance(subject, Lesson) else run.chat(subject)
        )
        recordingfile.save(run.recording, draft / rehearsal_store.RECORDING)
        shutil.rmtree(folder, ignore_errors=True)
        with explained(CANT_WRITE, folder):
            patiently(draft.rename, folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    rehearsal_store.tidy(folder)
    return report
