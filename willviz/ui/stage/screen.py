"""The audience's screen."""

from PySide6.QtCore import QRectF, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QGuiApplication, QKeyEvent, QMouseEvent, QPainter, QScreen
from PySide6.QtWidgets import QVBoxLayout, QWidget

from willviz.app.actions.navigation import DragByCut
from willviz.app.controller import Controller
from willviz.app.state import State
from willviz.app.view.resolve import resolve
from willviz.lessons.slideshow.chat_show import Show
from willviz.ui.dialogs.edit_commands import EditCommands
from willviz.ui.panes.board import Board
from willviz.ui.panes.next_token.pane import NextTokenPane
from willviz.ui.panes.pane import PaneContext
from willviz.ui.panes.pointer import Pointer
from willviz.ui.stage import keys
from willviz.ui.stage.bands import Caption, Footer
from willviz.ui.stage.speaker import Speaker
from willviz.ui.widgets.controls import fill
from willviz.ui.widgets.frame_timer import FrameTimer
from willviz.ui.widgets.scaled import Scaled
from willviz.ui.widgets.switches import Switches

# The fewer the panes, the smaller the page that they are laid out on, and so the larger the type.
_CROWDED, _USUAL = QSize(1024, 576), QSize(960, 540)
_ROOMY, _ENLARGED = QSize(800, 450), QSize(640, 360)
_SECOND_ESCAPE_MS, _PATIENCE_MS = 2000, 500


class Stage(Scaled):
    """Has its own controller and no menus, so the user's notes and files never show."""

    left = Signal()

    def __init__(self, controller: Controller, slideshow: Show) -> None:
        super().__init__(_USUAL)
        self.setWindowTitle("willviz")
        self.setAccessibleName("The stage")
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.controller, self.display = controller, resolve(controller.state)
        self.enlarged = ""
        self.blank = self._typing = self._swapped = self._closed = False
        edits = EditCommands(self, controller)
        self.board = Board(PaneContext(controller.dispatch, edits))
        self.board.composer.coaching = False
        self.board.pane(NextTokenPane).sampling.hide()
        self.board.turns.grow.hide()
        for pane in self.board.panes:
            pane.save_picture.setVisible(False)  # a file dialog would show the presenter's files
        self.board.composer.box.submitted.connect(lambda: self._type(False))
        self.caption, self.footer = Caption(), Footer(Switches(controller.dispatch, edits.system))
        layout = QVBoxLayout(self.page)
        layout.setContentsMargins(12, 8, 12, 7)
        layout.setSpacing(7)
        fill(layout, self.caption, self.board, self.footer)
        layout.setStretchFactor(self.board, 1)
        self.board.show()  # or Qt would wait for its next turn, and the first frame be bare
        self.footer.show()
        below = self.footer.switches.named | {"model_button": self.footer.source}
        self.pointer = Pointer(self.page, self.board.targets | below)
        self.keys = keys.KeyCard(15)
        self.keys.setParent(self.page)
        self.keys.hide()
        self.speaker = Speaker(self.keyPressEvent)
        self._leaving = QTimer(self, singleShot=True, interval=_SECOND_ESCAPE_MS)
        self._leaving.timeout.connect(self._redraw)
        self._patience = QTimer(self, singleShot=True, interval=_PATIENCE_MS)
        self._patience.timeout.connect(self._redraw)
        self._passing = False
        self._frames = FrameTimer(self, controller)
        self.slideshow = slideshow
        controller.listeners.append(self._show_state)
        controller.wake()  # for what the engine said before there was a stage to hear it
        self._type(False)
        app = QGuiApplication.instance()
        assert isinstance(app, QGuiApplication)
        for changed in (app.screenAdded, app.screenRemoved):
            changed.connect(self.take_screens, Qt.ConnectionType.QueuedConnection)

    def take_screens(self) -> None:
        """The notes go on the laptop's own screen, and only while the audience has another."""
        if self._closed:
            return
        own = QGuiApplication.primaryScreen()
        # A mirrored screen is listed too, in the same place.
        other = next((s for s in QGuiApplication.screens() if not _mirrors(s, own)), None)
        if other is None:
            self.speaker.hide()
        else:
            _fill(self.speaker, other if self._swapped else own)
        _fill(self, own if other is None or self._swapped else other)
        self.activateWindow()

    def _redraw(self) -> None:
        self._show_state(self.controller.state)

    def _show_state(self, state: State) -> None:
        slide, board = self.slideshow.slide, self.board
        if slide.passing and not self._passing and self.isVisible():
            self._patience.start()
        self._passing = slide.passing
        if slide.passing and self._patience.isActive():
            return  # the room keeps the last step, rather than watch the next being built
        self.display = display = resolve(state)
        panes = {self.enlarged} if self.enlarged else set(slide.panes)
        board.show_only(panes | {"chat"} if self._typing else panes, low=True)
        board.chat.greeting = slide.greeting
        board.show_view(slide.view, slide.number)
        asks = slide.point == "message_box"
        board.composer.setVisible(self._typing or bool(state.draft) or asks)
        board.composer.show_draft(state.draft)
        board.show_display(display)
        crowded = len(board.shown) > 1 and "budget" in board.shown and bool(state.why.fact)
        for pane in (board.chat, board.stack, board.budget):
            pane.second_line.setVisible(not crowded)
        size = _CROWDED if crowded else _page_for(board.shown, self.enlarged)
        self.caption.show_slide(slide, size.height())
        self.caption.setVisible(not self.enlarged)
        self.footer.show_slide(slide, display, self._leaving.isActive())
        self.speaker.show_slide(slide, self.footer.source.text(), self.footer.warning)
        self.setAccessibleDescription(f"{slide.title}. {slide.text}")
        self.pointer.point_at("" if self.enlarged else slide.point)
        self.lay_out_at(size)

    def _type(self, typing: bool) -> None:
        self._typing = typing
        self._redraw()
        if typing:
            self.scene().setFocus()
            self.board.composer.box.setFocus()
        else:
            self.board.composer.box.clearFocus()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        box = self.board.composer.box
        point = box.mapFrom(self.page, self.mapToScene(event.position().toPoint()).toPoint())
        if box.isVisible() and box.rect().contains(point):
            self._type(True)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, command = event.key(), keys.COMMANDS.get(event.key())
        was_blank = self.blank
        turning = key in (Qt.Key.Key_PageDown, Qt.Key.Key_PageUp)
        if self._typing and command == "leave":
            self._type(False)
        elif self._typing and not turning:
            super().keyPressEvent(event)
        elif self.blank or self.keys.isVisible():
            self.blank = False
            self.keys.hide()
        elif pane := keys.pane_keys().get(key):
            self.enlarged = "" if self.enlarged == pane else pane
        elif command is None:
            super().keyPressEvent(event)
        elif not event.isAutoRepeat() or command in ("drop", "restore"):
            self._run_command(command)
        if not self._closed:
            self._redraw()
            if self.blank != was_blank:
                self.viewport().update()

    def _run_command(self, command: keys.Command) -> None:
        match command:
            case "forward" | "back" | "reset":
                self.enlarged = ""
                self._type(False)
                getattr(self.slideshow, command)()
                if command == "reset":
                    self.speaker.restart_clock()
            case "drop" | "restore":
                self.board.budget.bar.nudge(DragByCut(-1 if command == "drop" else 1))
            case "all":
                self.enlarged = ""
            case "type":
                self._type(True)
            case "blank":
                self.blank = True
            case "swap":
                self._swapped = not self._swapped
                self.take_screens()
            case "help":
                self.keys.adjustSize()
                self.keys.move(self.page.rect().center() - self.keys.rect().center())
                self.keys.raise_()
                self.keys.show()
            # A clicker's "play" button sends Esc and F5 in turn; one stray press ends nothing.
            case "leave" if self._leaving.isActive():
                self.close()
            case "leave":
                self._leaving.start()

    def drawForeground(self, painter: QPainter, rect: QRectF) -> None:  # type: ignore[override]
        if self.blank:
            painter.fillRect(rect.adjusted(-2, -2, 2, 2), Qt.GlobalColor.black)

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self._closed:
            self._closed = True
            self.controller.listeners.remove(self._show_state)
            self._leaving.stop()
            self._patience.stop()
            self.pointer.point_at("")
            self._frames.stop()
            self.controller.close()
            self.left.emit()  # before the last window is gone, which would end the program
            self.speaker.close()


def _page_for(panes: frozenset[str], enlarged: str) -> QSize:
    if enlarged and len(panes) == 1:
        return _ROOMY if enlarged == "budget" else _ENLARGED  # its sum is one long line
    return _ROOMY if len(panes) == 1 else _USUAL


def _mirrors(screen: QScreen, other: QScreen) -> bool:
    return screen.geometry().topLeft() == other.geometry().topLeft()


def _fill(window: QWidget, screen: QScreen) -> None:
    if window.isVisible() and window.screen() is not screen:
        window.showNormal()  # a full-screen window can't be moved
    window.setScreen(screen)
    window.setGeometry(screen.geometry())
    window.showFullScreen()
