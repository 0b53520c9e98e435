"""Functions that start and end a request to the engine."""

from dataclasses import dataclass, replace

from willviz.app.state import Cursor, Notice, PendingTurn, State
from willviz.app.view.resolve import resolve
from willviz.core.blocks import Block
from willviz.core.calls import Call, Cause
from willviz.core.conversation.chat import Chat
from willviz.core.language import tr, tr_as
from willviz.core.prompt.fitter import PromptFitter
from willviz.core.request import TurnRequest
from willviz.session.engine_state import EngineState
from willviz.why.forms import forms


def ask(
    state: State,
    chat: Chat,
    question: TurnRequest,
    beside: int | None = None,
    from_draft: bool = False,
) -> State:
    """Requests a reply to the head of `chat`. A model that is loading answers once it is ready."""
    if state.engine.status in ("missing", "failed"):
        return state.with_notice(tr("There is no model to ask yet."))
    if state.log:  # the reply will be the local model's, which no log recorded
        state = replace(state, log_view=replace(state.log_view, recorded=False))
    request = state.requests + 1
    question = replace(question, extra_inputs=state.extra_inputs(chat))
    if state.is_what_if and question.settings.budget > state.runnable:
        return _ask_past_the_cache(state, PendingTurn(request, question, chat, beside, from_draft))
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


def _ask_past_the_cache(state: State, turn: PendingTurn) -> State:
    """Asks if the prompt fits the cache, or a cache that the model can have. Else it offers to."""
    settings, model = turn.question.settings, state.engine.info or state.counted_by
    fitter = PromptFitter(
        turn.chat.history, settings, state.token_counts, turn.question.extra_inputs
    )
    # A block that isn't counted yet has no more tokens than bytes.
    parts = (part for _, part in fitter.at(settings.budget)[0].stack)
    sent = sum(part.tokens or len(part.block.text.encode()) + 8 for part in parts)
    needed = min(settings.budget, sent + max(settings.reserve, settings.max_tokens))
    most = max(state.runnable, model.trained_context if model else 0)
    if needed <= state.runnable:
        return _ask_within(state, turn, state.runnable)
    budget = min(most, settings.budget, 2 * needed)
    if needed <= most and turn.question.cause != "what_if":
        return _ask_within(state, turn, budget)
    name = model.name if model else tr_as("in place of its name", "the model")
    if needed <= most:  # letting go of the slider shouldn't begin minutes of reading
        text = tr(
            "This budget is a what-if. To answer, {model} would read {tokens:,} tokens.",
            model=name,
            tokens=sent,
        )
        offer = tr_as("the model", "Ask it"), AskWithWhatFits(state.chat, turn, budget)
    else:
        text = tr(
            "This budget is a what-if: {model} holds at most {most:,} tokens.",
            model=name,
            most=most,
        )
        said = tr(
            "Asked with what fits in {most:,} tokens, the most that {model} holds.",
            model=name,
            most=most,
        )
        offer = tr("Ask with what fits"), AskWithWhatFits(state.chat, turn, most, said)
    return replace(give_back(state, turn), notice=Notice(text, False, offer))


def _ask_within(state: State, turn: PendingTurn, budget: int) -> State:
    if budget > state.runnable:
        engine = EngineState(replace(state.engine.setup, context=budget))
        state = replace(state, engine=engine)
    question = replace(turn.question, settings=replace(turn.question.settings, budget=budget))
    return ask(state, turn.chat, question, turn.beside, turn.from_draft)


@dataclass(frozen=True)
class AskWithWhatFits:
    """Takes up the offer to ask under a budget that the local model can hold."""

    offered_for: Chat
    turn: PendingTurn
    budget: int
    cut: str = ""  # what to say, if that budget leaves out more than the one in view

    def apply(self, state: State) -> State:
        if state.chat is not self.offered_for or state.pending or state.ceiling < self.budget:
            return replace(state, notice=None)
        if not self.cut:
            return _ask_within(state, self.turn, self.budget)
        state = replace(state, settings=replace(state.settings, budget=self.budget))
        return _ask_within(state, self.turn, self.budget).adding(Notice(self.cut, problem=False))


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
    if state.why.from_a_note and any(forms(note, state.why.fact) for note in chat.notes):
        state = replace(state, why=replace(state.why, from_a_note=False))  # it has now been sent
    going_on = replace(pending, chat=chat, call=None) if result else None
    if state.awaits_explanation and not going_on:
        state = state.asking_why(pending.chat.history, call.block, call)
    return replace(state, pending=going_on, chat=chat, beside=pending.beside)


def interrupt(state: State) -> State:
    """Stops any reply where it is. What it has written stays in the chat."""
    pending = state.pending
    if pending is None:
        return state
    state = replace(state, wants_what_if=False)
    if pending.served:  # it goes on, out of view
        return replace(state, pending=None)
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
        was_saved = call in state.recordings
        call = replace(call, settings=replace(call.settings, budget=state.settings.budget))
        if was_saved:
            state = replace(state, recordings=state.recordings | {call})
        chat = state.chat.at(state.chat.node_before(len(display.history))).answered(call)
        return replace(state, chat=chat, beside=beside, cursor=Cursor(trying=True))
    if node is None or node in state.chat.path:
        return state
    chat = state.chat.through(node)
    turn = None if display.turn == len(chat.turns) - 1 else display.turn
    return replace(state, chat=chat, beside=beside, cursor=Cursor(turn, trying=True))
