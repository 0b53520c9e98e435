"""Holds the state, and asks a session for whatever the state calls for."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from willviz.app import engine_events as heard
from willviz.app.actions.requests import interrupt
from willviz.app.counting import count_what_is_new
from willviz.app.reading_ahead import call_to_read_ahead, is_worth_reading
from willviz.app.state import Action, State
from willviz.app.why.likely_cut import prepare_likely_cut
from willviz.app.why.scheduler import next_probe
from willviz.core.errors import Refusal
from willviz.session.engine_state import EngineState
from willviz.session.operation import Crashed
from willviz.session.session import Session
from willviz.why.findings import Failed
from willviz.worker import protocol as m
from willviz.worker.engine_start import Opener, open_llama
from willviz.worker.mailbox import Task


class Controller:
    """Every method but `post` belongs to the window's thread.

    A `sandboxed` one, such as a lesson's, never writes to the user's notes or works ahead.
    """

    def __init__(
        self,
        state: State,
        opener: Opener = open_llama,
        sandboxed: bool = False,
        session: Session | None = None,
    ) -> None:
        self.state, self.opener = state, opener
        self.listeners: list[Callable[[State], None]] = []
        self.wake: Callable[[], None] = lambda: None  # asks that thread to call `pump` soon
        self.session = session = session or Session(post=self.post, opener=opener)
        session.changed = lambda: self._apply(heard.EngineIs(session.engine))
        session.crashed = lambda crash: self._apply(heard.EngineCrashed(session.engine, crash))
        self._sandboxed = sandboxed
        self._closed = self._suspended = False

    def dispatch(self, action: Action) -> None:
        self.state = action.apply(self.state)
        self.refresh()

    def post(self, task: Task) -> None:
        """Has the window's thread run a task. Any thread may call this."""
        self.session.mailbox.post(lambda: self._closed or task())
        self.wake()

    def pump(self) -> None:
        """Runs the tasks that have been posted, then tells the listeners once."""
        self.session.mailbox.run_waiting()
        self.refresh()

    def refresh(self) -> None:
        """Asks the session for whatever the state calls for, and then tells the listeners."""
        if self._closed:
            return
        self._keep_in_step()
        if (state := self.state).engine.status == "ready":
            self._read_ahead(state)
            count_what_is_new(state, self.session, self._apply)
            self._probe(state)
        for listener in self.listeners:
            listener(self.state)

    def suspend(self) -> None:
        """Ends the engine's process to free its memory. The chat, undo and draft stay."""
        self.session.stop()
        self.state = replace(interrupt(self.state), engine=EngineState(self.state.engine.setup))
        self._suspended = True

    def resume(self, setup: m.Setup, opened: int) -> None:
        """The next action or refresh starts an engine again."""
        self.state = replace(self.state, engine=EngineState(setup), opened=opened)
        self._suspended = False

    def close(self) -> None:
        self._closed = True
        self.session.close()

    def _apply(self, news: Action) -> None:
        """The listeners hear of it at the end of the frame."""
        self.state = news.apply(self.state)
        self._keep_in_step()

    def _keep_in_step(self) -> None:
        """Gives the orders that can't wait, so that no stale news reaches the new state."""
        session, state = self.session, self.state
        if not (state.engine.started or self._suspended):
            session.start(state.engine.setup, state.engine.crashes)
        elif state.engine.status == "ready":
            self._ask(state)
            if state.engine.wants_wipe:
                session.submit(m.Wipe())
                self.state = replace(state, engine=session.engine)

    def _ask(self, state: State) -> None:
        pending = state.pending if state.pending and not state.pending.served else None
        asked = self.session.latest(m.Ask)
        if asked and pending and asked.order.turn is pending.question:
            return
        for earlier in filter(None, [asked, self.session.latest(m.ReadAhead) if pending else None]):
            earlier.cancel()
        if pending:
            own, is_what_if = not self._sandboxed, pending.question.cause == "what_if"
            takes_over = own and state.works_ahead and is_what_if and not self._empties(state)
            self.session.submit(
                m.Ask(pending.question, own, takes_over),
                lambda news: self._apply(heard.TurnAdvanced(news)),
                self._unless_crashed(heard.TurnRefused),
            )

    def _empties(self, state: State) -> bool:
        """Whether the user wants to see the next call read everything."""
        return state.engine.wiped or state.engine.wants_wipe or self.session.owes(m.Wipe)

    def _unless_crashed(
        self, action: Callable[[Refusal], Action]
    ) -> Callable[[Refusal | None], None]:
        def ended(refusal: Refusal | None) -> None:
            if refusal and not isinstance(refusal, Crashed):  # a crash is told once, by itself
                self._apply(action(refusal))

        return ended

    def _read_ahead(self, state: State) -> None:
        call = None if self._sandboxed or self._empties(state) else call_to_read_ahead(state)
        known = call.prompt.known_ids if call else ()
        if (reading := self.session.latest(m.ReadAhead)) and not reading.cancelled:
            if reading.order.call.prompt.known_ids == known:
                return
            reading.cancel()
        if call and is_worth_reading(state, known):
            self.session.submit(m.ReadAhead(call))

    def _probe(self, state: State) -> None:
        """Sends the next probe. One that is running is left alone during a turn."""
        if state.pending:
            return
        last = self.session.latest(m.Investigate)
        last_key = last.order.key if last and not last.refusal else ""
        order = m.Investigate() if state.gives_way else next_probe(state, last_key)
        if order.probe is None and not (self._sandboxed or state.gives_way):
            order = prepare_likely_cut(state)
        if order.key != last_key or (order.probe and last and not last.running):
            if last:
                last.cancel()
            found = partial(heard.ProbeFound, order.key)
            self.session.submit(
                order,
                lambda finding: self._apply(found(finding)),
                self._unless_crashed(lambda refusal: found(Failed(str(refusal)))),
            )
