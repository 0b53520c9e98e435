"""Finds the questions of a saved chat that were asked under other budgets, or have a verdict."""

from collections.abc import Iterator
from dataclasses import asdict, replace

from willviz.app.actions.navigation import Drag, GoToTurn, Release
from willviz.app.state import State
from willviz.app.view.resolve import resolve
from willviz.app.why.curve import curve_at
from willviz.app.why.cuts import Cuts, has_verdict, may_have_cuts, other_budgets, with_verdict
from willviz.app.why_state import question_key
from willviz.core.calls import Call
from willviz.core.conversation.document import Document, Watched
from willviz.core.notes import Note
from willviz.core.prompt.extras import notes_offered
from willviz.exports.handout.scenes import without_a_model
from willviz.privacy.veil import has_hidden_tokens
from willviz.why.findings import Point, Stem, Verdict


def measured_cuts(document: Document, notes: tuple[Note, ...]) -> dict[Call, Cuts]:
    """Other cuts of a call that was offered notes can be worked out only from the same `notes`."""
    findings = document.findings
    opened = without_a_model(document)
    opened = replace(opened, engine=replace(opened.engine, status="missing"))
    chat, found = document.chat, {}
    for index, turn in enumerate(chat.turns):
        node = chat.path[turn.asked] if turn.answered else None
        if node is None or (call := chat.nodes[node].call) is None:
            continue
        if not (findings or chat.siblings(node)[1:]) or has_hidden_tokens(call.prompt):
            continue
        settings = call.settings
        if replace(settings.sampling, seed=None) == document.settings.sampling:
            settings = replace(settings, sampling=document.settings.sampling)
        known = notes if notes_offered(call.prompt) else ()
        state = GoToTurn(index).apply(replace(opened, settings=settings, notes=known))
        state = _watching(state, document.watched)
        others = [(c.prompt.tokens, n) for n in chat.siblings(node) if (c := chat.nodes[n].call)]
        if (widest := max(others))[0] > call.prompt.tokens:
            state = replace(state, beside=widest[1])
        budgets = other_budgets(state) if may_have_cuts(resolve(state)) else []
        tried = (Release().apply(Drag(budget).apply(state)) for budget in budgets)
        cuts = Cuts.around(with_verdict(state), map(with_verdict, tried))
        if cuts.displays[1:] or has_verdict(cuts.first):
            found[call] = cuts
    return found


def _watching(state: State, last: Watched | None) -> State:
    """Watches a fact that has a curve for the question in view: the chat's last, or the newest."""
    for watched in filter(None, [last, *_watched_before(state)]):
        watching = replace(state, why=replace(state.why, **asdict(watched)))
        if (curve := curve_at(resolve(watching))) and any(curve.points):
            return watching
    return state


def _watched_before(state: State) -> Iterator[Watched]:
    fitter, findings = resolve(state).fitter, state.why.findings
    question, guessed_for = (question_key(fitter, model) for model in (state.counted_by, None))
    own = [finding for key, finding in reversed([*findings.items()]) if question in key]
    verdicts = (each for each in findings.values() if isinstance(each, Verdict))
    guessed = {verdict.sent.word for verdict in verdicts if verdict.sent and not verdict.fact}
    for fact in (stem.fact for stem in own if isinstance(stem, Stem)):
        yield Watched(fact, guessed_for=guessed_for if fact in guessed else "")
    scores = (point.score for point in own if isinstance(point, Point))
    yield from dict.fromkeys(Watched(score.word, score.stem) for score in scores)
