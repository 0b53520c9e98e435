"""The audience's screen."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QAccessible,
    QAccessibleInterface,
    QCloseEvent,
    QGuiApplication,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPalette,
    QScreen,
)
from PySide6.QtWidgets import QWidget

from willviz.app.actions.navigation import DragByCut
from willviz.app.controller import Controller
from willviz.app.state import State
from willviz.app.view.display_state import DisplayState
from willviz.app.view.resolve import resolve
from willviz.core.language import tr
from willviz.lessons.slideshow.chat_show import Show, Slide
from willviz.ui.dialogs.edit_commands import EditCommands
from willviz.ui.stage import bands, keys
from willviz.ui.stage.lettering import SENTENCE
from willviz.ui.stage.slide_view import FIGURES, MARGIN, SlideView
from willviz.ui.stage.speaker import Speaker
from willviz.ui.stage.whole_window import WholeWindow
from willviz.ui.widgets.accessibility import AccessibleDrawing, Described, announce
from willviz.ui.widgets.canvas import Canvas
from willviz.ui.widgets.controls import Stretch, column, holder, row, timer
from willviz.ui.widgets.frame_timer import FrameTimer
from willviz.ui.widgets.model_badge import model_status
from willviz.ui.widgets.scaled import Scaled

_PAGE = QSize(1280, 720)  # what is laid out at this size grows with the screen
_ONE_PANE = QSize(640, 360)  # for a pane that has no figure of its own
_SECOND_ESCAPE_MS, _PATIENCE_MS = 2000, 500


class Stage(Scaled, Described):
    """Has its own controller and no menus, so the user's notes and files never show."""

    left = Signal()

    def __init__(self, controller: Controller, slideshow: Show) -> None:
        super().__init__(_PAGE)
        self.setWindowTitle("willviz")
        self.setAccessibleName(tr("The stage"))
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.controller, self.display = controller, resolve(controller.state)
        self.chosen = ""  # a figure that the speaker asked for, in place of the step's
        self.whole = False  # the whole window is shown
        self.blank = self._typing = self._swapped = self._closed = False
        self.slide_view = SlideView(controller.dispatch)
        self.panes = WholeWindow(controller, EditCommands(self, controller))
        self.board, self.footer = self.panes.board, Canvas(tr("The footer"))
        self.footer.setFixedHeight(bands.FOOTER_HEIGHT)
        for box in (self.slide_view.box, self.board.composer.box):
            box.submitted.connect(lambda: self._type(False))
        below = row(self.footer, margins=(MARGIN, 12, MARGIN, 14))
        self._sheet = holder(
            column(Stretch(self.slide_view), Stretch(self.panes), below, spacing=0)
        )
        self._sheet.setAutoFillBackground(True)  # the page itself has the window's colour
        self.page.setLayout(row(self._sheet))
        self._sheet.show()  # or Qt would wait for its next turn, and the first frame be bare
        self.keys = keys.KeyCard(SENTENCE.size)
        self.keys.setParent(self.page)
        self.keys.hide()
        self._announced: object = None
        self.speaker = Speaker(self.keyPressEvent)
        self._leaving = timer(self, _SECOND_ESCAPE_MS, self._redraw)
        self._patience = timer(self, _PATIENCE_MS, self._redraw)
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
        slide = self.slideshow.slide
        if slide.passing and not self._passing and self.isVisible():
            self._patience.start()
        self._passing = slide.passing
        if slide.passing and self._patience.isActive():
            return  # the room keeps the last step, rather than watch the next being built
        self.display = display = resolve(state)
        figure = self.chosen or slide.figure
        alone = figure if figure not in ("", *FIGURES) and not self.whole else ""
        on_board = self.whole or bool(alone)
        self.slide_view.setVisible(not on_board)
        self.panes.setVisible(on_board)
        role = QPalette.ColorRole
        self._sheet.setBackgroundRole(role.Window if on_board else role.Base)
        if on_board:
            self.panes.show_slide(slide, display, alone)
        else:
            plain = display if not state.details else resolve(replace(state, details=False))
            self.slide_view.show_slide(self._as_chosen(slide), plain, self._typing)
        problem = state.notice.text if state.notice and state.notice.problem else ""
        self._show_footer(slide, display, problem)
        self.speaker.show_slide(slide, model_status(display), problem)
        self.lay_out_at(_ONE_PANE if alone else _PAGE)
        self._announce(slide)

    def _as_chosen(self, slide: Slide) -> Slide:
        """The step's words are about its own figure, so another figure comes without them."""
        if self.chosen in ("", slide.figure):
            return slide
        return replace(slide, figure=self.chosen, text="", choices=(), greeting=())

    def _show_footer(self, slide: Slide, display: DisplayState, problem: str) -> None:
        alarm = (
            tr("Press Esc again to leave.")
            if self._leaving.isActive()
            else " ".join(problem.split())
        )
        place = tr("{number} of {total}", number=slide.number, total=slide.count)
        if self.whole:
            place = f"{place} · {tr('W returns')}"
        elif slide.number == 1:
            place = " · ".join([place, tr("Page Down goes on"), tr("H lists the keys")])
        draw = partial(bands.footer, alarm or place, bool(alarm), display, slide.point)
        self.footer.show_drawing(lambda width, _: draw(width))

    def accessible(self) -> QAccessibleInterface:
        return AccessibleDrawing(self, QAccessible.Role.Document)

    def words(self) -> list[str]:
        """A screen reader can't see into a scaled view, so the view says all that it shows."""
        shown = self.slide_view if self.panes.isHidden() else self.panes
        return [*shown.words(), *self.footer.words()]

    def _announce(self, slide: Slide) -> None:
        self.setAccessibleName(
            tr(
                "Slide {number} of {total}: {title}",
                number=slide.number,
                total=slide.count,
                title=slide.title,
            )
        )
        if (news := f"{slide.title} {slide.text} {slide.question}") != self._announced:
            self._announced = news
            announce(self, news)

    @property
    def _box(self) -> QWidget:
        return self.slide_view.box if self.panes.isHidden() else self.board.composer.box

    def _type(self, typing: bool) -> None:
        self._typing = typing
        self.whole |= typing and self.slide_view.isHidden()  # a pane alone has no message box
        self._redraw()
        if typing:
            self.scene().setFocus()
            self._box.setFocus()
        elif focused := self.page.focusWidget():
            focused.clearFocus()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        point = self._box.mapFrom(self.page, self.mapToScene(event.position().toPoint()).toPoint())
        if self._box.isVisible() and self._box.rect().contains(point):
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
            self.chosen, self.whole = "" if self.chosen == pane else pane, False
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
                self.chosen, self.whole = "", False
                self._type(False)
                getattr(self.slideshow, command)()
                if command == "reset":
                    self.speaker.restart_clock()
            case "drop" | "restore":
                self.chosen = self.chosen or "budget"
                self.slide_view.budget.bar.nudge(DragByCut(-1 if command == "drop" else 1))
            case "all":
                self.chosen, self.whole = "", False
            case "window":
                self.whole = not self.whole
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
            self._frames.stop()
            self.controller.close()
            self.left.emit()  # before the last window is gone, which would end the program
            self.speaker.close()


def _mirrors(screen: QScreen, other: QScreen) -> bool:
    return screen.geometry().topLeft() == other.geometry().topLeft()


def _fill(window: QWidget, screen: QScreen) -> None:
    if window.isVisible() and window.screen() is not screen:
        window.showNormal()  # a full-screen window can't be moved
    window.setScreen(screen)
    window.setGeometry(screen.geometry())
    window.showFullScreen()
