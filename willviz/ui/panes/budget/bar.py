"""The truncation slider: the prompt drawn to scale, with the budget as its handle."""

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, QTimer
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QAbstractSlider

from willviz.app.actions.navigation import Drag, DragByCut, Release, SelectPosition
from willviz.app.state import Action
from willviz.app.view.display_state import DisplayState
from willviz.app.why import fact_positions
from willviz.core.prompt.source import OPEN
from willviz.core.units import plural
from willviz.ui.drawing import theme
from willviz.ui.drawing.sketch import STRONG, TINY, Sketch, width_of
from willviz.ui.widgets.controls import Dispatch

_MARGIN, _TOP, _HEIGHT, _GRIP = 8, 6, 28, 14
_KEY_PAUSE_MS = 450  # keys have no release, so a pause counts as one


class BudgetBar(QAbstractSlider):
    """Dragging anywhere moves the handle. A click on a block selects it instead."""

    def __init__(self, dispatch: Dispatch) -> None:
        super().__init__()
        self.setOrientation(Qt.Orientation.Horizontal)
        self.setAccessibleName("Token budget")
        self.setAccessibleDescription("Left and Right drop or restore one turn.")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # so arrows step through turns after a drag
        self.setMouseTracking(True)
        self.setFixedHeight(_TOP + _HEIGHT + 21)
        self._dispatch = dispatch
        self._display: DisplayState | None = None
        self._drawn: Sketch | None = None
        self._pressed: QPointF | None = None
        self._dragging, self._grip = False, 0.0
        self._pause = QTimer(self, singleShot=True, interval=_KEY_PAUSE_MS)
        self._pause.timeout.connect(lambda: dispatch(Release()))
        self.valueChanged.connect(lambda value: self.nudge(Drag(value)))  # from a screen reader

    def show_display(self, display: DisplayState) -> None:
        self._display = display
        self.blockSignals(True)
        self.setRange(min(display.floor, display.settings.budget), self._span)
        self.setValue(display.settings.budget)
        self.blockSignals(False)
        self.setEnabled(display.counted)
        before, self._drawn = self._drawn, self.sketch(display)
        self.update(self._drawn.difference(before).toAlignedRect() if before else self.rect())

    def nudge(self, action: Action) -> None:
        self._dispatch(action)
        self._pause.start()

    @property
    def _span(self) -> int:
        display = self._display
        return max(display.state.ceiling, display.settings.budget) if display else 1

    def x_of(self, tokens: float) -> float:
        return _MARGIN + (self.width() - 2 * _MARGIN) * min(tokens, self._span) / self._span

    def _tokens_at(self, x: float) -> float:
        return (x - _MARGIN) * self._span / (self.width() - 2 * _MARGIN)

    def _on_handle(self, x: float) -> bool:
        return abs(x - self.x_of(self.value())) <= _GRIP

    def _on_block(self, x: float) -> bool:
        display = self._display
        used = display.prompt.tokens + len(display.steps) if display else 0
        return self._tokens_at(x) < used and not self._on_handle(x)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._pause.stop()
            self._pressed, x = event.position(), event.position().x()
            self._grip = x - self.x_of(self.value()) if self._on_handle(x) else 0
            if not self._on_block(x) and not self._on_handle(x):
                self._drag_to(x)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        x = event.position().x()
        if self._pressed is None:
            shape = Qt.CursorShape
            self.setCursor(shape.PointingHandCursor if self._on_block(x) else shape.SizeHorCursor)
        elif self._dragging or abs(x - self._pressed.x()) > 2:
            self._drag_to(x)

    def _drag_to(self, x: float) -> None:
        self._dragging = True
        self._dispatch(Drag(round(self._tokens_at(x - self._grip))))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton or self._pressed is None:
            return
        if not self._dragging and self._on_block(x := self._pressed.x()):
            self._dispatch(SelectPosition(int(self._tokens_at(x))))
        self._pressed, self._dragging = None, False
        self._dispatch(Release())

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # a stray scroll shouldn't ask the model anything

    def keyPressEvent(self, event: QKeyEvent) -> None:
        actions: dict[int, Action] = {
            Qt.Key.Key_Left: DragByCut(-1),
            Qt.Key.Key_Right: DragByCut(1),
            Qt.Key.Key_Home: Drag(0),
            Qt.Key.Key_End: Drag(self._span),
        }
        if action := actions.get(event.key()):
            self.nudge(action)
        else:
            event.ignore()

    def sliderChange(self, change: QAbstractSlider.SliderChange) -> None:
        """Qt would paint all of it again."""

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._display:
            self._drawn = self._drawn or self.sketch(self._display)
            with QPainter(self) as painter:
                self._drawn.paint(painter, QRectF(event.rect()))

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.FocusIn, QEvent.Type.FocusOut):
            self._drawn = None
        return super().event(event)

    def _across(self, start: float, stop: float) -> QRectF:
        left = round(self.x_of(start))
        return QRectF(left, _TOP, round(self.x_of(stop)) - left, _HEIGHT)

    def sketch(self, display: DisplayState) -> Sketch:
        sketch, colours = Sketch(self.width(), self.height()), theme.current()
        budget = display.settings.budget
        sketch.box(self._across(0, self._span), colours.wash(colours.faint, 0.6), radius=4)
        beyond = self._across(budget, self._span)
        sketch.box(beyond, radius=4, hatch=colours.line)
        if display.counted:
            self._draw_blocks(sketch, display)
            self._draw_dropped(sketch, display, beyond)
        handle, y = self.x_of(budget), _TOP + _HEIGHT + 6
        label = f"{budget:,}"
        half = width_of(label, STRONG) / 2
        centre = min(max(handle, half), self.width() - half)
        for quarter in range(5):
            tokens = self._span * quarter // 4
            if abs(self.x_of(tokens) - centre) > half + 36:
                align = "left" if quarter == 0 else "right" if quarter == 4 else "centre"
                sketch.text(self.x_of(tokens), y, f"{tokens:,}", TINY, colours.muted, align)  # type: ignore[arg-type]
        sketch.text(centre, y, label, STRONG, colours.ink, "centre")
        grip = QRectF(handle - 7, _TOP - 5, 14, _HEIGHT + 10)
        fill = colours.ink if self.isEnabled() else colours.marker
        sketch.box(grip, fill, colours.user if self.hasFocus() else "", 6, 2)
        for offset in (-2, 2):
            ends = (QPointF(round(handle) + offset + 0.5, _TOP + y) for y in (8, _HEIGHT - 8))
            sketch.rule(next(ends), next(ends), colours.card)
        return sketch

    def _draw_blocks(self, sketch: Sketch, display: DisplayState) -> None:
        colours, prompt = theme.current(), display.prompt
        sketch.box(self._across(0, prompt.tokens), colours.marker, radius=0)
        for source, start in prompt.starts.items():
            part = prompt.parts[source]
            rect = self._across(start + part.head, start + part.tokens - part.tail)
            if rect.width():
                sketch.box(rect, colours.of(part.block), radius=0)
        newest = min(start for source, start in prompt.starts.items() if source >= display.newest)
        sketch.box(self._across(newest, prompt.starts[OPEN]), "", colours.ink, 1, 1.5)
        reserve = max(display.settings.reserve, display.written)
        room = self._across(prompt.tokens, prompt.tokens + reserve)
        written = self._across(prompt.tokens, prompt.tokens + display.written)
        sketch.box(room, colours.card, radius=2)
        sketch.box(written, colours.wash(colours.assistant, 0.4), radius=0)
        sketch.box(room, "", colours.assistant, 2, 1.25)
        if room.width() > 44:
            ink = colours.legible(colours.assistant)
            sketch.text(room.center().x(), _TOP + 7, "reply", TINY, ink, "centre")
        for position in fact_positions.positions(prompt, display.call, display.state.why.fact):
            copy = QRectF(self.x_of(position + 0.5) - 4, _TOP + _HEIGHT / 2 - 4, 8, 8)
            sketch.box(copy, colours.watch, colours.card, 4, 1.5)
        if display.selected is not None and display.selected in prompt.starts:
            start = prompt.starts[display.selected]
            reply = display.written * (display.selected == OPEN)
            stop = start + prompt.parts[display.selected].tokens + reply
            sketch.box(self._across(start, stop).adjusted(-1, -4, 1, 4), "", colours.ink, 3, 1.5)
        if display.position is not None:
            needle = QRectF(self.x_of(display.position + 0.5) - 1, 0, 2, _HEIGHT + 12)
            sketch.box(needle, colours.ink, radius=0)

    def _draw_dropped(self, sketch: Sketch, display: DisplayState, beyond: QRectF) -> None:
        """Says what was left out, wherever there is room for the words."""
        if not display.dropped:
            return
        colours = theme.current()
        fate = "not sent" if display.prompt.why == "history_off" else "dropped"
        text = f"{plural(display.dropped_tokens, 'token')} of older turns {fate}"
        used = display.prompt.tokens + max(display.settings.reserve, display.written)
        size = width_of(text, TINY) + 12
        for space in (beyond, self._across(used, display.settings.budget)):
            if space.width() > size + 28:
                plate = QRectF(space.x() + 16, _TOP + 5, size, _HEIGHT - 10)
                sketch.box(plate, colours.card, radius=4)
                sketch.text(plate.x() + 6, _TOP + 7, text, TINY, colours.cut)
                return
