"""The base class of the panes, and what each is built with."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QPalette, QResizeEvent
from PySide6.QtWidgets import QFrame, QWidget

from willviz.app.actions.options import Notify
from willviz.app.services.notes_sync import LessonNotes, NotesSync
from willviz.app.state import Notice
from willviz.app.view.display_state import DisplayState
from willviz.core.errors import Refusal
from willviz.core.language import tr
from willviz.server.window_link import WindowLink
from willviz.storage import glossary
from willviz.ui.dialogs.edit_commands import EditCommands
from willviz.ui.dialogs.fact import FactDialog
from willviz.ui.drawing import theme
from willviz.ui.widgets.controls import Dispatch, Line, Stretch, column, holder, row
from willviz.ui.widgets.sentence import Sentence
from willviz.worker.mailbox import Post

_CORNER = 10  # pixels: the card's radius in the style sheet


@dataclass(frozen=True)
class PaneContext:
    """The one argument of a registered pane's constructor. Most panes need only `dispatch`."""

    dispatch: Dispatch
    edits: EditCommands
    post: Post  # for a pane that has a job
    notes: Callable[[], NotesSync | LessonNotes] | None = None  # None where the notes are read-only
    change_settings: Callable[[], None] = lambda: None
    banners: tuple[QWidget, ...] = ()  # they stand above the message box
    server: WindowLink | None = None
    choose_second_model: Callable[[], None] = lambda: None
    takes_a_second_model: Callable[[], bool] = lambda: False  # only the user's own chat does


class BarePane(QFrame):
    """All that the board needs of a pane."""

    def __init__(self) -> None:
        super().__init__()
        self.targets: dict[str, QWidget] = {}  # the controls that a lesson can point at, by name
        self.featured = False  # a lesson points at it, so it shows the figures that it has
        self._drawn: object = None

    def show_display(self, display: DisplayState) -> None:
        raise NotImplementedError

    def changed(self, *inputs: object) -> bool:
        """Whether these inputs, or the theme, differ from those of the last call."""
        before, self._drawn = self._drawn, (theme.current(), *inputs)
        return before != self._drawn


class Pane(BarePane):
    """A card with a title, a figure beside it and a caption. A subclass adds to `body`."""

    defines: tuple[str, ...] = ()  # the glossary's terms, where the title or a caption uses them

    def __init__(self, title: str, caption: str, dispatch: Dispatch) -> None:
        super().__init__()
        self.setObjectName("pane")
        self.setAccessibleName(title)
        self.title, self.dispatch = title, dispatch
        # Qt paints nothing behind an opaque widget: not the round card, nor what holds it.
        self._backdrop = QWidget(self, autoFillBackground=True)
        self._backdrop.setBackgroundRole(QPalette.ColorRole.Base)
        in_title = {term for _, _, term in glossary.places_of(self.defines, title)}
        in_caption = tuple(term for term in self.defines if term not in in_title)
        self.summary, self.caption = Line(right=True), Sentence(caption, defines=in_caption)
        self.name = Sentence(title, 14, "", bold=True, wraps=False, defines=self.defines)
        self.header = row(self.name, self.summary)
        self.header.addStrut(21)
        self.subheader = row(Stretch(self.caption), spacing=2)
        self.second_line = holder(self.subheader)  # it moves down if it is added to `body` again
        self.body = column(self.header, self.second_line, spacing=2, margins=(13, 8, 13, 8))
        self.setLayout(self.body)
        self.display: DisplayState | None = None  # the latest, for a pane that keeps it
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.copy_figure = QAction(tr("Copy as a figure for a slide"), self)
        self.save_figure = QAction(tr("Save “{title}” as a figure…", title=title), self)
        self.addActions([self.copy_figure, self.save_figure])

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._backdrop.setGeometry(self.rect().adjusted(_CORNER, 1, -_CORNER, -1))

    def refresh(self) -> None:
        if self.display:
            self.show_display(self.display)

    def choose_fact(self) -> None:
        if self.display:
            FactDialog(self, self.display, self.dispatch).open()

    def tell(self, refusal: Refusal) -> None:
        self.dispatch(Notify(Notice(str(refusal))))
