"""The words and the runs of cells of the cache pane."""

from collections.abc import Iterator
from itertools import pairwise

from willviz.app.panes.palette import role_of
from willviz.app.view.cache_cells import Cells
from willviz.app.view.display_state import DisplayState
from willviz.core.language import Later
from willviz.core.prompt.source import OPEN
from willviz.core.units import duration, mebibytes, plural

TITLE = Later("KV cache")
CAPTION = Later("Each cell saves the work on one token, so that it needn't be read again.")
_ZOOM_STEP = 512  # the simple view shows the cells in use, rounded up to this many
_MAKINGS = ("reused", "shifted", "computed", "generated")


def zoomed(cells: Cells) -> int:
    """How many cells the simple view draws."""
    reach = max(cells.held, cells.call.prompt.tokens if cells.call else 0)
    return min(cells.capacity, (reach // _ZOOM_STEP + 1) * _ZOOM_STEP)


def runs(cells: Cells) -> Iterator[tuple[range, str, str]]:
    """The cells in use, as runs with their block's role and how they were made."""
    call, use = cells.call, cells.use
    if call is None or cells.discarded:
        return
    ends = (0, use.reused - use.shifted, use.reused, use.reused + use.computed, use.cells)
    for source, start in call.prompt.starts.items():
        part = call.prompt.parts[source]
        stop = use.cells if source == OPEN else start + part.tokens
        for (first, last), making in zip(pairwise(ends), _MAKINGS, strict=True):
            if run := range(max(start, first), min(stop, last)):
                yield run, role_of(part.block), making


def lines(run: range, columns: int) -> Iterator[tuple[int, int, int]]:
    """Each line that a run lies on, with its first column there and how many cells."""
    for line in range(run.start // columns, -(-run.stop // columns)) if run else ():
        first = max(run.start, line * columns)
        yield line, first % columns, min(run.stop, (line + 1) * columns) - first


def size(cells: Cells, details: bool) -> str:
    held = f"{cells.held:,} of {cells.capacity:,} cells" if details else plural(cells.held, "cell")
    if not cells.model:
        return ""
    return f"as it was: {held}" if cells.past else held


def cost(cells: Cells) -> str:
    """The memory that the cells take, and how long they took to read."""
    shape, call = cells.model.shape if cells.model else None, cells.call
    memory = mebibytes(cells.held * shape.bytes_per_token) if shape else ""
    timed = call and call.read_seconds and not call.reading and cells.reusable is None
    seconds = f"read in {duration(call.read_seconds)}" if call and timed else ""
    return " · ".join(filter(None, [memory, seconds]))


def caption(cells: Cells, display: DisplayState) -> tuple[str, str]:
    model, call = cells.model, cells.call
    if cells.ahead:
        return f"{cells.use.computed:,} cells were read ahead, while you typed.", "muted"
    if cells.use.shifted:
        return "A different computation: shifted cells saw the dropped text.", "cut"
    if cells.use.cannot_shift:
        return "This model can't shift its cells, so it read them again.", "cut"
    if model and model.cache_note:
        return model.cache_note, "muted"
    if call and display.call and call.prompt is not display.call.prompt:
        return "These cells are from the latest call, not this one.", "muted"
    if call and cells.use.prepared and cells.reusable is None and not call.reading:
        tokens, took = plural(call.cache.computed, "token"), duration(call.read_seconds)
        return f"willviz prepared this answer early. Reading {tokens} took {took}.", "muted"
    if display.state.settings.cache == "shift" and not cells.past:
        return "When a turn is dropped, its cells are taken out and the rest slide down.", "muted"
    return _what_happened(cells, display), "muted"


def _what_happened(cells: Cells, display: DisplayState) -> str:
    use, call, reusable = cells.use, cells.call, cells.reusable
    if reusable is not None and cells.held:
        if reusable < cells.held and display.dropped:
            return f"Dropping changes the prompt, so only {plural(reusable, 'cell')} can be reused."
        return f"The next call can reuse {plural(reusable, 'cell')}, which saves only time."
    if cells.discarded:
        return "The cells were thrown away after the call, and no reply will change."
    if call is None:
        return "No call was made for this turn." if cells.past else CAPTION()
    if call.reading:
        return "The model is reading the prompt, and fills a cell for each token."
    if not use.reused:
        return f"The model read all {plural(use.computed, 'token')}, and saved its work on each."
    reused = plural(use.reused, "cell")
    if display.dropped and use.reused < use.computed:
        return f"Dropping changed the prompt, so only {reused} could be reused."
    return f"This call reused {reused} (faded), in place of reading those tokens again."


def counts(cells: Cells, display: DisplayState) -> tuple[str, str]:
    use = cells.use
    if cells.reusable is not None and cells.held:
        stale = cells.held - cells.reusable
        moved = cells.reusable - cells.gaps[0].start if cells.gaps else 0
        kept = cells.reusable - moved
        read = display.prompt.tokens - cells.reusable
        text = f"Would reuse {kept:,} and read {read:,}"
        if moved:
            text = f"Would reuse {kept:,}, shift {moved:,} and read {read:,}"
        return (f"{text}; {stale:,} stale (grey)", "cut") if stale else (text, "")
    if cells.discarded:
        return f"Discarded after the call, which used {use.cells:,} cells", ""
    if cells.call is None:
        return "No call was made for this turn" if cells.past else "Empty", "muted"
    fresh = f"{use.computed:,} read · {use.generated:,} written"
    if use.shifted:
        kept = use.reused - use.shifted
        return f"{kept:,} reused · {use.shifted:,} shifted (dotted) · {fresh}", ""
    return f"{use.reused:,} reused (faded) · {fresh} (ringed)", ""
