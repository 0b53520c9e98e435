"""Finds the text that a shown widget has left in English, and the text that doesn't fit.

    assert untranslated(dialog, "My name is Priya.", model_name) == []
    assert misfits(dialog) == []

Both need the `pseudo` fixture, and look only at what is visible now, and at the menus within it.
"""

import html
import re
from contextlib import ExitStack
from itertools import combinations
from typing import NamedTuple
from unittest.mock import patch

from PySide6.QtCore import QPoint, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QFontMetricsF, QImage, QPainter, QRegion
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractScrollArea,
    QApplication,
    QComboBox,
    QGraphicsProxyWidget,
    QGraphicsTextItem,
    QGraphicsView,
    QGroupBox,
    QHeaderView,
    QLabel,
    QLineEdit,
    QMenu,
    QMenuBar,
    QPlainTextEdit,
    QScrollArea,
    QSpinBox,
    QTabBar,
    QTextEdit,
    QWidget,
)

from tests.pseudo_language import plain_words
from willviz.core.language import current
from willviz.ui.drawing.sketch import Paragraph, Sketch
from willviz.ui.widgets.controls import Line

SCREEN = QSize(1280, 720)
# The same in every language: names, units and keys.
_NAMES = "willviz MB GB MiB GiB Ctrl Shift Alt Esc"
_EVERYWHERE = QRectF(-1e6, -1e6, 2e6, 2e6)
_SLACK = 2  # pixels
_ROUNDING = 0.75  # pixels by which a text may reach into its neighbour
_MOST_ROWS = 200
_WORD = r"([^\W\d_]+)"
_BEFORE_DOTS, _AFTER_DOTS = re.compile(_WORD + r"[\W\d_]*…"), re.compile(r"^\W*…[\W\d_]*" + _WORD)


class Painted(NamedTuple):
    text: str
    lines: list[QRectF]  # in the widget that painted it
    room: QRectF | None = None  # the box that it was given, if any


def texts(root):
    """Returns each text that is shown or read aloud, as (where, text)."""
    _settle()
    found = []
    for widget in _widgets(root):
        painted, unseen = _paint(widget)
        said = [*_properties(widget), *(each.text for each in painted), *unseen]
        found += [(_where(widget), _plain(text)) for text in said if text]
    return list(dict.fromkeys(found))


def untranslated(root, *ignored):
    """Returns a line for each text with plain English words, other than those of `ignored`.

    `ignored` are the user's and the model's texts, names and paths. They may be shown cut short.
    """
    known = " ".join([_NAMES, *map(str, ignored)])
    whole = {*plain_words(known), *re.findall("[A-Za-z]+", known)}
    found = []
    for where, text in texts(root):
        cut = {*re.findall(r"(\w+)…", text), *re.findall(r"…(\w+)", text)}
        words = [w for w in plain_words(text) if w not in whole and not (w in cut and w in known)]
        if words:
            found.append(f"{where}: {' '.join(words[:6])} in {text[:120]!r}")
    return found


def misfits(root, screen=SCREEN):
    """Returns a line for each text that is clipped, overlapped or elided, or needs more screen."""
    _settle()
    found, dotted = [], _words_beside_dots()
    if root.isWindow():
        needs = root.size().expandedTo(root.minimumSize())
        if needs.boundedTo(screen) != needs:
            found.append(f"{_where(root)}: too large, at {needs.width()}x{needs.height()}")
    for widget in _widgets(root):
        if widget.isVisible():
            painted = _paint(widget)[0]
            shown = [*(each.text for each in painted), *_own_text(widget)]
            faults = [*_of_control(widget), *_of_painted(widget, painted), *_elided(shown, dotted)]
            found += [f"{_where(widget)}: {fault}" for fault in faults]
    return list(dict.fromkeys(found))


def _settle():
    for _ in range(4):  # each pass lays out one more level
        QApplication.processEvents()


def _widgets(root):
    for widget in [root, *root.findChildren(QWidget)]:
        if widget is root or widget.isVisible() or isinstance(widget, QMenu):
            yield widget
            for item in _scene_items(widget):
                if isinstance(item, QGraphicsProxyWidget) and item.widget():
                    yield from _widgets(item.widget())


def _scene_items(widget):
    scene = QGraphicsView.scene(widget) if isinstance(widget, QGraphicsView) else None
    return [item for item in scene.items() if item.isVisible()] if scene else []


def _where(widget):
    names = []
    while widget is not None and len(names) < 3:
        if not names or type(widget).__module__.startswith("willviz"):
            names.insert(0, type(widget).__name__)
        widget = widget.parentWidget()
    return "/".join(names)


def _plain(text):
    if re.match("<(p|span|html|b|a|div)[ >]", text):
        text = html.unescape(re.sub("<[^>]*>", " ", text)).strip()
    return text.replace("\u200b", "")


def _own_text(widget):
    is_simple = isinstance(widget, QLabel | QAbstractButton) and not isinstance(widget, Line)
    return [widget.text()] if is_simple else []


def _properties(widget):
    yield from (widget.toolTip(), widget.accessibleName(), widget.accessibleDescription())
    yield from _own_text(widget)
    if widget.isWindow():
        yield widget.windowTitle()
    for action in widget.actions():
        yield action.text().partition("\t")[0]
        if isinstance(widget, QMenu) and widget.toolTipsVisible():
            yield action.toolTip() if action.toolTip() != action.iconText() else ""
    if isinstance(widget, QLineEdit):
        yield from (widget.placeholderText(), widget.text())
    elif isinstance(widget, QPlainTextEdit | QTextEdit):
        yield from (widget.placeholderText(), widget.toPlainText())
    elif isinstance(widget, QComboBox):
        yield from map(widget.itemText, range(widget.count()))
    elif isinstance(widget, QSpinBox):
        yield from (widget.prefix(), widget.suffix(), widget.specialValueText())
    elif isinstance(widget, QGroupBox):
        yield widget.title()
    elif isinstance(widget, QTabBar):
        yield from map(widget.tabText, range(widget.count()))
    elif isinstance(widget, QHeaderView):
        yield from (text for _, text in _sections(widget))
    elif isinstance(widget, QAbstractItemView):
        role = Qt.ItemDataRole
        for index in _cells(widget):
            for each in (role.DisplayRole, role.ToolTipRole, role.AccessibleTextRole):
                yield text if isinstance(text := index.data(each), str) else ""
    for item in _scene_items(widget):
        if isinstance(item, QGraphicsTextItem):
            yield item.toPlainText()
        for level in getattr(item, "_tickLevels", None) or ():  # an axis of pyqtgraph
            yield from (text for _, text in level)


def _sections(header):
    for at in range(header.count()):
        text = header.model().headerData(at, header.orientation())
        if isinstance(text, str) and not header.isSectionHidden(at):
            yield at, text


def _cells(view, parent=None):
    model, parent = view.model(), view.rootIndex() if parent is None else parent
    for row in range(_MOST_ROWS if model else 0):
        column = 0
        while (index := model.index(row, column, parent)).isValid():
            yield index
            column += 1
        if not column:
            return
        if hasattr(view, "isExpanded") and view.isExpanded(first := model.index(row, 0, parent)):
            yield from _cells(view, first)


def _paint(widget):
    """Has it paint itself alone. Returns the text that Python drew, and its sketches' tips."""
    parent = widget.parentWidget()
    owner = parent if _is_viewport(widget) else widget
    if isinstance(owner, QGraphicsView) or not widget.isVisible() or widget.size().isEmpty():
        return [], []
    painted, unseen = [], []
    draw_text, draw_prose, paint_sketch = QPainter.drawText, Paragraph.draw, Sketch.paint

    def on_text(painter, *given):
        text, metrics = next(a for a in given if isinstance(a, str)), QFontMetricsF(painter.font())
        place, room = painter.transform().mapRect, None
        if isinstance(given[0], QRect | QRectF):
            flags = given[1] if given[1] is not text else 0
            rect = metrics.boundingRect(QRectF(given[0]), int(flags), text)
            room = place(QRectF(given[0]))
        else:
            x, y = given[:2] if len(given) > 2 else given[0].toTuple()
            size = metrics.horizontalAdvance(text), metrics.height()
            rect = QRectF(x, y - metrics.ascent(), *size)
        painted.append(Painted(text, [place(rect)], room))
        return draw_text(painter, *given)

    def on_prose(prose, painter, corner):
        layout = prose.layout
        lines = (layout.lineAt(at).naturalTextRect() for at in range(layout.lineCount()))
        place = painter.transform().mapRect
        painted.append(Painted(layout.text(), [place(line.translated(corner)) for line in lines]))
        return draw_prose(prose, painter, corner)

    def on_sketch(sketch, painter, area):
        unseen.extend([sketch.name, *(hit.tip for hit in sketch.hits)])
        paint_sketch(sketch, painter, _EVERYWHERE)

    with ExitStack() as spies:
        spies.enter_context(patch.object(QPainter, "drawText", on_text))
        spies.enter_context(patch.object(Paragraph, "draw", on_prose))
        spies.enter_context(patch.object(Sketch, "paint", on_sketch))
        image = QImage(widget.size(), QImage.Format.Format_ARGB32_Premultiplied)
        widget.render(image, QPoint(), QRegion(), QWidget.RenderFlag(0))
    if callable(getattr(widget, "words", None)):
        unseen += widget.words()
    return [each for each in painted if each.text.strip()], unseen


def _is_viewport(widget):
    parent = widget.parentWidget()
    return isinstance(parent, QAbstractScrollArea) and parent.viewport() is widget


def _ink(line, slack=_SLACK):
    """A line's box without the space above and below its letters."""
    return line.adjusted(slack, line.height() / 4, -slack, -line.height() / 4)


def _of_painted(widget, painted):
    area = QRectF(widget.rect())
    if _is_viewport(widget):
        area.adjust(0, -1e6, 0, 1e6)
    for each in painted:
        room = area & each.room if each.room else area
        if not all(room.contains(ink) for ink in map(_ink, each.lines) if ink.isValid()):
            yield f"clipped: {each.text[:80]!r}"
    for one, other in combinations(painted, 2):
        inks = [
            [ink for line in each.lines if (ink := _ink(line, _ROUNDING)).isValid()]
            for each in (one, other)
        ]
        if one.text != other.text and any(a.intersects(b) for a in inks[0] for b in inks[1]):
            yield f"overlapping: {one.text[:60]!r} and {other.text[:60]!r}"


def _of_control(widget):
    if isinstance(widget, QScrollArea) and (inside := widget.widget()):
        never = widget.horizontalScrollBarPolicy() == Qt.ScrollBarPolicy.ScrollBarAlwaysOff
        if never and inside.width() > widget.viewport().width() + _SLACK:
            yield f"clipped: its contents are {inside.width()} wide"
    elif isinstance(widget, QHeaderView):
        for at, text in _sections(widget):
            is_on_top = widget.orientation() == Qt.Orientation.Horizontal
            if is_on_top and widget.sectionSizeHint(at) > widget.sectionSize(at) + _SLACK:
                yield f"clipped: {text!r}"
    elif isinstance(widget, QAbstractItemView):
        yield from _of_cells(widget)
    elif isinstance(widget, QMenuBar):
        if not widget.isNativeMenuBar() and widget.sizeHint().width() > widget.width() + _SLACK:
            yield "clipped: some of its menus"
    elif isinstance(widget, QComboBox):
        if widget.fontMetrics().horizontalAdvance(widget.currentText()) > widget.width() - 20:
            yield f"clipped: {widget.currentText()!r}"
    elif isinstance(widget, QLineEdit) and not widget.text():
        if widget.fontMetrics().horizontalAdvance(widget.placeholderText()) > widget.width() - 8:
            yield f"elided: {widget.placeholderText()!r}"
    elif any(_own_text(widget)):
        yield from _of_label(widget)
    labels = [each for each in _scene_items(widget) if isinstance(each, QGraphicsTextItem)]
    boxes = {
        each: _ink(QRectF(widget.mapFromScene(each.sceneBoundingRect()).boundingRect()))
        for each in labels
        if each.toPlainText().strip()
    }
    for each, box in boxes.items():
        if not QRectF(widget.rect()).adjusted(-4, -4, 4, 4).contains(box):
            yield f"clipped: {each.toPlainText()!r}"


def _of_label(widget):
    needs, text = widget.sizeHint(), widget.text()[:80]
    if isinstance(widget, QLabel) and widget.wordWrap():
        longest = max(re.split(r"[\s\u200b/-]|(?=[\u2e80-\uffef])", widget.text()), key=len)
        wide = widget.fontMetrics().horizontalAdvance(longest)
        needs = QSize(wide, widget.heightForWidth(widget.width()))
    elif isinstance(widget, QAbstractButton):  # it may lose some of its padding
        needs -= QSize(8, 6)
    if needs.width() > widget.width() + _SLACK or needs.height() > widget.height() + _SLACK:
        yield f"clipped: {text!r} needs {needs.toTuple()} and has {widget.size().toTuple()}"
    if not (parent := widget.parentWidget()):
        return
    box = widget.geometry().adjusted(_SLACK, _SLACK, -_SLACK, -_SLACK)
    if not parent.rect().contains(box):
        yield f"clipped: {text!r} reaches out of its parent"
    for other in parent.children():
        is_text = isinstance(other, QWidget) and other.isVisible() and any(_own_text(other))
        if is_text and other is not widget and other.geometry().intersects(box):
            yield f"overlapping: {text!r} and {other.text()[:60]!r}"


def _of_cells(view):
    """Qt elides a cell's text itself. A delegate of ours is checked by what it paints."""
    for index in _cells(view):
        text, rect = index.data(), view.visualRect(index)
        is_qts = type(view.itemDelegateForIndex(index)).__module__.startswith("PySide6")
        if is_qts and isinstance(text, str) and not rect.isEmpty() and _is_ours(text):
            metrics = QFontMetricsF(index.data(Qt.ItemDataRole.FontRole) or view.font())
            wraps = Qt.TextFlag.TextWordWrap if view.wordWrap() else 0
            needs = metrics.boundingRect(QRectF(rect.adjusted(3, 0, -3, 0)), int(wraps), text)
            if needs.width() > rect.width() - 6 or needs.height() > rect.height() + _SLACK:
                yield f"elided: {text[:80]!r}"


def _is_ours(text):
    return any(letter.isalpha() and not letter.isascii() for letter in text)


def _words_beside_dots():
    """The words that a message of the catalog itself puts next to an ellipsis."""
    messages = getattr(current().catalog, "_catalog", {}).values()
    bare = [re.sub(r"\{[^{}]*\}|&", "", message) for message in messages if "…" in message]
    return {
        word for text in bare for word in _BEFORE_DOTS.findall(text) + _AFTER_DOTS.findall(text)
    }


def _elided(shown, dotted):
    for text in (each.replace("&", "").replace("\u200b", "") for each in shown if "…" in each):
        words = _BEFORE_DOTS.findall(text) + _AFTER_DOTS.findall(text)
        if any(_is_ours(word) and word not in dotted for word in words):
            yield f"elided: {text[-80:]!r}"
