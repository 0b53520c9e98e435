"""Read-ahead (prefill): fills the KV cache with the prompt's start while the user types."""

from willviz.app.state import State
from willviz.app.view.resolve import resolve
from willviz.core.calls import Call
from willviz.core.prompt.prompt import shared_start

_WORTH_IT = 256  # tokens; a shorter wait is better spent watching the cache fill


def call_to_read_ahead(state: State) -> Call | None:
    """The call that Send would make now, if its start may be read ahead."""
    engine, info = state.engine, state.engine.info
    if not (state.reads_ahead and state.draft.strip() and state.cursor.ahead) or state.pending:
        return None
    wiped = engine.wipes and engine.last is None  # the user wants to see it read everything
    # Only a plain cache can be wound back if the template writes the message otherwise.
    if wiped or state.settings.cache != "reuse" or not (info and info.shape) or info.recorded:
        return None
    display = resolve(state)
    counted = state.counted_by == info and all(p.ids or p.note for _, p in display.prompt.stack)
    if display.turn is not None or display.too_long or display.prompt.summary_due or not counted:
        return None
    return Call(info, state.settings, display.prompt)


def worth_reading(state: State, ids: tuple[int, ...]) -> bool:
    last = state.engine.last
    cached_ids = last.ids[: min(state.engine.cells, last.cache.plain)] if last else ()
    return len(ids) - shared_start(cached_ids, ids) >= _WORTH_IT
