"""Zooms a whole window, so that nothing in it needs to know its scale."""

from PySide6.QtCore import QEvent, QObject, QRectF, QSize, QSizeF, Qt, Signal
from PySide6.QtGui import (
    QAccessible,
    QAccessibleInterface,
    QDragEnterEvent,
    QKeyEvent,
    QPainter,
    QTransform,
)
from PySide6.QtWidgets import (
    QAccessibleWidget,
    QDialog,
    QFrame,
    QGraphicsProxyWidget,
    QGraphicsScene,
    QGraphicsView,
    QPushButton,
    QStackedLayout,
    QWidget,
)

from willviz.ui.widgets.accessibility import Described

LEVELS = (67, 80, 90, 100, 110, 125, 150, 175, 200)  # percent
_SMALLEST_PAGE = QSize(1024, 576)  # below this the panes would show too little, so the page scrolls
FRAME = QSize(20, 60)  # enough for any desktop's title bar and borders


class Zoom(QStackedLayout):
    """A window's layout. It shows `page` as it is at 100%, and otherwise through a scaled view."""

    changed = Signal(int)

    def __init__(
        self, window: QWidget, page: QWidget | None = None, least: QSize = _SMALLEST_PAGE
    ) -> None:
        super().__init__(window)
        self.page, self._least = page or QWidget(), least
        self.percent = 100
        self._view: _View | None = None
        self.addWidget(self.page)

    def step(self, by: int) -> None:
        """Goes one level in or out. A step of 0 goes back to 100%."""
        at = max(0, min(LEVELS.index(self.percent) + by, len(LEVELS) - 1))
        self.show_at(LEVELS[at] if by else 100)
        self.changed.emit(self.percent)

    def show_at(self, percent: int) -> None:
        before, self.percent = self.percent, min(LEVELS, key=lambda level: abs(level - percent))
        if self.percent == before:
            return
        focused = self.page.focusWidget()
        if self._view is None:  # it is kept, since PySide would delete the page's wrappers with it
            self._view = _View(self.page, self._least)
            self.addWidget(self._view)
        if before == 100:
            self.removeWidget(self.page)
            self.page.setParent(None)
            self._view.proxy.setWidget(self.page)
            self._view.proxy.setPos(0, 0)
        elif self.percent == 100:
            self._view.proxy.setWidget(None)  # type: ignore[arg-type]
            self.addWidget(self.page)
        self.setCurrentWidget(self.page if self.percent == 100 else self._view)
        self.page.show()
        if self.percent != 100:
            self._view.setTransform(QTransform.fromScale(self.percent / 100, self.percent / 100))
            self._view.fit()
            self._view.setFocus()
        if focused:
            focused.setFocus()


class ZoomedDialog(QDialog):
    """It opens at its window's zoom, or at the largest below that which the screen has room for."""

    _zoom: Zoom | None = None

    def setVisible(self, visible: bool) -> None:
        if visible and self._zoom is None and (percent := _percent_around(self)) != 100:
            self._zoom_to(percent)
        super().setVisible(visible)

    def _zoom_to(self, wanted: int) -> None:
        if not self.testAttribute(Qt.WidgetAttribute.WA_Resized):
            self.adjustSize()
        size, room = self.size(), self.screen().availableSize() - FRAME
        fits = 100 * min(room.width() / size.width(), room.height() / size.height())
        percent = max(level for level in LEVELS if level <= min(wanted, max(100, fits)))
        if percent == 100 or (layout := self.layout()) is None:
            return
        focused, page = self.focusWidget(), QWidget()
        page.setLayout(layout)  # with all of its widgets
        self._zoom = Zoom(self, page, QSize(0, 0))
        self._zoom.show_at(percent)
        self.setMinimumSize(0, 0)
        self.resize(size * (percent / 100) + QSize(2, 2))
        if focused:
            focused.setFocus()
        else:
            page.focusNextChild()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Qt looks for the default button only among the dialog's own children."""
        buttons = self._zoom.page.findChildren(QPushButton) if self._zoom else []
        default = next((each for each in buttons if each.isDefault() and each.isVisible()), None)
        if default and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            default.click()
        else:
            super().keyPressEvent(event)


def _percent_around(widget: QWidget) -> int:
    while parent := widget.parentWidget():
        if isinstance(zoom := parent.layout(), Zoom):
            return zoom.percent
        widget = parent
    proxy = widget.graphicsProxyWidget()
    return _percent_around(proxy.scene().views()[0]) if proxy else 100


class _AccessibleView(QAccessibleWidget):
    """Qt doesn't count a widget in a scene as the view's child, so screen readers miss it."""

    def __init__(self, view: "_View") -> None:
        super().__init__(view)
        self._page = view.page

    def childCount(self) -> int:
        return int(self._page.parent() is None)

    def child(self, index: int) -> QAccessibleInterface:
        return QAccessible.queryAccessibleInterface(self._page)


class _View(QGraphicsView, Described):
    """The page is laid out to fill the view. It scrolls only when it can't be made that small."""

    def __init__(self, page: QWidget, least: QSize) -> None:
        super().__init__()
        self.page, self._least = page, least
        self.setScene(QGraphicsScene(self))
        self.proxy = QGraphicsProxyWidget()
        self.scene().addItem(self.proxy)
        self.scene().setStickyFocus(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignTop)
        self.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.TextAntialiasing)
        self.setAcceptDrops(False)  # a dropped file is for the window to open
        page.installEventFilter(self)

    def accessible(self) -> QAccessibleInterface:
        return _AccessibleView(self)

    def fit(self) -> None:
        if self.page.parent():  # it is at its actual size, in the window itself
            return
        scale, room = self.transform().m11(), self.maximumViewportSize()
        least = self.page.minimumSizeHint().expandedTo(self._least.boundedTo(room))
        bar, bars = self.verticalScrollBar().sizeHint().width(), QSize(0, 0)
        for _ in range(3):  # a scroll bar takes room, which may call for the other one
            free = QSizeF(room - bars) / scale
            self.page.resize(QSize(int(free.width()), int(free.height())).expandedTo(least))
            wide, tall = self.page.width() > free.width(), self.page.height() > free.height()
            bars = QSize(bar * tall, bar * wide)
        self.setSceneRect(QRectF(self.page.rect()))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest:
            self.fit()
        return False

    def resizeEvent(self, event: QEvent) -> None:
        self.fit()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.ignore()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """A key that the page doesn't use goes on to the window, and doesn't scroll the view."""
        self.scene().event(event)
