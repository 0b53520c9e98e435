"""Actions that ask why: watching a fact, the verdict, the causes of a reply, and attention."""

from dataclasses import dataclass, replace
from typing import Any

from willviz.app.state import Cursor, State
from willviz.app.view.display_state import DisplayState
from willviz.app.view.resolve import resolve
from willviz.app.why_state import question_key, reply_key
from willviz.core.blocks import encodable
from willviz.core.errors import Refusal
from willviz.why import facts


def _asking(state: State, **changes: Any) -> State:
    return replace(state, why=replace(state.why.retrying(), **changes))


def guess_fact(display: DisplayState) -> str:
    """What the question in view most likely asks the model to remember."""
    display = display.of_chat
    history, newest = display.history, display.newest
    told = [b.text for b in history[:newest] if b.role != "assistant" and b.origin != "filler"]
    told += [note.text for note in display.state.notes]
    return facts.guess(told, " ".join(b.text for b in history[newest:] if b.role == "user"))


def fact_to_explain(display: DisplayState, suggested: str = "") -> str:
    """The watched fact, unless that was only a guess about another question."""
    display, why = display.of_chat, display.state.why
    stands = why.guessed_for in ("", question_key(display.fitter, None))
    return why.fact if why.fact and stands else suggested or guess_fact(display)


def _cannot_measure(state: State, display: DisplayState) -> str:
    call = display.call
    if call is None or call.stop is None or not call.steps:
        return "Only a finished reply that the model wrote can be explained. Regenerate it first."
    if state.engine.status in ("missing", "failed") or not display.own_call:
        return f"{call.model.name} wrote this reply. Load it to measure why."
    return ""


@dataclass(frozen=True)
class Watch:
    """An empty fact stops watching. Without a stem, one is found for each question."""

    fact: str
    stem: str | None = None

    def apply(self, state: State) -> State:
        if not self.fact.strip():
            return _asking(state, fact="", stem=None, explaining="")
        try:
            texts = [*(b.text for b in state.chat.history), *(n.text for n in state.notes)]
            fact = facts.as_spelt(facts.checked(encodable(self.fact)), texts)
        except Refusal as refusal:
            return state.with_notice(str(refusal))
        stem = None if self.stem is None else encodable(self.stem)[-facts.LONGEST :]
        if state.cursor.ahead and not state.draft:  # odds belong to a question that was asked
            state = replace(state, cursor=Cursor())
        return _asking(state, fact=fact, stem=stem, paused=False, guessed_for="")


@dataclass(frozen=True)
class Explain:
    """Asks for the verdict on the reply in view, about the watched fact or else a guessed one."""

    suggested: str = ""  # in place of the guess

    def apply(self, state: State) -> State:
        if state.cursor.ahead:
            state = replace(state, cursor=Cursor())
        display = resolve(state).of_chat
        if problem := _cannot_measure(state, display):
            return state.with_notice(problem)
        fact = fact_to_explain(display, self.suggested)
        if not fact or display.call is None:
            return state.with_notice(
                "Double-click, in the chat, a word that the reply should have.", False
            )
        if fact != state.why.fact:
            state = _asking(state, stem=None, guessed_for=question_key(display.fitter, None))
        return _asking(state, fact=fact, explaining=reply_key(display.call))


@dataclass(frozen=True)
class FindCauses:
    """Starts, or goes on, taking out each block to see what the reply in view owes to it."""

    def apply(self, state: State) -> State:
        if state.cursor.ahead:
            state = replace(state, cursor=Cursor())
        display = resolve(state).of_chat
        if (problem := _cannot_measure(state, display)) or display.call is None:
            return state.with_notice(problem)
        return _asking(
            state, finding_causes=reply_key(display.call), causes_stopped=False, attending=False
        )


@dataclass(frozen=True)
class StopCauses:
    def apply(self, state: State) -> State:
        return _asking(state, causes_stopped=True)


@dataclass(frozen=True)
class CloseVerdict:
    def apply(self, state: State) -> State:
        return _asking(state, explaining="")


@dataclass(frozen=True)
class CloseCauses:
    def apply(self, state: State) -> State:
        return _asking(state, finding_causes="")


@dataclass(frozen=True)
class PauseCurve:
    on: bool

    def apply(self, state: State) -> State:
        return _asking(state, paused=self.on)


@dataclass(frozen=True)
class SuspendProbes:
    """Keeps every probe waiting, so that other work has the cores."""

    on: bool

    def apply(self, state: State) -> State:
        return _asking(state, suspended=self.on)


@dataclass(frozen=True)
class ShowAttention:
    on: bool

    def apply(self, state: State) -> State:
        return _asking(
            state, attending=self.on, finding_causes="" if self.on else state.why.finding_causes
        )


@dataclass(frozen=True)
class ChooseHead:
    head: tuple[int, int] | None  # a layer and a head, from 0; None is the mean of all

    def apply(self, state: State) -> State:
        return _asking(state, head=self.head)


@dataclass(frozen=True)
class HideFirst:
    on: bool

    def apply(self, state: State) -> State:
        return _asking(state, hide_first=self.on)
