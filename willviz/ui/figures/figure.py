"""A figure is a page of 16:9 that is drawn afresh for each format, so all of them are sharp."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtCore import QBuffer, QMarginsF, QPoint, QRect, QRectF, QSize, QSizeF
from PySide6.QtGui import (
    QColor,
    QFontInfo,
    QImage,
    QPageSize,
    QPaintDevice,
    QPainter,
    QPdfWriter,
    QPicture,
)
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QWidget

from willviz.core.language import tr
from willviz.ui.drawing import theme
from willviz.ui.drawing.sketch import Sketch

PAGE = QSize(1280, 720)
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_PNG_SCALE = 3  # for a 4K screen
_DOTS_AN_INCH = 96  # so that the page is as large as a slide, 13.33 by 7.5 inches


@dataclass(frozen=True)
class Figure:
    title: str
    draw: Callable[[QPainter], None]
    hides_notes: bool = False

    def _paint(self, device: QPaintDevice, scale: int = 1) -> None:
        with QPainter(device) as painter:
            painter.scale(scale, scale)
            painter.fillRect(QRect(QPoint(), PAGE), QColor(theme.current().card))
            self.draw(painter)

    def _play(self, device: QPaintDevice) -> None:
        """Given a widget itself, Qt puts a screenshot in a PDF, and clips wrongly in an SVG."""
        self._paint(picture := QPicture())
        with QPainter(device) as painter:
            painter.drawPicture(0, 0, picture)

    def image(self) -> QImage:
        image = QImage(PAGE * _PNG_SCALE, QImage.Format.Format_RGB32)
        self._paint(image, _PNG_SCALE)
        return image

    def png(self) -> bytes:
        self.image().save(buffer := QBuffer(), "PNG")  # type: ignore[call-overload]
        return bytes(buffer.data().data())

    def svg(self) -> bytes:
        svg = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)  # the tiny profile can't clip
        svg.setOutputDevice(buffer := QBuffer())
        svg.setResolution(_DOTS_AN_INCH)
        svg.setSize(PAGE)
        svg.setViewBox(QRect(QPoint(), PAGE))
        svg.setTitle(self.title)
        svg.setDescription(tr("Made with willviz"))
        self._play(svg)
        # Qt's name for the font may be an alias, and the reader's computer may lack the font.
        names = ",".join(theme.font().families()), f"{QFontInfo(theme.font()).family()},sans-serif"
        alias, real = (f'font-family="{name}"' for name in names)
        text = bytes(buffer.data().data()).decode().replace(alias, real)
        return _NOT_IN_XML.sub("\ufffd", text).encode()

    def pdf(self) -> bytes:
        (buffer := QBuffer()).open(QBuffer.OpenModeFlag.WriteOnly)
        pdf = QPdfWriter(buffer)
        pdf.setResolution(_DOTS_AN_INCH)
        pdf.setPageSize(QPageSize(QSizeF(PAGE) / _DOTS_AN_INCH, QPageSize.Unit.Inch))
        pdf.setPageMargins(QMarginsF())
        pdf.setTitle(self.title)
        pdf.setCreator("willviz")
        self._play(pdf)
        return bytes(buffer.data().data())


def paint_sketch(painter: QPainter, sketch: Sketch, x: float, y: float) -> None:
    painter.save()
    painter.translate(x, y)
    sketch.paint(painter, QRectF(0, 0, PAGE.width(), PAGE.height()))
    painter.restore()


def paint_widget(painter: QPainter, widget: QWidget, room: QRect) -> None:
    """Draws a widget as large as the room allows, at its top left."""
    scale = min(room.width() / widget.width(), room.height() / widget.height())
    painter.save()
    painter.translate(room.topLeft())
    painter.scale(scale, scale)
    # A graphics view has another method of this name.
    QWidget.render(widget, painter, QPoint(), renderFlags=QWidget.RenderFlag.DrawChildren)
    painter.restore()
