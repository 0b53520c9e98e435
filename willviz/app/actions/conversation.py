"""Actions that change the conversation."""

from dataclasses import dataclass, replace

from willviz.app.actions.requests import ask, ask_again, interrupt
from willviz.app.state import Cursor, Snapshot, State
from willviz.app.view.resolve import resolve, same_blocks
from willviz.core.blocks import Block, encodable
from willviz.core.calls import HIDDEN_TOKEN
from willviz.core.conversation.chat import Chat
from willviz.core.language import tr
from willviz.core.prompt.fitter import PromptFitter
from willviz.core.request import TurnRequest


@dataclass(frozen=True)
class Type:
    text: str

    def apply(self, state: State) -> State:
        cursor = state.cursor
        if not state.pending:
            cursor = Cursor(ahead=bool(self.text))
        return replace(state, draft=encodable(self.text), cursor=cursor)


@dataclass(frozen=True)
class Send:
    def apply(self, state: State) -> State:
        if not state.draft.strip() or (state.pending and state.pending.question.cause != "what_if"):
            return state
        state = interrupt(state)
        chat = state.chat.add(state.chat.head, Block("user", state.draft))
        return ask(state, chat, TurnRequest(chat.history, state.settings), from_draft=True)


@dataclass(frozen=True)
class Stop:
    def apply(self, state: State) -> State:
        if not state.pending:
            return state
        state = replace(interrupt(state), cursor=replace(state.cursor, trying=False))
        # The slider stays where it was dragged, even if that budget has no answer yet.
        moved = resolve(state).settings.budget != state.settings.budget
        return replace(state, cursor=Cursor(state.cursor.turn, trying=True)) if moved else state


@dataclass(frozen=True)
class Regenerate:
    turn: int | None = None  # None is the turn in view
    start: str = ""  # the reply's first words

    def apply(self, state: State) -> State:
        turn = resolve(state).turn if self.turn is None else self.turn
        state = interrupt(state)
        chat = state.chat
        if not chat.turns:
            return state
        turn = len(chat.turns) - 1 if turn is None else min(turn, len(chat.turns) - 1)
        exchange = chat.turns[turn]
        beside = chat.path[exchange.asked] if exchange.answered else None
        return ask_again(state, turn, "again", beside, self.start)


@dataclass(frozen=True)
class StartReply:
    """Regenerates with forced first words (a prefill), which other budgets then use too."""

    text: str
    turn: int | None = None

    def apply(self, state: State) -> State:
        return replace(Regenerate(self.turn, self.text).apply(state), reply_start=self.text.strip())


@dataclass(frozen=True)
class Force:
    """Replaces one token of the reply in view, and lets the model continue from there."""

    step: int
    token: int

    def apply(self, state: State) -> State:
        display = resolve(state)
        call, exchange, info = display.call, display.exchange, state.engine.info
        if call is None or exchange is None or display.main or self.step >= len(call.steps):
            return state
        if info is None or info.fingerprint != call.model.fingerprint:
            return state.with_notice(
                tr("{model} wrote this reply. Load it to force a token.", model=call.model.name)
            )
        if any(choice.piece == HIDDEN_TOKEN for choice in call.steps[self.step].top):
            return state.with_notice(
                tr("This reply's candidates are hidden, so none can be forced.")
            )
        state = interrupt(state)
        node = display.answer.node if display.answer else None
        chat = state.chat.at(display.chat.node_before(exchange.asked))
        settings = replace(call.settings, cache=state.settings.cache)
        fitter = PromptFitter(
            chat.history, settings, state.token_counts.tokenize_blocks, state.extra_inputs(chat)
        )
        if (
            call.prompt.extras or call.prompt.marks or chat.marks or settings.memory != "off"
        ) and not same_blocks(call.prompt, fitter.at(settings.budget)[0]):
            return state.with_notice(
                tr("The notes or pins have changed since this reply. Regenerate it first.")
            )
        question = TurnRequest(
            chat.history, settings, "forced", call.steps[: self.step], self.token
        )
        return ask(state, chat, question, state.chat.head if node is None else node)


@dataclass(frozen=True)
class Edit:
    """Branches the chat at a changed block. The model answers a changed question or result."""

    node: int
    text: str

    def apply(self, state: State) -> State:
        state = interrupt(state)
        old = state.chat.nodes[self.node]
        chat = state.chat.add(old.parent, replace(old.block, text=self.text, origin="typed"))
        if old.block.role in ("user", "tool") and state.engine.status in ("ready", "loading"):
            return ask(state, chat, TurnRequest(chat.history, state.settings))
        return replace(state.undoable(), chat=chat, cursor=Cursor(), beside=None)


@dataclass(frozen=True)
class SetSystem:
    text: str

    def apply(self, state: State) -> State:
        system = Block("system", self.text) if self.text.strip() else None
        state = interrupt(state).undoable()
        settings = replace(state.settings, system=system)
        return replace(state, settings=settings, cursor=Cursor(ahead=True))


@dataclass(frozen=True)
class Choose:
    """Switches to the branch that a block is on."""

    node: int

    def apply(self, state: State) -> State:
        state = interrupt(state)
        chat = state.chat.through(self.node)
        left = next((n for n in chat.siblings(self.node) if n in state.chat.path), None)
        settings, call = state.settings, chat.nodes[chat.head].call
        if call:
            settings = replace(settings, budget=min(call.settings.budget, state.ceiling))
        beside = state.beside if left == self.node else left
        return replace(state, chat=chat, settings=settings, beside=beside, cursor=Cursor())


def trailing_filler(chat: Chat) -> int:
    """Counts the filler turns at the end of the chat."""
    history, turns = chat.history, 0
    while 2 * turns + 2 <= len(history) and all(
        history[-2 * turns - back].origin == "filler" for back in (1, 2)
    ):
        turns += 1
    return turns


@dataclass(frozen=True)
class Grow:
    """Sets how many filler turns end the chat."""

    turns: int
    filler: tuple[tuple[Block, Block], ...]
    sliding: bool = False

    def apply(self, state: State) -> State:
        state = interrupt(state)
        chat = state.chat
        more = self.turns - trailing_filler(chat)
        gesture = state.gesture
        if more:
            state = state if gesture == "grow" else state.undoable()
            used = sum(block.origin == "filler" and block.role == "user" for block in chat.history)
            pairs = (self.filler[(used + i) % len(self.filler)] for i in range(more))
            chat = chat.retract(max(0, -2 * more)).extend(b for pair in pairs for b in pair)
            state = replace(state, chat=chat, cursor=Cursor(ahead=True), beside=None)
            gesture = "grow"
        return replace(state, gesture=gesture if self.sliding else "none")


def _restore(state: State, snapshot: Snapshot) -> State:
    budget = min(snapshot.settings.budget, state.ceiling)
    then = snapshot.settings
    settings = replace(state.settings, system=then.system, attachment=then.attachment)
    cursor = Cursor(ahead=bool(state.draft) or settings != state.settings)
    return replace(
        state,
        chat=snapshot.chat,
        settings=replace(settings, budget=budget),
        beside=snapshot.beside,
        cursor=cursor,
        notice=None,
    )


@dataclass(frozen=True)
class Undo:
    def apply(self, state: State) -> State:
        pending = state.pending
        waiting = pending and not pending.began and pending.question.cause != "what_if"
        state = interrupt(state)
        if waiting or not state.undo:  # a request that hasn't begun is all there is to take back
            return state
        moved = replace(state, undo=state.undo[:-1], redo=(*state.redo, state.snapshot))
        return _restore(moved, state.undo[-1])


@dataclass(frozen=True)
class Redo:
    def apply(self, state: State) -> State:
        state = interrupt(state)
        if not state.redo:
            return state
        moved = replace(state, redo=state.redo[:-1], undo=(*state.undo, state.snapshot))
        return _restore(moved, state.redo[-1])
