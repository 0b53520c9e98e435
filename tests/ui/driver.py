"""Works the real window with the mouse and the keyboard."""

import os

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QDialog, QFileDialog

from willviz.app.controller import chat_blocks

LEFT = Qt.MouseButton.LeftButton


class Driver:
    def __init__(self, qtbot, window):
        self.qtbot, self.window = qtbot, window

    @property
    def state(self):
        """The state that the panes are showing."""
        return self.window.moment.state

    @property
    def moment(self):
        return self.window.moment

    @property
    def texts(self):
        return [block.text for block in self.state.chat.history]

    def until(self, condition):
        self.qtbot.waitUntil(
            lambda: bool(condition()),
            timeout=int(os.environ.get("WILLVIZ_TEST_PATIENCE", 180)) * 1000,
        )
        return self

    def idle(self):
        def settled():
            state = self.window.controller.state
            blocks = [*chat_blocks(state), *(e.block for e in self.moment.of_chat.prompt.extras)]
            return (
                self.state is state
                and not (state.live or self.window.files.reading.running)
                and state.draft_part
                and state.draft_part.block.text == state.draft
                and all(block in state.ruler.parts for block in blocks)
            )

        return self.until(settled)

    def send(self, text):
        self.window.composer.box.insertPlainText(text)
        self.qtbot.keyClick(self.window.composer.box, Qt.Key.Key_Return)
        return self

    def say(self, *texts):
        for text in texts:
            self.send(text).idle()
        return self

    def press(self, button):
        assert button.isVisible() and button.isEnabled()
        self.qtbot.mouseClick(button, LEFT)
        return self

    def command(self, name):
        self.window.menus.commands[name].trigger()
        return self

    def click(self, canvas, name, nth=0):
        """Clicks a named thing in a drawn pane."""
        points = [
            hit.rect.translated(0, top).center().toPoint()
            for top, sketch in canvas.placed()
            for hit in sketch.hits
            if hit.name == name
        ]
        self.qtbot.mouseClick(canvas, LEFT, pos=points[nth])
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
