"""The KV cache for the turn in view: what llama.cpp holds now, or held at that turn."""

from dataclasses import dataclass, replace

from willviz.app.view.display_state import DisplayState
from willviz.core.calls import CacheUse, Call
from willviz.core.model import ModelInfo
from willviz.core.prompt.cache_shift import plan_shift
from willviz.core.prompt.prompt import shared_start


@dataclass(frozen=True)
class Cells:
    call: Call | None  # the call whose tokens fill the cells
    use: CacheUse
    capacity: int
    model: ModelInfo | None
    past: bool = False  # from a call's record, not from the engine
    discarded: bool = False  # the call used these cells, and then emptied them
    reusable: int | None = None  # how many cells the unsent prompt in view could reuse
    gaps: tuple[range, ...] = ()  # the cells that a shift would cut out for that prompt
    ahead: bool = False  # they were read while a message was typed

    @property
    def held(self) -> int:
        return 0 if self.discarded else self.use.cells

    @property
    def stale(self) -> tuple[range, ...]:
        """The cells that the prompt in view can't reuse."""
        if self.reusable is None:
            return ()
        return (*self.gaps, range(self.reusable + sum(map(len, self.gaps)), self.held))


def cells_at(display: DisplayState) -> Cells:
    state, call = display.state, display.call
    engine, last = state.engine, state.engine.last
    unused = engine.last is None and not engine.wiped
    served = call and call.settings.client and call is not engine.last  # by the server's engine
    prepared = call and call.cache.prepared and not engine.wiped
    prepared = prepared and not (last and call and last.prompt is call.prompt)
    if display.in_the_past or served or prepared or (call and display.recorded and unused):
        if call is None:
            return Cells(None, CacheUse(), state.runnable, display.model, past=True)
        use = call.cache
        kept = min(use.cells, call.prompt.tokens + display.written)
        reused = min(use.reused, kept)
        computed = min(use.computed, kept - reused)
        use = replace(use, reused=reused, computed=computed, generated=kept - reused - computed)
        return Cells(call, use, max(state.runnable, call.cache.cells), call.model, past=True)
    cells = Cells(last, last.cache if last else CacheUse(), state.runnable, engine.info)
    discarded = last is not None and not engine.cells and not engine.ahead
    cells = replace(cells, discarded=discarded, ahead=engine.ahead and last is not None)
    if call is None and engine.info and not display.too_long:
        mode, prompt = state.settings.cache, display.prompt
        ids = prompt.first_ids(max(0, min(prompt.tokens - 1, engine.cells)))
        held = last.ids[: engine.cells] if last and mode != "discard" else ()
        if mode == "shift" and engine.info.shape:
            gaps, reusable = plan_shift(held, cells.use.unshifted, display.prompt, ids)
            return replace(cells, reusable=reusable, gaps=gaps)
        return replace(cells, reusable=shared_start(held[: cells.use.unshifted], ids))
    return cells
