"""KV cache: one cell for each position that the model has read."""

from functools import partial

from PySide6.QtWidgets import QButtonGroup, QVBoxLayout

from willviz.app.actions.options import SetCacheMode, WipeCache
from willviz.app.view.cache_cells import Cells, cells_at
from willviz.app.view.display_state import DisplayState
from willviz.core.settings import CacheMode
from willviz.core.units import duration, mebibytes, plural
from willviz.ui.panes.cache.cell_grid import CellGrid
from willviz.ui.panes.pane import Pane, PaneContext
from willviz.ui.widgets.controls import Line, Text, button, fill, row
from willviz.ui.widgets.tucked import Tucked

_CAPTION = "Each cell saves the work on one token, so that it needn't be read again."
_MODES: dict[CacheMode, tuple[str, str]] = {
    "reuse": (
        "Keep prefix",
        "Keep the cells, and reuse those that match the start of the next prompt",
    ),
    "shift": (
        "Shift",
        "Cut the cells of dropped turns out, and slide the rest down. Much faster than reading"
        " again, but a different computation: the cells that stay have seen the dropped text",
    ),
    "discard": (
        "Discard",
        "Empty the cache after each request, so that every call reads everything",
    ),
}


class CachePane(Pane):
    def __init__(self, context: PaneContext) -> None:
        dispatch = context.dispatch
        super().__init__("KV cache", _CAPTION, dispatch)
        self.grid = CellGrid(dispatch)
        self.counts, self.shape = Text(size=12), Line(size=11, mono=True)
        self._modes = {
            mode: button(name, partial(dispatch, SetCacheMode(mode)), "flat", tip, check=True)
            for mode, (name, tip) in _MODES.items()
        }
        self.keep, self.shift, self.discard = self._modes.values()
        group = QButtonGroup(self)
        for each in self._modes.values():
            group.addButton(each)
        self.wipe = button("Wipe", lambda: dispatch(WipeCache()), "small", "Empty the cache now")
        self.targets = {"wipe_button": self.wipe}
        self.body.addWidget(self.grid, 1)
        self.timing = Line(size=11)
        self._controls = Tucked(row(None, *self._modes.values(), self.wipe, spacing=2))
        figures = QVBoxLayout()
        figures.setContentsMargins(0, 0, 0, 0)
        figures.setSpacing(2)
        fill(figures, self.counts, self.shape, self.timing)
        self._figures = Tucked(figures)
        self.end_with_caption()
        fill(self.body, self._figures, self._controls)

    def show_display(self, display: DisplayState) -> None:
        cells, state = cells_at(display), display.state
        self._modes[state.settings.cache].setChecked(True)
        self.wipe.setEnabled(state.engine.cells > 0)
        self._controls.set_opened(state.details)
        self._figures.set_opened(state.details or self.featured)
        self.shape.setVisible(state.details)
        options = (state.cursor, state.why.fact, state.settings.cache, state.details)
        if not self.changed(cells, display.prompt, options):
            return
        self.grid.show_cells(cells, display)
        model, call = cells.model, cells.call
        shape = model.shape if model else None
        size = mebibytes(cells.held * shape.bytes_per_token) if shape else ""
        then = "as it was: " if cells.past else ""
        held = f"{cells.held:,} of {cells.capacity:,} cells"
        held = held if state.details else plural(cells.held, "cell")
        self.summary.say(f"{then}{held}" if model else "")
        self.counts.say(*_counts(cells, display))
        if shape:
            self.shape.say(shape.formula(cells.held))
        else:
            self.shape.say("Shape and bytes can't be shown for this model." if model else "")
        self.caption.say(*_caption(cells, display))
        timed = call and call.read_seconds and cells.reusable is None
        seconds = f"read in {duration(call.read_seconds)}" if call and timed else ""
        self.timing.say(" · ".join(filter(None, [size, seconds])))


def _caption(cells: Cells, display: DisplayState) -> tuple[str, str]:
    model, call = cells.model, cells.call
    if cells.ahead:
        return f"{cells.use.computed:,} cells were read ahead, while you typed.", "muted"
    if cells.use.shifted:
        return "A different computation: shifted cells saw the cut text.", "cut"
    if cells.use.cannot_shift:
        return "This model can't shift its cells, so it read them again.", "cut"
    if model and model.cache_note:
        return model.cache_note, "muted"
    if call and display.call and call.prompt is not display.call.prompt:
        return "These cells are from the latest call, not this one.", "muted"
    if display.state.settings.cache == "shift" and not cells.past:
        return "When a turn is dropped, its cells are cut out in place.", "muted"
    return _what_happened(cells, display), "muted"


def _what_happened(cells: Cells, display: DisplayState) -> str:
    use, call, reusable = cells.use, cells.call, cells.reusable
    if reusable is not None and cells.held:
        if reusable < cells.held and display.dropped:
            return f"The cut changes the start, so only {plural(reusable, 'cell')} can be reused."
        return f"The next call can reuse {plural(reusable, 'cell')}, which saves only time."
    if cells.discarded:
        return "The cells were thrown away after the call, and no reply will change."
    if call is None:
        return "No call was made for this turn." if cells.past else _CAPTION
    if call.reading:
        return "The model is reading the prompt, and fills a cell for each token."
    if not use.reused:
        return f"The model read all {plural(use.computed, 'token')}, and saved its work on each."
    reused = plural(use.reused, "cell")
    if display.dropped and use.reused < use.computed:
        return f"The cut changed the start, so only {reused} could be reused."
    return f"This call reused {reused} (faded), which saves only time."


def _counts(cells: Cells, display: DisplayState) -> tuple[str, str]:
    use = cells.use
    if cells.reusable is not None and cells.held:
        stale = cells.held - cells.reusable
        moved = cells.reusable - cells.gaps[0].start if cells.gaps else 0
        text = f"Would reuse {cells.reusable - moved:,}" + f", shift {moved:,}" * bool(moved)
        text += f" and read {display.prompt.tokens - cells.reusable:,}"
        return (f"{text}; {stale:,} stale (grey)", "cut") if stale else (text, "")
    if cells.discarded:
        return f"Discarded after the call, which used {use.cells:,} cells", ""
    if cells.call is None:
        return "No call was made for this turn" if cells.past else "Empty", "muted"
    fresh = f"{use.computed:,} computed · {use.generated:,} generated"
    if use.shifted:
        kept = use.reused - use.shifted
        return f"{kept:,} reused · {use.shifted:,} shifted (dotted) · {fresh}", ""
    return f"{use.reused:,} reused (faded) · {fresh} (ringed)", ""
