"""Puts what the window has measured into the form in which a lesson asks for it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from willviz.app.actions.navigation import Drag, Release
from willviz.app.state import State
from willviz.app.view.resolve import resolve
from willviz.app.why_state import question_key
from willviz.chat.call import CHUNK
from willviz.core.blocks import Block
from willviz.core.calls import Call
from willviz.core.prompt.prompt import Extra, Placed
from willviz.core.prompt.source import SYSTEM, Added, Section, Source, section_of
from willviz.core.prompt.tools import find_use
from willviz.core.request import TurnRequest
from willviz.core.settings import Settings
from willviz.why.facts import mentions
from willviz.why.findings import Outcome, Verdict
from willviz.why.forms import forms
from willviz.why.keys import prompt_id, reply_id
from willviz.why.probes import FindVerdict
from willviz.why.spans import BudgetSpan
from willviz.worker.replay.keys import as_keyed, request_key
from willviz.worker.replay.recording import PlayableCall, RecordedAnswer


def notes_of(call: Call) -> list[Extra]:
    """The notes that a call was offered, in the order of their store."""
    return [extra for extra in call.prompt.extras if section_of(extra.source) == Section.NOTE]


def as_the_lesson_asks(call: Call, turn: TurnRequest, places: Mapping[Block, int]) -> Call:
    """The same tokens, with the lesson's own system block, and its own numbers for the notes."""
    moved: dict[Source, Source] = {
        note.source: Added(Section.NOTE, places[note.block]) for note in notes_of(call)
    }
    system = turn.settings.system
    stack = tuple(
        Placed(moved.get(s, s), replace(part, block=system) if system and s == SYSTEM else part)
        for s, part in call.prompt.stack
    )
    extras = tuple(e._replace(source=moved.get(e.source, e.source)) for e in call.prompt.extras)
    return replace(call, prompt=replace(call.prompt, stack=stack, extras=extras))


def playable(calls: Sequence[Call], results: Sequence[Block]) -> Iterator[PlayableCall]:
    def reads(call: Call) -> tuple[int, ...]:
        return (*range(CHUNK, call.cache.computed, CHUNK), call.cache.computed)

    for call, result in zip(calls, [*results, None], strict=True):
        yield from (PlayableCall(summary, reads(summary)) for summary in call.before)
        saving = call.tool == "remember" and find_use(call.reply)
        yield PlayableCall(call, reads(call), (saving[1],) if saving else (), result)


def answers_at_cuts(
    state: State, spans: Iterable[BudgetSpan], calls: Mapping[str, Call]
) -> Iterator[RecordedAnswer]:
    """Those of the calls, by a finding's key, that a drag from this state would only make again."""
    question = question_key(resolve(state).of_chat.fitter, state.counted_by)
    known = {
        (prompt_id(call.prompt), call.prompt.marks): call
        for key, call in calls.items()
        if question in key and _but_the_prompt(call.settings) == _but_the_prompt(state.settings)
    }
    for span in spans:
        call = known.get((prompt_id(span.prompt), span.prompt.marks))
        if call is None or call.prompt.covers:  # a summary depends on the very budget
            continue
        pending = Release().apply(Drag(span.high).apply(state)).pending
        if pending and (turn := pending.question).start == call.start:
            key = request_key(*as_keyed(turn, state.token_counts))
            yield RecordedAnswer(key, "", (*playable([as_the_lesson_asks(call, turn, {})], []),))


def _but_the_prompt(settings: Settings) -> Settings:
    return replace(settings, budget=0, date="", system=None)


def verdict_for(probe: FindVerdict, verdict: Verdict, call: Call) -> Verdict | None:
    """The window's verdict on a call, if a lesson's probe would find the same under another key."""
    if reply_id(call) != reply_id(probe.call) or verdict.fact != probe.fact:
        return None
    if probe.fact:
        return replace(verdict, stem=probe.stem) if _is_literal(verdict, probe) else None
    return verdict if verdict.notes == probe.notes_in_reach else None


def _is_literal(verdict: Verdict, probe: FindVerdict) -> bool:
    """Whether a lesson, which looks only for a fact's very words, would measure just the same.

    The window also looks for the fact's other forms, its corrections, and replies that follow it.
    """
    if (
        not (verdict.sent and probe.stem)
        or verdict.correction
        or verdict.outcome == Outcome.UNCLEAR
    ):
        return False
    fact, reply = probe.fact, probe.call.reply
    quantity = probe.stem.word, probe.stem.text.strip(), prompt_id(probe.call.prompt)
    sent = (part.block for _, part in probe.call.prompt.stack)
    said = (each.text for each in (*probe.history, *sent))
    texts = (*said, *(note.text for note in probe.notes), reply, verdict.other_reply or "")
    return (
        verdict.sent.quantity == quantity
        and verdict.copies == probe.case.copies
        and all(forms(text, fact) == mentions(text, fact) for text in texts)
    )
