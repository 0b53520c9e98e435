"""KV cache: one cell for each position that the model has read."""

from PySide6.QtWidgets import QButtonGroup

from willviz.app.cells import Cells, cells_at
from willviz.app.choosing import SetCacheMode, WipeCache
from willviz.app.moment import Moment
from willviz.core.units import mebibytes
from willviz.ui.panes.cell_grid import CellGrid
from willviz.ui.panes.pane import Pane
from willviz.ui.widgets import Dispatch, Line, button, fill, row

_CAPTION = "Saved work on tokens already read. It saves only time."


class CachePane(Pane):
    def __init__(self, dispatch: Dispatch) -> None:
        super().__init__("KV cache", _CAPTION, dispatch)
        self.grid = CellGrid(dispatch)
        self.counts, self.shape = Line(tone=""), Line(size=11, mono=True)
        self.keep = button(
            "Keep prefix",
            lambda: dispatch(SetCacheMode("reuse")),
            "flat",
            "Keep the cells, and reuse those that match the start of the next prompt",
            check=True,
        )
        self.discard = button(
            "Discard",
            lambda: dispatch(SetCacheMode("discard")),
            "flat",
            "Empty the cache after each request, so that every call reads everything",
            check=True,
        )
        group = QButtonGroup(self)
        group.addButton(self.keep)
        group.addButton(self.discard)
        self.wipe = button("Wipe", lambda: dispatch(WipeCache()), "small", "Empty the cache now")
        self.body.addWidget(self.grid, 1)
        self.body.setSpacing(2)
        self.timing = Line(size=11)
        fill(
            self.body,
            self.counts,
            self.shape,
            row(self.timing, self.keep, self.discard, self.wipe, spacing=2),
        )

    def show_moment(self, moment: Moment) -> None:
        cells, state = cells_at(moment), moment.state
        (self.keep if state.settings.cache == "reuse" else self.discard).setChecked(True)
        self.wipe.setEnabled(state.engine.cells > 0)
        if not self.changed(cells, moment.prompt, state.cursor):
            return
        self.grid.show_cells(cells, moment)
        model, call = cells.model, cells.call
        shape = model.shape if model else None
        size = f" · {mebibytes(cells.held * shape.bytes_per_token)}" if shape else ""
        then = "as it was: " if cells.past else ""
        self.summary.say(f"{then}{cells.held:,} of {cells.capacity:,} cells{size}" if model else "")
        self.counts.say(*_counts(cells, moment))
        if shape:
            self.shape.say(shape.formula(cells.held))
        else:
            self.shape.say("Shape and bytes can't be shown for this model." if model else "")
        other = call and moment.call and call.prompt is not moment.call.prompt
        caption = "These cells are from the latest call, not this one." if other else _CAPTION
        self.caption.say(model.cache_note if model and model.cache_note else caption)
        timed = call and call.read_seconds and cells.reusable is None
        self.timing.say(f"read in {call.read_seconds:.2f} s" if call and timed else "")


def _counts(cells: Cells, moment: Moment) -> tuple[str, str]:
    use = cells.use
    if cells.reusable is not None and cells.held:
        stale = cells.held - cells.reusable
        text = f"Would reuse {cells.reusable:,} and read {moment.prompt.tokens - cells.reusable:,}"
        return (f"{text}; {stale:,} stale (grey)", "cut") if stale else (text, "")
    if cells.discarded:
        return f"Discarded after the call, which used {use.cells:,} cells", ""
    if cells.call is None:
        return "No call was made for this turn" if cells.past else "Empty", "muted"
    return (
        f"{use.reused:,} reused (pale) · {use.computed:,} computed"
        f" · {use.generated:,} generated (ringed)",
        "",
    )
