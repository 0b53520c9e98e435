"""Functions that start and end a request to the engine."""

from dataclasses import replace

from willviz.app.state import Cursor, PendingTurn, State
from willviz.app.view.resolve import resolve
from willviz.app.why_state import reply_key
from willviz.core.blocks import Block
from willviz.core.calls import Call, Cause
from willviz.core.conversation.chat import Chat
from willviz.core.request import TurnRequest


def ask(
    state: State,
    chat: Chat,
    question: TurnRequest,
    beside: int | None = None,
    from_draft: bool = False,
) -> State:
    """Requests a reply to the head of `chat`. A model that is loading answers once it is ready."""
    if state.engine.status in ("missing", "failed"):
        return state.with_notice("There is no model to ask yet.")
    request = state.requests + 1
    question = replace(question, extra_inputs=state.extra_inputs(chat))
    pending = PendingTurn(request, question, chat, beside, from_draft)
    start = state.reply_start if question.cause == "what_if" else ""
    why = state.why
    if question.cause == "send" and why.guessed_for and not why.literal:
        why = replace(why, fact="", guessed_for="")  # it was a word of the last reply
    return replace(
        state,
        why=why,
        pending=pending,
        requests=request,
        notice=None,
        wants_what_if=False,
        reply_start=start,
    )


def ask_again(state: State, turn: int, cause: Cause, beside: int | None, start: str = "") -> State:
    chat = state.chat
    chat = chat.at(chat.node_before(chat.turns[turn].asked))
    return ask(state, chat, TurnRequest(chat.history, state.settings, cause, start=start), beside)


def keep_reply(
    state: State, pending: PendingTurn, call: Call, result: Block | None = None
) -> State:
    """Adds what a call wrote to the chat. Unless it brought a tool's result, the request ends."""
    if not call.steps:
        return state.without_pending()
    chat = pending.chat.answered(call, result)
    going_on = replace(pending, chat=chat, call=None) if result else None
    if state.awaits_explanation and not going_on:
        state = replace(state, why=replace(state.why, explaining=reply_key(call)))
    return replace(state, pending=going_on, chat=chat, beside=pending.beside)


def interrupt(state: State) -> State:
    """Stops any reply where it is. What it has written stays in the chat."""
    pending = state.pending
    if pending is None:
        return state
    state = replace(state, wants_what_if=False)
    if pending.call is None:
        return state.without_pending() if pending.began else give_back(state, pending)
    return keep_reply(state, pending, replace(pending.call, stop="stopped"))


def give_back(state: State, pending: PendingTurn) -> State:
    """Ends a request that never began. An edited message is kept in the message box."""
    draft = state.draft
    if pending.question.cause == "send" and not pending.from_draft:
        draft = "\n".join(filter(None, [pending.question.history[-1].text, draft]))
    return replace(state, pending=None, draft=draft)


def try_this_cut(state: State) -> State:
    """Shows the answer under the current budget, and asks the model if there is none yet."""
    pending = state.pending
    if pending and pending.question.cause != "what_if":
        return replace(state, wants_what_if=True)
    state = replace(state, wants_what_if=False)
    display = resolve(state).of_chat
    if display.turn is None or display.too_long or not state.cursor.trying or pending:
        return state
    beside = display.beside.node if display.beside else None
    if display.answer is None:
        if state.engine.status in ("missing", "failed"):
            return state
        return ask_again(state, display.turn, "what_if", beside, display.reply_start)
    node = display.answer.node
    if node is None and (call := display.answer.call):  # the recall curve has already asked
        call = replace(call, settings=replace(call.settings, budget=state.settings.budget))
        chat = state.chat.at(state.chat.node_before(len(display.history))).answered(call)
        return replace(state, chat=chat, beside=beside, cursor=Cursor(trying=True))
    if node is None or node in state.chat.path:
        return state
    chat = state.chat.through(node)
    turn = None if display.turn == len(chat.turns) - 1 else display.turn
    return replace(state, chat=chat, beside=beside, cursor=Cursor(turn, trying=True))
