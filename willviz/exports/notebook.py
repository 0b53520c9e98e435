"""A Session's results as the window would show them: drawn for a notebook, and the recall curve."""

from dataclasses import replace
from typing import Any

from willviz.app.actions.second_model import AddSecondAnswer
from willviz.app.actions.why import MeasureMore, Watch
from willviz.app.controller import Controller
from willviz.app.log_state import LogView, LookedUp
from willviz.app.state import State
from willviz.app.view.display_state import DisplayState
from willviz.app.view.resolve import resolve
from willviz.app.why.curve import curve_at
from willviz.app.why_state import WhyState
from willviz.core.conversation.document import Document
from willviz.core.conversation.original import Original
from willviz.core.errors import Refusal
from willviz.core.notes import Note
from willviz.core.units import odds
from willviz.exports.web.fragment import fragment
from willviz.exports.web.markup import Html, join, tag
from willviz.lessons.player.script_runner import is_settled
from willviz.session import results
from willviz.session.engine_state import EngineState
from willviz.session.operation import ignore
from willviz.session.session import Session
from willviz.worker.protocol import Setup

_MOST_ROWS = 200


def _state(document: Document, notes: tuple[Note, ...], engine: EngineState) -> State:
    watched = vars(document.watched) if document.watched else {}
    return State(
        engine,
        document.chat,
        document.settings,
        document.token_counts,
        document.model,
        notes,
        notes_are_planted=True,  # nothing here is saved
        ceiling=document.settings.budget,
        why=WhyState(**watched, findings=document.findings),  # type: ignore[arg-type]
    )


def draw(result: results.Result) -> str:
    if not isinstance(result, results.OfAChat):
        return _as_a_table(result)
    document = result.document
    budget, model = document.settings.budget, document.model
    engine = EngineState(Setup("", budget), True, "ready", model, budget)
    state = _state(document, result.notes, engine)
    match result:
        case results.Inspection():
            return fragment(_before_any_reply(state, result), ["stack", "budget"])
        case results.Reply():
            state = replace(state, engine=engine.holding(result.calls[-1].call))
            return fragment(resolve(state), ["stack", "budget", "next_token", "cache"])
        case results.Explained(found=found):
            fact = found.verdict.fact
            state = replace(state, why=replace(state.why, fact=fact))
            state = state.asking_why(found.history, found.call.block, found.call, bool(fact))
            if (other := result.other) and state.chat.nodes[state.chat.head].call is found.call:
                question = state.chat.nodes[state.chat.head].parent
                state = AddSecondAnswer(question, other, "").apply(state)
            assert state.why.verdict
            why = state.why.including(state.why.verdict.key, found.verdict)
            if result.elsewhere:
                view = LogView(looked_up=LookedUp(state.chat, fact, result.elsewhere))
                state = replace(state, original=document.original or Original(False), log_view=view)
            return fragment(resolve(replace(state, why=why)), ["chat", "why"])
    return fragment(resolve(state), ["budget"])


def _before_any_reply(state: State, inspected: results.Inspection) -> DisplayState:
    """The very prompt that was inspected, which has no new message if the chat ends in a reply."""
    display, turns = resolve(state), state.chat.turns
    turn = None if not turns or turns[-1].answered else display.turn
    shown = replace(display, turn=turn, history=state.chat.history, settings=state.settings)
    return replace(shown, prompt=inspected.prompt, answer=None, beside=None, too_long=None)


def _as_a_table(result: results.Result) -> Html:
    lists = (value for value in result.to_dict().values() if isinstance(value, list))
    rows: list[dict[str, Any]] = next(lists, [])
    if isinstance(result, results.Comparison):
        rows = [
            {
                "policy": trial.policy,
                "probability": None if trial.p is None else odds(trial.p),
                "answer": trial.refusal or trial.reply,
                "tokens read": trial.tokens_read,
            }
            for trial in result.outcomes
        ]
    if isinstance(result, results.CallList):
        plain = ("prompt_tokens", "cached_tokens", "cache_miss", "note", "cost")
        rows = [{key: row[key] for key in plain if key in row} | row["by_kind"] for row in rows]
    head = tag("tr", *(tag("th", name.replace("_", " ")) for name in rows[0])) if rows else ""
    body = (tag("tr", *(tag("td", _cell(v)) for v in row.values())) for row in rows[:_MOST_ROWS])
    more = f"to_dict() has all {len(rows):,} rows." if rows[_MOST_ROWS:] else ""
    table = tag("table", head, *body, cellpadding="4")
    return tag("div.tex2jax_ignore", join(tag("p", str(result)), table, more))


def _cell(value: object) -> str:
    return f"{value:.3g}" if isinstance(value, float) else "" if value is None else str(value)


def measure_curve(
    session: Session,
    asked: Document,
    notes: tuple[Note, ...],
    fact: str,
    stem: str | None,
    whole: bool,
) -> results.RecallCurve:
    """A controller measures it as it does in the window, so the two can't differ."""
    state = _state(replace(asked, findings={}, watched=None), notes, session.engine)
    budget = min(asked.settings.budget, session.engine.context)
    state = replace(state, ceiling=budget, settings=replace(state.settings, budget=budget))
    state = Watch(fact, stem).apply(state)
    state = MeasureMore().apply(state) if whole else state
    controller = Controller(state, sandboxed=True, session=session)

    def is_finished() -> bool:
        controller.refresh()
        if curve := curve_at(resolve(controller.state)):
            done = sum(bool(point and not point.answer_due) for point in curve.points)
            session.status.set(f"Measured {done:,} of {len(curve.wanted):,} points")
        return is_settled(controller)

    try:
        session.wait_until(is_finished)
    finally:
        session.changed = session.crashed = ignore
        session.counter_for(None, "")
    state, display = controller.state, resolve(controller.state)
    if not ((curve := curve_at(display)) and curve.stem) or curve.failure:
        problem = display.too_long or (curve and curve.failure) or state.engine.problem
        raise Refusal(str(problem or "The last question has no curve: it is prepared filler."))
    points = [
        {
            "least_budget": span.low,
            "most_budget": span.high,
            "prompt_tokens": span.prompt.tokens,
            "p": point and point.score.p,
            "reply": point.call.reply if point and point.call else None,
        }
        for span, point in zip(curve.spans, curve.points, strict=True)
    ]
    untold = curve.untold.p if curve.untold else None
    return results.RecallCurve(state.document, notes, fact, curve.stem.text, points, untold)
