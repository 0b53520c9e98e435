"""KV cache: one cell for each position that the model has read."""

from collections import defaultdict
from math import sqrt

from willviz.app.panes import cache
from willviz.app.view.cache_cells import cells_at
from willviz.app.view.display_state import DisplayState
from willviz.app.why import fact_positions
from willviz.exports.web.markup import Html, join, tag
from willviz.exports.web.panes.parts import caption, head


def cache_pane(display: DisplayState) -> Html:
    cells = cells_at(display)
    capacity, call = cache.zoomed(cells), cells.call
    columns = round(sqrt(2 * capacity))
    runs = defaultdict(list, {"empty": [range(capacity)]})
    for run, role, making in cache.runs(cells):
        runs[f"{role}.{making}"].append(run)
    for making in ("shifted", "generated"):
        runs[f"dot.{making}"] = [run for run, _, how in cache.runs(cells) if how == making]
    runs["stale"] = list(cells.stale)
    copies = fact_positions.positions(call.prompt, call, display.state.why.fact) if call else []
    runs["fact"] = [range(at, at + 1) for at in copies if at < cells.held]
    drawn = ((style, _path(each, columns)) for style, each in runs.items())
    counts, tone = cache.counts(cells, display)
    grid = tag(
        "svg.cells",
        *(tag(f"path.{style}", d=path) for style, path in drawn if path),
        viewBox=f"0 -.5 {columns} {-(-capacity // columns)}",
        preserveAspectRatio="xMinYMin",
        height=0,  # until the style gives it one
        role="img",
        aria_label=counts,
    )
    return join(
        head(cache.TITLE(), cache.size(cells, False)),
        grid,
        caption(*cache.caption(cells, display)),
        caption(" · ".join(filter(None, [counts, cache.cost(cells) if cells.held else ""])), tone),
    )


def _path(runs: list[range], columns: int) -> str:
    """A line through each row of cells. The style's dashes cut it into squares."""
    lines = (line for run in runs for line in cache.lines(run, columns))
    return "".join(f"M{first} {row}h{count}" for row, first, count in lines)
