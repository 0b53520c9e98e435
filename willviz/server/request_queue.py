"""Answers requests one at a time, in the order in which they came, and logs each."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from willviz.core.calls import Event, advance
from willviz.core.errors import Refusal
from willviz.core.prompt.extras import ExtraInputs
from willviz.core.prompt.fitter import TooLong
from willviz.core.request import TurnRequest
from willviz.server.cache_record import CacheRecord
from willviz.server.changes import prefix_break
from willviz.server.client_request import ClientRequest
from willviz.server.config import LONGEST_QUEUE
from willviz.server.entry import Entry, with_room
from willviz.server.errors import CLOSED, QUEUE_FULL, ApiError, Overflowed, invalid
from willviz.server.reply import reply_of
from willviz.server.request_log import RequestLog, TurnedAway
from willviz.session.engine_state import EngineState
from willviz.session.operation import Crashed, Operation
from willviz.session.session import Session
from willviz.worker.protocol import Ask, Setup


class QueueFull(ApiError):
    """The one failure of `answer` that has no entry in the log."""


class RequestQueue:
    def __init__(
        self, session: Session, setup: Setup, observe: Callable[[RequestLog], None]
    ) -> None:
        self.session, self._observe = session, observe
        self.setup = setup  # a new one holds from the next request
        self.start = ""  # every reply's first words, which only the benchmark sets
        self.log = RequestLog()
        self.turn = asyncio.Lock()  # whoever holds it has the engine
        self.length = 0
        self._cache = CacheRecord()

    async def answer(self, request: ClientRequest, progress: Callable[[Entry], None]) -> None:
        """Passes on the request's entry after each event of its call, or raises ApiError."""
        if self.length >= LONGEST_QUEUE:
            raise QueueFull(429, "queue_full", QUEUE_FULL(requests=LONGEST_QUEUE))
        self.length += 1
        try:
            async with self.turn:
                await self._answer(request, progress)
        finally:
            self.length -= 1

    async def load(self) -> EngineState:
        """An engine that has died is started again."""
        if refusal := await _end_of(self.session.ensure(self.setup)):
            raise ApiError(503, "model_unavailable", str(refusal))
        return self.session.engine

    async def _answer(self, request: ClientRequest, progress: Callable[[Entry], None]) -> None:
        entry = self.log.entry_for(request)
        request, earlier = entry.request, self.log.earlier_call(entry)

        def hear(event: Event) -> None:
            nonlocal entry
            call = advance(entry.call, event)
            if not entry.call:
                call = replace(call, settings=with_room(call.settings, call.prompt.tokens))
                broken = prefix_break(earlier, engine.last, call) if earlier else None
                entry = replace(entry, prefix_break=broken, read_alone=self._cache.note(call, plan))
            entry = replace(entry, call=call, reply=reply_of(call, request, engine.calls))
            self.record(entry)
            progress(entry)

        try:
            engine = await self.load()
            plan = self._cache.plan(self.log.read_alone(entry), engine.context)
            inputs = ExtraInputs(cuts={len(entry.history): entry.app_cut})
            turn = TurnRequest(
                entry.history, request.settings, extra_inputs=inputs, start=self.start, plan=plan
            )
            if request.start:
                turn = replace(turn, start=request.start, continues=True)
            match await _end_of(self.session.submit(Ask(turn), hear)):
                case TooLong() as too_long:
                    raise Overflowed(too_long.whole, turn.settings.reserve, turn.settings.budget)
                case Refusal() as refusal if entry.call:
                    raise ApiError(500, "engine_failed", str(refusal))
                case Refusal() as refusal:
                    raise invalid(str(refusal))
        except (ApiError, asyncio.CancelledError) as error:
            if entry.running:  # a client may have its whole reply, and go, before the engine's Done
                call = entry.call and replace(entry.call, stop="stopped")
                problem = str(error) or CLOSED()
                self.record(replace(entry, call=call, problem=problem))
            raise

    def record(self, entry: Entry | TurnedAway) -> None:
        self.log = self.log.including(entry)
        self._observe(self.log)


async def _end_of(operation: Operation[Any]) -> Refusal | None:
    """Cancelling this stops the operation."""
    if operation.running:
        operation.ended = (ended := asyncio.get_running_loop().create_future()).set_result
        try:
            await asyncio.shield(ended)
        except asyncio.CancelledError:
            operation.cancel()
            raise
    if isinstance(operation.refusal, Crashed):
        problem = f"{operation.refusal} It starts again with the next request."
        raise ApiError(503, "engine_stopped", problem)
    return operation.refusal
