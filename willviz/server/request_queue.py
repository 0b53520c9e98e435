"""Answers requests one at a time, in the order in which they came, and logs each."""

import asyncio
from collections.abc import Callable
from dataclasses import replace

from willviz.core.calls import Call
from willviz.core.request import TurnRequest
from willviz.server.changes import prefix_break
from willviz.server.config import LONGEST_QUEUE
from willviz.server.engine_link import EngineLink
from willviz.server.errors import ApiError
from willviz.server.reply import reply_of
from willviz.server.request_body import ClientRequest
from willviz.server.request_log import Entry, RequestLog


class RequestQueue:
    def __init__(self, engine: EngineLink, observe: Callable[[RequestLog], None]) -> None:
        self.engine, self._observe = engine, observe
        self.log = RequestLog()
        self.turn = asyncio.Lock()  # whoever holds it has the engine
        self.length = 0

    async def answer(self, request: ClientRequest, progress: Callable[[Entry], None]) -> None:
        """Passes on the request's entry after each event of its call, or raises ApiError."""
        if self.length >= LONGEST_QUEUE:
            raise ApiError(429, "queue_full", f"{LONGEST_QUEUE} requests are already waiting.")
        self.length += 1
        try:
            async with self.turn:
                await self._answer(request, progress)
        finally:
            self.length -= 1

    async def _answer(self, request: ClientRequest, progress: Callable[[Entry], None]) -> None:
        entry = self.log.entry_for(request)
        earlier = self.log.earlier_call(entry)

        def advanced(call: Call) -> None:
            nonlocal entry
            if earlier and not entry.call:
                entry = replace(entry, prefix_break=prefix_break(earlier, call))
            entry = replace(entry, call=call, reply=reply_of(call, request.rules, loaded.calls))
            self._record(entry)
            progress(entry)

        try:
            loaded = await self.engine.load()
            await self.engine.answer(TurnRequest(entry.history, request.settings), advanced)
        except (ApiError, asyncio.CancelledError) as error:
            call = entry.call and replace(entry.call, stop="stopped")
            problem = str(error) or "The connection closed before the reply was finished."
            self._record(replace(entry, call=call, problem=problem))
            raise

    def _record(self, entry: Entry) -> None:
        self.log = self.log.including(entry)
        self._observe(self.log)
