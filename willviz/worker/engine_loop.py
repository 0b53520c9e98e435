"""The engine's loop. One thread runs the model, one takes messages, and one counts tokens."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from queue import SimpleQueue
from threading import Thread

from willviz.chat.call import read_ahead
from willviz.chat.tools import toolbox
from willviz.chat.turn import build_prompt, take_turn
from willviz.core.prompt.token_counts import measure, measure_frame
from willviz.engine.interface import Engine, Interrupted
from willviz.why.probe_cache import ProbeCache
from willviz.worker import protocol as m
from willviz.worker import saved_caches
from willviz.worker.fingerprint import fingerprint_of
from willviz.worker.jobs import Cancelled, sparingly
from willviz.worker.process import ParentLine, as_refusal

_WORTH_FINISHING = 256  # tokens left to prime with, when a turn is waiting


class EngineLoop:
    def __init__(self, line: ParentLine, engine: Engine) -> None:
        self._line, self._engine = line, engine
        self._work: SimpleQueue[m.Request] = SimpleQueue()
        self._counting: SimpleQueue[m.Request] = SimpleQueue()
        self._counters = ThreadPoolExecutor()
        self._probes: list[m.Request] = []  # the first may be running
        self._wanted: set[int | None] = set()  # the requests that are neither done nor cancelled
        self._latest: m.Order | None = None  # of those that decide what the cache is to hold
        self._probe_cache = ProbeCache(engine, self._probe_must_stop, self._make_way)

    def run(self) -> None:
        Thread(target=self._listen, daemon=True).start()
        Thread(target=self._count, daemon=True).start()
        while True:
            if self._probes and self._work.empty():
                self._answer(self._probes[0])
                del self._probes[0]
            else:
                self._take(self._work.get())

    def _listen(self) -> None:
        while True:
            match message := self._line.inbox.get():
                case m.Cancel(id):
                    self._wanted.discard(id)
                case m.Request(id, order):
                    self._wanted.add(id)
                    if isinstance(order, m.Ask | m.Wipe | m.Prime):
                        self._latest = order
                    is_quick = isinstance(order, m.Count | m.Fit)
                    (self._counting if is_quick else self._work).put(message)

    def _count(self) -> None:
        while True:
            self._answer(self._counting.get())

    def _take(self, request: m.Request) -> None:
        if isinstance(request.order, m.Investigate):
            self._probes.append(request)
        else:
            self._answer(request)

    def _probe_must_stop(self) -> bool:
        return not self._work.empty() or self._probes[0].id not in self._wanted

    def _make_way(self) -> None:
        while not self._work.empty():
            self._take(self._work.get())
        if self._probes[0].id not in self._wanted:
            raise Cancelled

    def _answer(self, request: m.Request) -> None:
        def send(value: object) -> None:
            self._line.send(m.News(request.id, value))

        def stopped() -> bool:
            return request.id is not None and request.id not in self._wanted

        refusal = None
        try:
            for value in () if stopped() else self._news(request.order, send, stopped):
                send(value)
        except (Cancelled, Interrupted):
            pass
        except Exception as error:
            refusal = as_refusal(error)
        self._wanted.discard(request.id)
        self._line.send(m.Done(request.id, refusal))
        if isinstance(order := request.order, m.Prime):
            self._prime(order)

    def _news(
        self, order: m.Order, send: Callable[[object], None], stopped: Callable[[], bool]
    ) -> Iterator[object]:
        engine = self._engine
        match order:
            case m.Ask():
                yield from self._emptying_on_failure(self._turn(order, send, stopped))
            case m.ReadAhead(call):
                yield from self._emptying_on_failure(read_ahead(engine, call, stopped))
            case m.Fit(turn):
                yield build_prompt(engine, turn)
            case m.Count():
                yield self._counted(order)
            case m.TakeFingerprint():
                yield fingerprint_of(engine.file, stopped, send)
            case m.Investigate(probe=probe):
                if probe:
                    from willviz.why.investigate import run_probe  # a short `ask` does without

                    yield from run_probe(self._probe_cache, probe)
                else:
                    self._probe_cache.clear_shelf()
            case m.Conduct():
                yield from self._conduct(order, send, stopped)
            case m.Wipe():
                engine.keep(0)
            case m.SaveCache(folder):
                saved_caches.save(engine, folder)

    def _counted(self, order: m.Count) -> m.Counted:
        """Most of the time is llama.cpp's, which lets other threads run."""
        tokenize, each = self._engine.template.tokenize_blocks, self._counters.map
        parts = measure(tokenize, order.blocks, order.day, each if order.on_all_cores else map)
        return m.Counted(measure_frame(tokenize, order.day), tuple(parts))

    def _turn(
        self, ask: m.Ask, send: Callable[[object], None], stopped: Callable[[], bool]
    ) -> Iterator[object]:
        def remember(note: str) -> None:
            if ask.saves_notes:
                toolbox.save_note(note)
            else:
                send(m.Remembered(note))

        events = take_turn(self._engine, ask.turn, stopped, remember)
        if ask.takes_over and ask.turn.settings.cache == "reuse":
            prompt = build_prompt(self._engine, ask.turn)
            events = self._probe_cache.handed_over(() if prompt.summary_due else prompt.ids, events)
        return events

    def _emptying_on_failure(self, events: Iterator[object]) -> Iterator[object]:
        """Once a call that had begun fails, the session can't tell what the cache holds."""
        began = False
        try:
            for event in events:
                began = True
                yield event
        except Exception:
            if began:
                self._engine.keep(0)
            raise

    def _conduct(
        self, order: m.Conduct, send: Callable[[object], None], stopped: Callable[[], bool]
    ) -> Iterator[object]:
        def tell(send: Callable[[object], None], doing: str) -> None:
            if stopped():
                raise Cancelled
            send(doing)

        engine, usual = self._engine, self._engine.interrupt
        engine.keep(0)
        engine.interrupt = stopped
        try:
            yield from order.work(engine, partial(tell, sparingly(send)))
        finally:
            engine.interrupt = usual
            engine.keep(0)

    def _prime(self, order: m.Prime) -> None:
        def give_up(left: int) -> bool:
            if isinstance(self._latest, m.Ask):
                return left > _WORTH_FINISHING
            return self._latest is not order

        try:
            saved_caches.prime(self._engine, order.ids, order.folder, give_up)
        except Exception as error:  # the next turn reads whatever the cache lacks
            as_refusal(error)
