"""Which block caused this reply: the blocks, ranked by what the reply loses without each."""

from functools import partial

from PySide6.QtCore import QRectF

from willviz.app.actions.navigation import Select
from willviz.app.actions.why import CloseRanking, RankEveryBlock, StopRanking
from willviz.app.panes import phrases
from willviz.app.state import Spot
from willviz.app.view.display_state import DisplayState
from willviz.app.why.heat_map import effect, heat_map_at, ranking_at
from willviz.core.language import tr, tr_as, tr_count
from willviz.ui.drawing import highlights, theme
from willviz.ui.drawing.sketch import SMALL, TINY, Sketch, elide, paragraph, width_of
from willviz.ui.panes.pane import Pane
from willviz.ui.widgets.canvas import Canvas
from willviz.ui.widgets.controls import Dispatch, ProgressBar, Stretch, Text, button, fill
from willviz.why.findings import Failed, Ranking, is_whole

_PITCH = 34


class RankingPane(Pane):
    def __init__(self, dispatch: Dispatch) -> None:
        super().__init__(tr("What caused this reply?"), "", dispatch)
        self._running = False
        self.stop = button(tr("Stop"), self._toggle, "small")
        self.dismiss = button(tr("Close"), lambda: dispatch(CloseRanking()), "flat")
        self.header.addWidget(self.dismiss)
        self.subheader.addWidget(self.stop)
        self.progress = ProgressBar(tr("Blocks measured"))
        self.ranking = Canvas(tr("The blocks, by what the reply owes to each"))
        method = Text(tr("The same reply, scored again without each turn."), 12, "muted")
        fill(self.body, self.progress, method, Stretch(self.ranking))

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
        self.stop.setText(tr("Stop") if self._running else tr_as("resume measuring", "Go on"))
        self.stop.setVisible(not whole)
        self.progress.setVisible(not whole)
        done, total = (len(ranking.losses), ranking.total) if ranking else (0, 0)
        self.progress.show_count(done, max(1, total))
        if failed:
            self.caption.say(failed.reason, "cut")
        elif whole and phrases.is_shifted(display):
            self.caption.say(phrases.UNSHIFTED(), "cut")
        elif whole:
            trials = tr_count(
                "{count:,} trial, all measured", "{count:,} trials, all measured", total
            )
            self.caption.say(trials if total else "", "muted")
        else:
            # Translators: these are trials, one for each block.
            so_far = tr("{done} of {total} measured", done=done, total=total)
            self.caption.say(so_far if ranking else tr("Starting…"), "muted")
        self.ranking.show_drawing(partial(self._draw, display, ranking))

    def _draw(
        self, display: DisplayState, ranking: Ranking | None, width: float, height: float
    ) -> Sketch:
        sketch, colours, heat_map = Sketch(width, height), theme.current(), heat_map_at(display)
        if ranking and not ranking.total:
            text = tr("Only the question was sent, so there is nothing to take out.")
            sketch.write(0, 8, paragraph(text, SMALL, width), colours.muted)
        losses = sorted(ranking.losses if ranking else (), key=lambda loss: -loss.nats)
        if not losses:
            return sketch
        # Translators: it heads a column, whose rows are such as "12× less likely" for a block.
        sketch.text(width, 4, tr("without it, the reply is"), TINY, colours.muted, "right")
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
            # Translators: a nat is the unit of a natural logarithm of probability.
            lost = tr("Loss: {nats:.2f} nats", nats=loss.nats)
            tip = f"{phrases.shortened(block.text, 300)}\n{lost}"
            select = partial(self.dispatch, Select(Spot(source)))
            sketch.on(QRectF(0, y, width, _PITCH - 2), select, tip, block.text)
        if len(losses) > fits:
            # Translators: these are blocks that the list has no room for.
            more = tr("and {count} more", count=len(losses) - fits)
            sketch.text(9, 20 + fits * _PITCH, more, TINY, colours.muted)
        return sketch
