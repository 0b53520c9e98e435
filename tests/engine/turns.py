"""Runs turns, checking the cache at every event."""

from willviz.chat.turn import take_turn
from willviz.core.calls import Ended, advance
from willviz.core.request import TurnRequest
from willviz.core.settings import Settings


def run(engine, history, /, *, stop_after=None, inherited=(), forced=None, **settings):
    """The finished call. Stop is pressed once `stop_after` events have arrived."""
    settings = Settings(**{"budget": engine.context, "reserve": 8, "max_tokens": 4} | settings)
    question = TurnRequest(tuple(history), settings, inherited=inherited, forced=forced)
    call, events = None, []
    for event in take_turn(engine, question, lambda: len(events) >= (stop_after or 10**9)):
        events.append(event)
        call = advance(call, event)
        discarded = isinstance(event, Ended) and settings.cache == "discard"
        assert tuple(engine.cached_ids) == call.ids[: 0 if discarded else call.cache.cells]
        assert getattr(engine, "cells", len(engine.cached_ids)) == len(engine.cached_ids)
        assert len(call.ids) <= settings.budget
    assert call.stop
    return call
