"""The one view that scales a page of widgets, so that nothing on the page knows its scale."""

from PySide6.QtCore import QCoreApplication, QEvent, QObject, QSize, Qt
from PySide6.QtGui import QPainter, QResizeEvent, QTransform
from PySide6.QtWidgets import QFrame, QGraphicsScene, QGraphicsView, QWidget

from willviz.ui.widgets.controls import timer

_DEEPEST = 6


class Scaled(QGraphicsView):
    """`page` is laid out at `size` or more, and shown whole, as large as there is room for."""

    def __init__(self, size: QSize, page: QWidget | None = None) -> None:
        super().__init__()
        self.page = page or QWidget()
        self.zoom = 1.0
        self._size = size
        self.setScene(QGraphicsScene(self))
        self.proxy = self.scene().addWidget(self.page)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignTop)
        self.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.TextAntialiasing)
        self._soon = timer(self, 0, self.fit)
        self.page.installEventFilter(self)

    def lay_out_at(self, size: QSize) -> None:
        self._size = size
        self.fit()

    def _measure(self) -> tuple[float, QSize]:
        """The zoom, and the size at which the page is laid out."""
        for _ in range(_DEEPEST):  # each pass updates one level of nested layouts
            if self._size.expandedTo(self.page.minimumSizeHint()) != self._size:
                QCoreApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
        least, room = self._size.expandedTo(self.page.minimumSizeHint()), self.size()
        zoom = min(room.width() / least.width(), room.height() / least.height())
        return zoom, QSize(round(room.width() / zoom), round(room.height() / zoom))

    def fit(self) -> None:
        if self.size().isEmpty() or self.proxy.widget() is None:
            return
        zoom, size = self._measure()
        if zoom != self.zoom or not size == self.page.size() == self.sceneRect().size().toSize():
            self.zoom = zoom
            self.proxy.setMinimumSize(1, 1)
            self.page.resize(size)
            self.setSceneRect(0, 0, size.width(), size.height())
            self.setTransform(QTransform.fromScale(zoom, zoom))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.fit()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest:
            self._soon.start()
        return False

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        """Rounding can leave a pixel to scroll by, and the page must not jiggle."""
        if self.verticalScrollBarPolicy() != Qt.ScrollBarPolicy.ScrollBarAlwaysOff:
            super().scrollContentsBy(dx, dy)
