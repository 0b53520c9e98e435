"""willviz lessons"""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from willviz.cli import options, terminal
from willviz.cli.terminal import paint, show
from willviz.core.errors import Refusal
from willviz.core.language import Language
from willviz.core.units import plural
from willviz.lessons.format import library
from willviz.session.engine_wait import wait_for_engine
from willviz.session.files import locate, open_chat
from willviz.session.status import Status
from willviz.storage import originals

if TYPE_CHECKING:
    from willviz.lessons.rehearsal.check import RunProgress, RunReport
    from willviz.worker.protocol import Setup


@click.group()
def lessons() -> None:
    """Make, check, record and hand out lessons, and gather the answers.

    NAME is a lesson's name, its number, or the path of a lesson file.
    """


@lessons.command("list")
@options.as_json
def list_lessons(as_json: bool) -> None:
    """List the lessons, and your own."""
    from willviz.storage import progress

    found = list(library.lessons())
    for path in library.own():
        try:
            found.append(library.find(path))
        except Refusal as refusal:
            terminal.tell(f"Warning: {refusal}")
    done = {name for name, place in progress.load().lessons.items() if place.done}
    if as_json:
        fields = ("name", "title", "number", "summary", "minutes")
        records = [{field: getattr(each, field) for field in fields} for each in found]
        terminal.show_json([record | {"done": record["name"] in done} for record in records])
        return
    width = max(len(each.name) for each in found)
    for each in found:
        about = f" · {each.minutes} min{' · done' if each.name in done else ''}"
        name = paint(f"{each.name:<{width}}", bold=True)
        show(f"{each.number or '':>2}  ", name, f"  {each.title}", paint(about, dim=True))


def _setup(model: str | None, needed: bool = True) -> "Setup":
    from willviz.storage.models import catalog
    from willviz.worker.protocol import Setup

    if not needed:
        return Setup(catalog.default())
    path = locate(model)
    wait_for_engine()
    return Setup(str(path))


def _page_language(wanted: str | None) -> Language:
    from willviz.storage import preferences
    from willviz.storage.languages import shelf, system

    chosen = shelf.choose(wanted or preferences.load().language, system.tags())
    for fault in chosen.faults:
        terminal.tell(f"Warning: {fault}")
    return chosen


class _Reporter:
    """Shows progress, and each report as it comes or all of them as JSON at the end."""

    def __init__(self, as_json: bool) -> None:
        self._as_json, self._reports = as_json, list["RunReport"]()
        self.status = Status()

    def progress(self, news: "RunProgress") -> None:
        self.status.set(str(news))

    def report(self, report: "RunReport") -> None:
        self.status.clear()
        self._reports.append(report)
        if self._as_json:
            return
        show(paint(report.title, bold=True), paint(f" · {report.lesson}", dim=True))
        source = None
        for step in report.steps:
            if source != (source := f"{step.model}, {'recorded' if step.recorded else 'live'}"):
                show(paint(f"  {source}", dim=True))
            if step.problem:
                show(paint("  FAILED ", "red", bold=True), f"{step.title}: {step.problem}")
            for outcome in step.outcomes:
                held = outcome.held
                mark = paint("  held   ", "green") if held else paint("  FAILED ", "red", bold=True)
                show(mark, outcome.claim, paint(f" ({outcome.measured})", dim=True))

    def finish(self) -> None:
        outcomes = [o for report in self._reports for s in report.steps for o in s.outcomes]
        failed = [report.lesson for report in self._reports if not report.held]
        if self._as_json:
            terminal.show_json({"held": not failed, "lessons": list(map(_record, self._reports))})
        else:
            show(f"{sum(o.held for o in outcomes)} of {plural(len(outcomes), 'claim')} held.")
        if failed:
            raise Refusal(f"Not everything held in: {', '.join(failed)}.")


def _record(report: "RunReport") -> dict[str, Any]:
    steps = [asdict(step) | {"held": step.held} for step in report.steps]
    named = {"name": report.lesson, "title": report.title, "model": report.model}
    return named | {"held": report.held, "steps": steps}


@lessons.command()
@click.argument("name", required=False)
@click.option("--recorded", is_flag=True, help="Play the recordings. It needs no model.")
@options.for_model
@options.as_json
def check(name: str | None, recorded: bool, model: str | None, as_json: bool) -> None:
    """Play lessons, and verify their claims.

    Without NAME, it plays all that come with willviz. It exits 1 if a claim doesn't hold.
    """
    from willviz.lessons.rehearsal.check import Run

    if recorded and model:
        raise click.UsageError("A recording has its own model: give --recorded or --model.")
    chosen = list(library.lessons()) if name is None else [library.find(name)]
    setup, reporter = _setup(model, not recorded), _Reporter(as_json)
    if name is None and not recorded:  # a talk only repeats the claims of the lessons in it
        chosen = [lesson for lesson in chosen if lesson.has_acts_of_its_own]
    with reporter.status:
        for lesson in chosen:
            run = Run(setup, tell=reporter.progress)
            reporter.report(run.lesson(lesson, "recorded" if recorded else "live", recorded))
    reporter.finish()


@lessons.command()
@click.argument("name")
@options.for_model
@options.as_json
def record(name: str, model: str | None, as_json: bool) -> None:
    """Run a lesson, and save the run as its recording.

    Nothing is saved unless every claim holds.
    """
    from willviz.lessons.rehearsal.check import Run
    from willviz.worker.replay import recordingfile

    lesson, reporter = library.find(name), _Reporter(as_json)
    run = Run(_setup(model), tell=reporter.progress)
    with reporter.status:
        reporter.report(report := run.lesson(lesson, thorough=True))
    if report.held:
        replaces = (path := library.recording_path(lesson)).exists()
        recordingfile.save(run.recording, path)
        terminal.tell(f"Saved {path}, in place of the old one." if replaces else f"Saved {path}.")
    reporter.finish()


@lessons.command()
@click.argument("file", metavar="CHAT", type=options.PATH)
@click.argument("out", type=options.PATH)
@options.which_chat
@options.for_model
@click.option("--with-notes", is_flag=True, help="Include the private notes that CHAT was sent.")
@options.force
@options.as_json
def make(
    file: Path,
    out: Path,
    chat: int | None,
    model: str | None,
    with_notes: bool,
    force: bool,
    as_json: bool,
) -> None:
    """Make a lesson, and its recording, from a chat.

    Each turn, cut and verdict becomes a step. OUT ends in .toml. The replies are those that the
    chat holds, unless --model names another model than the one that wrote them.
    """
    from willviz.lessons.maker.make import Maker, require_toml
    from willviz.lessons.maker.material import Material, installed, writer_of
    from willviz.storage.models import catalog

    require_toml(out)
    if originals.same_file(file, out):
        raise Refusal(f"The lesson would overwrite {file.name} itself. Choose another name.")
    for path in (out, library.recording_beside(out)):
        originals.check(path, force)
    document = open_chat(file, chat or 1).document
    writer = writer_of(document)
    live = installed(writer) if writer and not model else _setup(model)
    if live:
        wait_for_engine()
    anew = live is not None and (
        writer is None or catalog.fingerprint(catalog.locate(live.model)) != writer.fingerprint
    )
    reporter, material = _Reporter(as_json), Material(document, live, with_notes, anew=anew)
    with reporter.status:
        draft, report = Maker(material, tell=reporter.progress).save(out, {})
    reporter.report(report)
    for remark in draft.remarks:
        terminal.tell(f"Warning: {remark}")
    terminal.tell(f"Saved {out}, and {report.lesson}{library.RECORDING} beside it.")
    reporter.finish()


@lessons.command()
@click.argument("name")
@click.argument("out", type=options.PATH)
@click.option("--with-notes", "notes", is_flag=True, help="Include the speaker's notes.")
@options.language
@options.as_json
def export(name: str, out: Path, notes: bool, language: str | None, as_json: bool) -> None:
    """Write a lesson as one web page.

    The page is made from the lesson's recording, so it needs no model. OUT ends in .html.
    """
    from willviz.exports.lesson_page import export_lesson

    lesson = library.find(name)
    if note := export_lesson(lesson, out, notes, _page_language(language)):
        terminal.tell(note)
    record = {"path": str(out), "name": lesson.name, "bytes": out.stat().st_size, "note": note}
    terminal.show_result(as_json, record, f"Wrote {out} ({lesson.title}).")


@lessons.command()
@click.argument("out", type=options.PATH)
@click.argument("names", metavar="[NAME]...", nargs=-1)
@click.option("--title", metavar="TEXT", default="", help="The course's title.")
@click.option("--with-notes", "notes", is_flag=True, help="Include the speaker's notes.")
@click.option("--force", is_flag=True, help="Replace a zip archive that isn't a course.")
@options.language
@options.as_json
def course(
    out: Path,
    names: tuple[str, ...],
    title: str,
    notes: bool,
    force: bool,
    language: str | None,
    as_json: bool,
) -> None:
    """Write lessons as one page that keeps a student's answers.

    Without NAME, it takes every lesson but the talk, and your own. OUT ends in .html, or in .zip
    for a SCORM 1.2 package. It needs no model.
    """
    from willviz.exports.course.export import export_course

    order = (names, out, title, notes, force, _page_language(language))
    with Status() as status:
        made = export_course(lambda news: status.set(news.doing), *order)
    for remark in made.remarks:
        terminal.tell(f"Warning: {remark}")
    size, note = out.stat().st_size, " ".join(made.remarks)
    record = {"path": str(out), "lessons": made.names, "bytes": size, "note": note}
    words = f"Wrote {out} ({size / 1e6:.1f} MB), with: {', '.join(made.names)}."
    terminal.show_result(as_json, record, words)


@lessons.command()
@click.argument("out", type=options.PATH)
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=options.PATH)
@options.as_json
def answers(out: Path, files: tuple[Path, ...], as_json: bool) -> None:
    """Gather students' answers into one table, and show how the class guessed.

    OUT ends in .csv. Each FILE is one that a student saved, or a folder of them. Any other file is
    named and skipped.
    """
    from willviz.cli.class_answers import gather_into

    gather_into(out, files, as_json)


@lessons.command()
@click.argument("name")
@options.for_model
@options.as_json
def rehearse(name: str, model: str | None, as_json: bool) -> None:
    """Run a lesson now, so that it needn't wait on stage."""
    from willviz.lessons.rehearsal.rehearse import rehearse as run

    lesson, reporter = library.find(name), _Reporter(as_json)
    with reporter.status:
        reporter.report(run(reporter.progress, lesson, _setup(model)))
    reporter.finish()
