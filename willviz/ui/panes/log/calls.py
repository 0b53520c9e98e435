"""Recorded calls: each prompt's size and cached share, with compactions and cache misses."""

from functools import partial
from itertools import groupby

from PySide6.QtCore import QPointF, QRectF

from willviz.app.actions.log import PickCall, PickCompaction, ShowRecorded
from willviz.app.view.display_state import DisplayState
from willviz.app.view.recorded import log_of, picked_call
from willviz.core.conversation.log import Log
from willviz.core.units import percent, plural
from willviz.ui.drawing import theme
from willviz.ui.drawing.sketch import SMALL, TINY, Sketch, width_of
from willviz.ui.panes.log.scrubber import Scrubber
from willviz.ui.panes.pane import Pane, PaneContext
from willviz.ui.widgets.controls import button, fill
from willviz.why.trace import Trace

_TOP, _BELOW = 22, 52  # pixels above the bars, and for the marks and the key below them
_FATES = {
    "in_context": "in the context",
    "in_summary": "only in the summary",
    "lost_in_compaction": "gone",
    "unknown": "can't be known",
}


class CallsPane(Pane):
    def __init__(self, context: PaneContext) -> None:
        super().__init__("Recorded calls", "", dispatch := context.dispatch)
        self.plot = _Plot("Recorded call", lambda call: dispatch(PickCall(call)), left=52)
        self.plot.setMinimumHeight(_TOP + _BELOW + 30)
        tip = "Try other budgets on this chat, and ask the local model"
        self.what_if = button("What if…", lambda: dispatch(ShowRecorded(False)), "small", tip)
        fill(self.header, self.what_if)
        self.body.addWidget(self.plot, 1)

    def show_display(self, display: DisplayState) -> None:
        if self.isHidden():
            return
        state = display.state
        log, call, matches = log_of(state), picked_call(state), state.log_view.matches
        trace = matches.trace if matches and matches.trace.blocks else None
        if self.changed(log, trace):
            self.what_if.setVisible(state.log is not None)
            counts = (len(log.calls), "call"), (len(log.compactions), "compaction")
            missed = len(log.cache_misses)
            misses = "1 cache miss" if missed == 1 else f"{missed:,} cache misses"
            self.summary.say(" · ".join([*(plural(*count) for count in counts), misses]))
            self.plot.show_drawing(len(log.calls), partial(self._draw, log, trace))
        self.caption.say(words := _described(log, call))
        self.plot.show_place(call, words)

    def _draw(self, log: Log, trace: Trace | None, width: float, height: float) -> Sketch:
        sketch, colours, plot = Sketch(width, height), theme.current(), self.plot
        if not log.calls:
            return sketch
        sizes = [call.prompt_tokens for call in log.calls]
        floor, most = height - _BELOW, max(sizes)
        scale = (floor - _TOP) / most
        step = next(d * 10**p for p in range(10) for d in (1, 2, 5) if d * 10**p * scale > 24)
        for tokens in range(0, most + 1, step):
            y = round(floor - tokens * scale)
            sketch.rule(QPointF(plot.left, y), QPointF(width, y), colours.faint)
            sketch.text(plot.left - 6, y - 7, f"{tokens:,}", TINY, colours.muted, "right")
        misses, marked = set(log.cache_misses), -99.0
        for run in plot.columns(3):
            # A miss is the call to see in a run of several; otherwise the largest is.
            number = max(sorted(misses.intersection(run)) or run, key=sizes.__getitem__)
            _, prompt, cached = log.calls[number][:3]
            left, right = round(plot.x_of(run.start)), round(plot.x_of(run.stop))
            wide = right - left - (right - left > 4)
            for size, fill_with in ((prompt, colours.user), (cached, _cached_colour())):
                tall = min(size or 0, prompt) * scale
                sketch.box(QRectF(left, floor - tall, wide, tall), fill_with, radius=0)
            if number in misses and left - marked > 8:
                marked = left
                sketch.text(left + wide / 2, floor, "×", SMALL, colours.cut, "centre")
            sketch.on(QRectF(left, _TOP, right - left, floor), None, _described(log, number))
        self._draw_edits(sketch, log, floor)
        if trace:
            self._draw_life(sketch, trace, floor + 16)
        _draw_key(sketch, log, plot.left, height - 16)
        return sketch

    def _draw_edits(self, sketch: Sketch, log: Log, floor: float) -> None:
        colours, free = theme.current(), 0.0
        for at in {round(self.plot.x_of(e.before_call)) for e in log.edits if e.kind == "cleared"}:
            sketch.rule(QPointF(at, _TOP), QPointF(at, floor), colours.tool, dashed=True)
        for number, edit in enumerate(log.compactions):
            x = self.plot.x_of(edit.before_call)
            if x < free:
                continue
            sketch.rule(QPointF(x, 14), QPointF(x, floor), colours.cut, dashed=True)
            label = "▼ compaction" if len(log.compactions) < 5 else "▼"
            left = min(x - 5, sketch.width - width_of(label, TINY))
            rect = sketch.text(left, 0, label, TINY, colours.legible(colours.cut))
            pick = partial(self.dispatch, PickCompaction(number))
            sketch.on(rect.adjusted(-2, 0, 2, 5), pick, "See what it replaced", "compaction")
            free = x + 10

    def _draw_life(self, sketch: Sketch, trace: Trace, y: float) -> None:
        """A strip under the bars, of where the phrase stood at each call."""
        colours, start = theme.current(), 0
        for fate, run in groupby(trace.fates[:-1]):
            stop = start + len(list(run))
            left, right, start = self.plot.x_of(start), self.plot.x_of(stop), stop
            if fate not in _FATES:
                continue
            rect = QRectF(left, y, max(2, right - left - 1), 16)
            strength = {"in_context": 0.3, "in_summary": 0.1}.get(fate)
            if strength:
                sketch.box(rect, colours.wash(colours.watch, strength), colours.watch, 4)
            else:
                sketch.box(rect, colours.card, colours.marker, 4, hatch=colours.line)
            wordings = (f"“{trace.phrase}” {_FATES[fate]}", _FATES[fate])
            if text := next((w for w in wordings if width_of(w, TINY) + 8 < rect.width()), ""):
                sketch.text(rect.center().x(), y + 1, text, TINY, colours.ink, "centre")
            sketch.on(rect, None, wordings[0])


class _Plot(Scrubber):
    def handle(self) -> QRectF:
        return super().handle().adjusted(0, _TOP - 4, 0, 2 - _BELOW)


def _cached_colour() -> str:
    return theme.current().wash(theme.current().user, 0.3)


def _draw_key(sketch: Sketch, log: Log, x: float, y: float) -> None:
    colours = theme.current()
    boxes = [(colours.user, "prompt tokens")]
    if any(call.cached_tokens is not None for call in log.calls):
        boxes = [(colours.user, "read afresh"), (_cached_colour(), "from the cache")]
    for colour, words in boxes:
        sketch.box(QRectF(x, y + 2, 10, 10), colour, radius=2)
        x = sketch.text(x + 14, y, words, TINY, colours.muted).right() + 14
    for words, marked in (("× cache miss", log.cache_misses), ("▼ compaction", log.compactions)):
        if marked:
            x = sketch.text(x, y, words, TINY, colours.legible(colours.cut)).right() + 14
    if any(edit.kind == "cleared" for edit in log.edits):
        sketch.text(x, y, "┆ tool results cleared", TINY, colours.legible(colours.tool))
    last = f"calls 1 to {len(log.calls):,}"
    sketch.text(sketch.width - 6, y, last, TINY, colours.muted, "right")


def _described(log: Log, call: int) -> str:
    if not log.calls:
        return f"{log.app} recorded no calls in this file."
    _, prompt, cached = log.calls[call][:3]
    size = f"{prompt:,} tokens"
    if log.context_window:
        size = f"{prompt:,} tokens of {log.context_window:,}"
    name = f"Call {call + 1:,}"
    if cached is None:
        return f"{name}: {log.app} recorded {size}, and not how many came from the cache."
    said = f"{name}: {log.app} recorded {size}, {percent(cached / prompt)} of them from the cache."
    return f"{said} That is a cache miss." if call in log.cache_misses else said
