"""The plot above the budget bar, on the same axis: the recall curve, or how the prompt grew."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QPointF, QRectF

from willviz.app.actions.why import MeasureMore, PauseCurve, Watch
from willviz.app.panes import phrases, plot
from willviz.app.panes.axis import segment_name
from willviz.app.view.display_state import DisplayState
from willviz.app.why.curve import Curve, curve_at
from willviz.app.why.other_curve import other_curve
from willviz.app.why.report import is_pared_down
from willviz.app.why_state import OtherCurve
from willviz.core.language import sentences, tr, tr_as, tr_count
from willviz.core.units import odds
from willviz.ui.drawing import theme
from willviz.ui.drawing.sketch import Sketch, elide, metrics, width_of
from willviz.ui.panes.budget.bar import BudgetBar
from willviz.ui.widgets.canvas import Canvas
from willviz.ui.widgets.controls import Dispatch

_PLOT_HEIGHT = 132  # pixels at least, from 0 to the top of the scale
_OTHER_WEIGHT = 2.5  # pixels


class RecallPlot(Canvas):
    """Without `edit` it has no title or links, for a page that gives it a headline of its own."""

    def __init__(self, dispatch: Dispatch, bar: BudgetBar, edit: Callable[[], None] | None) -> None:
        super().__init__(plot.CURVE())
        self._dispatch, self._bar, self._edit = dispatch, bar, edit
        self._face, self._bold = bar.face, bar.face._replace(bold=True)
        self._line = metrics(bar.face).height()
        self._heading_height = round(self._line * (1.7 if edit or bar.still else 0.6))
        self.top = self._heading_height  # of the plot, which is below any legend
        self.full_height = self.top + _PLOT_HEIGHT + 4
        self.setMinimumHeight(self.full_height)

    def show_display(self, display: DisplayState) -> None:
        watching = curve_at(display) is not None
        self.setAccessibleName(plot.CURVE() if watching else tr("How the prompt grew"))
        self.show_drawing(partial(self._sketch_of, display))

    def _sketch_of(self, display: DisplayState, width: float, height: float) -> Sketch:
        sketch, curve = Sketch(width, height), curve_at(display)
        self.top = self._heading_height
        if self._edit and display.counted and display.chat.nodes:
            self.top += self._heading(sketch, display, curve, self._edit)
        if curve and (other := other_curve(curve)):
            self._legend(sketch, curve, other, self.top - 4)
            self.top += round(self._line) + 4
        if curve:
            self._plot(sketch, curve)
            if self._bar.still:
                sketch.text(0, 0, plot.PROBABILITY_AXIS(), self._face, theme.current().ink)
        elif display.counted and display.chat.nodes:
            self._growth(sketch, display)
        else:
            text = tr("As you chat, each turn takes its place on the bar below.")
            if not display.counted:
                text = tr("The bar fills once a model has counted the tokens.")
            text = elide(text, self._face, width)
            sketch.text(width / 2, height / 2, text, self._face, theme.current().muted, "centre")
        return sketch

    def _heading(
        self, sketch: Sketch, display: DisplayState, curve: Curve | None, edit: Callable[[], None]
    ) -> int:
        """Returns the height of a second line, if the links need one."""
        colours, why, face = theme.current(), display.state.why, self._face
        links: list[tuple[str, Callable[[], object]]] = []
        if why.fact and (display.state.details or not (why.guessed_for or is_pared_down(display))):
            links = [
                (tr_as("the named fact", "Change…"), edit),
                (tr("Clear the fact"), partial(self._dispatch, Watch(""))),
            ]
        elif not (why.fact or is_pared_down(display)):
            links = [(tr("Name a fact…"), edit)]
        statuses: tuple[str, ...] = ("",)
        if curve and curve.failure:
            statuses = (curve.failure, elide(curve.failure, face, sketch.width / 3))
            links.insert(0, (tr("Try again"), partial(self._dispatch, PauseCurve(False))))
        elif curve and plot.is_unfinished(curve):
            statuses, model = plot.progress(curve), display.state.engine.info
            can_ask = not (display.state.obstacle or (why.paused and model and model.recorded))
            if can_ask and (links or why.paused or not why.guessed_for):
                # A curve that the verdict began needs no link, since closing that stops it.
                pause = partial(self._dispatch, PauseCurve(not why.paused))
                links.insert(
                    0,
                    (
                        tr_as("measuring", "Resume") if why.paused else tr_as("measuring", "Pause"),
                        pause,
                    ),
                )
        elif curve and not all(curve.points):
            statuses = plot.progress(curve)
            if links and not display.state.obstacle:
                links.insert(0, (tr("Measure the rest"), partial(self._dispatch, MeasureMore())))
        elif curve and display.state.details:
            statuses = (
                tr_count(
                    "{count:,} point, all measured",
                    "{count:,} points, all measured",
                    len(curve.spans),
                ),
                "",
            )
        x, fact = self._bar.x_of(0), phrases.shortened(why.fact, 30)
        words: Sequence[str] = [plot.growth_caption(display)]
        if curve:
            words = plot.heading(curve)
        elif fact:
            invitation = tr("Ask about {fact} to see its probability at each budget")
            before, _, after = invitation.partition("{fact}")
            words = [before, fact, after]
        looks = ((face, colours.muted), (self._bold, colours.legible(colours.watch)))
        title = sum(width_of(text, looks[at % 2][0]) for at, text in enumerate(words))
        start = left = sketch.width - sum(width_of(text, face) + 10 for text, _ in links) + 6
        room = start - x - title - 24  # the title comes first
        lower = round(self._line) + 2 if links and room < width_of(statuses[-1], face) else 0
        room += title if lower else 0
        for text, click in links:
            left = sketch.link(left, 3 + lower, text, click)
        status = next((text for text in statuses if width_of(text, face) <= room), statuses[-1])
        tone = colours.legible(colours.cut) if curve and curve.failure else colours.muted
        taken = sketch.text(start - 12, 3 + lower, status, face, tone, "right")
        sketch.on(taken, None, statuses[0])
        end = sketch.width if lower else taken.left() - 11
        for at, text in enumerate(words):
            shown = elide(text, looks[at % 2][0], end - x)
            x = sketch.text(x, 3, shown, *looks[at % 2]).right()
        return lower

    def _growth(self, sketch: Sketch, display: DisplayState) -> None:
        """Draws a row for each turn that is sent: the turn itself, after all that precedes it."""
        colours, x_of, face = theme.current(), self._bar.x_of, self._face
        rows = [piece for piece in self._bar.segments if piece.turns]
        room = sketch.height - self.top
        pitch = min(2.2 * face.size, room / max(1, len(rows)))
        left, radius = round(x_of(0)), 3 if pitch > 9 else 0  # square boxes are quicker to paint
        pale, solid = colours.wash(colours.user, 0.13), colours.wash(colours.user, 0.45)
        for at, piece in enumerate(rows):
            y, thick = sketch.height - (len(rows) - at) * pitch, max(1, pitch - max(1, pitch / 5))
            start, stop = round(x_of(piece.start)), round(x_of(piece.stop))
            again = QRectF(left, y, max(0, start - left - 2), thick)
            own, newest = QRectF(start, y, max(1, stop - start - 2), thick), piece is rows[-1]
            sketch.box(again, pale, radius=radius)
            sketch.box(own, colours.user if newest else solid, radius=radius)
            y += (thick - self._line) / 2
            if pitch >= self._line or newest:
                name = segment_name(display, piece, tr("your next message"))
                spare = sketch.width - stop - 6
                names = plot.whole_prompt(name, piece.stop) if newest else (name,)
                if name := next((each for each in names if width_of(each, face) <= spare), ""):
                    y = min(y, sketch.height - self._line) if pitch < self._line else y
                    sketch.text(stop + 6, y, name, face, colours.muted)
            if at and newest and thick >= self._line - 3:
                resent = tr_as("of earlier turns", "sent again")
                if again.width() > width_of(resent, face) + 3 * face.size:
                    sketch.text(again.center().x(), y, resent, face, colours.ink, "centre")

    def _plot(self, sketch: Sketch, curve: Curve) -> None:
        colours, x_of, floor = theme.current(), self._bar.x_of, sketch.height - 4
        top = plot.scale(curve)

        def y_of(p: float) -> float:
            return round(floor - (floor - self.top) * p / top) + 0.5

        left, right = x_of(0), x_of(self._bar.axis.top)
        for p in (0, top / 2, top):
            sketch.box(QRectF(left, y_of(p) - 0.5, right - left, 1), colours.faint, radius=0)
            y, tick = y_of(p) - self._line * (0.5 if p else 0.75), plot.tick(p)
            sketch.text(left - 8, y, tick, self._face, colours.muted, "right")
        before: float | None = None
        risers: list[QRectF] = []
        can_ask = self._edit and not curve.display.state.obstacle
        for at, height in enumerate(plot.heights(curve)):
            span, point = curve.spans[at], curve.points[at]
            x = round(x_of(span.low))
            column = QRectF(x, self.top, round(x_of(span.high + 1)) - x, floor - self.top)
            if not column.width():
                continue
            ends = {"low": span.low, "high": span.high}
            if point is None or height is None:
                sketch.box(column, radius=0, hatch=colours.faint)
                if can_ask and at not in curve.wanted:
                    ask = partial(self._dispatch, MeasureMore(curve.gap_around(at)))
                    tip = tr("Budgets {low:,} to {high:,}: not measured.", **ends)
                    sketch.on(column, ask, sentences(tip, tr("Click to measure this stretch.")))
                else:
                    sketch.on(
                        column, None, tr("Budgets {low:,} to {high:,}: not measured yet", **ends)
                    )
                before = None
                continue
            y, answer = y_of(height), point.call.reply if point.call else ""
            wash = colours.wash(colours.watch, 0.16)
            sketch.box(QRectF(x, y, column.width(), floor - y), wash, radius=0, under=True)
            sketch.box(QRectF(x, y - 1.5, column.width(), 3), colours.watch, radius=0)
            if before is not None and before != y:
                riser = QRectF(x - 1.5, min(y, before) - 1.5, 3, abs(y - before) + 3)
                sketch.box(riser, colours.watch, radius=0)
                risers.append(riser)
            said = f"\n“{phrases.shortened(answer, 200)}”" if answer else ""
            sketch.on(
                column,
                None,
                tr("Budgets {low:,} to {high:,}: {odds}", odds=odds(height), **ends) + said,
            )
            before = y
        if other := other_curve(curve):
            self._plot_other(sketch, other, y_of)
        taken = [self._mark_handle(sketch, curve, y_of)]
        for level in plot.levels(curve):
            self._mark_level(sketch, curve, level, y_of(level.p), taken, risers)
        self._mark_cliff(sketch, curve, y_of, taken)
        if untold := curve.untold:
            y, text = y_of(untold.p), plot.untold_words(untold.p)
            if y < floor - 3:  # any lower, and it is the axis
                sketch.rule(QPointF(left, y), QPointF(right, y), colours.muted, dashed=True)
            above = (QPointF(left + 4, y - lines * (self._line + 4)) for lines in (1, 2, 3))
            self._note(sketch, text, list(above), taken)

    def _plot_other(
        self, sketch: Sketch, other: OtherCurve, y_of: Callable[[float], float]
    ) -> None:
        """It is dashed and has no wash, so the two can be told apart without their colours."""
        x_of, ink, before = self._bar.x_of, theme.current().user, None
        for step in other.steps:
            left, right, y = round(x_of(step.low)), round(x_of(step.high + 1)), y_of(step.p)
            sketch.rule(QPointF(left, y), QPointF(right, y), ink, dashed=True, weight=_OTHER_WEIGHT)
            if before and before.high + 1 == step.low:
                riser = QPointF(left, y_of(before.p)), QPointF(left, y)
                sketch.rule(*riser, ink, dashed=True, weight=_OTHER_WEIGHT)
            tip = tr(
                "{model}, budgets {low:,} to {high:,}: {odds}",
                model=other.model.name,
                low=step.low,
                high=step.high,
                odds=odds(step.p),
            )
            sketch.on(QRectF(left, y - 4, right - left, 8), None, tip)
            before = step

    def _legend(self, sketch: Sketch, curve: Curve, other: OtherCurve, y: float) -> None:
        colours, x, (own, its) = theme.current(), self._bar.x_of(0), plot.legend(curve, other)
        for name, ink, dashed in ((own, colours.watch, False), (its, colours.user, True)):
            middle = y + self._line / 2
            sketch.rule(QPointF(x, middle), QPointF(x + 22, middle), ink, dashed, _OTHER_WEIGHT)
            name = elide(name, self._bold, (sketch.width - x) * (1 if dashed else 0.4) - 28)
            x = sketch.text(x + 28, y, name, self._bold, colours.legible(ink)).right() + 18

    def _note(
        self, sketch: Sketch, text: str, corners: list[QPointF], taken: list[QRectF], ink: str = ""
    ) -> None:
        """Writes at the first of the corners where the words fit, and cover no others."""
        face = self._bold if ink == theme.current().legible(theme.current().watch) else self._face
        for corner in corners:
            y = min(max(self.top + 2, corner.y()), sketch.height - self._line - 8)
            rect = QRectF(corner.x(), y, width_of(text, face), self._line)
            inside = self._bar.x_of(0) <= rect.left() and rect.right() <= sketch.width
            if inside and not any(rect.intersects(other.adjusted(-6, 0, 6, 0)) for other in taken):
                taken.append(sketch.text(rect.x(), y, text, face, ink or theme.current().muted))
                return

    def _mark_cliff(
        self, sketch: Sketch, curve: Curve, y_of: Callable[[float], float], taken: list[QRectF]
    ) -> None:
        if not (cliff := plot.cliff(curve)):
            return
        colours, (at, high, text) = theme.current(), cliff
        x, y = self._bar.x_of(curve.spans[at].low), y_of(high) + 8
        across = (x - width_of(text, self._face) - 10, x + 10)
        corners = [QPointF(x, y + n * (self._line + 6)) for n in range(3) for x in across]
        ink = colours.legible(colours.watch) if other_curve(curve) else colours.ink  # whose it is
        self._note(sketch, text, corners, taken, ink)

    def _mark_level(
        self,
        sketch: Sketch,
        curve: Curve,
        level: plot.Level,
        y: float,
        taken: list[QRectF],
        risers: list[QRectF],
    ) -> None:
        """A point of the verdict's proof has a ring, as the handle's has a dot."""
        colours, x_of, spans = theme.current(), self._bar.x_of, curve.spans
        left, right = x_of(spans[level.spans[0]].low), x_of(spans[level.spans[-1]].high + 1)
        if level.proves:
            radius = 2 + self._face.size / 3
            ring = QRectF(left - radius, y - radius, 2 * radius, 2 * radius)
            sketch.box(ring, colours.card, colours.watch, radius, 2.5)
        size = width_of(level.words, self._bold)
        across = [(left + right - size) / 2, left + 10, right - size - 4, sketch.width - size]
        if level.proves and right - left > size + 20:
            across.insert(0, left + 10)
        above, below = y - self._line - 4, y + 6
        heights = [above, below] if above >= self.top else [below, below + self._line]
        if above >= self.top:  # any higher, and it would be pushed down onto its own line
            heights.append(above - self._line)
        corners = [QPointF(x, y) for y in heights for x in across[:3]]
        if above < self.top and right - left < size:
            corners.append(QPointF(left - size - 10, y - self._line / 2))
        if right > across[-1]:  # any other level's label would there seem to be the last one's
            corners.append(QPointF(across[-1], heights[0]))

        def crosses_the_curve(corner: QPointF) -> bool:
            return any(map(QRectF(corner.x(), corner.y(), size, self._line).intersects, risers))

        corners.sort(key=crosses_the_curve)
        self._note(sketch, level.words, corners, taken, colours.legible(colours.watch))

    def _mark_handle(self, sketch: Sketch, curve: Curve, y_of: Callable[[float], float]) -> QRectF:
        """Marks the probability at the handle, and returns the room that the figure took."""
        colours, here = theme.current(), curve.here
        x, y = self._bar.x_of(curve.display.settings.budget), y_of(here.p if here else 0)
        sketch.box(QRectF(round(x) - 0.5, y, 1, sketch.height - y), colours.ink, radius=0)
        text, face = (odds(here.p), self._bold) if here else (tr("not measured yet"), self._face)
        ink = colours.legible(colours.watch) if here else colours.muted
        if here:
            radius = 2 + face.size / 3
            dot = QRectF(x - radius, min(y - radius, sketch.height - 2 * radius), *[2 * radius] * 2)
            sketch.box(dot, colours.watch, colours.card, radius, 1.5)
        if other_curve(curve):  # the legend has both figures, where no line crosses them
            return QRectF()
        y += 8 if y < sketch.height / 2 else -self._line - 6
        span = None if curve.at is None else curve.spans[curve.at]
        size = width_of(text, face) + 12
        # The figure keeps clear of a riser just left of the handle, if there is room on the right.
        crowded = (
            span and curve.at and x - self._bar.x_of(span.low) < size and y < sketch.height / 2
        )
        if (crowded or x - size < self._bar.x_of(0)) and x + size < sketch.width:
            return sketch.text(x + 10, y, text, face, ink)
        return sketch.text(x - 10, y, text, face, ink, "right")
