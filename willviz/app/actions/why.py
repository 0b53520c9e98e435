"""Actions that ask why: watching a fact, the verdict, the ranking of blocks, and attention."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from willviz.app.actions.conversation import Regenerate
from willviz.app.actions.navigation import GoToTurn
from willviz.app.state import Cursor, State
from willviz.app.view.display_state import DisplayState
from willviz.app.view.resolve import resolve
from willviz.app.why_state import WhyRequest, question_key
from willviz.core.blocks import encodable
from willviz.core.errors import Refusal
from willviz.core.language import tr
from willviz.core.prompt.extras import index_of_passages
from willviz.privacy.unsent import is_only_in_an_unsent_note
from willviz.why import facts
from willviz.why.keys import ranking_key
from willviz.why.probes import RankBlocks


def _with_why(state: State, **changes: Any) -> State:
    return replace(state, why=replace(state.why.retrying(), **changes))


def _only_in_a_note(fact: str, state: State) -> bool:
    return not state.notes_are_planted and is_only_in_an_unsent_note(fact, state.notes, state.chat)


def guess_fact(display: DisplayState) -> str:
    """Guesses which fact the question in view asks the model to remember."""
    display = display.of_chat
    history, newest = display.history, display.newest
    told = [b.text for b in history[:newest] if b.role != "assistant" and b.origin != "filler"]
    told += [note.text for note in display.state.notes]
    question = " ".join(b.text for b in history[newest:] if b.role == "user")
    if attached := display.settings.attachment:
        best = index_of_passages(attached).rank(question)[:1]
        told += [attached.passages[place].text for place, _ in best]
    return facts.guess(told, question)


def _fact_to_explain(display: DisplayState) -> str:
    """Returns the watched fact, or a new guess if it was guessed for another question."""
    display, why = display.of_chat, display.state.why
    stands = why.guessed_for in ("", question_key(display.fitter, None))
    return why.fact if why.fact and stands else guess_fact(display)


def _cannot_measure(display: DisplayState) -> str:
    state, call = display.state, display.call
    if call is None or call.stop is None or not call.steps:
        return tr(
            "Only a finished reply that the model wrote can be explained. Regenerate it first."
        )
    if state.engine.status in ("missing", "failed") or not display.own_call:
        return tr("{model} wrote this reply. Load it to ask why.", model=call.model.name)
    return ""


@dataclass(frozen=True)
class Watch:
    """Watches a fact, or stops if it is empty. Without a stem, one is found for each question."""

    fact: str
    stem: str | None = None
    literal: bool = False

    def apply(self, state: State) -> State:
        if not self.fact.strip():
            verdict = None if state.why.about_fact else state.why.verdict
            return _with_why(state, fact="", stem=None, verdict=verdict)
        try:
            texts = [*(b.text for b in state.chat.history), *(n.text for n in state.notes)]
            fact = facts.as_spelt(facts.checked(encodable(self.fact)), texts)
        except Refusal as refusal:
            return state.with_notice(str(refusal))
        stem = None if self.stem is None else encodable(self.stem)[-facts.LONGEST :]
        if state.cursor.ahead and not state.draft:  # only a sent question can be measured
            state = replace(state, cursor=Cursor())
        state = _with_why(state, from_a_note=_only_in_a_note(fact, state), literal=self.literal)
        state = _with_why(state, fact=fact, stem=stem, paused=False, guessed_for="")
        state = _with_why(state, whole_curve=False, asked_points=frozenset())
        if state.why.about_fact and (asked := state.why.verdict):
            return state.asking_why(asked.history, asked.reply, asked.call, about_fact=True)
        return state


def watch_proof(state: State) -> State:
    """Starts the curve of the word that depends most on the cause of the reply in view."""
    display = resolve(state).of_chat
    found = display.verdict
    if not (found and found.complete and found.causes and found.sent):
        return state
    keys = (question_key(display.fitter, model) for model in (state.counted_by, None))
    question, guessed_for = keys
    from_a_note = not state.notes_are_planted and found.used_an_unsent_note
    return replace(state, why=state.why.watching(found.sent, question, guessed_for, from_a_note))


def _at_reply(state: State, turn: int | None = None) -> State:
    if turn is not None and turn != resolve(state).turn:
        return GoToTurn(turn).apply(state)
    return replace(state, cursor=Cursor()) if state.cursor.ahead else state


@dataclass(frozen=True)
class Explain:
    """Asks what a reply rests on. One that is still being written is explained when it ends."""

    turn: int | None = None  # None is the turn in view

    def apply(self, state: State) -> State:
        state = _with_why(_at_reply(state, self.turn), awaited=None)
        display = resolve(state).of_chat
        if state.why.guessed_for not in ("", question_key(display.fitter, None)):
            state = _with_why(state, fact="", guessed_for="")  # it was a word of another reply
        answer = display.answer
        if state.pending and (answer is None or answer.node is None):
            return _with_why(state, verdict=None, awaited=state.pending.request)
        if answer is None:
            return state.with_notice(tr("There is no reply to explain yet."), False)
        return watch_proof(state.asking_why(display.history, answer.block, answer.call))


@dataclass(frozen=True)
class AskHere:
    """Puts the question in view to this model, and explains its answer."""

    def apply(self, state: State) -> State:
        state = Regenerate().apply(state)
        return _with_why(state, awaited=state.pending and state.pending.request)


@dataclass(frozen=True)
class ExplainFact:
    """Asks why the reply in view has the watched fact or lacks it. With none, one is guessed."""

    literal: bool = False

    def apply(self, state: State) -> State:
        state = _at_reply(state)
        display = resolve(state).of_chat
        if problem := _cannot_measure(display):
            return state.with_notice(problem)
        fact = _fact_to_explain(display)
        if not fact or display.call is None:
            return state.with_notice(
                tr("Double-click, in the chat, a word that the reply should have."), False
            )
        was_from_a_note = fact == state.why.fact and state.why.from_a_note
        state = _with_why(state, from_a_note=was_from_a_note or _only_in_a_note(fact, state))
        if fact != state.why.fact:
            state = _with_why(state, stem=None, guessed_for=question_key(display.fitter, None))
        # A recording holds only the verdicts that its lesson asked for, which are literal.
        literal = self.literal or display.call.model.recorded
        state = _with_why(state, fact=fact, literal=literal)
        return state.asking_why(display.history, display.call.block, display.call, about_fact=True)


@dataclass(frozen=True)
class CloseVerdict:
    """Also cancels the measuring. What was measured is kept, so asking again goes on from there."""

    def apply(self, state: State) -> State:
        if state.why.guessed_for and not state.why.about_fact:
            state = _with_why(state, fact="", guessed_for="")
        return _with_why(state, verdict=None, awaited=None)


@dataclass(frozen=True)
class RankEveryBlock:
    """Starts or resumes an ablation: each block is removed to see its effect on the reply."""

    def apply(self, state: State) -> State:
        state = _at_reply(state)
        display = resolve(state).of_chat
        if (problem := _cannot_measure(display)) or display.call is None:
            return state.with_notice(problem)
        history, call = display.history, display.call
        request = WhyRequest(
            history, call.block, call, RankBlocks(history, call), ranking_key(call)
        )
        return _with_why(state, ranking=request, ranking_stopped=False, attending=False)


@dataclass(frozen=True)
class ShowAttention:
    on: bool

    def apply(self, state: State) -> State:
        ranking = None if self.on else state.why.ranking
        return _with_why(state, attending=self.on, ranking=ranking)


@dataclass(frozen=True)
class MeasureMore:
    """Measures these points of the recall curve too, or with none named, all of them."""

    keys: tuple[str, ...] = ()

    def apply(self, state: State) -> State:
        asked, whole = state.why.asked_points.union(self.keys), state.why.whole_curve
        return _with_why(
            state, paused=False, asked_points=asked, whole_curve=whole or not self.keys
        )


@dataclass(frozen=True)
class SetWhy:
    """Sets one field of `WhyState`, which says what each field means."""

    name: str
    value: object

    def apply(self, state: State) -> State:
        return _with_why(state, **{self.name: self.value})


StopRanking = partial(SetWhy, "ranking_stopped", True)
CloseRanking = partial(SetWhy, "ranking", None)
PauseCurve = partial(SetWhy, "paused")
SuspendProbes = partial(SetWhy, "suspended")
ChooseHead = partial(SetWhy, "head")
HideFirst = partial(SetWhy, "hide_first")
