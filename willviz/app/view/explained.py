"""Whether the reply in view is being explained, and what has been found out about it."""

from functools import lru_cache

from willviz.app.state import State
from willviz.app.view.display_state import DisplayState
from willviz.app.why_state import answer_key, question_key
from willviz.core.notes import Note
from willviz.why.findings import Explanation, Finding, without_notes_key
from willviz.worker.replay.keys_v1 import digest


def obstacle(state: State) -> str:
    """Says why nothing can be measured, or returns an empty string."""
    if state.engine.status in ("missing", "failed"):
        return "There is no model to ask."
    return "It is waiting for the experiment to end." if state.why.suspended else ""


def is_asked(display: DisplayState) -> bool:
    """Whether the user has asked why about the reply in view."""
    answer, asked = display.answer, display.state.why.explaining
    if not (asked and answer) or (answer.call and answer.call.stop is None):
        return False
    return asked == answer_key(answer.block, answer.call)


@lru_cache(maxsize=1)
def notes_key(notes: tuple[Note, ...]) -> str:
    return digest([note.text for note in notes])


def explanation_key(display: DisplayState) -> str:
    """The key is empty unless the reply in view is being explained with no fact named."""
    why = display.state.why
    if why.about_fact or not (display.call and is_asked(display)):
        return ""
    question = question_key(display.fitter, None)
    key = f"why {why.explaining} {question} {notes_key(display.state.notes)}"
    # A file doesn't say which notes there were. A cause that was proved holds beside any.
    saved = why.found(without_notes_key(key), Explanation)
    stands = saved and saved.complete and saved.causes and key not in why.findings
    return without_notes_key(key) if stands and not display.state.notes_are_planted else key


def explanation_at(display: DisplayState) -> Finding | None:
    """Where nothing can be measured, one that was found beside other notes will do."""
    key, findings = explanation_key(display), display.state.why.findings
    if not key or key in findings or (display.own_call and not obstacle(display.state)):
        return findings.get(key)
    start = key.rpartition(" ")[0]
    return next((found for other, found in findings.items() if other.startswith(start)), None)
