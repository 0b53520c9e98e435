"""The truncation slider: the prompt drawn to scale, with the budget as its handle."""

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QAbstractSlider

from willviz.app.actions.navigation import Drag, DragByCut, Release, SelectPosition
from willviz.app.panes import plot
from willviz.app.panes.axis import Axis, Segment, axis_for, segment_names, segments
from willviz.app.panes.budget import ROOM, added_name
from willviz.app.panes.phrases import dropped_in_brief, dropped_label
from willviz.app.state import Action
from willviz.app.view.display_state import DisplayState
from willviz.app.why import fact_positions
from willviz.app.why.curve import curve_at
from willviz.core.language import figure, tr, tr_as, tr_count
from willviz.core.prompt.source import OPEN
from willviz.ui.drawing import theme
from willviz.ui.drawing.sketch import Face, Sketch, metrics, width_of
from willviz.ui.widgets.controls import Dispatch, timer

_TOP, _RIGHT, _GRIP = 6, 10, 14
_KEY_PAUSE_MS = 450  # keys have no release, so a pause counts as one
_NARROWEST_TURN, _GROUP = 2.5, 12  # in ems: narrower turns are drawn in groups this wide


class BudgetBar(QAbstractSlider):
    """Dragging anywhere moves the handle. A click on a block selects it instead."""

    def __init__(self, dispatch: Dispatch, size: int = 12, still: bool = False) -> None:
        super().__init__()
        self.setOrientation(Qt.Orientation.Horizontal)
        self.setAccessibleName(tr("Token budget"))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # so arrows step through turns after a drag
        self.setMouseTracking(True)
        self.face, self.still = Face(size), still
        self._left, self._thickness = width_of(plot.tick(1), self.face) + 10, 18 + size
        lines = 2 if still else 1  # the ticks, and the axis's title
        self.setFixedHeight(_TOP + self._thickness + 6 + lines * round(metrics(self.face).height()))
        self.axis = Axis()
        self._length = max(1, self.width() - self._left - _RIGHT)
        self._dispatch = dispatch
        self._display: DisplayState | None = None
        self._drawn: Sketch | None = None
        self._basis: object = None
        self._segments: list[Segment] | None = None
        self._prompt: Sketch | None = None
        self._pressed: QPointF | None = None
        self._dragging, self._grip = False, 0.0
        self._snaps = False  # the drag began where a small pull would change nothing
        self._pause = timer(self, _KEY_PAUSE_MS, lambda: dispatch(Release()))
        self.valueChanged.connect(lambda value: self.nudge(Drag(value)))  # from a screen reader

    def show_display(self, display: DisplayState) -> None:
        self._display, state = display, display.state
        if not self.held:  # the axis never moves under the pointer
            self.axis = axis_for(display)
        turn = (display.chat, display.turn, display.main is None, display.counted)
        basis = (display.prompt, turn, self.axis, state.details, state.why.fact, theme.current())
        if basis != self._basis:  # a reply's tokens, and most steps of a drag, leave it as it is
            self._basis, self._segments, self._prompt = basis, None, None
        self.blockSignals(True)
        self.setRange(min(display.floor, display.settings.budget), self.axis.top)
        self.setValue(display.settings.budget)
        self.blockSignals(False)
        self.setEnabled(display.counted)
        before, self._drawn = self._drawn, self.sketch(display)
        self.setAccessibleDescription(
            tr("{sum}. Left and Right drop or restore a turn.", sum=display.breakdown)
        )
        self.update(self._drawn.difference(before).toAlignedRect() if before else self.rect())

    @property
    def held(self) -> bool:
        return self._pressed is not None

    def words(self) -> list[str]:
        return self.sketch(self._display).words if self._display else []

    def nudge(self, action: Action) -> None:
        self._dispatch(action)
        self._pause.start()

    def x_of(self, tokens: float) -> float:
        return self._left + self._length * self.axis.share(tokens)

    def _tokens_at(self, x: float) -> float:
        return self.axis.tokens((x - self._left) / self._length)

    @property
    def segments(self) -> list[Segment]:
        if self._segments is None and (display := self._display) and display.counted:
            em = self._tokens_at(self._left + self.face.size)
            self._segments = segments(display, _NARROWEST_TURN * em, _GROUP * em)
        return self._segments or []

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
            self._snaps = self._on_handle(x) and 0 < self.axis.needed <= self.value()
            if not self._on_block(x) and not self._on_handle(x):
                self._drag_to(x)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        x = event.position().x()
        if self._pressed is None:
            shape = Qt.CursorShape
            self.setCursor(shape.PointingHandCursor if self._on_block(x) else shape.SizeHorCursor)
        elif self._dragging or abs(x - self._pressed.x()) > 2:
            self._drag_to(x, pulled=x < self._pressed.x() - 2)

    def _drag_to(self, x: float, pulled: bool = False) -> None:
        """The first pull skips the unused budget, until the pointer has caught up with it."""
        self._dragging, x = True, x - self._grip
        at_top = x >= self.x_of(self.axis.top) - 2
        budget = self.axis.top if at_top else round(self._tokens_at(x))
        self._snaps = self._snaps and budget >= self.axis.needed
        self._dispatch(Drag(self.axis.needed - 1 if self._snaps and pulled else budget))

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
            Qt.Key.Key_End: Drag(self.axis.top),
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
            self._length = max(1, self.width() - self._left - _RIGHT)
            self._drawn = self._segments = self._prompt = None
        return super().event(event)

    def _across(self, start: float, stop: float) -> QRectF:
        left = round(self.x_of(start))
        return QRectF(left, _TOP, round(self.x_of(stop)) - left, self._thickness)

    def _label(self, sketch: Sketch, rect: QRectF, ink: str, *wordings: str) -> bool:
        """Writes the first wording that fits, and returns whether one did."""
        fitting = (text for text in wordings if width_of(text, self.face) + 6 <= rect.width())
        if text := next(fitting, ""):
            y = rect.center().y() - metrics(self.face).height() / 2
            sketch.text(rect.center().x(), y, text, self.face, ink, "centre")
        return bool(text)

    def sketch(self, display: DisplayState) -> Sketch:
        sketch, colours = Sketch(self.width(), self.height()), theme.current()
        sketch.box(self._across(0, self.axis.top), colours.wash(colours.faint, 0.7), radius=5)
        if display.counted:
            self._prompt = self._prompt or self._draw_prompt(Sketch(0), display)
            sketch.include(self._prompt)
            self._draw_rest(sketch, display)
            self._draw_selection(sketch, display)
        self._draw_ticks(sketch, display.settings.budget)
        handle, middle = round(self.x_of(display.settings.budget)), _TOP + self._thickness / 2
        if self.still:
            sketch.box(QRectF(handle - 1, 0, 2, self._thickness + _TOP + 4), colours.ink, radius=0)
            title = plot.BUDGET_AXIS() if curve_at(display) else plot.TOKENS_AXIS()
            x, y = self._left + self._length / 2, self.height() - metrics(self.face).height()
            sketch.text(x, y, title, self.face, colours.ink, "centre")
            return sketch
        grip = QRectF(handle - 8, _TOP - 4, 16, self._thickness + 8)
        if self.hasFocus():
            sketch.box(grip.adjusted(-2, -2, 2, 2), colours.card, colours.user, 9, 2)
            grip.adjust(1, 1, -1, -1)
        sketch.box(grip, colours.ink if self.isEnabled() else colours.marker, radius=7)
        for x in (handle - 3, handle + 2):
            sketch.box(QRectF(x, middle - 6, 1, 12), colours.card, radius=0)
        return sketch

    def _draw_ticks(self, sketch: Sketch, budget: int) -> None:
        colours, axis, y = theme.current(), self.axis, _TOP + self._thickness + 6
        taken: list[QRectF] = []

        def place(text: str, x: float, gap: int = 12) -> bool:
            face = self.face._replace(bold=not taken)
            half = width_of(text, face) / 2
            x = min(x, self.width() - half)
            if any(rect.left() - half - gap < x < rect.right() + half + gap for rect in taken):
                return False
            ink = colours.muted if taken else colours.ink
            taken.append(sketch.text(x, y, text, face, ink, "centre"))
            return True

        for tokens in (budget, axis.top):
            place(figure(tokens), self.x_of(tokens))
        # Where the scale breaks is marked, or else just before the first figure past it.
        if axis.zoomed and not place("⋯", self.x_of(axis.knee) + 1.5 * self.face.size, 4):
            beyond = taken[0 if budget > axis.knee else -1]
            place("⋯", beyond.left() - 5 - width_of("⋯", self.face) / 2, 2)
        for tokens in axis.ticks(int(self._length / self.face.size / 9)):
            place(figure(tokens), self.x_of(tokens))

    def _draw_prompt(self, sketch: Sketch, display: DisplayState) -> Sketch:
        colours, prompt, pieces = theme.current(), display.prompt, self.segments
        for piece in pieces:
            block, rect = prompt.parts[piece.source].block, self._across(piece.start, piece.stop)
            rect.setWidth(max(1, rect.width() - 2))
            bare = rect
            if display.too_long:
                bare = self._across(piece.start, min(piece.stop, self._excess_from(display)))
            if not piece.turns:
                sketch.box(rect, colours.wash(colours.of(block), 0.55), radius=4)
                self._label(sketch, bare, colours.ink, added_name(block))
                continue
            newest = piece is pieces[-1]
            sketch.box(rect, colours.user if newest else colours.wash(colours.user, 0.45), radius=4)
            names = segment_names(display, piece, tr_as("the next message", "next"))
            self._label(sketch, bare, colours.card if newest else colours.ink, *names)
        if display.state.details and len(prompt.stack) < self._length / 3:
            self._draw_roles(sketch, display)
        copies = fact_positions.positions(prompt, None, display.state.why.fact)
        clear = 0.0
        for x in (round(self.x_of(position + 0.5)) for position in copies):
            if x >= clear:
                sketch.box(QRectF(x - 5, _TOP - 4, 10, 10), colours.watch, colours.card, 5, 1.5)
                clear = x + 9
        return sketch

    def _excess_from(self, display: DisplayState) -> int:
        """Where a prompt is marked as too long: at the handle, unless that is at the axis's end."""
        budget = display.settings.budget
        if budget < self.axis.top:
            return budget
        return max((piece.start for piece in self.segments if piece.start < budget), default=0)

    def _draw_roles(self, sketch: Sketch, display: DisplayState) -> None:
        """Adds a strip with each block in its role's colour, and the role markers in grey."""
        colours, prompt, above = theme.current(), display.prompt, self._thickness - 5
        sketch.box(
            self._across(0, prompt.tokens).adjusted(0, above, 0, 0), colours.marker, radius=0
        )
        for source, start in prompt.starts.items():
            part = prompt.parts[source]
            rect = self._across(start + part.head, start + part.tokens - part.tail)
            sketch.box(rect.adjusted(0, above, 0, 0), colours.of(part.block), radius=0)

    def _draw_rest(self, sketch: Sketch, display: DisplayState) -> None:
        """Draws the room for the reply, and says what is free or was left out."""
        colours, sent, budget = theme.current(), display.prompt.tokens, display.settings.budget
        used = display.breakdown.total
        room = self._across(sent, used)
        sketch.box(room, colours.card, radius=4)
        written = self._across(sent, sent + display.written)
        sketch.box(written, colours.wash(colours.assistant, 0.22), radius=4)
        sketch.box(room, "", colours.cut if display.too_long else colours.assistant, 4, 1.5)
        ink = theme.mix(colours.assistant, colours.ink, 0.45)
        if not display.too_long:
            self._label(
                sketch, room.adjusted(0, 0, -6, 0), ink, ROOM(), tr_as("room for it", "reply")
            )
        free = self._across(used, budget).adjusted(0, 0, -8, 0)
        beyond = self._across(max(used, budget), self.axis.top).adjusted(8, 0, 0, 0)
        if display.too_long:
            over = self._across(self._excess_from(display), used)
            sketch.box(over, colours.wash(colours.cut, 0.14), colours.cut, 4, 1.5)
            excess = tr_count(
                "{count:,} token too many", "{count:,} tokens too many", used - budget
            )
            self._label(
                sketch,
                over.adjusted(8, 0, 0, 0),
                colours.ink,
                excess,
                tr_as("of a prompt", "too long"),
            )
        elif unsent := dropped_label(display, display.prompt):
            wordings = (unsent, dropped_in_brief(display, display.prompt))
            ink = colours.legible(colours.cut)
            self._label(sketch, max(beyond, free, key=QRectF.width), ink, *wordings)
        elif used < budget:
            spare = tr_as("unused tokens", "{tokens:,} free", tokens=budget - used)
            self._label(sketch, free, colours.muted, spare, tr_as("unused tokens", "free"))

    def _draw_selection(self, sketch: Sketch, display: DisplayState) -> None:
        ink, prompt = theme.current().ink, display.prompt
        if display.selected is not None and display.selected in prompt.starts:
            start = prompt.starts[display.selected]
            reply = display.written if display.selected == OPEN else 0
            stop = start + prompt.parts[display.selected].tokens + reply
            sketch.box(self._across(start, stop).adjusted(-1, -4, 1, 4), "", ink, 3, 1.5)
        if display.position is not None:
            needle = QRectF(self.x_of(display.position + 0.5) - 1, 0, 2, self._thickness + 12)
            sketch.box(needle, ink, radius=0)
