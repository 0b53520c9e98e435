"""The drawing of a log's calls: a bar for each, with its marks, a phrase's life and a key."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import groupby

from PySide6.QtCore import QPointF, QRectF

from willviz.app.actions.log import PickCall, PickCompaction
from willviz.app.log_state import Filling
from willviz.app.panes.calls import described
from willviz.core.conversation.kinds import SHARE_KINDS, UNRECORDED, ShareKey
from willviz.core.conversation.log import Log
from willviz.core.language import Later, figure, sentences, tr
from willviz.ui.drawing import theme
from willviz.ui.drawing.sketch import SMALL, TINY, Sketch, elide, width_of
from willviz.ui.panes.log.kind_colours import colour_of
from willviz.ui.panes.log.scrubber import Scrubber
from willviz.ui.widgets.controls import Dispatch
from willviz.why.filling import before_and_after, name_of
from willviz.why.trace import Trace

TOP, BELOW = 22, 34  # pixels above the bars, and for the marks and the key below them
LIFE = 18  # pixels more, for the strip of a phrase
_JUMP = 0.02  # of the largest prompt: a growth that a click on its column is meant for
_LONGEST_KEY = 160  # pixels
_FATES = {  # with the phrase, and without it where there is less room
    "in_context": (Later("“{phrase}” in the context"), Later("in the context")),
    "in_summary": (Later("“{phrase}” only in the summary"), Later("only in the summary")),
    "lost_in_compaction": (Later("“{phrase}” gone"), Later("gone", "a phrase, from the context")),
    # Translators: what can't be known is whether the phrase was in the context.
    "unknown": (Later("“{phrase}” can't be known"), Later("can't be known")),
}
_READINGS = {
    "whole": Later("prompt tokens"),
    "cached": Later("from the cache"),
    # Translators: tokens that didn't come from the cache.
    "fresh": Later("read afresh"),
}
_COMPACTION = Later("compaction")


@dataclass(frozen=True)
class CallBars:
    plot: Scrubber
    dispatch: Dispatch
    log: Log
    filling: Filling | None  # None draws what came from the cache
    trace: Trace | None

    @property
    def below(self) -> int:
        return BELOW + LIFE if self.trace else BELOW

    def draw(self, width: float, height: float) -> Sketch:
        sketch, colours, plot, log = Sketch(width, height), theme.current(), self.plot, self.log
        if not log.calls:
            return sketch
        sizes = [call.prompt_tokens for call in log.calls]
        floor, most = height - self.below, max(sizes)
        scale = (floor - TOP) / most
        step = next(d * 10**p for p in range(12) for d in (1, 2, 5) if d * 10**p * scale > 24)
        for tokens in range(0, most + 1, step):
            y = round(floor - tokens * scale)
            sketch.rule(QPointF(plot.left, y), QPointF(width, y), colours.faint)
            sketch.text(plot.left - 6, y - 7, figure(tokens), TINY, colours.muted, "right")
        misses, marked, seen = set(log.cache_misses), -99.0, dict[ShareKey | str, str]()
        for run in plot.columns(4):
            # A miss is the call to see in a run of several; otherwise the largest is.
            number = max(sorted(misses.intersection(run)) or run, key=sizes.__getitem__)
            left, right = round(plot.x_of(run.start)), round(plot.x_of(run.stop))
            wide, tokens, low = right - left - (right - left > 5), 0, round(floor)
            for key, size, colour in self._segments(number):
                high = round(floor - (tokens := tokens + size) * scale)
                if high < low:
                    sketch.box(QRectF(left, high, wide, low - high), colour, radius=0)
                    seen[key], low = colour, high
            if not log.calls[number].has_true_size:
                bar = QRectF(left, low, wide, floor - low)
                sketch.box(bar, "", colours.ink, 0, hatch=colours.ink)
            if number in misses and left - marked > 8:
                marked = left
                sketch.text(left + wide / 2, floor, "×", SMALL, colours.cut, "centre")
            jump = max(run, key=lambda n: sizes[n] - sizes[max(0, n - 1)])
            is_jump = len(run) > 1 and sizes[jump] - sizes[max(0, jump - 1)] > _JUMP * most
            pick = partial(self.dispatch, PickCall(jump)) if is_jump else None
            sketch.on(QRectF(left, TOP, right - left, floor), pick, described(log, number))
        self._draw_edits(sketch, floor)
        if self.trace:
            self._draw_life(sketch, self.trace, floor + 16)
        self._draw_key(sketch, seen, height - 16)
        return sketch

    def _segments(self, number: int) -> Iterator[tuple[ShareKey | str, int, str]]:
        """A bar's parts from the bottom up: what each is, its tokens and its colour."""
        colours, call = theme.current(), self.log.calls[number]
        if self.filling is None and call.own_cached is None:
            yield "whole", call.prompt_tokens, colours.wash(colours.user, 0.65)
        elif self.filling is None:
            cached = min(call.own_cached or 0, call.prompt_tokens)
            yield "cached", cached, colours.wash(colours.user, 0.3)
            yield "fresh", call.prompt_tokens - cached, colours.user
        else:
            tools, tokens = self.filling.leading_tools, Counter[ShareKey]()
            for (kind, tool), size in self.filling.shares[number].tokens.items():
                tokens[kind, tool if tool in tools else ""] += size
            for key in sorted(tokens, key=_order):
                yield key, tokens[key], colour_of(key, tools)

    def _draw_edits(self, sketch: Sketch, floor: float) -> None:
        colours, log, free = theme.current(), self.log, 0.0
        for at in {round(self.plot.x_of(e.before_call)) for e in log.edits if e.kind == "cleared"}:
            sketch.rule(QPointF(at, TOP), QPointF(at, floor), colours.ink, dashed=True)
        for number, edit in enumerate(log.compactions):
            x = self.plot.x_of(edit.before_call)
            if x < free:
                continue
            sketch.rule(QPointF(x, 14), QPointF(x, floor), colours.cut, dashed=True)
            label = f"▼ {_COMPACTION()}" if len(log.compactions) < 5 else "▼"
            left = min(x - 5, sketch.width - width_of(label, TINY))
            rect = sketch.text(left, 0, label, TINY, colours.legible(colours.cut))
            pick = partial(self.dispatch, PickCompaction(number))
            tip = sentences(before_and_after(log, edit), tr("Click to see what it replaced."))
            sketch.on(rect.adjusted(-2, 0, 2, 5), pick, tip, _COMPACTION())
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
            wordings = [wording(phrase=trace.phrase) for wording in _FATES[fate]]
            if text := next((w for w in wordings if width_of(w, TINY) + 8 < rect.width()), ""):
                sketch.text(rect.center().x(), y + 1, text, TINY, colours.ink, "centre")
            sketch.on(rect, None, wordings[0])

    def _draw_key(self, sketch: Sketch, seen: dict[ShareKey | str, str], y: float) -> None:
        """Whatever has no room is left out. The list of the call's kinds has the same colours."""
        colours, log, x = theme.current(), self.log, 0.0
        cut = colours.legible(colours.cut)
        boxes = sorted(seen, key=lambda key: (0, key) if isinstance(key, str) else _order(key))
        entries = [(self._name(key), seen[key], colours.muted) for key in boxes]
        cleared = any(edit.kind == "cleared" for edit in log.edits)
        untrue = not all(call.has_true_size for call in log.calls)
        marks = (
            ("× " + tr("cache miss"), log.cache_misses, cut),
            (f"▼ {_COMPACTION()}", len(log.compactions) >= 5, cut),
            # Translators: the app emptied old results of tools.
            ("┆ " + tr("results cleared"), cleared, colours.ink),
            ("▨ " + tr("not one call's size"), untrue, colours.ink),
        )
        for words, box, ink in (*entries, *((w, "", ink) for w, shown, ink in marks if shown)):
            words = elide(words, TINY, _LONGEST_KEY) if box else words
            if x + 13 + width_of(words, TINY) > sketch.width:
                continue
            if box:
                sketch.box(QRectF(x, y + 2, 10, 10), box, radius=2)
            x = sketch.text(x + 13 if box else x, y, words, TINY, ink).right() + 10

    def _name(self, key: ShareKey | str) -> str:
        if isinstance(key, str):
            return _READINGS[key]()
        is_rest = key == ("tool_result", "") and self.filling and self.filling.leading_tools
        return tr("other results") if is_rest else name_of(key)


def _order(key: ShareKey) -> tuple[int, str]:
    """What is unrecorded is mostly the start of a prompt, so it lies at the bottom."""
    return -1 if key == UNRECORDED else SHARE_KINDS.index(key[0]), key[1] or "\uffff"
