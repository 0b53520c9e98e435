"""Finds the questions of a saved chat that were asked under other budgets, or have a verdict."""

import re
from collections.abc import Iterator
from dataclasses import asdict, replace

from willviz.app.actions.navigation import Drag, GoToTurn, Release
from willviz.app.actions.options import OpenDocument
from willviz.app.actions.why import guess_fact
from willviz.app.state import EngineState, State
from willviz.app.view.resolve import resolve
from willviz.app.why.curve import curve_at
from willviz.app.why.cuts import Cuts, has_verdict, may_have_cuts, other_budgets, with_verdict
from willviz.app.why_state import WhyState, question_key
from willviz.core.calls import HIDDEN_TOKEN, Call
from willviz.core.conversation.document import Document, Watched
from willviz.core.notes import Note
from willviz.core.prompt.extras import notes_offered
from willviz.why.findings import Explanation, Verdict
from willviz.worker.protocol import Setup

_MOST_WORDS = 300  # of what the user typed, tried as the watched fact


def measured_cuts(document: Document, notes: tuple[Note, ...]) -> dict[Call, Cuts]:
    """Other cuts of a call that was offered notes can be worked out only from the same `notes`."""
    findings = document.findings
    opened = OpenDocument(replace(document, log=None, watched=None)).apply(
        State(EngineState(Setup("")))
    )
    opened = replace(opened, engine=replace(opened.engine, status="missing"))
    chat, found = document.chat, {}
    for index, turn in enumerate(chat.turns):
        node = chat.path[turn.asked] if turn.answered else None
        if node is None or (call := chat.nodes[node].call) is None:
            continue
        if not (findings or chat.siblings(node)[1:]) or _hides_notes(call):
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


def _hides_notes(call: Call) -> bool:
    return any(HIDDEN_TOKEN in part.pieces for _, part in call.prompt.stack)


def _watching(state: State, seen: Watched | None) -> State:
    """A chat keeps only the fact that was watched last, so each likely one is tried."""
    question = question_key(resolve(state).fitter, state.counted_by)
    for why in _likely_watches(state, seen) if state.why.findings else ():
        if why.fact and why.stem_of(question):
            curve = curve_at(resolve(watching := replace(state, why=why)))
            if curve and any(curve.points):
                return watching
    return state


def _likely_watches(state: State, seen: Watched | None) -> Iterator[WhyState]:
    why, display = state.why, resolve(state)
    if seen:
        yield replace(why, **asdict(seen))
    for finding in reversed([*why.findings.values()]):
        if isinstance(finding, Verdict):
            stem = finding.stem.text if finding.stem.source == "given" else None
            yield replace(why, fact=finding.fact, stem=stem, about_fact=True)
        elif isinstance(finding, Explanation) and finding.proof:
            yield replace(
                why, fact=finding.proof.word, guessed_for=question_key(display.fitter, None)
            )
    yield replace(why, fact=guess_fact(display))
    typed = " ".join(block.text for block in display.history if block.origin == "typed")
    for word in list(dict.fromkeys(re.findall(r"\w+", typed)))[:_MOST_WORDS]:
        yield replace(why, fact=word)
