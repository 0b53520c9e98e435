"""The recall curve, drawn above the budget bar on the same axis."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QPointF, QRectF

from willviz.app.actions.why import PauseCurve, Watch
from willviz.app.view.display_state import DisplayState
from willviz.app.why.curve import Curve, curve_at
from willviz.core.units import odds, plural
from willviz.ui.drawing import phrases, theme
from willviz.ui.drawing.sketch import SMALL, STRONG, TINY, Sketch, elide, width_of
from willviz.ui.panes.budget.bar import BudgetBar
from willviz.ui.widgets.canvas import Canvas
from willviz.ui.widgets.controls import Dispatch

_HEIGHT, _TOP = 62, 20
_SCALES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1.0)


class RecallCurve(Canvas):
    def __init__(self, dispatch: Dispatch, bar: BudgetBar, edit: Callable[[], None]) -> None:
        super().__init__("The recall curve")
        self.setFixedHeight(_HEIGHT)
        self._dispatch, self._bar, self._edit = dispatch, bar, edit

    def show_display(self, display: DisplayState) -> None:
        self.setVisible(bool(display.state.why.fact))
        self.show_drawing(partial(self._sketch_of, display))

    def _sketch_of(self, display: DisplayState, width: float, height: float) -> Sketch:
        sketch, colours, curve = Sketch(width, height), theme.current(), curve_at(display)
        self._heading(sketch, display, curve)
        left, right = self._bar.x_of(0), self._bar.x_of(display.state.ceiling)
        sketch.rule(QPointF(left, height - 0.5), QPointF(right, height - 0.5), colours.line)
        if curve:
            self._plot(sketch, curve)
        else:
            text = "Ask about it, and its odds are measured under every budget."
            sketch.text(left, _TOP + 14, text, SMALL, colours.muted)
        return sketch

    def _heading(self, sketch: Sketch, display: DisplayState, curve: Curve | None) -> None:
        colours, why = theme.current(), display.state.why
        links: list[tuple[str, Callable[[], object]]] = [("Edit", self._edit)]
        status, measured = "", sum(map(bool, curve.points)) if curve else 0
        if curve and curve.failure:
            status = curve.failure
            links.insert(0, ("Try again", partial(self._dispatch, PauseCurve(False))))
        elif curve and (measured < len(curve.spans) or not curve.untold):
            status = f"{measured} of {plural(len(curve.spans), 'cut')} measured"
            if display.state.engine.status in ("missing", "failed"):
                status += ": no model to ask"
            else:
                pause = partial(self._dispatch, PauseCurve(not why.paused))
                links.insert(0, ("Resume" if why.paused else "Pause", pause))
        elif curve:
            status = f"{plural(measured, 'cut')}, all measured"
        links.append(("Stop watching", partial(self._dispatch, Watch(""))))
        start = x = sketch.width - sum(width_of(text, SMALL) + 10 for text, _ in links) + 6
        for text, click in links:
            x = sketch.link(x, 1, text, click)
        tone = colours.legible(colours.cut) if curve and curve.failure else colours.muted
        shown = elide(status, SMALL, sketch.width / 3)
        taken = sketch.text(start - 12, 1, shown, SMALL, tone, "right")
        sketch.on(taken, None, status)
        title = phrases.odds_of(why.fact, curve.stem if curve else None) + ", by budget"
        title = elide(title, STRONG, taken.left() - 12)
        sketch.text(0, 1, title, STRONG, colours.legible(colours.watch))

    def _plot(self, sketch: Sketch, curve: Curve) -> None:
        colours, x_of, floor = theme.current(), self._bar.x_of, sketch.height - 1
        known = [point.score.p for point in curve.points if point]
        known += [score.p for score in (curve.here, curve.untold) if score]
        top = next((scale for scale in _SCALES if scale >= max(known, default=1)), 1.0)

        def y_of(p: float) -> float:
            return floor - 2 - (floor - 3 - _TOP) * p / top

        for span, key, point in zip(curve.spans, curve.keys, curve.points, strict=True):
            left = round(x_of(span.low))
            column = QRectF(left, _TOP, max(1, round(x_of(span.high + 1)) - left - 1), floor - _TOP)
            tip = f"Budgets {span.low:,} to {span.high:,}: "
            if point is None:
                sketch.box(column, radius=0, hatch=colours.line)
                sketch.on(column, None, f"{tip}not measured yet")
                continue
            score = curve.here if key == curve.here_key and curve.here else point.score
            y, answer = y_of(score.p), point.call.reply if point.call else ""
            fill = colours.wash(colours.watch, 0.2)
            sketch.box(QRectF(left, y, column.width(), floor - y), fill, radius=0)
            sketch.box(QRectF(left, y - 1, column.width(), 2), colours.watch, radius=0)
            said = f"\n“{phrases.shortened(answer, 200)}”" * bool(answer)
            sketch.on(column, None, f"{tip}{odds(score.p)}{said}")

        start = x_of(curve.spans[0].low)
        if known and start < width_of(f"{top:.0%}", TINY) + 5:
            sketch.text(start + 4, _TOP - 2, f"{top:.0%}", TINY, colours.muted)
        elif known:
            sketch.text(start - 5, _TOP - 2, f"{top:.0%}", TINY, colours.muted, "right")
            sketch.text(start - 5, floor - 13, "0", TINY, colours.muted, "right")
        taken = self._handle(sketch, curve, y_of)
        if untold := curve.untold:
            y, end = y_of(untold.p), x_of(curve.spans[-1].high)
            sketch.rule(QPointF(start, y), QPointF(end, y), colours.muted, dashed=True)
            text = f"never told: {odds(untold.p)}"
            size = width_of(text, TINY)
            x = end - size - 6 if taken.right() < end - size - 12 else taken.left() - size - 12
            sketch.text(x, max(_TOP, y - 16), text, TINY, colours.muted)

    def _handle(self, sketch: Sketch, curve: Curve, y_of: Callable[[float], float]) -> QRectF:
        """Marks where the handle is, with its odds. Returns the room that this took."""
        colours, here = theme.current(), curve.here
        x = self._bar.x_of(curve.display.settings.budget)
        y = y_of(here.p) if here else _TOP
        sketch.box(QRectF(x - 0.75, y, 1.5, sketch.height - y), colours.ink, radius=0)
        text = odds(here.p) if here else "not measured yet"
        face = STRONG if here else TINY
        size = width_of(text, face) + 12
        plate = QRectF(x + 8 if x + size + 8 < sketch.width else x - size - 8, 0, size, 19)
        plate.moveTop(min(max(_TOP + 4, y - 10), sketch.height - 24))
        sketch.box(plate, colours.card, colours.watch if here else colours.line, 5)
        ink = colours.legible(colours.watch) if here else colours.muted
        sketch.text(plate.x() + 6, plate.y() + 2, text, face, ink)
        if here:
            sketch.box(QRectF(x - 5, y - 5, 10, 10), colours.watch, colours.card, 5, 1.5)
        return plate
