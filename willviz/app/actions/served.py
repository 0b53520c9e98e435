"""Actions that show a call which the server makes for another app. None of them can affect it."""

from dataclasses import dataclass, replace

from willviz.app.actions.requests import interrupt, try_this_cut
from willviz.app.state import Cursor, Notice, PendingTurn, State
from willviz.core.calls import Call
from willviz.core.conversation.chat import Chat
from willviz.core.request import TurnRequest
from willviz.core.settings import Settings


@dataclass(frozen=True)
class ShowServed:
    """Puts a request in view, with the settings that it asked for."""

    chat: Chat  # with its head at the reply, or at the question if there is no whole reply
    settings: Settings
    running: Call | None = None
    problem: str = ""

    def apply(self, state: State) -> State:
        state, pending = interrupt(state), None
        if self.running:
            question = TurnRequest(self.chat.history, self.settings)
            pending = PendingTurn(
                state.requests + 1, question, self.chat, began=True, call=self.running, served=True
            )
        return replace(
            state,
            chat=self.chat,
            settings=self.settings,
            pending=pending,
            requests=state.requests + 1,
            recordings=frozenset(),
            cursor=Cursor(),
            beside=None,
            notice=Notice(self.problem) if self.problem else None,
        )


@dataclass(frozen=True)
class AdvanceServed:
    """Brings the call in view up to date, and leaves the cursor and the slider where they are."""

    call: Call
    problem: str = ""

    def apply(self, state: State) -> State:
        if not (pending := state.pending) or not pending.served:
            return state
        if self.call.stop is None:
            return replace(state, pending=replace(pending, call=self.call))
        state = replace(state, pending=None, chat=pending.chat.answered(self.call))
        state = state.with_notice(self.problem) if self.problem else state
        return try_this_cut(state) if state.wants_what_if else state
