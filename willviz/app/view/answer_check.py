"""Whether an answer has the fact that its question asks for."""

from typing import NamedTuple

from willviz.app.view.display_state import Answer, DisplayState
from willviz.app.view.hints import fact_in_question, typed_before
from willviz.core.reasoning import answer_in
from willviz.why.forms import forms
from willviz.why.recall_questions import surely_missed


class Check(NamedTuple):
    fact: str
    found: bool


def check(display: DisplayState, answer: Answer | None) -> Check | None:
    """Returns None where no fact is known, or the answer may have it in other words."""
    if answer is None or (reply := _finished(answer)) is None:
        return None
    why, told = display.state.why, fact_in_question(display)
    watched = "" if why.guessed_for else why.fact  # only the user can say what was expected
    pair = (_finished(each) for each in (display.answer, display.beside) if each)
    if display.beside and any(forms(text or "", watched) for text in pair):
        return Check(watched, bool(forms(reply, watched)))
    if told is None:
        return None
    if forms(reply, told.fact):
        return Check(told.fact, True)
    said, question = typed_before(display, display.newest), display.history[display.newest].text
    return Check(told.fact, False) if surely_missed(told, said, question, reply) else None


def _finished(answer: Answer) -> str | None:
    unfinished = answer.call and answer.call.stop in (None, "tool_call", "stopped")
    return None if unfinished else answer_in(answer.block.text)
