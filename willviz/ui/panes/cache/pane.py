"""KV cache: one cell for each position that the model has read."""

from functools import partial

from PySide6.QtWidgets import QButtonGroup

from willviz.app.actions.options import SetCacheMode, WipeCache
from willviz.app.panes import cache
from willviz.app.view.cache_cells import cells_at
from willviz.app.view.display_state import DisplayState
from willviz.core.language import Later, tr, tr_as
from willviz.core.settings import CacheMode
from willviz.ui.panes.cache.cell_grid import CellGrid
from willviz.ui.panes.pane import Pane, PaneContext
from willviz.ui.widgets.controls import Line, Stretch, Text, button, column, fill, row
from willviz.ui.widgets.tucked import Tucked

_MODES: dict[CacheMode, tuple[Later, Later]] = {
    "reuse": (
        Later("Keep prefix", "what to do with the cache"),
        Later("Keep the cells, and reuse those that match the start of the next prompt"),
    ),
    "shift": (
        Later("Shift", "what to do with the cache"),
        Later(
            "Cut the cells of dropped turns out, and slide the rest down. Much faster than reading"
            " again, but a different computation: the cells that stay have seen the dropped text"
        ),
    ),
    "discard": (
        Later("Discard", "what to do with the cache"),
        Later("Empty the cache after each request, so that every call reads everything"),
    ),
}


class CachePane(Pane):
    defines = ("KV cache", "Cell")

    def __init__(self, context: PaneContext) -> None:
        dispatch = context.dispatch
        super().__init__(cache.TITLE(), cache.CAPTION(), dispatch)
        self.grid = CellGrid(dispatch)
        self.counts, self.shape = Text(size=12), Line(size=11, mono=True)
        self._modes = {
            mode: button(name(), partial(dispatch, SetCacheMode(mode)), "flat", tip(), check=True)
            for mode, (name, tip) in _MODES.items()
        }
        self.keep, self.shift, self.discard = self._modes.values()
        group = QButtonGroup(self)
        for each in self._modes.values():
            group.addButton(each)
        self.wipe = button(
            tr_as("what to do with the cache", "Wipe"),
            lambda: dispatch(WipeCache()),
            "small",
            tr("Empty the cache now"),
        )
        self.targets = {"wipe_button": self.wipe}
        self.timing = Line(size=11)
        self._controls = Tucked(row(None, *self._modes.values(), self.wipe, spacing=2))
        self._figures = Tucked(column(self.counts, self.shape, self.timing, spacing=2))
        fill(self.body, Stretch(self.grid), self.second_line, self._figures, self._controls)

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
        model = cells.model
        shape = model.shape if model else None
        self.summary.say(cache.size(cells, state.details))
        self.counts.say(*cache.counts(cells, display))
        if shape:
            self.shape.say(shape.formula(cells.held))
        else:
            self.shape.say(tr("Shape and bytes can't be shown for this model.") if model else "")
        self.caption.say(*cache.caption(cells, display))
        self.timing.say(cache.cost(cells))
