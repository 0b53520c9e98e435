"""One slide: a headline, the one figure that makes its point, and the answers."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QRect, QSignalBlocker
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from willviz.app.actions.conversation import Send, Type
from willviz.app.panes import phrases
from willviz.app.panes.chat import translated_draft
from willviz.app.view.cache_cells import cells_at
from willviz.app.view.display_state import DisplayState
from willviz.app.view.hints import fact_in_question
from willviz.app.view.recorded import picked_compaction
from willviz.app.why.heat_map import heat_map_at
from willviz.core.language import tr
from willviz.lessons.slideshow.chat_show import Slide
from willviz.ui.drawing import theme
from willviz.ui.drawing.sketch import Sketch
from willviz.ui.panes.budget.chart import BudgetChart
from willviz.ui.panes.cache.cell_grid import CellGrid
from willviz.ui.panes.chat.composer import MessageBox
from willviz.ui.panes.next_token.bars import ProbabilityBars
from willviz.ui.stage import bands, compaction, figures, listings, prompt_text
from willviz.ui.stage.lettering import SENTENCE, SMALLEST, run_together
from willviz.ui.widgets.canvas import Canvas
from willviz.ui.widgets.controls import Dispatch

FIGURES = (*figures.TITLES, "compaction")  # a compaction heads its own two columns
MARGIN, TOP = 44, 26
_GAP = 14
_LEAST_FIGURE = 270  # pixels, with its heading; longer words take the whole slide
_LARGEST_CELL = 34


class SlideView(QWidget):
    """The bands take the height that their words need, and the figure has the rest."""

    def __init__(self, dispatch: Dispatch, headed: bool = True) -> None:
        """Unless it is `headed`, it is a still figure with no title apart from the slide's."""
        super().__init__()
        self._headed = headed
        self.caption, self.heading = Canvas(tr("The step")), Canvas(tr("The figure's title"))
        self.drawing, self.counts = Canvas(tr("The figure")), Canvas(tr("The cache's figures"))
        self.cards = Canvas(tr("The answers"))
        self.budget = BudgetChart(dispatch, SMALLEST, still=not headed)
        self.grid = CellGrid(dispatch, _LARGEST_CELL)
        self.bars = ProbabilityBars(dispatch, SENTENCE.size)
        self.box = MessageBox()
        self.box.setFont(theme.font(*SENTENCE))
        self.box.textChanged.connect(lambda: dispatch(Type(self.box.text())))
        self.box.submitted.connect(lambda: dispatch(Send()))
        figure = (self.heading, self.drawing, self.budget, self.bars, self.counts, self.grid)
        self._parts = (self.caption, *figure, self.cards)  # in reading order
        for part in (*self._parts, self.box):
            part.setParent(self)
        self.box.document().documentLayout().documentSizeChanged.connect(self._lay_out)
        self.figure = ""
        self._shown: tuple[Slide, DisplayState] | None = None
        self._placed: set[QWidget] = set()
        self._typing = False

    def words(self) -> list[str]:
        parts = (part for part in self._parts if part in self._placed)
        drawn = ((p.recall, p.bar) if isinstance(p, BudgetChart) else (p,) for p in parts)
        return [word for each in drawn for part in each for word in part.words()]

    def show_slide(self, slide: Slide, display: DisplayState, typing: bool) -> None:
        if typing and not self._typing:
            with QSignalBlocker(self.box):
                self.box.setPlainText(display.state.draft)
            self.box.selectAll()  # the room's question replaces the script's
        self._shown, self._typing = (slide, display), typing
        self._lay_out()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._lay_out()

    def _lay_out(self) -> None:
        if self._shown is None or self.width() < 10 * MARGIN:
            return
        (slide, display), self._placed = self._shown, set()
        if slide.figure == "compaction" and picked_compaction(display.state) is None:
            slide = replace(slide, figure="stack")  # the turns that a summary is to replace
        room = self.rect().adjusted(MARGIN, TOP, -MARGIN, 0)
        told = fact_in_question(display.of_chat)
        fact = display.state.why.fact or slide.fact or (told.fact if told else "")
        cards = self._cards(slide, display.of_chat, fact, room.width())
        if self._typing:
            self._place(self.box, room, -self.box.height())
        elif cards:
            self._place(self.cards, room, -round(cards.height), cards)
        caption = bands.caption(slide, fact, room.height() - _LEAST_FIGURE - _GAP, room.width())
        if not slide.figure or run_together(slide.text) not in [*caption.words, ""]:
            slide = replace(slide, figure="")
            caption = bands.caption(slide, fact, room.height(), room.width())
        self._place(self.caption, room, round(caption.height), caption)
        self.figure = slide.figure
        if slide.figure:
            self._show_figure(slide, display, fact, room, answered=self._answers(slide, display))
        for part in (*self._parts, self.box):
            part.setVisible(part in self._placed)

    def _place(self, part: QWidget, room: QRect, height: int, drawn: Sketch | None = None) -> None:
        """Takes a band from the top of `room`, or from its foot if the height is negative."""
        top = room.top() if height >= 0 else room.bottom() + 1 + height
        part.setGeometry(room.left(), top, room.width(), abs(height))
        room.adjust(0, height + _GAP if height >= 0 else 0, 0, height - _GAP if height < 0 else 0)
        self._placed.add(part)
        if drawn and isinstance(part, Canvas):
            part.show_drawing(lambda *_: drawn)

    def _answers(self, slide: Slide, display: DisplayState) -> bool:
        """The chat and the stack hold the reply already, so cards must have something to add."""
        display = display.of_chat
        if self._typing or slide.choices or display.turn is None or not slide.figure:
            return False
        if display.state.draft:
            return False
        if display.beside or bands.checked(display, display.answer, slide.fact):
            return True
        is_filler = display.answer is not None and display.answer.block.origin == "filler"
        only_prompt = (slide.figure, slide.view) == ("stack", "tokens")
        return not is_filler and (only_prompt or slide.figure not in ("chat", "stack"))

    def _cards(self, slide: Slide, display: DisplayState, fact: str, width: int) -> Sketch | None:
        if slide.choices:
            return bands.prediction(slide, width)
        if self._answers(slide, display):
            return bands.answers(display, slide.fact, slide.figure not in ("chat", "stack"), width)
        if display.state.draft and slide.figure not in ("", "chat", "stack"):
            return bands.next_message(display.state.draft, translated_draft(display), fact, width)
        return None

    def _show_figure(
        self, slide: Slide, display: DisplayState, fact: str, room: QRect, answered: bool
    ) -> None:
        figure, draw = slide.figure, _drawing(slide, display, fact, answered)
        if self._headed and figure in figures.TITLES and not _is_title_card(slide, display):
            room.adjust(0, 8 if room.height() > _LEAST_FIGURE + 8 else 0, 0, 0)
            self._place(self.heading, room, 22, figures.heading(figure, display, room.width()))
            self.heading.resize(room.width(), 30)
        if draw:
            self._place(self.drawing, room, room.height())
            self.drawing.show_drawing(draw)
        elif figure == "budget":
            self._place(self.budget, room, room.height())
            self.budget.show_display(display)
        elif figure == "cache":
            counts = figures.cache_counts(display, room.width())
            self._place(self.counts, room, round(counts.height), counts)
            self._place(self.grid, room, room.height())
            self.grid.show_cells(cells_at(display), display)
        else:
            self._place(self.bars, room, room.height())
            if display.call and (at := display.focus) is not None:
                self.bars.show_step(display.call, at, False)
            else:
                waiting = phrases.activity(display) if display.turn is not None else ""
                self.bars.show_waiting(waiting or tr("The model has written nothing yet."))


def _is_title_card(slide: Slide, display: DisplayState) -> bool:
    empty = not (display.chat.nodes or display.state.draft)
    return empty and slide.figure == "chat" and bool(slide.greeting)


def _drawing(
    slide: Slide, display: DisplayState, fact: str, answered: bool
) -> Callable[[float, float], Sketch] | None:
    """Returns None for a figure that is one of the window's own charts."""
    match slide.figure, slide.view:
        case "chat", _ if _is_title_card(slide, display):
            return partial(figures.title_card, slide.greeting)
        case "chat", _:
            return partial(listings.chat, display, fact, answered)
        case "stack", _ if heat_map_at(display).shares:
            return partial(figures.looks, display)
        case "stack", "tokens" if display.counted:
            return partial(prompt_text.tokens, display)
        case "stack", "raw":
            return partial(prompt_text.raw, display, fact)
        case "stack", _:
            return partial(listings.stack, display, fact)
        case "memory", _:
            return partial(listings.notes, display, fact)
        case "compaction", _:
            return partial(compaction.summary_and_losses, display, fact)
        case "why", _:
            return partial(figures.verdict, display)
    return None
