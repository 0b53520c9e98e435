"""While the user types, the model can read all of the prompt that comes before their message."""

from dataclasses import replace

from willviz.app.state import State
from willviz.app.view.resolve import resolve
from willviz.app.why.likely_cut import WORTH_WORKING_AHEAD
from willviz.core.calls import Call
from willviz.core.prompt.prompt import shared_start


def call_to_read_ahead(state: State) -> Call | None:
    """The call that Send would make now, if its start may be read (prefilled) while typing."""
    engine, info = state.engine, state.engine.info
    if not (state.works_ahead and state.draft.strip() and state.cursor.ahead):
        return None
    if state.pending or state.ahead_crashed:
        return None
    # Only a plain cache can be wound back if the template writes the message otherwise.
    if state.settings.cache != "reuse" or not (info and info.shape) or info.recorded:
        return None
    display = resolve(state)
    if display.prompt.tokens + state.settings.reserve > engine.context:  # a what-if
        return None
    counted = state.counted_by == info and all(p.ids or p.note for _, p in display.prompt.stack)
    if display.turn is not None or display.too_long or display.prompt.summary_due or not counted:
        return None
    budget = min(state.settings.budget, engine.context)
    return Call(info, replace(state.settings, budget=budget), display.prompt)


def is_worth_reading(state: State, ids: tuple[int, ...]) -> bool:
    last = state.engine.last
    cached_ids = last.ids[: min(state.engine.cells, last.cache.unshifted)] if last else ()
    return len(ids) - shared_start(cached_ids, ids) >= WORTH_WORKING_AHEAD
