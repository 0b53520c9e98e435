"""Holds the state, and keeps the engine's process in step with it."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from queue import Empty, SimpleQueue

from willviz.app.actions.requests import interrupt
from willviz.app.engine_events import EngineEvent
from willviz.app.state import Action, PendingTurn, State
from willviz.app.view.recorded import blocks_to_count, shows_log
from willviz.app.view.resolve import resolve
from willviz.app.why.curve import uncounted
from willviz.app.why.likely_cut import WORTH_WORKING_AHEAD, prepare_likely_cut
from willviz.app.why.scheduler import next_probe
from willviz.core.blocks import Block
from willviz.core.calls import Call
from willviz.core.prompt.extras import summary_block
from willviz.core.prompt.prompt import shared_start
from willviz.core.reasoning import without_reasoning
from willviz.why.findings import Failed
from willviz.worker import protocol as m
from willviz.worker.engine_start import Opener, open_llama, serve
from willviz.worker.process import Child, Deliver, Link, Unsent
from willviz.worker.replay.recording import cached_ids_after

_BLOCKS_AT_ONCE = 200
# Characters: more than the largest budget holds. Older blocks are counted when they come into view.
_MOST_COUNTED = 8_000_000


def chat_blocks(state: State) -> Iterator[Block]:
    """Every block of the chat that a preview may need the size of, the newest first."""
    yield from filter(None, [state.settings.system, summary_block("")])
    room = _MOST_COUNTED
    for node in () if shows_log(state) else reversed(state.chat.nodes):
        yield from (node.block, without_reasoning(node.block))
        if (room := room - len(node.block.text)) < 0:
            return


def extra_blocks(state: State) -> list[Block]:
    """What the app adds to the prompt in view and to the recall curve's, and what it lacks."""
    display = resolve(state).of_chat
    in_view = display.prompt.uncounted()
    waiting = islice((b for b in in_view if b.origin == "imported"), _BLOCKS_AT_ONCE)
    added = (extra.block for extra in display.prompt.extras)
    return [*added, *uncounted(display), *blocks_to_count(state), *waiting]


class Controller:
    """Every method but `post` belongs to the window's thread.

    A `sandboxed` one, such as a lesson's, never writes to the user's notes or works ahead.
    """

    def __init__(self, state: State, opener: Opener = open_llama, sandboxed: bool = False) -> None:
        self.state = state
        self.listeners: list[Callable[[State], None]] = []
        self.wake: Callable[[], None] = lambda: None  # asks that thread to call `pump` soon
        self.opener = opener
        self.connect: Callable[[m.Setup, Deliver], Link] = self.spawn
        self._sandboxed = sandboxed
        self.cannot_count = False  # the engine refused to measure some block of this chat
        self._mail: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._child: Link | None = None
        self._closed = self._suspended = False
        self._life: int | None = None
        self._request: int | None = None
        self._probing = ""
        self._ahead: tuple[int, ...] = ()
        self._read_aheads = 0
        self._wipes = state.engine.wipes
        self._unconfirmed = 0  # wipes and saves of the cache that haven't been confirmed
        self._primings = 0
        self._priming: tuple[int, Call | None] | None = None
        self._measured: set[Block] = set()
        self._measured_for: tuple[int, int] | None = None
        self._measured_up_to: object = None
        self._unmeasured: Iterator[Block] = iter(())
        self._draft: str | None = None
        self._draft_pending = False

    @property
    def engine_pid(self) -> int | None:
        return self._child.pid if self._child else None

    @property
    def tending_cache(self) -> bool:
        return self._unconfirmed > 0 or self._priming is not None

    def spawn(self, setup: m.Setup, deliver: Deliver) -> Link:
        return Child(serve, (self.opener, setup), deliver)

    def suspend(self) -> None:
        """Ends the engine's process to free its memory. The chat, undo and draft stay."""
        if self._child:
            self._child.kill()
        state = interrupt(self.state)
        self.state = replace(state, engine=state.engine.restarted(state.engine.setup))
        self._child, self._suspended = None, True

    def resume(self, setup: m.Setup, opened: int) -> None:
        """The next action or refresh starts an engine again."""
        self.state = replace(self.state, engine=self.state.engine.restarted(setup), opened=opened)
        self._suspended = False

    def prime(self, call: Call | None) -> None:
        """Puts the cache back as a call left it."""
        if self._child and self.state.engine.status == "ready":
            self._primings += 1
            self._priming = (self._primings, call)
            self._child.send(m.Prime(self._primings, cached_ids_after(call)))

    def save_cache(self, folder: Path) -> None:
        if self._child and self.state.engine.status == "ready":
            self._unconfirmed += 1
            self._child.send(m.SaveCache(folder))

    def close(self) -> None:
        self._closed = True
        if self._child:
            self._child.close()

    def dispatch(self, action: Action) -> None:
        self.state = action.apply(self.state)
        self.refresh()

    def post(self, task: Callable[[], None]) -> None:
        """Has the window's thread run a task. Any thread may call this."""
        self._mail.put(task)
        self.wake()

    def pump(self) -> None:
        """Runs the tasks that have been posted, then tells the listeners once."""
        for _ in range(self._mail.qsize()):
            try:
                task = self._mail.get_nowait()
            except Empty:  # a task opened a dialog, which pumped in its turn
                break
            if not self._closed:
                task()
        self.refresh()

    def _receive(self, life: int, message: object) -> None:
        if life != self.state.engine.life:
            return
        if isinstance(message, Unsent):
            message = m.refusing(message.message, message.refusal)
        match message:
            case m.Measured():
                self._draft_pending = False
            case m.Refused(request):
                self._draft_pending = False
                self.cannot_count = self.cannot_count or request is None
            case m.Found(key, Failed()) if key == self._probing:
                self._probing = ""  # so that it can be tried again
            case m.Wiped() | m.CacheSaved():
                self._unconfirmed = max(0, self._unconfirmed - 1)
            case m.Primed(number) if self._priming and self._priming[0] == number:
                engine = replace(self.state.engine, last=self._priming[1], ahead=False)
                self.state, self._priming = replace(self.state, engine=engine), None
        self.state = EngineEvent(message).apply(self.state)

    def refresh(self) -> None:
        """Asks the engine for whatever the state calls for, and then tells the listeners."""
        if self._closed:
            return
        state = self.state
        if state.engine.life != self._life and not self._suspended:
            self._restart(state)
        if self._child and state.engine.status == "ready":
            self._ask(self._child, state)
            self._measure(self._child, state)
            self._probe(self._child, state)
        for listener in self.listeners:
            listener(self.state)

    def _restart(self, state: State) -> None:
        if self._child:
            self._child.kill()
        self._life = life = state.engine.life
        self._request, self._wipes, self._probing = None, state.engine.wipes, ""
        self._unconfirmed, self._priming, self._ahead = 0, None, ()
        self._child = self.connect(
            state.engine.setup, lambda message: self.post(partial(self._receive, life, message))
        )

    def _ask(self, child: Link, state: State) -> None:
        pending = state.pending if state.pending and not state.pending.served else None
        if (pending.request if pending else None) != self._request:
            self._request = pending.request if pending else None
            child.send(self._request_for(pending, state) if pending else m.Halt())
        self._read_ahead(child, state)
        if state.engine.wipes != self._wipes:
            self._wipes = state.engine.wipes
            self._unconfirmed += 1
            child.send(m.Wipe())

    def _request_for(self, pending: PendingTurn, state: State) -> m.Ask:
        own = not self._sandboxed
        wiping = state.engine.wiped or state.engine.wipes != self._wipes or self.tending_cache
        takes_over = (
            own and state.works_ahead and pending.question.cause == "what_if" and not wiping
        )
        return m.Ask(pending.request, pending.question, own, takes_over)

    def _read_ahead(self, child: Link, state: State) -> None:
        wiping = state.engine.wipes != self._wipes or self.tending_cache
        call = None if self._sandboxed or wiping else _call_to_read_ahead(state)
        known = call.prompt.ids[: call.prompt.known] if call else ()
        if known == self._ahead:
            return
        if call and _worth_reading(state, known):
            self._ahead, self._read_aheads = known, self._read_aheads + 1
            child.send(m.ReadAhead(-self._read_aheads, call))
        elif self._ahead:
            self._ahead = ()
            if not state.pending:  # a request has replaced it already
                child.send(m.Halt())

    def _probe(self, child: Link, state: State) -> None:
        """Sends the next probe. One that is running is left alone during a request."""
        if state.pending:
            return
        order = next_probe(state, self._probing)
        if order.probe is None and not self._sandboxed:
            order = prepare_likely_cut(state)
        if order.key != self._probing:
            self._probing = order.key
            child.send(order)

    def _measure(self, child: Link, state: State) -> None:
        """Has each block counted once, the newest first, and the draft whenever it changes."""
        day, nodes, system = state.settings.date, state.chat.nodes, state.settings.system
        first = self._measured_for != (state.engine.life, state.opened)
        if first:
            self._measured_for = (state.engine.life, state.opened)
            self._measured, self._draft, self._draft_pending = set(), None, False
            self.cannot_count = False
        if first or self._measured_up_to != (nodes, system, shows_log(state)):
            self._measured_up_to = (nodes, system, shows_log(state))
            self._unmeasured = (b for b in chat_blocks(state) if b not in self._measured)
        # Going through all of a long chat would stall the window. Each reply leads back here.
        wanted = [*extra_blocks(state), *islice(self._unmeasured, 2 * _BLOCKS_AT_ONCE)]
        new = [block for block in dict.fromkeys(wanted) if block not in self._measured]
        self._measured.update(new)
        for start in range(0, len(new), _BLOCKS_AT_ONCE):
            purpose = "first" if first and start == 0 else "more"
            child.send(m.Measure(tuple(new[start : start + _BLOCKS_AT_ONCE]), day, purpose))
        if state.draft != self._draft and not self._draft_pending:
            self._draft, self._draft_pending = state.draft, True
            child.send(m.Measure((Block("user", state.draft),), day, "draft"))


def _call_to_read_ahead(state: State) -> Call | None:
    """The call that Send would make now, if its start may be read (prefilled) while typing."""
    engine, info = state.engine, state.engine.info
    if not (state.works_ahead and state.draft.strip() and state.cursor.ahead) or state.pending:
        return None
    if state.ahead_crashed or engine.wiped:
        return None
    # Only a plain cache can be wound back if the template writes the message otherwise.
    if state.settings.cache != "reuse" or not (info and info.shape) or info.recorded:
        return None
    display = resolve(state)
    if display.prompt.tokens + state.settings.reserve > engine.context:  # a what-if
        return None
    counted = state.counted_by == info and all(p.ids or p.note for _, p in display.prompt.stack)
    if display.turn is not None or display.too_long or display.prompt.summary_due or not counted:
        return None
    budget = min(state.settings.budget, engine.context)
    return Call(info, replace(state.settings, budget=budget), display.prompt)


def _worth_reading(state: State, ids: tuple[int, ...]) -> bool:
    last = state.engine.last
    cached_ids = last.ids[: min(state.engine.cells, last.cache.plain)] if last else ()
    return len(ids) - shared_start(cached_ids, ids) >= WORTH_WORKING_AHEAD
