"""The keyboard focus among the links of a painted widget."""

from collections.abc import Callable, Iterable

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QKeyEvent, QPainter
from PySide6.QtWidgets import QWidget

from willviz.core.language import sentences, tr
from willviz.ui.drawing import theme
from willviz.ui.drawing.sketch import Hit, Sketch
from willviz.ui.widgets.accessibility import announce
from willviz.ui.widgets.controls import ENTER

Placed = Iterable[tuple[int, float, Sketch]]  # each sketch's index and top
_PRESSES = (*ENTER, Qt.Key.Key_Space)


class LinkFocus:
    """Tab stops at the widget and then at each link in view. Enter or Space follows the link."""

    def __init__(self, surface: QWidget, placed: Callable[[], Placed]) -> None:
        self._surface, self._placed = surface, placed
        self._at: tuple[int, int] | None = None  # a sketch, and one of its links
        self.visible = False  # only a focus that the keyboard moved is drawn

    def _links(self) -> dict[tuple[int, int], Hit]:
        return {
            (index, n): hit._replace(rect=hit.rect.translated(0, top))
            for index, top, sketch in self._placed()
            for n, hit in enumerate(sketch.links)
        }

    @property
    def link(self) -> Hit | None:
        return self._links().get(self._at) if self._at else None

    def reset(self, reason: Qt.FocusReason | None = None) -> None:
        """`reason` is why the widget got the focus, or None if it lost it."""
        backwards = reason == Qt.FocusReason.BacktabFocusReason
        before, self.visible = self.visible, backwards or reason == Qt.FocusReason.TabFocusReason
        self._at = max(self._links(), default=None) if backwards else None
        if before or self.visible:
            self._surface.update()

    def step(self, forward: bool) -> bool:
        """Returns False when there is no further link, and the focus should leave the widget."""
        at, links = self._at or (-1, 0), self._links()
        further = [key for key in links if key != at and (key > at) == forward]
        if not further:
            return False
        self._at, self.visible = further[0 if forward else -1], True
        self._surface.update()
        link = links[self._at]
        announce(self._surface, sentences(tr("{name}, link.", name=link.name), link.tip))
        return True

    def press(self, event: QKeyEvent) -> bool:
        if event.key() in _PRESSES and (link := self.link) and link.click:
            link.click()
            self._surface.update()
            return True
        return False

    def paint(self, painter: QPainter) -> None:
        if self.visible:
            whole, link, ring = QRectF(self._surface.rect()), self.link, Sketch(0)
            ring.box(link.rect & whole if link else whole, "", theme.current().user, weight=2)
            ring.paint(painter, whole)
