"""willviz lessons answers"""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from willviz.cli import terminal
from willviz.cli.terminal import paint, show
from willviz.core.errors import Refusal
from willviz.core.units import plural
from willviz.exports.class_table import require_csv, write_table
from willviz.lessons.answers.gather import ClassAnswers, Poll, gather
from willviz.session.status import Status
from willviz.storage import originals


def gather_into(out: Path, files: Sequence[Path], as_json: bool) -> None:
    require_csv(out)
    originals.check(out, may_replace=True)
    with Status() as status:
        answers = gather(lambda n: status.set(f"File {n.done + 1:,} of {n.files:,}"), files, out)
    for each in answers.skipped:
        terminal.tell(f"Warning: Skipped {each.file}. {each.why}")
    if not answers.students:
        raise Refusal(f"No file of answers was found, so {out} wasn't written.")
    write_table(answers, out)
    if as_json:
        terminal.show_json({"path": str(out)} | _record(answers))
        return
    for poll in answers.polls:
        _show(poll)
    show(f"Wrote {out}, with the answers of {plural(len(answers.students), 'student')}.")


def _record(answers: ClassAnswers) -> dict[str, object]:
    questions = [
        asdict(poll.asked) | {"counts": poll.counts, "answer": poll.answer}
        for poll in answers.polls
    ]
    skipped = [asdict(each) for each in answers.skipped]
    return {"students": len(answers.students), "questions": questions, "skipped": skipped}


def _show(poll: Poll) -> None:
    show(paint(poll.asked.place, dim=True))
    show(paint(terminal.wrapped(poll.asked.question), bold=True))
    total = sum(poll.counts)
    for number, (choice, count) in enumerate(zip(poll.asked.choices, poll.counts, strict=True), 1):
        mark = paint(" (right)", "green") if number == poll.answer else ""
        show("  ", terminal.bar(count / max(total, 1)), f" {count:>3} of {total}  {choice}", mark)
    show()
