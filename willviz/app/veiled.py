"""What is in view, as a figure for other people shows it."""

from collections.abc import Mapping
from dataclasses import replace

from willviz.app.state import State
from willviz.app.view.display_state import Answer, DisplayState
from willviz.app.view.resolve import resolve
from willviz.app.why.curve import curve_at
from willviz.app.why_state import WhyState
from willviz.core.calls import Call
from willviz.core.prompt.extras import notes_offered
from willviz.privacy.unsent import owes_to_an_unsent_note
from willviz.privacy.veil import Veil, for_others
from willviz.why.findings import Finding


def veiled(display: DisplayState, with_notes: bool = False) -> DisplayState:
    """The same turn and the same figures, without the user's notes.

    Even `with_notes`, it holds nothing that was found with a note that was never sent.
    """
    state, shown, why = display.state, display.of_chat, display.state.why
    if state.edited:
        return _text_alone(state, with_notes)
    findings = why.findings.items()
    sent = {key: f for key, f in findings if not owes_to_an_unsent_note(key, f, state.chat)}
    owes = why.from_a_note or len(sent) < len(findings)
    if with_notes:
        if state.notes_are_planted or not owes:
            return display
        return resolve(replace(state, why=_why(why, sent, shows_fact=not why.from_a_note)))
    calls = [shown.call, shown.beside and shown.beside.call, state.engine.last]
    prompts = [shown.prompt, *(call.prompt for call in calls if call)]
    offered = [note for prompt in prompts for note in notes_offered(prompt)]
    if not (state.notes or display.chat.notes or offered or owes):
        return display
    veil = Veil(replace(state.document, chat=display.chat), offered)
    return _with_the_point_in_view(display, _display(display, veil))


def _with_the_point_in_view(whole: DisplayState, shown: DisplayState) -> DisplayState:
    """A veiled prompt has another key, under which its figure would seem to be unmeasured."""
    before, after, why = curve_at(whole), curve_at(shown), shown.state.why
    if not (before and after and before.here_key in why.findings):
        return shown
    findings = {**why.findings, after.here_key: why.findings[before.here_key]}
    return replace(shown, state=replace(shown.state, why=replace(why, findings=findings)))


def _text_alone(state: State, with_notes: bool) -> DisplayState:
    """The counts that the model has made since the file was opened are of the new text."""
    document = for_others(state.document, with_notes)
    fresh = state.engine.status == "ready" and state.engine.info == state.counted_by
    plain = replace(
        state,
        chat=document.chat,
        edited=False,
        token_counts=state.token_counts if fresh else document.token_counts,
        pending=None,
        why=WhyState(),
    )
    return veiled(resolve(plain), with_notes)


def _display(display: DisplayState, veil: Veil) -> DisplayState:
    def answer(given: Answer | None) -> Answer | None:
        return given and Answer(given.node, veil.block(given.block), _call(given.call, veil))

    state = _state(display, veil)
    return replace(
        display,
        state=state,
        chat=state.chat,
        history=tuple(map(veil.block, display.history)),
        prompt=veil.prompt(display.prompt),
        answer=answer(display.answer),
        beside=answer(display.beside),
        main=display.main and _display(display.main, veil),
        reply_start=veil.text(display.reply_start),
    )


def _call(call: Call | None, veil: Veil) -> Call | None:
    return call and veil.call(call)


def _why(whole: WhyState, findings: Mapping[str, Finding], shows_fact: bool) -> WhyState:
    why = replace(whole, findings=findings, other_curve=None)  # a note may be behind it
    if why.fact and not shows_fact:
        why = replace(why, fact="", stem=None, guessed_for="", from_a_note=False)
    if why.verdict and why.verdict.key in whole.findings.keys() - findings.keys():
        return replace(why, verdict=None)  # one that is left out would seem to be still under way
    if why.about_fact and not why.fact:
        return replace(why, verdict=None)  # the request names the fact
    return why


def _state(display: DisplayState, veil: Veil) -> State:
    state, notes = display.state, tuple(map(veil.note, display.state.notes))
    why = _why(state.why, veil.findings(state.why.findings), bool(veil.watched(state.why.watched)))
    return replace(
        state,
        chat=veil.chat(display.chat),
        token_counts=veil.token_counts(state.token_counts),
        notes=notes,
        notes_are_planted=True,  # nothing private is left of them
        engine=replace(state.engine, last=_call(state.engine.last, veil)),
        recordings=frozenset(map(veil.call, state.recordings)),
        pending=None,
        notice=None,
        why=why,
    )
