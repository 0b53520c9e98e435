"""The engine's loop. One thread runs the model, one listens, and one measures."""

from queue import SimpleQueue
from threading import Thread

from willviz.chat.measuring import measure, measure_frame
from willviz.chat.turn import take_turn
from willviz.core.findings import Failed
from willviz.engine.interface import Engine
from willviz.worker import messages as m
from willviz.worker.background import Unwanted, run_probe
from willviz.worker.child import Line, as_refusal


class Server:
    def __init__(self, line: Line, engine: Engine) -> None:
        self._line, self._engine = line, engine
        self._work: SimpleQueue[m.Ask | m.Wipe | m.Investigate] = SimpleQueue()
        self._measuring: SimpleQueue[m.Measure] = SimpleQueue()
        self._wanted: int | None = None
        self._next_probe: m.Investigate | None = None

    def run(self) -> None:
        Thread(target=self._listen, daemon=True).start()
        Thread(target=self._measure, daemon=True).start()
        while True:
            if self._next_probe and self._work.empty():
                order, self._next_probe = self._next_probe, None
                self._investigate(order)
            else:
                self._do(self._work.get())

    def _do(self, work: m.Ask | m.Wipe | m.Investigate) -> None:
        if isinstance(work, m.Investigate):
            self._next_probe = work
        elif isinstance(work, m.Wipe):
            self._wipe()
        elif work.request == self._wanted:
            self._answer(work)

    def _make_way(self) -> None:
        while not self._work.empty():
            self._do(self._work.get())
        if self._next_probe:
            raise Unwanted

    def _investigate(self, order: m.Investigate) -> None:
        if order.probe is None:
            return
        try:
            for finding in run_probe(
                self._engine, order.probe, lambda: not self._work.empty(), self._make_way
            ):
                self._line.send(m.Found(order.key, finding))
        except Unwanted:
            pass
        except Exception as error:
            self._line.send(m.Found(order.key, Failed(str(as_refusal(error)))))

    def _listen(self) -> None:
        while True:
            match message := self._line.inbox.get():
                case m.Ask():
                    self._wanted = message.request
                    self._work.put(message)
                case m.Halt():
                    self._wanted = None
                case m.Wipe() | m.Investigate():
                    self._work.put(message)
                case m.Measure():
                    self._measuring.put(message)

    def _measure(self) -> None:
        template = self._engine.template
        while True:
            order = self._measuring.get()
            try:
                parts = tuple(measure(template, order.blocks, order.day))
                self._line.send(
                    m.Measured(measure_frame(template, order.day), parts, order.purpose)
                )
            except Exception as error:
                self._line.send(m.Refused(None, as_refusal(error)))

    def _answer(self, ask: m.Ask) -> None:
        began = False
        try:
            for event in take_turn(self._engine, ask.question, lambda: self._wanted != ask.request):
                began = True
                self._line.send(m.Happened(ask.request, event))
        except Exception as error:
            self._line.send(m.Refused(ask.request, as_refusal(error)))
            if began:
                self._wipe()  # the window can no longer tell what the cache holds

    def _wipe(self) -> None:
        self._engine.keep(0)
        self._line.send(m.Wiped())
