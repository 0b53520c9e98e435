"""Runs the app's state against the fake engine in this process, one event at a time."""

from tests.fakes import FakeEngine
from willviz.app.actions.conversation import Send, Type
from willviz.app.actions.options import OpenDocument
from willviz.app.controller import chat_blocks, extra_blocks
from willviz.app.engine_events import EngineEvent
from willviz.app.services.autosave import blank_document
from willviz.app.state import EngineState, State
from willviz.app.view.resolve import resolve
from willviz.app.why.scheduler import next_probe
from willviz.chat.turn import take_turn
from willviz.core.blocks import Block
from willviz.core.errors import Refusal
from willviz.core.prompt.token_counts import measure, measure_frame
from willviz.why.findings import Failed
from willviz.why.investigate import run_probe
from willviz.why.probe_cache import ProbeCache
from willviz.worker import protocol as m


class Rig:
    def __init__(self):
        self.state = OpenDocument(blank_document()).apply(State(EngineState(m.Setup("Fake"))))
        self.asked = 0
        self._life = self._opened = self._running = None
        self._wipes = 0
        self._sync()

    @property
    def display(self):
        return resolve(self.state)

    def do(self, *actions):
        for action in actions:
            self.state = action.apply(self.state)
            self._sync()
        return self

    def hear(self, message):
        self.state = EngineEvent(message).apply(self.state)

    def say(self, *texts):
        for text in texts:
            self.do(Type(text), Send()).run()
        return self

    def run(self, events=10**6):
        for _ in range(events):
            pending = self.state.pending
            if self._running is None and pending:
                self.asked += 1
                request = pending.request

                def unwanted(request=request):
                    return not self.state.pending or self.state.pending.request != request

                self._running = request, take_turn(self.engine, pending.question, unwanted)
            if self._running is None:
                break
            request, turn = self._running
            try:
                self.hear(m.Happened(request, next(turn)))
            except StopIteration:
                self._running = None
            except Refusal as refusal:
                self._running = None
                self.hear(m.Refused(request, refusal))
            self._sync()
        return self

    def measure(self, probes=10**6):
        """Runs the probes that are owed, and returns them."""
        done = []
        while len(done) < probes and (order := next_probe(self.state)).probe:
            done.append(order.probe)
            try:
                for finding in run_probe(self.probe_cache, order.probe):
                    self.hear(m.Found(order.key, finding))
            except Refusal as refusal:
                self.hear(m.Found(order.key, Failed(str(refusal))))
            self._sync()
        return done

    def _sync(self):
        engine = self.state.engine
        first = (engine.life, self.state.opened) != (self._life, self._opened)
        if engine.life != self._life:
            self.engine, self._running = FakeEngine(engine.setup.context, engine.setup.model), None
            self.probe_cache = ProbeCache(self.engine)
            self.hear(m.Loaded(self.engine.info, self.engine.context))
        self._life, self._opened = engine.life, self.state.opened
        if engine.wipes != self._wipes and self._running is None:
            self._wipes = engine.wipes
            self.engine.keep(0)
            self.hear(m.Wiped())
        state, tokenize = self.state, self.engine.template.tokenize_blocks
        blocks = {*chat_blocks(state), *extra_blocks(state)}
        if new := [block for block in blocks if first or block not in state.token_counts.parts]:
            parts = tuple(measure(tokenize, new, ""))
            self.hear(m.Measured(measure_frame(tokenize, ""), parts, "first" if first else "more"))
            if not first:
                self._sync()
        if first or state.draft_part.block.text != state.draft:
            parts = tuple(measure(tokenize, [Block("user", state.draft)], ""))
            self.hear(m.Measured(state.token_counts.frame, parts, "draft"))
