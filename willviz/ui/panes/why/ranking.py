"""Which block caused this reply: the blocks, ranked by what the reply loses without each."""

from functools import partial

from PySide6.QtCore import QRectF

from willviz.app.actions.navigation import Select
from willviz.app.actions.why import CloseRanking, RankEveryBlock, StopRanking
from willviz.app.panes import phrases
from willviz.app.state import Spot
from willviz.app.view.display_state import DisplayState
from willviz.app.why.heat_map import effect, heat_map_at, ranking_at
from willviz.core.units import plural
from willviz.ui.drawing import highlights, theme
from willviz.ui.drawing.sketch import SMALL, TINY, Sketch, elide, paragraph, width_of
from willviz.ui.panes.pane import Pane
from willviz.ui.widgets.canvas import Canvas
from willviz.ui.widgets.controls import Dispatch, ProgressBar, Stretch, Text, button, fill
from willviz.why.findings import Failed, Ranking, is_whole

_CAPTION = "The same reply, scored again without each turn."
_PITCH = 34


class RankingPane(Pane):
    def __init__(self, dispatch: Dispatch) -> None:
        super().__init__("What caused this reply?", "", dispatch)
        self._running = False
        self.stop = button("Stop", self._toggle, "small")
        self.dismiss = button("Close", lambda: dispatch(CloseRanking()), "flat")
        self.header.addWidget(self.dismiss)
        self.subheader.addWidget(self.stop)
        self.progress = ProgressBar("Blocks measured")
        self.ranking = Canvas("The blocks, by what the reply owes to each")
        fill(self.body, self.progress, Text(_CAPTION, 12, "muted"), Stretch(self.ranking))

    def _toggle(self) -> None:
        self.dispatch(StopRanking() if self._running else RankEveryBlock())

    def show_display(self, display: DisplayState) -> None:
        display = display.of_chat
        why, ranking = display.state.why, ranking_at(display)
        request = display.ranking_request
        failed = why.found(request.key, Failed) if request else None
        if (reason := display.state.obstacle) and not is_whole(ranking):
            failed = Failed(reason)
        if not self.changed(ranking, failed, why.ranking_stopped, why.fact, display.selected):
            return
        whole = is_whole(ranking)
        self._running = not (whole or failed or why.ranking_stopped)
        self.stop.setText("Stop" if self._running else "Go on")
        self.stop.setVisible(not whole)
        self.progress.setVisible(not whole)
        done, total = (len(ranking.losses), ranking.total) if ranking else (0, 0)
        self.progress.show_count(done, max(1, total))
        if failed:
            self.caption.say(failed.reason, "cut")
        elif whole and phrases.is_shifted(display):
            self.caption.say(phrases.UNSHIFTED(), "cut")
        elif whole:
            self.caption.say(f"{plural(total, 'trial')}, all measured" if total else "", "muted")
        else:
            self.caption.say(f"{done} of {total} measured" if ranking else "Starting…", "muted")
        self.ranking.show_drawing(partial(self._draw, display, ranking))

    def _draw(
        self, display: DisplayState, ranking: Ranking | None, width: float, height: float
    ) -> Sketch:
        sketch, colours, heat_map = Sketch(width, height), theme.current(), heat_map_at(display)
        if ranking and not ranking.total:
            text = "Only the question was sent, so there is nothing to take out."
            sketch.write(0, 8, paragraph(text, SMALL, width), colours.muted)
        losses = sorted(ranking.losses if ranking else (), key=lambda loss: -loss.nats)
        if not losses:
            return sketch
        sketch.text(width, 4, "without it, the reply is", TINY, colours.muted, "right")
        fits, fact = max(1, int((height - 38) // _PITCH)), display.state.why.fact
        for index, loss in enumerate(losses[:fits]):
            source, y = loss.sources[0], 22 + index * _PITCH
            block, figure = display.part(source).block, effect(loss.nats)
            room = width - width_of(figure, SMALL) - 20
            words = phrases.excerpt(" ".join(block.text[:4000].split()), int(room / 7), fact)
            words = elide(words, SMALL, room - 8)
            sketch.box(QRectF(0, y, 3, _PITCH - 8), colours.of(block), radius=1.5)
            line = paragraph(words, SMALL, 9999, highlights.watched(words, fact))
            sketch.write(9, y, line, colours.ink)
            sketch.text(width, y, figure, SMALL._replace(bold=index == 0), colours.ink, "right")
            track = QRectF(9, y + 19, width - 9, 7)
            sketch.box(track, colours.wash(colours.faint, 0.7), radius=2)
            track = QRectF(9, y + 19, track.width() * heat_map.blocks.get(source, 0), 7)
            sketch.box(track, highlights.AMBER, radius=2)
            tip = f"{phrases.shortened(block.text, 300)}\nLoss: {loss.nats:.2f} nats"
            select = partial(self.dispatch, Select(Spot(source)))
            sketch.on(QRectF(0, y, width, _PITCH - 2), select, tip, block.text)
        if len(losses) > fits:
            more = f"and {len(losses) - fits} more"
            sketch.text(9, 20 + fits * _PITCH, more, TINY, colours.muted)
        return sketch
