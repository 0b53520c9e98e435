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
    pair = [each for each in (display.answer, display.beside) if each]
    has = [bool(forms(_finished(each) or "", why.fact)) for each in pair]
    # Only the user can say what was expected, unless the word came and went with the cut.
    if display.beside and any(has) and (not why.guessed_for or _follows(pair, has, why.fact)):
        return Check(why.fact, bool(forms(reply, why.fact)))
    if told is None:
        return None
    if forms(reply, told.fact):
        return Check(told.fact, True)
    said, question = typed_before(display, display.newest), display.history[display.newest].text
    return Check(told.fact, False) if surely_missed(told, said, question, reply) else None


def _finished(answer: Answer) -> str | None:
    unfinished = answer.call and answer.call.stop in (None, "tool_call", "stopped")
    return None if unfinished else answer_in(answer.block.text)


def _follows(pair: list[Answer], has: list[bool], fact: str) -> bool:
    """Whether just one answer has the fact, and just that one was sent it."""
    stacks = (answer.call.prompt.stack if answer.call else () for answer in pair)
    sent = [any(forms(part.block.text, fact) for _, part in stack) for stack in stacks]
    return has == sent and not all(has)
