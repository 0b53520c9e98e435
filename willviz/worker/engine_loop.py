"""The engine's loop. One thread runs the model, one takes messages, and one counts tokens."""

from queue import SimpleQueue
from threading import Thread

from willviz.chat.call import read_ahead
from willviz.chat.tools import toolbox
from willviz.chat.turn import build_prompt, take_turn
from willviz.core.prompt.token_counts import measure, measure_frame
from willviz.engine.interface import Engine
from willviz.why.findings import Failed
from willviz.why.investigate import run_probe
from willviz.why.probe_cache import ProbeCache
from willviz.worker import protocol as m
from willviz.worker import saved_caches
from willviz.worker.process import Line, as_refusal

Work = m.Ask | m.ReadAhead | m.Wipe | m.Investigate | m.Prime | m.SaveCache

_WORTH_FINISHING = 256  # tokens left to prime with, when a request is waiting


class _Unwanted(Exception):
    """The probe was cancelled."""


class EngineLoop:
    def __init__(self, line: Line, engine: Engine) -> None:
        self._line, self._engine = line, engine
        self._work: SimpleQueue[Work] = SimpleQueue()
        self._measuring: SimpleQueue[m.Measure] = SimpleQueue()
        self._wanted: int | None = None
        self._latest: m.Prime | m.Wipe | m.Ask | None = None
        self._next_probe: m.Investigate | None = None
        self._probe_cache = ProbeCache(engine, lambda: not self._work.empty(), self._make_way)

    def run(self) -> None:
        Thread(target=self._listen, daemon=True).start()
        Thread(target=self._measure, daemon=True).start()
        while True:
            if self._next_probe and self._work.empty():
                order, self._next_probe = self._next_probe, None
                self._investigate(order)
            else:
                self._do(self._work.get())

    def _do(self, work: Work) -> None:
        if isinstance(work, m.Investigate):
            self._next_probe = work
        elif isinstance(work, m.Wipe):
            self._wipe()
        elif isinstance(work, m.Prime | m.SaveCache):
            self._prime_or_save(work)
        elif work.request == self._wanted:
            self._answer(work)

    def _make_way(self) -> None:
        while not self._work.empty():
            self._do(self._work.get())
        if self._next_probe:
            raise _Unwanted

    def _investigate(self, order: m.Investigate) -> None:
        if order.probe is None:
            self._probe_cache.clear_shelf()
            return
        try:
            for finding in run_probe(self._probe_cache, order.probe):
                self._line.send(m.Found(order.key, finding))
        except _Unwanted:
            pass
        except Exception as error:
            self._line.send(m.Found(order.key, Failed(str(as_refusal(error)))))

    def _listen(self) -> None:
        while True:
            message = self._line.inbox.get()
            if isinstance(message, m.Ask | m.ReadAhead | m.Halt):
                self._wanted = None if isinstance(message, m.Halt) else message.request
            if isinstance(message, m.Ask | m.Wipe | m.Prime):
                self._latest = message
            if isinstance(message, m.Measure):
                self._measuring.put(message)
            elif isinstance(message, Work):
                self._work.put(message)

    def _measure(self) -> None:
        tokenize = self._engine.template.tokenize_blocks
        while True:
            order = self._measuring.get()
            try:
                parts = tuple(measure(tokenize, order.blocks, order.day))
                frame = measure_frame(tokenize, order.day)
                self._line.send(m.Measured(frame, parts, order.purpose))
            except Exception as error:
                self._line.send(m.Refused(None, as_refusal(error)))

    def _answer(self, ask: m.Ask | m.ReadAhead) -> None:
        def remember(note: str) -> None:
            if isinstance(ask, m.Ask) and ask.saves_notes:
                toolbox.save_note(note)
            else:
                self._line.send(m.Remembered(ask.request, note))

        def unwanted() -> bool:
            return self._wanted != ask.request

        began = False
        if isinstance(ask, m.Ask):
            events = take_turn(self._engine, ask.turn, unwanted, remember)
        else:
            events = read_ahead(self._engine, ask.call, unwanted)
        try:
            if isinstance(ask, m.Ask) and ask.takes_over and ask.turn.settings.cache == "reuse":
                prompt = build_prompt(self._engine, ask.turn)
                events = self._probe_cache.handed_over(
                    () if prompt.summary_due else prompt.ids, events
                )
            for event in events:
                began = True
                self._line.send(m.Happened(ask.request, event))
        except Exception as error:
            self._line.send(m.Refused(ask.request, as_refusal(error)))
            if began:
                self._wipe()  # the window can no longer tell what the cache holds

    def _prime_or_save(self, order: m.Prime | m.SaveCache) -> None:
        def give_up(left: int) -> bool:
            latest = self._latest
            asked = isinstance(latest, m.Ask)
            return left > _WORTH_FINISHING if asked else latest is not order

        try:
            if isinstance(order, m.Prime):
                self._line.send(m.Primed(order.number))
                saved_caches.prime(self._engine, order.ids, order.folder, give_up)
            else:
                saved_caches.save(self._engine, order.folder)
        except Exception as error:
            self._line.send(m.Refused(None, as_refusal(error)))
        if isinstance(order, m.SaveCache):
            self._line.send(m.CacheSaved())

    def _wipe(self) -> None:
        self._engine.keep(0)
        self._line.send(m.Wiped())
