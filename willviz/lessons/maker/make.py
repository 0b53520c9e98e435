"""Makes a chat's draft, and then writes, records and checks the lesson."""

import tomllib
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import tomli_w
from pydantic import ValidationError

from willviz.core.errors import Refusal
from willviz.core.language import sentences, tr
from willviz.lessons.format import library
from willviz.lessons.format.lesson import Lesson
from willviz.lessons.format.mistakes import Mistakes
from willviz.lessons.maker import captions
from willviz.lessons.maker.draft import Edits, LessonDraft
from willviz.lessons.maker.material import Material
from willviz.lessons.maker.retelling import MomentKey, Retelling
from willviz.lessons.player.view import Mode
from willviz.lessons.rehearsal.check import Run, RunProgress, RunReport
from willviz.storage.files import CANT_OPEN_LESSON, CANT_OPEN_RECORDING, read_bytes
from willviz.storage.writing import write_atomically, write_together
from willviz.why.findings import Kept
from willviz.worker.engine_start import Opener, open_llama
from willviz.worker.protocol import Setup
from willviz.worker.replay import recordingfile
from willviz.worker.replay.recording import RecordedAnswer, Recording


def require_toml(path: Path) -> None:
    if path.suffix.lower() != ".toml":
        raise Refusal(tr("A lesson's name must end in .toml, and {file} doesn't.", file=path.name))


def copy(lesson: Lesson, path: Path, speaker_notes: bool = True) -> Lesson:
    """Writes a lesson under another name, with its recording beside it: both, or neither."""
    require_toml(path)
    recording = read_bytes(library.recording_path(lesson), CANT_OPEN_RECORDING)
    script = read_bytes(lesson.path, CANT_OPEN_LESSON)
    if not speaker_notes and any(step.notes for step in lesson.steps):
        tables = tomllib.loads(script.decode())
        tables["step"] = [{k: v for k, v in s.items() if k != "notes"} for s in tables["step"]]
        script = tomli_w.dumps(tables).encode()
    write_together({library.recording_beside(path): recording, path: script})
    return library.find(path)


class Maker:
    """It works on the calling thread, with an engine of its own, and asks that nothing twice."""

    def __init__(
        self,
        material: Material,
        opener: Opener = open_llama,
        tell: Callable[[RunProgress], None] = lambda _: None,
    ) -> None:
        material.check()
        self._material, self._opener, self.tell = material, opener, tell
        self._recorded: Recording | None = None
        self._spare: tuple[RecordedAnswer, ...] = ()

    def go_on_from(self, earlier: "Maker") -> None:
        """Takes over what another has measured, if that was with the same model and notes."""

        def basis(material: Material) -> object:
            return material.writer, material.live, material.with_notes, material.anew

        if basis(earlier._material) == basis(self._material):
            self._recorded = earlier._recorded

    def take_findings(self, findings: Mapping[str, object]) -> None:
        """The window goes on with a curve while its teacher edits."""
        document = replace(self._material.document, findings=findings)
        self._material = replace(self._material, document=document)

    @property
    def findings(self) -> dict[str, Kept]:
        """All that the lesson may show of what has been measured, in the window or for itself."""
        recorded = self._recorded.models[0].findings if self._recorded else {}
        return {**recorded, **self._material.findings}

    def _tell_of_recording(self, news: RunProgress) -> None:
        title = tr("Recording it, and asking at any budget that has no answer yet")
        self.tell(replace(news, title=title))

    def _retell(self, removed: Collection[MomentKey] = ()) -> LessonDraft:
        earlier = self._recorded.models[0] if self._recorded else None
        run = Retelling(self._material, self._opener, self.tell, removed, earlier)
        with self._keeping(run):
            run.run()
        self._spare = tuple(run.spare)
        return captions.propose(self._material.document.name, run.moments, run.remarks)

    @contextmanager
    def _keeping(self, run: Run) -> Iterator[None]:
        """What a run has measured is kept even if it is stopped, so that the next goes on."""
        try:
            yield
        finally:
            if (new := run.recording).models:
                self._recorded = new.including(self._recorded) if self._recorded else new

    def draft(self) -> LessonDraft:
        return self._retell()

    def save(self, path: Path, edits: Edits) -> tuple[LessonDraft, RunReport]:
        """Nothing is written unless every claim holds in the recording."""
        removed = {key for key, fields in edits.items() if key and fields.get("removed")}
        draft, live = self._retell(removed).edited(edits), self._material.live
        assert self._recorded
        # A second run keeps only what the steps that remain ask for.
        model = self._recorded.models[0]
        findings = {**self._material.findings, **model.findings}
        model = replace(model, answers=model.answers + self._spare, findings=findings)
        with TemporaryDirectory() as folder:
            lesson = _parsed(draft, Path(folder, "lesson.toml"))
            run = Run(live or Setup(""), self._opener, self._tell_of_recording)
            known = replace(self._recorded, models=(model,))
            mode: Mode = "rehearsed" if live else "recorded"
            with self._keeping(run):
                _require(run.lesson(lesson, mode, True, known, every_verdict=False))
            self.tell(RunProgress(0, 0, tr("Checking that the recording plays")))
            recordingfile.save(run.recording, library.recording_path(lesson))
            report = Run(Setup(""), self._opener).lesson(
                lesson, "recorded", True, every_verdict=False
            )
            _require(report)
            return draft, replace(report, lesson=copy(lesson, path).name)


def _parsed(draft: LessonDraft, path: Path) -> Lesson:
    try:
        write_atomically(path, draft.toml().encode())
        return library.find(path)
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"{first['loc'][-1]}: {first['msg']}."
    except Mistakes as mistakes:
        cause = mistakes.found[0][1]
    raise Refusal(sentences(tr("The lesson format can't hold this chat."), cause))


def _require(report: RunReport) -> None:
    for number, step in enumerate(report.steps, 1):
        if not step.held:
            claims = (each.claim for each in step.outcomes if not each.held)
            cause = step.problem or tr("“{claim}” didn't hold.", claim=next(claims))
            raise Refusal(sentences(tr("Step {number} failed its check.", number=number), cause))
