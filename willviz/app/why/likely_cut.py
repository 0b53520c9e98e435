"""Guesses the cut that the user will try next, so that its answer is ready when they let go."""

from bisect import bisect_left
from dataclasses import replace

from willviz.app.state import State
from willviz.app.view.display_state import DisplayState
from willviz.app.view.hints import fact_in_question, typed_before
from willviz.app.view.resolve import measured_answer, resolve
from willviz.app.why_state import question_key
from willviz.core.caching import cached_on_first
from willviz.core.calls import Call
from willviz.core.prompt.fitter import PromptFitter
from willviz.core.prompt.prompt import Prompt
from willviz.core.request import TurnRequest
from willviz.why import facts
from willviz.why.forms import forms
from willviz.why.keys import prepared_key
from willviz.why.probes import PrepareAnswer
from willviz.why.recall_questions import is_question
from willviz.worker.protocol import Investigate

WORTH_WORKING_AHEAD = 256  # tokens; a shorter wait is better spent watching the cache fill


def prepare_likely_cut(state: State) -> Investigate:
    """At most one answer for each reply: under the first cut that drops the fact it recalls."""
    call, why, chat = state.engine.last, state.why, state.chat
    if not state.works_ahead or state.draft.strip() or why.paused or why.suspended:
        return Investigate()
    if not (call and call.stop and call.cause in ("send", "again") and chat.path):
        return Investigate()
    newest = chat.nodes[chat.path[-1]].call
    # A shift is quick, and one who discards the cache wants to see everything read.
    if not (newest and newest.prompt is call.prompt) or state.settings.cache != "reuse":
        return Investigate()
    display = resolve(state).of_chat
    if call.stop == "stopped" or display.turn != len(chat.turns) - 1:
        return Investigate()
    if (cut := _first_cut_without(display.fitter, call, _fact_recalled(display, call))) is None:
        return Investigate()
    budget, prompt = cut
    settings, start = replace(state.settings, budget=budget), display.reply_start
    key = prepared_key(question_key(display.fitter, state.counted_by), prompt, settings, start)
    there = replace(state, settings=settings)
    if key in why.findings or measured_answer(there, display.fitter, prompt, start):
        return Investigate()
    extras = state.extra_inputs(chat)
    request = TurnRequest(display.history, settings, "what_if", extra_inputs=extras, start=start)
    return Investigate(key, PrepareAnswer(request))


def _fact_recalled(display: DisplayState, call: Call) -> str:
    if told := fact_in_question(display):
        return told.fact
    said = typed_before(display, display.newest)
    return _guess(call, said, display.history[display.newest].text) if said else ""


@cached_on_first
def _guess(call: Call, said: tuple[str, ...], question: str) -> str:
    """In any language: something told earlier that the question is about, or the reply repeats."""
    fact = facts.guess(said, question)
    return fact if fact and (is_question(question) or forms(call.reply, fact)) else ""


@cached_on_first
def _first_cut_without(fitter: PromptFitter, call: Call, fact: str) -> tuple[int, Prompt] | None:
    """The largest budget that sends no turn with the fact, if its prompt is slow to read."""
    if not fact:
        return None
    sent = ((s, part.block.text) for s, part in call.prompt.stack if isinstance(s, int))
    copies = {source for source, text in sent if facts.mentions(text, fact)}
    budgets = range(fitter.needs(1), call.settings.budget + 1)
    keeping = bisect_left(budgets, True, key=lambda b: not copies.isdisjoint(fitter.at(b)[0].parts))
    if not 0 < keeping < len(budgets):
        return None
    prompt = fitter.at(budgets[keeping - 1])[0]
    return (budgets[keeping - 1], prompt) if prompt.tokens >= WORTH_WORKING_AHEAD else None
