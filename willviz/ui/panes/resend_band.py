"""The band between the chat and the stack, which shows that the whole chat is sent again."""

from PySide6.QtCore import QEasingCurve, QRectF, Qt, QTimeLine
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPaintEvent
from PySide6.QtWidgets import QSplitter, QSplitterHandle

from willviz.app.panes.stack import band_words, is_resent
from willviz.app.view.display_state import DisplayState
from willviz.core.language import tr
from willviz.ui.drawing import theme
from willviz.ui.drawing.sketch import SMALL, Face, metrics
from willviz.ui.widgets.frame_timer import beside_the_model

WIDTH = 54
_SEND_MS, _RETURN_MS, _FRAME_MS = 650, 350, 33
_MOST_BLOCKS = 9
_MOUTH, _SPREAD = 30, 70  # half of the band's height at the chat, and at the stack
_SMALLEST = 9  # pixels: the type shrinks to this, for a word that is wider than the band


def _widest_word(text: str, face: Face) -> float:
    return metrics(face).boundingRect(QRectF(0, 0, 1, 1), Qt.TextFlag.TextWordWrap, text).width()


class ResendBand(QSplitterHandle):
    """On Send the prompt's blocks cross it, and the reply crosses back. At rest it runs nothing."""

    def __init__(self, splitter: QSplitter) -> None:
        super().__init__(Qt.Orientation.Horizontal, splitter)
        self.setAccessibleName(tr("What goes to the model"))
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)  # so nothing behind it is painted
        self.motion = QTimeLine(_SEND_MS, self)
        self.motion.setEasingCurve(QEasingCurve.Type.Linear)
        self.motion.valueChanged.connect(lambda _: self.update(self._area.toAlignedRect()))
        self.motion.finished.connect(self.update)
        self.text, self._resent = "", False
        self.blocks: list[str] = []  # the colours of those that are crossing
        self._request: int | None = None

    def show_display(self, display: DisplayState) -> None:
        state, prompt = display.state, display.prompt
        text = band_words(display)
        if text != self.text:
            self.text, self._resent = text, is_resent(display)
            self.setAccessibleDescription(text)
            self.update()
        request = state.pending.request if state.pending and state.pending.began else None
        before, self._request = self._request, request
        if not state.motion or self.width() < WIDTH or not self.isVisible():
            self.motion.stop()
        elif request is not None and request != before:
            sent = prompt.stack[:-1]
            sent = sent if len(sent) <= _MOST_BLOCKS else (sent[0], *sent[1 - _MOST_BLOCKS :])
            self._play([theme.current().of(part.block) for _, part in sent], True)
        elif before is not None and request is None and display.steps:
            self._play([theme.current().assistant], False)

    def _play(self, blocks: list[str], outward: bool) -> None:
        self.blocks, way = blocks, QTimeLine.Direction
        self.motion.stop()
        self.motion.setDuration(_SEND_MS if outward else _RETURN_MS)
        self.motion.setUpdateInterval(beside_the_model(_FRAME_MS) if outward else _FRAME_MS)
        self.motion.setDirection(way.Forward if outward else way.Backward)
        self.motion.start()

    @property
    def _area(self) -> QRectF:
        return QRectF(0, self.height() * 0.45 - _SPREAD, self.width(), 2 * _SPREAD)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), self.palette().window())
            if self.width() >= WIDTH:
                self._paint_band(painter)

    def _paint_band(self, painter: QPainter) -> None:
        colours, area, width = theme.current(), self._area, self.width()
        middle, spread = area.center().y(), _SPREAD if self._resent else _MOUTH + 6
        band = QPainterPath()
        band.moveTo(0, middle - _MOUTH)
        band.cubicTo(width / 2, middle - _MOUTH, width / 2, middle - spread, width, middle - spread)
        band.lineTo(width, middle + spread)
        band.cubicTo(width / 2, middle + spread, width / 2, middle + _MOUTH, 0, middle + _MOUTH)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.fillPath(band, QColor(theme.mix(colours.page, colours.user, 0.17)))
        if self.motion.state() == QTimeLine.State.Running:
            self._paint_blocks(painter, middle, spread)
            return
        room, face = area.adjusted(3, 0, -3, 0), SMALL
        while face.size > _SMALLEST and _widest_word(self.text, face) > room.width():
            face = Face(face.size - 1)
        painter.setFont(theme.font(*face))
        painter.setPen(QColor(colours.legible(colours.user)))
        wrapped = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
        painter.drawText(room, wrapped, f"{self.text}\n→")

    def _paint_blocks(self, painter: QPainter, middle: float, spread: float) -> None:
        """The blocks leave one after another, and fan out into a stack."""
        painter.setPen(Qt.PenStyle.NoPen)
        count, time = len(self.blocks), self.motion.currentValue()
        lag = 0.4 / count
        for at, colour in enumerate(self.blocks):
            along = min(1, max(0, (time - at * lag) / (1 - (count - 1) * lag)))
            x = -26 + (self.width() + 26) * along
            reach = _MOUTH + (spread - _MOUTH) * along * along * (3 - 2 * along)
            y = middle + (reach - 6) * ((2 * at + 1) / count - 1)
            painter.setBrush(QColor(colour))
            painter.drawRoundedRect(QRectF(x, y - 3.5, 26, 7), 2.5, 2.5)
