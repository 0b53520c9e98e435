"""The engine's process. One thread runs the model, one listens, and one measures."""

from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from queue import SimpleQueue
from threading import Thread

from willviz.chat.measuring import measure, measure_frame
from willviz.chat.turn import take_turn
from willviz.engine.interface import Engine
from willviz.storage.models import catalog
from willviz.worker import messages as m
from willviz.worker.child import Line, as_refusal

Opener = Callable[[m.Setup], AbstractContextManager[Engine]]


def open_llama(setup: m.Setup) -> AbstractContextManager[Engine]:
    path = catalog.locate(setup.model)
    from willviz.engine import llama  # loads llama.cpp, so only in the child

    return llama.load(path, setup.context, setup.template, setup.gpu)


def serve(line: Line, opener: Opener, setup: m.Setup) -> None:
    with ExitStack() as opened:
        try:
            engine = opened.enter_context(opener(setup))
        except Exception as error:
            line.send(m.LoadFailed(as_refusal(error)))
            return
        line.send(m.Loaded(engine.info, engine.context))
        _Server(line, engine).run()


class _Server:
    def __init__(self, line: Line, engine: Engine) -> None:
        self._line, self._engine = line, engine
        self._work: SimpleQueue[m.Ask | m.Wipe] = SimpleQueue()
        self._measuring: SimpleQueue[m.Measure] = SimpleQueue()
        self._wanted: int | None = None

    def run(self) -> None:
        Thread(target=self._listen, daemon=True).start()
        Thread(target=self._measure, daemon=True).start()
        while True:
            work = self._work.get()
            if isinstance(work, m.Wipe):
                self._wipe()
            elif work.request == self._wanted:
                self._answer(work)

    def _listen(self) -> None:
        while True:
            match message := self._line.inbox.get():
                case m.Ask():
                    self._wanted = message.request
                    self._work.put(message)
                case m.Halt():
                    self._wanted = None
                case m.Wipe():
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
