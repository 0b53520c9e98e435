"""Starting and ending a request to the engine."""

from dataclasses import replace

from willviz.app.state import Cursor, Live, State
from willviz.app.view.resolve import resolve
from willviz.core.blocks import Block
from willviz.core.calls import Call, Cause
from willviz.core.conversation.chat import Chat
from willviz.core.request import Question


def ask(
    state: State,
    chat: Chat,
    question: Question,
    beside: int | None = None,
    from_draft: bool = False,
) -> State:
    """`chat` has its head at the question. A model that is still loading answers when it can."""
    if state.engine.status in ("missing", "failed"):
        return state.telling("There is no model to ask yet.")
    request = state.requests + 1
    question = replace(question, material=state.material(chat))
    live = Live(request, question, chat, beside, from_draft)
    start = state.reply_start if question.cause == "what_if" else ""
    return replace(
        state, live=live, requests=request, notice=None, wants_what_if=False, reply_start=start
    )


def ask_again(state: State, turn: int, cause: Cause, beside: int | None, start: str = "") -> State:
    chat = state.chat
    chat = chat.at(chat.node_before(chat.turns[turn].asked))
    return ask(state, chat, Question(chat.history, state.settings, cause, start=start), beside)


def keep_reply(state: State, live: Live, call: Call, result: Block | None = None) -> State:
    """Adds what a call wrote to the chat. Unless it brought a tool's result, the request ends."""
    if not call.steps:
        return state.without_live()
    chat = live.chat.answered(call, result)
    going_on = replace(live, chat=chat, call=None) if result else None
    return replace(state, live=going_on, chat=chat, beside=live.beside)


def interrupt(state: State) -> State:
    """Stops any reply where it is. What it has written stays in the chat."""
    live = state.live
    if live is None:
        return state
    state = replace(state, wants_what_if=False)
    if live.call is None:
        return state.without_live() if live.began else give_back(state, live)
    return keep_reply(state, live, replace(live.call, stop="stopped"))


def give_back(state: State, live: Live) -> State:
    """Ends a request that never began. An edited message goes to the box, so it isn't lost."""
    draft = state.draft
    if live.question.cause == "send" and not live.from_draft:
        draft = "\n".join(filter(None, [live.question.history[-1].text, draft]))
    return replace(state, live=None, draft=draft)


def try_this_cut(state: State) -> State:
    """Shows the answer under the current budget: at once if there is one, or else by asking."""
    live = state.live
    if live and live.question.cause != "what_if":
        return replace(state, wants_what_if=True)
    state = replace(state, wants_what_if=False)
    moment = resolve(state).of_chat
    if moment.turn is None or moment.too_long or not state.cursor.trying or live:
        return state
    beside = moment.beside.node if moment.beside else None
    if moment.answer is None:
        if state.engine.status in ("missing", "failed"):
            return state
        return ask_again(state, moment.turn, "what_if", beside, moment.reply_start)
    node = moment.answer.node
    if node is None and (call := moment.answer.call):  # the recall curve has already asked
        call = replace(call, settings=replace(call.settings, budget=state.settings.budget))
        chat = state.chat.at(state.chat.node_before(len(moment.history))).answered(call)
        return replace(state, chat=chat, beside=beside, cursor=Cursor(trying=True))
    if node is None or node in state.chat.path:
        return state
    chat = state.chat.through(node)
    turn = None if moment.turn == len(chat.turns) - 1 else moment.turn
    return replace(state, chat=chat, beside=beside, cursor=Cursor(turn, trying=True))
