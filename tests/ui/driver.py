"""Works the real window with the mouse and the keyboard."""

import os

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAction
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QDialog,
    QFileDialog,
    QLabel,
    QPlainTextEdit,
    QWidget,
)

from willviz.app.counting import chat_blocks
from willviz.ui.panes.blocks.row_list import RowList
from willviz.ui.widgets.canvas import Canvas

LEFT = Qt.MouseButton.LeftButton


def all_words(root, between=" "):
    """All the text that is in view."""
    words = []
    for widget in filter(QWidget.isVisible, root.findChildren(QWidget)):
        if isinstance(widget, Canvas | RowList):
            words += widget.words()
        elif isinstance(widget, QPlainTextEdit):
            words.append(widget.toPlainText())
        elif isinstance(widget, QLabel | QAbstractButton):
            words.append(widget.text())
    return between.join(words)


class Driver:
    def __init__(self, qtbot, window):
        self.qtbot, self.window = qtbot, window

    @property
    def state(self):
        """The state that the panes are showing."""
        return self.window.display.state

    @property
    def display(self):
        return self.window.display

    @property
    def texts(self):
        return [block.text for block in self.state.chat.history]

    @property
    def controller(self):
        return self.window.workspace.shown

    def until(self, condition):
        self.qtbot.waitUntil(
            lambda: bool(condition()),
            timeout=int(os.environ.get("WILLVIZ_TEST_PATIENCE", 180)) * 1000,
        )
        return self

    def idle(self):
        def settled():
            state = self.controller.state
            blocks = [*chat_blocks(state), *(e.block for e in self.display.of_chat.prompt.extras)]
            return (
                self.state is state
                and not (state.pending or self.window.files.reading.running)
                and not self.window.files.exporting.running
                and state.draft_part
                and state.draft_part.block.text == state.draft
                and all(block in state.token_counts.parts for block in blocks)
            )

        return self.until(settled)

    def send(self, text):
        self.window.composer.box.insertPlainText(text)
        self.qtbot.keyClick(self.window.composer.box, Qt.Key.Key_Return)
        return self

    def keys(self, text):
        """Types as a keyboard does: each key goes to whatever has the focus by then."""
        for key in text:
            QTest.keyClick(self.window.windowHandle(), key)
            QApplication.processEvents()
        return self

    def say(self, *texts):
        for text in texts:
            self.send(text).idle()
        return self

    def press(self, button):
        assert button.isVisible() and button.isEnabled()
        self.qtbot.mouseClick(button, LEFT)
        return self

    def menu_item(self, name):
        return next(item for item in self.window.menus.findChildren(QAction) if item.text() == name)

    def command(self, name):
        self.menu_item(name).trigger()
        return self

    def click(self, canvas, name, nth=0):
        """Clicks a named thing in a drawn pane."""
        placed = canvas.placed() if isinstance(canvas, RowList) else [(0, canvas.sketch)]
        points = [
            hit.rect.translated(0, top).center().toPoint()
            for top, sketch in placed
            for hit in sketch.hits
            if hit.name == name
        ]
        surface = canvas.viewport() if isinstance(canvas, RowList) else canvas
        self.qtbot.mouseClick(surface, LEFT, pos=points[nth])
        return self

    def drag(self, budget, release=True):
        bar = self.window.budget.bar
        end = QPoint(round(bar.x_of(budget)), 20)
        self.qtbot.mousePress(bar, LEFT, pos=QPoint(round(bar.x_of(bar.value())), 20))
        self.qtbot.mouseMove(bar, end)
        if release:
            self.qtbot.mouseRelease(bar, LEFT, pos=end)
        return self

    def name_the_file(self, path):
        before, dialog = self.state.notice, self.dialog(QFileDialog)
        dialog.fileSelected.emit(str(path))
        dialog.close()
        return self.until(lambda: self.state.notice not in (None, before))

    def dialog(self, kind=QDialog):
        def showing():
            return [each for each in self.window.findChildren(kind) if each.isVisible()]

        self.until(showing)
        return showing()[-1]

    @property
    def panel(self):
        return self.window.lesson_mode.panel

    @property
    def player(self):
        return self.window.lesson_mode.player

    @property
    def pointer(self):
        return self.window.lesson_mode.pointer

    @property
    def view(self):
        return self.player.view

    @property
    def pointed_at(self):
        return self.pointer.target

    def at(self, phase=None):
        """Waits until the lesson is at rest, and the panes have caught up with it."""
        self.until(lambda: self.view and not self.view.busy and phase in (None, self.view.phase))
        return self.until(lambda: self.state is self.controller.state)

    def hurry(self):
        """A second click plays the rest of a recorded reply at once."""
        if self.view.busy:
            self.qtbot.keyClick(self.window, Qt.Key.Key_PageDown)
        return self

    def pages(self):
        """Goes through a lesson with its buttons, and stops at each page."""
        panel = self.panel
        while True:
            yield (view := self.at().view)
            if view.phase == "answer":
                return
            if view.phase == "predict":
                self.press(panel.guessing.options[0])
            else:
                self.press(panel.solve if panel.solve.isVisible() else panel.go).hurry()

    def play_to(self, phase):
        next(view for view in self.pages() if view.phase == phase)
        return self

    @property
    def stage(self):
        return StageDriver(self.qtbot, self.window.stage_launcher.stage)

    def present_the_chat(self):
        from willviz.ui.stage.lobby import Lobby

        lobby = self.command("Present…").dialog(Lobby)
        self.qtbot.keyClick(lobby.table, Qt.Key.Key_Down)
        return self.press(lobby.go).stage


class StageDriver(Driver):
    @property
    def controller(self):
        return self.window.controller

    @property
    def player(self):
        return self.window.slideshow.player

    @property
    def slide(self):
        return self.window.slideshow.slide

    @property
    def source(self):
        return self.window.footer.words()[0]

    @property
    def words(self):
        return " ".join(self.window.words())

    def key(self, *keys):
        for key in keys:
            self.qtbot.keyClick(self.window, key)
        return self

    def resize(self, width, height):
        self.window.showNormal()
        self.qtbot.wait(50)
        self.window.setFixedSize(width, height)
        return self.until(lambda: self.window.viewport().width() == width)
