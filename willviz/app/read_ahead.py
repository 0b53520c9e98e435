"""While a message is typed, all that comes before it is known, and can be read already."""

from willviz.app.state import State
from willviz.app.view.resolve import resolve
from willviz.core.calls import Call
from willviz.core.prompt.prompt import shared_start

_WORTH_IT = 256  # tokens; a shorter wait is better spent watching the cache fill


def foreseen(state: State) -> Call | None:
    """The call that Send would make now, if its start may be read ahead."""
    engine, info = state.engine, state.engine.info
    if not (state.reads_ahead and state.draft.strip() and state.cursor.ahead) or state.live:
        return None
    wiped = engine.wipes and engine.last is None  # the user wants to see it read everything
    # Only a plain cache can be wound back if the template writes the message otherwise.
    if wiped or state.settings.cache != "reuse" or not (info and info.shape) or info.recorded:
        return None
    moment = resolve(state)
    counted = state.counted_by == info and all(p.ids or p.note for _, p in moment.prompt.stack)
    if moment.turn is not None or moment.too_long or moment.prompt.summary_due or not counted:
        return None
    return Call(info, state.settings, moment.prompt)


def worth_reading(state: State, ids: tuple[int, ...]) -> bool:
    last = state.engine.last
    held = last.ids[: min(state.engine.cells, last.cache.plain)] if last else ()
    return len(ids) - shared_start(held, ids) >= _WORTH_IT
