"""The server's engine: the same process and messages as the window's, awaited with asyncio."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from itertools import count

from willviz.core.calls import Call, Ended, advance
from willviz.core.prompt.fitter import TooLong
from willviz.core.request import TurnRequest
from willviz.server.errors import ApiError, invalid, overflow
from willviz.worker import protocol as m
from willviz.worker.engine_start import Opener, open_llama, serve
from willviz.worker.process import Child, Died, Unsent


class EngineLink:
    """It takes one caller at a time. An engine that has died is started again for the next."""

    def __init__(self, setup: m.Setup, opener: Opener = open_llama) -> None:
        self.setup, self._opener = setup, opener
        self._child: Child | None = None
        self._running: m.Setup | None = None
        self._loaded: m.Loaded | None = None
        self._gpu = True
        self._inbox: asyncio.Queue[object] = asyncio.Queue()
        self._numbers = count(1)

    @property
    def pid(self) -> int | None:
        return self._child.pid if self._child else None

    def close(self) -> None:
        if self._child:
            self._child.close()
        self._child = self._running = self._loaded = None

    async def load(self) -> m.Loaded:
        while self._loaded and not self._inbox.empty():
            if isinstance(self._inbox.get_nowait(), Died):
                self.close()
        if self._running != self.setup:
            self.close()
            self._running, self._inbox = self.setup, asyncio.Queue()
            loop, inbox = asyncio.get_running_loop(), self._inbox

            def deliver(message: object) -> None:
                loop.call_soon_threadsafe(inbox.put_nowait, message)

            setup = replace(self.setup, gpu=self.setup.gpu and self._gpu)
            self._child = Child(serve, (self._opener, setup), deliver)
        while not self._loaded:
            match message := await self._receive():
                case m.Loaded():
                    self._loaded = message
                case m.LoadFailed(refusal):
                    self.close()
                    raise ApiError(503, "model_unavailable", str(refusal))
        return self._loaded

    async def answer(self, question: TurnRequest, progress: Callable[[Call], None]) -> None:
        """Passes on the call after each of its events. Cancelling this stops the engine."""
        assert self._child
        number, call = next(self._numbers), None
        self._child.send(m.Ask(number, question, saves_notes=False))
        try:
            while True:
                match await self._receive():
                    case m.Happened(request, event) if request == number:
                        progress(call := advance(call, event))
                        if isinstance(event, Ended):
                            return
                    case m.Refused(request, TooLong() as too_long) if request == number:
                        raise overflow(too_long, question.settings.reserve)
                    case m.Refused(request, refusal) if request == number and not call:
                        raise invalid(str(refusal))
                    case m.Refused(request, refusal) if request == number:
                        raise ApiError(500, "engine_failed", str(refusal))
                    case Unsent(_, refusal):
                        raise invalid(str(refusal))
        finally:
            if self._child:
                self._child.send(m.Halt())

    async def _receive(self) -> object:
        message = await self._inbox.get()
        if isinstance(message, Died):
            self.close()
            self._gpu = False  # an accelerator's driver is the likeliest cause
            problem = f"The engine stopped ({message}). It starts again with the next request."
            raise ApiError(503, "engine_stopped", problem)
        return message
