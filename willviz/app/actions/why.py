"""Actions that ask why: watching a fact, the verdict, the causes of a reply, and attention."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from willviz.app.state import Cursor, State
from willviz.app.view.display_state import DisplayState
from willviz.app.view.resolve import resolve
from willviz.app.why_state import question_key, reply_key
from willviz.core.blocks import encodable
from willviz.core.errors import Refusal
from willviz.why import facts


def _with_why(state: State, **changes: Any) -> State:
    return replace(state, why=replace(state.why.retrying(), **changes))


def guess_fact(display: DisplayState) -> str:
    """Guesses which fact the question in view asks the model to remember."""
    display = display.of_chat
    history, newest = display.history, display.newest
    told = [b.text for b in history[:newest] if b.role != "assistant" and b.origin != "filler"]
    told += [note.text for note in display.state.notes]
    return facts.guess(told, " ".join(b.text for b in history[newest:] if b.role == "user"))


def fact_to_explain(display: DisplayState, suggested: str = "") -> str:
    """Returns the watched fact, or a new guess if it was guessed for another question."""
    display, why = display.of_chat, display.state.why
    stands = why.guessed_for in ("", question_key(display.fitter, None))
    return why.fact if why.fact and stands else suggested or guess_fact(display)


def _cannot_measure(display: DisplayState) -> str:
    state, call = display.state, display.call
    if call is None or call.stop is None or not call.steps:
        return "Only a finished reply that the model wrote can be explained. Regenerate it first."
    if state.engine.status in ("missing", "failed") or not display.own_call:
        return f"{call.model.name} wrote this reply. Load it to measure why."
    return ""


@dataclass(frozen=True)
class Watch:
    """Watches a fact, or stops if it is empty. Without a stem, one is found for each question."""

    fact: str
    stem: str | None = None

    def apply(self, state: State) -> State:
        if not self.fact.strip():
            return _with_why(state, fact="", stem=None, explaining="")
        try:
            texts = [*(b.text for b in state.chat.history), *(n.text for n in state.notes)]
            fact = facts.as_spelt(facts.checked(encodable(self.fact)), texts)
        except Refusal as refusal:
            return state.with_notice(str(refusal))
        stem = None if self.stem is None else encodable(self.stem)[-facts.LONGEST :]
        if state.cursor.ahead and not state.draft:  # only a sent question can be measured
            state = replace(state, cursor=Cursor())
        return _with_why(state, fact=fact, stem=stem, paused=False, guessed_for="")


@dataclass(frozen=True)
class Explain:
    """Asks for the verdict on the reply in view, about the watched fact or else a guessed one."""

    suggested: str = ""  # in place of the guess

    def apply(self, state: State) -> State:
        if state.cursor.ahead:
            state = replace(state, cursor=Cursor())
        display = resolve(state).of_chat
        if problem := _cannot_measure(display):
            return state.with_notice(problem)
        fact = fact_to_explain(display, self.suggested)
        if not fact or display.call is None:
            return state.with_notice(
                "Double-click, in the chat, a word that the reply should have.", False
            )
        if fact != state.why.fact:
            state = _with_why(state, stem=None, guessed_for=question_key(display.fitter, None))
        return _with_why(state, fact=fact, explaining=reply_key(display.call))


@dataclass(frozen=True)
class FindCauses:
    """Starts or resumes an ablation: each block is removed to see its effect on the reply."""

    def apply(self, state: State) -> State:
        if state.cursor.ahead:
            state = replace(state, cursor=Cursor())
        display = resolve(state).of_chat
        if (problem := _cannot_measure(display)) or display.call is None:
            return state.with_notice(problem)
        return _with_why(
            state, finding_causes=reply_key(display.call), causes_stopped=False, attending=False
        )


@dataclass(frozen=True)
class ShowAttention:
    on: bool

    def apply(self, state: State) -> State:
        causes = "" if self.on else state.why.finding_causes
        return _with_why(state, attending=self.on, finding_causes=causes)


@dataclass(frozen=True)
class SetWhy:
    """Sets one field of `WhyState`, which says what each field means."""

    name: str
    value: object

    def apply(self, state: State) -> State:
        return _with_why(state, **{self.name: self.value})


StopCauses = partial(SetWhy, "causes_stopped", True)
CloseCauses = partial(SetWhy, "finding_causes", "")
CloseVerdict = partial(SetWhy, "explaining", "")
PauseCurve = partial(SetWhy, "paused")
SuspendProbes = partial(SetWhy, "suspended")
ChooseHead = partial(SetWhy, "head")
HideFirst = partial(SetWhy, "hide_first")
