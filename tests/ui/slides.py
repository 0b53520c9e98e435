"""Finds every piece of text that a slide paints, with its place and size."""

from itertools import combinations
from typing import NamedTuple

from PySide6.QtCore import QPoint, QRectF
from PySide6.QtGui import QFontInfo, QPaintDevice, QPaintEngine, QPainter
from PySide6.QtWidgets import QWidget


class Written(NamedTuple):
    text: str
    size: int
    rect: QRectF


class _Engine(QPaintEngine):
    def __init__(self):
        super().__init__(QPaintEngine.PaintEngineFeature.AllFeatures)
        self.written = []

    def drawTextItem(self, point, item):
        size = QFontInfo(item.font()).pixelSize()
        rect = QRectF(point.x(), point.y() - 0.75 * size, item.width(), 0.95 * size)
        if item.text().strip():
            self.written.append(
                Written(item.text(), size, self.painter().transform().mapRect(rect))
            )

    def type(self):
        return QPaintEngine.Type.User

    def _ignore(self, *_):
        return True

    begin = end = _ignore

    def _skip(self, *_):
        pass

    updateState = drawPath = drawPolygon = drawPixmap = drawImage = _skip
    drawRects = drawLines = _skip


class _Device(QPaintDevice):
    def __init__(self, widget):
        super().__init__()
        self.engine, self._like = _Engine(), widget

    def paintEngine(self):
        return self.engine

    def metric(self, metric):
        return self._like.metric(metric)


def written_on(stage):
    """Yields each text, in the page's coordinates, and the rectangle of the widget that has it."""
    for widget in filter(QWidget.isVisible, stage.page.findChildren(QWidget)):
        device, corner = _Device(widget), widget.mapTo(stage.page, QPoint())
        with QPainter(device) as painter:
            widget.render(painter, QPoint(), renderFlags=QWidget.RenderFlag(0))
        for each in device.engine.written:
            yield each._replace(rect=each.rect.translated(corner)), QRectF(corner, widget.size())


def check_slide(stage, where=""):
    """No text is under 20 pixels at 1280 × 720, or is clipped, or lies on other text."""
    found, page = list(written_on(stage)), QRectF(stage.page.rect())
    assert len(found) >= 3, where
    for each, room in found:
        assert each.size * stage.zoom >= 20 * min(stage.width() / 1280, stage.height() / 720), each
        assert (room & page).adjusted(-2, -2, 2, 2).contains(each.rect), (
            f"{where}: {each} is clipped"
        )
    for (one, _), (other, _) in combinations(found, 2):
        shared = one.rect & other.rect
        assert min(shared.width(), shared.height()) < 2, f"{where}: {one} lies on {other}"
    return [each.text for each, _ in found]
