"""The words and the runs of cells of the cache pane."""

from collections.abc import Iterator
from itertools import pairwise

from willviz.app.panes.palette import role_of
from willviz.app.view.cache_cells import Cells
from willviz.app.view.display_state import DisplayState
from willviz.core import amounts, caveats
from willviz.core.language import Later, tr, tr_as, tr_count
from willviz.core.prompt.source import OPEN
from willviz.core.units import duration, mebibytes

TITLE = Later("KV cache")
CAPTION = Later("Each cell saves the work on one token, so that it needn't be read again.")
EMPTY = Later("Empty", "the cache is empty")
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


def counted(cells: int) -> str:
    return tr_count("{count:,} cell", "{count:,} cells", cells)


def size(cells: Cells, details: bool) -> str:
    if not cells.model:
        return ""
    held = counted(cells.held)
    if details:
        held = tr("{held:,} of {capacity:,} cells", held=cells.held, capacity=cells.capacity)
    return tr("as it was: {cells}", cells=held) if cells.past else held


def cost(cells: Cells) -> str:
    """The memory that the cells take, and how long they took to read."""
    shape, call = cells.model.shape if cells.model else None, cells.call
    memory = mebibytes(cells.held * shape.bytes_per_token) if shape else ""
    timed = call and call.read_seconds and not call.reading and cells.reusable is None
    seconds = tr("read in {time}", time=duration(call.read_seconds)) if call and timed else ""
    return " · ".join(filter(None, [memory, seconds]))


def caption(cells: Cells, display: DisplayState) -> tuple[str, str]:
    model, call = cells.model, cells.call
    if cells.ahead:
        return tr_count(
            "{count:,} cell was read ahead, while you typed.",
            "{count:,} cells were read ahead, while you typed.",
            cells.use.computed,
        ), "muted"
    if cells.use.shifted:
        return tr("A different computation: shifted cells saw the dropped text."), "cut"
    if cells.use.cannot_shift:
        return tr("This model can't shift its cells, so it read them again."), "cut"
    if model and model.cache_note:
        return caveats.shown(model.cache_note), "muted"
    if call and display.call and call.prompt is not display.call.prompt:
        return tr("These cells are from the latest call, not this one."), "muted"
    if call and cells.use.prepared and cells.reusable is None and not call.reading:
        return tr(
            "willviz prepared this answer early. Reading {tokens} took {time}.",
            tokens=amounts.tokens(call.cache.computed),
            time=duration(call.read_seconds),
        ), "muted"
    if display.state.settings.cache == "shift" and not cells.past:
        return tr(
            "When a turn is dropped, its cells are taken out and the rest slide down."
        ), "muted"
    return _what_happened(cells, display), "muted"


def _what_happened(cells: Cells, display: DisplayState) -> str:
    use, call, reusable = cells.use, cells.call, cells.reusable
    if reusable is not None and cells.held:
        if reusable < cells.held and display.dropped:
            return tr_count(
                "Dropping changes the prompt, so only {count:,} cell can be reused.",
                "Dropping changes the prompt, so only {count:,} cells can be reused.",
                reusable,
            )
        return tr(
            "The next call can reuse {cells}, which saves only time.", cells=counted(reusable)
        )
    if cells.discarded:
        return tr("The cells were thrown away after the call, and no reply will change.")
    if call is None:
        return tr("No call was made for this turn.") if cells.past else CAPTION()
    if call.reading:
        return tr("The model is reading the prompt, and fills a cell for each token.")
    if not use.reused:
        return tr_count(
            "The model read all {count:,} token, and saved its work on each.",
            "The model read all {count:,} tokens, and saved its work on each.",
            use.computed,
        )
    if display.dropped and use.reused < use.computed:
        return tr_count(
            "Dropping changed the prompt, so only {count:,} cell could be reused.",
            "Dropping changed the prompt, so only {count:,} cells could be reused.",
            use.reused,
        )
    return tr_count(
        "This call reused {count:,} cell (faded), in place of reading that token again.",
        "This call reused {count:,} cells (faded), in place of reading those tokens again.",
        use.reused,
    )


def counts(cells: Cells, display: DisplayState) -> tuple[str, str]:
    use = cells.use
    if cells.reusable is not None and cells.held:
        stale = cells.held - cells.reusable
        moved = cells.reusable - cells.gaps[0].start if cells.gaps else 0
        kept = cells.reusable - moved
        read = display.prompt.tokens - cells.reusable
        text = tr_as("cells", "Would reuse {kept:,} and read {read:,}", kept=kept, read=read)
        if moved:
            text = tr_as(
                "cells",
                "Would reuse {kept:,}, shift {moved:,} and read {read:,}",
                kept=kept,
                moved=moved,
                read=read,
            )
        if stale:
            return tr_as(
                "cells",
                "{what_it_would_do}; {stale:,} stale (grey)",
                what_it_would_do=text,
                stale=stale,
            ), "cut"
        return text, ""
    if cells.discarded:
        return tr("Discarded after the call, which used {cells}", cells=counted(use.cells)), ""
    if cells.call is None:
        return tr("No call was made for this turn") if cells.past else EMPTY(), "muted"
    fresh = {"read": use.computed, "written": use.generated}
    if use.shifted:
        return tr_as(
            "cells",
            "{kept:,} reused · {moved:,} shifted (dotted) · {read:,} read · {written:,} written",
            kept=use.reused - use.shifted,
            moved=use.shifted,
            **fresh,
        ), ""
    return tr_as(
        "cells",
        "{kept:,} reused (faded) · {read:,} read · {written:,} written (ringed)",
        kept=use.reused,
        **fresh,
    ), ""
