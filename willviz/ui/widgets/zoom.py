"""The levels at which the user can have a whole window, and its dialogs, scaled."""

from PySide6.QtCore import QSize, QSizeF, Qt, Signal
from PySide6.QtGui import QAccessible, QAccessibleInterface, QDragEnterEvent, QKeyEvent
from PySide6.QtWidgets import QAccessibleWidget, QDialog, QPushButton, QStackedLayout, QWidget

from willviz.ui.widgets.accessibility import Described
from willviz.ui.widgets.controls import ENTER
from willviz.ui.widgets.scaled import Scaled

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
        if before == 100:
            self.removeWidget(self.page)
            self.page.setParent(None)
        if self._view is None:  # it is kept, since PySide would delete the page's wrappers with it
            self._view = _View(self._least, self.page)
            self.addWidget(self._view)
        self._view.percent = self.percent
        if before == 100:
            self._view.proxy.setWidget(self.page)
            self._view.proxy.setPos(0, 0)
        elif self.percent == 100:
            self._view.proxy.setWidget(None)  # type: ignore[arg-type]
            self.addWidget(self.page)
        self.setCurrentWidget(self.page if self.percent == 100 else self._view)
        self.page.show()
        if self.percent != 100:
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
        if default and event.key() in ENTER:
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


class _View(Scaled, Described):
    """It keeps the user's zoom, and scrolls only when the page can't be made small enough."""

    percent = 100

    def __init__(self, least: QSize, page: QWidget) -> None:
        super().__init__(least, page)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAsNeeded)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAsNeeded)
        self.scene().setStickyFocus(True)
        self.setAcceptDrops(False)  # a dropped file is for the window to open

    def accessible(self) -> QAccessibleInterface:
        return _AccessibleView(self)

    def _measure(self) -> tuple[float, QSize]:
        zoom, room = self.percent / 100, self.maximumViewportSize()
        least = self.page.minimumSizeHint().expandedTo(self._size.boundedTo(room))
        bar, bars = self.verticalScrollBar().sizeHint().width(), QSize(0, 0)
        for _ in range(3):  # a scroll bar takes room, which may call for the other one
            free = QSizeF(room - bars) / zoom
            size = QSize(int(free.width()), int(free.height())).expandedTo(least)
            wide, tall = size.width() > free.width(), size.height() > free.height()
            bars = QSize(bar if tall else 0, bar if wide else 0)
        return zoom, size

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.ignore()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """A key that the page doesn't use goes on to the window, and doesn't scroll the view."""
        self.scene().event(event)
