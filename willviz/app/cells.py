"""The KV cache at a moment: what llama.cpp holds now, or held then."""

from dataclasses import dataclass, replace

from willviz.app.moment import Moment
from willviz.core.calls import CacheUse, Call
from willviz.core.model import ModelInfo
from willviz.core.prompt import shared_start


@dataclass(frozen=True)
class Cells:
    call: Call | None  # whose tokens fill them
    use: CacheUse
    capacity: int
    model: ModelInfo | None
    past: bool = False  # from a call's record, not from the engine
    discarded: bool = False  # the call used these cells, and then emptied them
    reusable: int | None = None  # by the prompt in view, if that hasn't been sent

    @property
    def held(self) -> int:
        return 0 if self.discarded else self.use.cells


def cells_at(moment: Moment) -> Cells:
    state, call = moment.state, moment.call
    engine = state.engine
    if moment.in_the_past or (
        call and moment.recorded and engine.last is None and not engine.wipes
    ):
        if call is None:
            return Cells(None, CacheUse(), state.ceiling, moment.model, past=True)
        use = call.cache
        kept = min(use.cells, call.prompt.tokens + moment.written)
        reused = min(use.reused, kept)
        computed = min(use.computed, kept - reused)
        use = CacheUse(reused, computed, kept - reused - computed)
        return Cells(call, use, max(state.ceiling, call.cache.cells), call.model, past=True)
    last = engine.last
    cells = Cells(last, last.cache if last else CacheUse(), state.ceiling, engine.info)
    cells = replace(cells, discarded=last is not None and not engine.cells)
    if call is None and engine.info and not moment.too_long:
        held = last.ids[: engine.cells] if last and state.settings.cache == "reuse" else ()
        return replace(cells, reusable=shared_start(held, moment.prompt.ids[:-1]))
    return cells
