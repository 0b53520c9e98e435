"""Wraps pyqtgraph in the theme's colours. Only `write` may show a user's or model's text."""

from collections.abc import Callable, Sequence
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QFont, QFontMetrics, QTextLayout
from PySide6.QtWidgets import QFrame

from willviz.ui.drawing import theme

Ticks = Sequence[tuple[float, str]]

_MARGIN, _GAP, _BELOW_PLOT = 18, 22, 46
_WIDEST_NAME = 130  # pixels, of a row's name
_OVERHANG = 40  # how far a label may reach past the end of its axis and still be drawn


def _widest(labels: Sequence[str], font: QFont) -> int:
    """pyqtgraph leaves out a label that is wider than its axis, and fonts differ by system."""
    return max((QFontMetrics(font).size(0, label).width() for label in labels), default=0)


def widest(labels: Sequence[str]) -> int:
    """The pixels that `write` takes for any of these."""
    return _widest(labels, theme.font(12))


def _wrapped(text: str, font: QFont, width: int) -> str:
    """With a new line wherever it would grow too wide, and its script allows one."""
    layout, lines = QTextLayout(text, font), []
    layout.beginLayout()
    while (line := layout.createLine()).isValid():
        line.setLineWidth(width)
        lines.append(text[line.textStart() :][: line.textLength()].strip())
    layout.endLayout()
    return "\n".join(lines)


class Panel:
    """One pair of axes. Their titles are HTML to pyqtgraph, so they must be our own words."""

    def __init__(self, plot: Any, width: int, height: int) -> None:
        self._plot, self.width, self._height = plot, width, height
        plot.hideButtons()
        plot.clear()
        plot.setFixedWidth(width)
        plot.setMouseEnabled(False, False)

    def across(self, top: float, title: str, ticks: Ticks, bottom: float = 0.0) -> None:
        self._plot.setXRange(bottom, top, padding=0)
        self._axis("bottom", title, ticks)

    def up(self, top: float, title: str, ticks: Ticks) -> None:
        self._plot.invertY(False)
        self._plot.setYRange(-0.02 * top, top, padding=0)
        room = _widest([label for _, label in ticks], theme.font(12)) + 28
        self._axis("left", title, ticks).setWidth(max(58, room))
        for at, _ in ticks:
            rule = pg.InfiniteLine(at, 0, pg.mkPen(theme.current().faint))
            rule.setZValue(-10)
            self._plot.addItem(rule)

    def rows(self, count: int, names: Sequence[str] = ()) -> int:
        """Row n runs from n down to n + 1, with its name beside it. Returns the width for bars."""
        self._plot.invertY(True)
        self._plot.setYRange(0, count, padding=0)
        font = theme.font(13, bold=True)
        names = [_wrapped(name, font, _WIDEST_NAME) for name in names]
        axis = self._axis("left", "", [(row + 0.32, name) for row, name in enumerate(names)])
        axis.setTickFont(font)
        axis.setTextPen(theme.current().ink)
        axis.setWidth(room := _widest(names, font) + 16 if names else 10)
        return self.width - room

    def _axis(self, side: str, title: str, ticks: Ticks) -> Any:
        colours, axis = theme.current(), self._plot.getAxis(side)
        axis.setPen(colours.line)
        axis.setTextPen(colours.muted)
        axis.setTickFont(theme.font(12))
        axis.setStyle(tickLength=0, tickTextOffset=7, hideOverlappingLabels=_OVERHANG)
        axis.setTicks([list(ticks)])
        axis.enableAutoSIPrefix(False)
        # A title is centred on its axis, and must end within the chart.
        room = self.width if side == "bottom" else self._height - _BELOW_PLOT
        fonts = [theme.font(size) for size in (12, 11, 10, 9)]
        axis.label.setFont(next((f for f in fonts if _widest([title], f) <= room), fonts[-1]))
        axis.setLabel(title, color=colours.muted)
        axis.resizeEvent()  # centres the new title
        if side == "bottom":
            axis.setHeight(_BELOW_PLOT)
        return axis

    def bar(self, top: float, height: float, length: float, colour: str) -> None:
        bar = pg.BarGraphItem(
            x0=[0], x1=[length], y0=[top], height=height, brush=colour, pen=pg.mkPen(None)
        )
        self._plot.addItem(bar)

    def line(
        self,
        xs: Sequence[float],
        ys: Sequence[float],
        colour: str,
        dashed: bool = False,
        width: float = 2,
    ) -> None:
        style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
        pen = pg.mkPen(colour, width=width, style=style)
        self._plot.addItem(pg.PlotCurveItem(list(xs), list(ys), pen=pen, antialias=True))

    def between(
        self, xs: Sequence[float], lows: Sequence[float], highs: Sequence[float], colour: str
    ) -> None:
        edges = [pg.PlotCurveItem(list(xs), list(ys)) for ys in (lows, highs)]
        area = pg.FillBetweenItem(*edges, brush=colour)
        area.setZValue(-5)
        self._plot.addItem(area)

    def dots(
        self, xs: Sequence[float], ys: Sequence[float], colour: str, size: int, symbol: str = "o"
    ) -> None:
        dots = pg.ScatterPlotItem(
            list(xs), list(ys), size=size, symbol=symbol, brush=colour, pen=None, antialias=True
        )
        self._plot.addItem(dots)

    def whisker(self, x: float, low: float, high: float, colour: str, beam: float) -> None:
        self.line([x, x], [low, high], colour)
        for y in (low, high):
            self.line([x - beam, x + beam], [y, y], colour)

    def write(
        self,
        x: float,
        y: float,
        text: str,
        colour: str,
        anchor: tuple[float, float] = (0, 0.5),
        bold: bool = False,
        room: int = 0,
    ) -> None:
        """One line of plain text, cut short at `room` pixels. `anchor` is its point at (x, y)."""
        font, text = theme.font(13 if bold else 12, bold), " ".join(text.split())
        if room:
            text = QFontMetrics(font).elidedText(text, Qt.TextElideMode.ElideRight, room)
        label = pg.TextItem(color=colour, anchor=anchor)
        label.setFont(font)
        label.setPlainText(text)
        label.setPos(x, y)
        label.setZValue(10)
        self._plot.addItem(label, ignoreBounds=True)


class Chart(pg.GraphicsLayoutWidget):  # type: ignore[misc]
    """A plot that is redrawn whole for each result, as there are at most a few hundred."""

    def __init__(self) -> None:
        self._draw: Callable[[Chart], None] | None = None
        self._plots: list[Any] = []
        super().__init__()
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAntialiasing(True)
        self.setMinimumSize(520, 280)
        self.ci.setContentsMargins(0, 10, _MARGIN, 6)
        self.ci.setSpacing(_GAP)

    def show_plot(self, draw: Callable[["Chart"], None]) -> None:
        self._draw = draw
        self.setBackground(theme.current().card)
        draw(self)
        # Left to the event loop, the axes would be in the wrong place for a frame.
        for item in (self.ci, *self._plots):
            item.layout.activate()

    def panels(self, *shares: int) -> list[Panel]:
        """Returns empty panels, side by side, with widths in proportion to `shares`."""
        # Making axes is slow enough to show in the timings that are being plotted.
        while len(self._plots) < len(shares):
            self._plots.append(self.ci.addPlot(0, len(self._plots), enableMenu=False))
        while len(self._plots) > len(shares):
            self.ci.removeItem(self._plots.pop())
        room = self.width() - _MARGIN - _GAP * (len(shares) - 1)
        widths = (room * share // sum(shares) for share in shares)
        return [
            Panel(plot, width, self.height())
            for plot, width in zip(self._plots, widths, strict=True)
        ]

    def draw_as_shapes(self) -> None:
        """For a screen, pyqtgraph keeps its dots and background as bitmaps, which would blur."""
        self.setCacheMode(self.CacheModeFlag.CacheNone)
        self.grab()  # delivers the resizing that a hidden widget is still owed
        for item in self.scene().items():
            if isinstance(item, pg.ScatterPlotItem):
                item.setExportMode(True, {"antialias": True})

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        if self._draw:
            self.show_plot(self._draw)  # text is cut to the room that it has


def ticks(top: float, label: Callable[[float], str], most: int = 5) -> Ticks:
    """Returns axis ticks at round numbers from 0 to `top`."""
    steps = (size * 10.0**power for power in range(-6, 12) for size in (1, 2, 5))
    step = next(step for step in steps if top / step <= most + 0.5)
    return [(at * step, label(at * step)) for at in range(int(top / step + 1e-9) + 1)]
