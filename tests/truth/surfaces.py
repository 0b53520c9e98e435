"""Shows one state on every surface, and checks what each really shows."""

import re
from dataclasses import replace
from types import SimpleNamespace
from xml.etree import ElementTree

from tests.exports.test_handout import sums
from tests.truth import sentences
from tests.truth.sentences import N, number
from tests.ui.driver import all_words
from willviz.app.pane_registry import default_panes
from willviz.app.panes import plot
from willviz.app.view.resolve import resolve
from willviz.app.why.curve import curve_at
from willviz.app.why.heat_map import attention_at
from willviz.app.why.report import report_at
from willviz.core.units import odds, percent
from willviz.exports.web.fragment import fragment
from willviz.lessons.slideshow.chat_show import Slide
from willviz.ui.drawing import theme
from willviz.ui.panes.board import Board
from willviz.ui.panes.pane import PaneContext
from willviz.ui.stage.slide_view import SlideView

PANES = ["chat", "stack", "budget", "next_token", "cache", "why"]


def ignore(*_):
    pass


class Surfaces:
    def __init__(self, qtbot):
        theme.apply("light")
        edits = SimpleNamespace(block=ignore, start_reply=ignore)
        self.board = Board(PaneContext(ignore, edits, ignore))
        self.board.show_only(default_panes())
        self.stage, self.figure = SlideView(ignore), SlideView(ignore, headed=False)
        for widget in (self.board, self.stage, self.figure):
            qtbot.addWidget(widget)
            widget.resize(1280, 680)
            widget.show()

    def check(self, display):
        if not display.counted:
            return
        self._window(display)
        self._page(display)
        simple = resolve(replace(display.state, details=False))
        for view in (self.stage, self.figure):
            self._slides(view, simple)

    def _window(self, display):
        board = self.board
        board.show_display(display)
        sentences.check(all_words(board), display)
        rows = board.stack.list
        *above, total, _ = (rows.items.sketch(at) for at in range(len(rows.rows)))
        column = [figure for sketch in above for figure in column_of(sketch)]
        header = number(board.stack.summary.text().split()[0])
        assert [sum(column)] == column_of(total) == [header] == [len(display.prompt.ids)]
        self._curve(board.budget.recall.words(), display)

    def _curve(self, words, display):
        """The handle has its figure, and a proof that is taken from the curve is marked on it."""
        if not ((curve := curve_at(display)) and curve.here):
            return
        bars = report_at(display).bars
        marked = [bar.p for bar in bars] if bars and bars[-1].label.startswith("Budget") else []
        assert {odds(p) for p in (curve.here.p, *marked)} <= {*words}, words

    def _looks(self, words, display):
        """The bars are the largest shares, in order, and each names its own token."""
        why, weights = display.state.why, attention_at(display).weights
        shares = (weights[why.head] if why.head else weights.mean((0, 1))).tolist()
        figures, places = words[2::3], [number(word.split()[1]) - 1 for word in words[3::3]]
        assert places and figures == [percent(shares[place]) for place in places], words
        assert [shares[p] for p in places] == sorted(shares[why.hide_first :])[::-1][: len(places)]

    def _page(self, display):
        page = fragment(display, PANES).partition("</style>")[2]
        panes = ElementTree.fromstring(f"<div>{page}")
        assert sums(panes)["sent"] == len(display.prompt.ids)
        sentences.check(" ".join(panes.itertext()), display)

    def _slides(self, view, display):
        said = []
        for figure in PANES:
            view.show_slide(Slide("A title", "", 1, 1, figure), display, False)
            said += (words := view.words())
            if figure == "stack" and attention_at(display):
                self._looks(view.drawing.words(), display)
            elif figure == "stack":
                *column, total = column_of(view.drawing.sketch)
                assert sum(column) == total == len(display.prompt.ids), words
            if figure == "budget":
                self._curve(words, display)
            if figure == "budget" and view is self.figure:
                assert {plot.BUDGET_AXIS(), plot.TOKENS_AXIS()} & {*words}
        sentences.check(" ".join(said), display)


def column_of(sketch):
    """The bare numbers that are drawn at a sketch's right-hand edge, from the top down."""
    texts = ((edges, look[0]) for (edges, look), _ in sketch._strokes if isinstance(look, tuple))
    drawn = [(e[1], text) for e, text in texts if e[2] > sketch.width - 20 and text in sketch.words]
    return [number(text) for _, text in sorted(drawn) if re.fullmatch(N, text)]
