"""Lays a pane or an experiment out as a slide: a title, the figure, and the model's name."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QRect, QSize
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QAbstractButton, QAbstractItemView, QLineEdit, QScrollBar, QWidget

from willviz.app.panes.plot import CURVE
from willviz.app.veiled import veiled
from willviz.app.view.cache_cells import Cells
from willviz.app.view.display_state import DisplayState
from willviz.app.view.recorded import shows_log
from willviz.app.view.resolve import resolve
from willviz.app.why.curve import curve_at
from willviz.core.language import tr
from willviz.lessons.slideshow.chat_show import Slide
from willviz.ui.drawing import theme
from willviz.ui.drawing.sketch import Sketch
from willviz.ui.figures.figure import PAGE, Figure, paint_sketch, paint_widget
from willviz.ui.figures.withheld import legend, why_withheld
from willviz.ui.panes.board import Board
from willviz.ui.panes.cache.cell_grid import CellGrid, coloured_runs
from willviz.ui.panes.pane import Pane
from willviz.ui.stage import bands, figures
from willviz.ui.stage.lettering import LABEL, SENTENCE, fitted, largest, line_height
from willviz.ui.stage.slide_view import MARGIN, TOP, SlideView
from willviz.ui.widgets.model_badge import source_of

_WIDTH = PAGE.width() - 2 * MARGIN
_FOOT = PAGE.height() - 58  # where the figure ends
_ZOOM, _PLOT_ZOOM = 1.7, 1.4  # they bring the window's small text towards the stage's
_MOST_SHAPES = 8192  # cells; more are too small for a bitmap's pixels to show


def _caption(painter: QPainter, title: str, text: str) -> QRect:
    """Returns the room that is left."""
    caption = bands.caption(Slide(title, text, 1, 1, "chat"), "", 130, _WIDTH)
    paint_sketch(painter, caption, MARGIN, TOP)
    top = TOP + round(caption.height) + 14
    return QRect(MARGIN, top, _WIDTH, _FOOT - top)


def _footer(painter: QPainter, source: str, legend: str = "") -> None:
    sketch, muted = Sketch(_WIDTH), theme.current().muted
    left = fitted(legend, LABEL, _WIDTH, 1)
    right = fitted(source, LABEL, _WIDTH - left.width - 20, 1)
    sketch.write(0, 0, left, muted)
    sketch.write(_WIDTH - right.width, 0, right, muted)
    paint_sketch(painter, sketch, MARGIN, _FOOT + 16)


def _source(display: DisplayState) -> str:
    info, when = source_of(display)
    if (log := display.state.log) and shows_log(display.state):
        return tr("As recorded by {app}", app=log.app)
    if info is None:
        return tr("No model")
    return tr("{model} · recorded", model=info.name) if when == "recorded" else info.name


def of_pane(board: Board, pane: Pane, seen: DisplayState, with_notes: bool = False) -> Figure:
    """A pane that the stage has no figure for is drawn as it is, without its controls."""
    name = next((name for name, each in board.named.items() if each is pane), "")
    view = next(view for view, choice in board.stack.views.items() if choice.isChecked())
    whole = resolve(replace(seen.state, details=False)) if name in figures.TITLES else seen
    display = veiled(whole, with_notes)
    overlays: dict[Pane, str] = {board.attention: "attention", board.causes: "causes"}
    subject = overlays.get(pane, name)
    withheld = why_withheld(subject, whole, display, with_notes)
    title = CURVE() if name == "budget" and curve_at(display) else pane.title

    def draw(painter: QPainter) -> None:
        if withheld:
            _caption(painter, title, withheld)
        elif name in figures.TITLES:
            slide_view = SlideView(lambda _: None, headed=False)
            slide_view.resize(PAGE.width(), _FOOT)
            slide_view.grab()  # delivers the resizing now, before it can undo what follows
            slide = Slide(title, figures.subject(name, display), 1, 1, name, view=view)
            slide_view.show_slide(slide, display, False)
            grid = slide_view.grid
            if name == "cache" and grid.cells and grid.cells.capacity <= _MOST_SHAPES:
                paint_sketch(painter, _cells(grid, grid.cells), grid.x(), grid.y())
                grid.hide()
            paint_widget(painter, slide_view, slide_view.rect())
        else:
            pane.show_display(display)
            try:
                _without_controls(painter, pane, _caption(painter, title, pane.summary.text()))
            finally:
                pane.show_display(board.display or seen)
        _footer(painter, _source(display), "" if withheld else legend(subject, display, view))

    return Figure(title, draw, hides_notes=not with_notes and display is not whole)


def _cells(grid: CellGrid, cells: Cells) -> Sketch:
    """The grid itself paints a bitmap."""
    sketch, watch = Sketch(grid.width()), theme.current().watch
    looks = {cell: (edge, centre) for run, edge, centre in coloured_runs(cells) for cell in run}
    for cell, (edge, centre) in (looks | dict.fromkeys(grid.watched, (watch, watch))).items():
        rect = grid.cell_rect(cell)
        rect.setSize(rect.size() * 0.92)
        sketch.box(rect, edge, radius=0)
        if centre != edge:
            ring = rect.width() / 3
            sketch.box(rect.adjusted(ring, ring, -ring, -ring), centre, radius=0)
    return sketch


def _without_controls(painter: QPainter, pane: Pane, room: QRect) -> None:
    """The pane is put back before the window is next painted."""
    header = (pane.header.itemAt(at) for at in range(pane.header.count()))
    parts = [widget for item in header if item and (widget := item.widget())]
    kinds = (QAbstractButton, QLineEdit, QScrollBar)
    parts += [part for part in pane.findChildren(QWidget) if isinstance(part, kinds)]
    parts, size, focused = [p for p in parts if not p.isHidden()], pane.size(), pane.focusWidget()
    had_focus = focused is not None and focused.hasFocus()
    try:
        for part in parts:
            part.hide()
        pane.body.activate()
        pane.resize(room.size() / _ZOOM)
        for view in pane.findChildren(QAbstractItemView):  # SVG and PDF would show all of a cut row
            shown = view.viewport().rect()
            if (last := view.visualRect(view.indexAt(shown.bottomLeft()))).top() > 0:
                view.resize(view.width(), view.height() - shown.height() + last.top())
        paint_widget(painter, pane, room)
    finally:
        for part in parts:
            part.show()
        pane.resize(size)
        if focused and had_focus:
            focused.setFocus()


def of_plot(
    title: str, asks: str, finding: str, source: str, plot: Callable[[QSize], QWidget]
) -> Figure:
    """`plot` makes a widget of the size that it is given."""

    def draw(painter: QPainter) -> None:
        room, sketch = _caption(painter, title, asks), Sketch(_WIDTH)
        words = largest(finding, (SENTENCE, LABEL), _WIDTH, 110)
        footer = fitted(source, LABEL, _WIDTH, 2)  # it says how the plot was measured
        height = words.height + max(0, footer.height - line_height(LABEL))
        sketch.write(0, 0, words, theme.current().ink)
        sketch.write(_WIDTH - footer.width, words.height + 16, footer, theme.current().muted)
        paint_sketch(painter, sketch, MARGIN, _FOOT - height)
        room.adjust(0, 0, 0, -round(height) - 10)
        paint_widget(painter, plot(room.size() / _PLOT_ZOOM), room)

    return Figure(title, draw)
