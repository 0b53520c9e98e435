"""A map of a long chat: every block in one strip, with the matches of a search marked."""

from functools import partial

from PySide6.QtCore import QPointF, QRectF

from willviz.app.actions.log import GoToBlock
from willviz.app.view.display_state import DisplayState
from willviz.core.conversation.chat import Chat
from willviz.core.language import tr
from willviz.ui.drawing import theme
from willviz.ui.drawing.sketch import Sketch
from willviz.ui.panes.log.scrubber import Scrubber
from willviz.ui.panes.pane import BarePane, PaneContext
from willviz.ui.widgets.controls import Stretch, heading, row

_HEIGHT, _MARKS = 30, 8  # pixels in all, and of the row of marks
_ROLES = ("user", "assistant", "tool", "system")


class ChatMap(BarePane):
    """A column's height is its blocks' length, in their roles' colours."""

    def __init__(self, context: PaneContext) -> None:
        super().__init__()
        self.setAutoFillBackground(True)  # so that nothing behind it is painted
        self.strip = Scrubber(tr("Map of the chat"), lambda at: context.dispatch(GoToBlock(at)), 2)
        self.strip.setFixedHeight(_HEIGHT)
        self.strip.later.setInterval(80)  # after the plot
        self.setLayout(
            row(heading(tr("Whole chat"), 12), Stretch(self.strip), margins=(4, 0, 0, 4))
        )

    def show_display(self, display: DisplayState) -> None:
        if self.isHidden():
            return
        chat, matches = display.chat, display.state.log_view.matches
        sources = matches.sources if matches and matches.chat is chat else ()
        if self.changed(chat, sources):
            self.strip.show_drawing(len(chat.history), partial(self._draw, chat, sources))
        selected = display.selected
        at = selected if isinstance(selected, int) else display.of_chat.newest
        turn = len(chat.turns) if display.turn is None else display.turn + 1
        self.strip.show_place(
            at, tr("Turn {turn:,} of {turns:,}", turn=turn, turns=len(chat.turns))
        )

    def _draw(self, chat: Chat, matches: tuple[int, ...], width: float, height: float) -> Sketch:
        sketch, colours, strip = Sketch(width, height), theme.current(), self.strip
        runs = strip.columns(6)
        sizes = [dict.fromkeys(_ROLES, 0) for _ in runs]
        for run, size in zip(runs, sizes, strict=True):
            for block in chat.history[run.start : run.stop]:
                size[block.role] += len(block.text)
        most = max((sum(size.values()) for size in sizes), default=0) or 1
        for run, size in zip(runs, sizes, strict=True):
            left, y = round(strip.x_of(run.start)), height - 1
            for role in filter(size.get, _ROLES):
                tall = (height - _MARKS - 1) * size[role] / most
                rect = QRectF(left, (y := y - tall), round(strip.x_of(run.stop)) - left - 1, tall)
                sketch.box(rect, colours.wash(colours.role(role), 0.6), radius=0)
        summaries = (at for at, block in enumerate(chat.history) if block.origin == "summary")
        for x in {round(strip.x_of(source)) for source in summaries}:
            sketch.rule(QPointF(x, _MARKS), QPointF(x, height), colours.cut)
        for x in {round(strip.x_of(source + 0.5) / 4) * 4 for source in matches}:
            sketch.box(QRectF(x - 3, 1, 6, 6), colours.watch, radius=3)
        tip = tr("Taller is longer. A dot is a match, and a line is a summary.")
        sketch.on(QRectF(0, 0, width, height), None, tip)
        return sketch
