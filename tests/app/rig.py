"""Runs the app's state against the fake engine in this process, one event at a time."""

from dataclasses import replace

from tests.fakes import SHORT_SYSTEM, FakeEngine
from willviz.app import engine_events as heard
from willviz.app.actions.conversation import Send, Type
from willviz.app.actions.options import OpenDocument
from willviz.app.counting import chat_blocks, extra_blocks
from willviz.app.services.autosave import blank_document
from willviz.app.state import State
from willviz.app.view.resolve import resolve
from willviz.app.why.scheduler import next_probe
from willviz.chat.turn import take_turn
from willviz.core.blocks import Block
from willviz.core.calls import Began, advance
from willviz.core.errors import Refusal
from willviz.core.prompt.token_counts import TokenCounts, measure, measure_frame
from willviz.session.engine_state import EngineState
from willviz.why.findings import Failed
from willviz.why.investigate import run_probe
from willviz.why.probe_cache import ProbeCache
from willviz.worker import protocol as m


class Rig:
    def __init__(self):
        blank = blank_document()
        blank = replace(blank, settings=replace(blank.settings, system=SHORT_SYSTEM))
        self.state = OpenDocument(blank).apply(State(EngineState(m.Setup("Fake"))))
        self.asked = 0
        self.starts = 0  # of the engine
        self._opened = self._running = None
        self._sync()

    @property
    def display(self):
        return resolve(self.state)

    def do(self, *actions):
        for action in actions:
            self.state = action.apply(self.state)
            self._sync()
        return self

    def hear(self, news):
        self.state = news.apply(self.state)

    def happened(self, event, wanted=True):
        call = advance(self.state.engine.last, event)
        call = call.sharing(self.state.token_counts) if isinstance(event, Began) else call
        self.hear(heard.EngineIs(replace(self.state.engine.holding(call), crashes=0)))
        if wanted:
            self.hear(heard.TurnAdvanced(event))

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

                self._running = unwanted, take_turn(self.engine, pending.question, unwanted)
            if self._running is None:
                break
            unwanted, turn = self._running
            try:
                self.happened(next(turn), not unwanted())
            except StopIteration:
                self._running = None
            except Refusal as refusal:
                self._running = None
                if not unwanted():
                    self.hear(heard.TurnRefused(refusal))
            self._sync()
        return self

    def measure(self, probes=10**6):
        """Runs the probes that are owed, and returns them."""
        done = []
        while len(done) < probes and (order := next_probe(self.state)).probe:
            done.append(order.probe)
            try:
                for finding in run_probe(self.probe_cache, order.probe):
                    self.hear(heard.ProbeFound(order.key, finding))
            except Refusal as refusal:
                self.hear(heard.ProbeFound(order.key, Failed(str(refusal))))
            self._sync()
        return done

    def _sync(self):
        engine = self.state.engine
        first = not engine.started or self.state.opened != self._opened
        if not engine.started:
            self.engine, self._running = FakeEngine(engine.setup.context, engine.setup.model), None
            self.probe_cache, self.starts = ProbeCache(self.engine), self.starts + 1
            loaded = replace(engine, info=self.engine.info, context=self.engine.context)
            self.hear(heard.EngineIs(replace(loaded, started=True, status="ready")))
        self._opened = self.state.opened
        if engine.wants_wipe and self._running is None:
            self.engine.keep(0)
            empty = self.state.engine.holding(None)
            self.hear(heard.EngineIs(replace(empty, wiped=True, wants_wipe=False)))
        state, tokenize = self.state, self.engine.template.tokenize_blocks
        blocks = {*chat_blocks(state), *extra_blocks(state)}
        if new := [block for block in blocks if first or block not in state.token_counts.parts]:
            counts = TokenCounts(measure_frame(tokenize, "")) if first else state.token_counts
            self.hear(heard.CountsAre(counts.including(measure(tokenize, new, ""))))
            if not first:
                self._sync()
        if first or state.draft_part.block.text != state.draft:
            [part] = measure(tokenize, [Block("user", state.draft)], "")
            self.state = replace(self.state, draft_part=part)
