"""What is in view, as a figure for other people shows it."""

from dataclasses import replace

from willviz.app.state import State
from willviz.app.view.display_state import Answer, DisplayState
from willviz.app.view.resolve import resolve
from willviz.app.why_state import WhyState
from willviz.core.calls import Call
from willviz.core.prompt.extras import notes_offered
from willviz.privacy.unsent import owes_to_an_unsent_note
from willviz.privacy.veil import Veil, for_others


def veiled(display: DisplayState) -> DisplayState:
    """The same turn and the same figures, without the user's notes."""
    if display.state.edited:
        return _text_alone(display.state)
    state, shown = display.state, display.of_chat
    calls = [shown.call, shown.beside and shown.beside.call, state.engine.last]
    prompts = [shown.prompt, *(call.prompt for call in calls if call)]
    document = replace(state.document, chat=display.chat)
    offered = [note for prompt in prompts for note in notes_offered(prompt)]
    found = any(owes_to_an_unsent_note(*pair, state.chat) for pair in state.why.findings.items())
    if not (state.notes or display.chat.notes or offered or found or state.why.from_a_note):
        return display
    veil = Veil(document, offered)
    return _display(display, veil)


def _text_alone(state: State) -> DisplayState:
    """The counts that the model has made since the file was opened are of the new text."""
    document = for_others(state.document)
    fresh = state.engine.status == "ready" and state.engine.info == state.counted_by
    plain = replace(
        state,
        chat=document.chat,
        edited=False,
        token_counts=state.token_counts if fresh else document.token_counts,
        pending=None,
        why=WhyState(),
    )
    return veiled(resolve(plain))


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


def _state(display: DisplayState, veil: Veil) -> State:
    state, notes = display.state, tuple(map(veil.note, display.state.notes))
    why = replace(state.why, findings=veil.findings(state.why.findings))
    if why.fact and not veil.watched(why.watched):
        why = replace(why, fact="", stem=None, guessed_for="", from_a_note=False)
    if why.verdict and why.verdict.key in state.why.findings.keys() - why.findings.keys():
        why = replace(why, verdict=None)  # one that is left out would seem to be still under way
    elif why.about_fact and not why.fact:
        why = replace(why, verdict=None)  # the request names the fact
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
