"""The probability of each token that was written. It is redrawn for every one, so it is plain."""

from functools import partial

from PySide6.QtCore import QRectF

from willviz.app.actions.navigation import GoToStep
from willviz.core.calls import Step
from willviz.core.language import tr
from willviz.core.units import percent, visible
from willviz.ui.drawing import theme
from willviz.ui.drawing.sketch import Face, Sketch
from willviz.ui.widgets.canvas import Canvas
from willviz.ui.widgets.controls import Dispatch
from willviz.why.facts import token_mentions

_FEWEST_SLOTS = 24
_AXIS, _MARGIN = 38, 6
_TICK = Face(10)


class ReplyPlot(Canvas):
    def __init__(self, dispatch: Dispatch) -> None:
        super().__init__(tr("Probability along the reply"))
        self.setFixedHeight(40)
        self._dispatch = dispatch

    def show_steps(self, steps: tuple[Step, ...], focus: int | None, fact: str) -> None:
        self.show_drawing(partial(self._bars, steps, focus, fact))

    def _bars(
        self, steps: tuple[Step, ...], focus: int | None, fact: str, width: float, height: float
    ) -> Sketch:
        sketch, colours = Sketch(width, height), theme.current()
        floor, pitch = height - _MARGIN, (width - _AXIS) / max(len(steps), _FEWEST_SLOTS)
        watched = token_mentions([step.chosen.piece for step in steps], fact)
        sketch.text(_AXIS - 5, 0, percent(1), _TICK, colours.muted, "right")
        sketch.text(_AXIS - 5, floor - 7, "0", _TICK, colours.muted, "right")
        for index, step in enumerate(steps):
            slot, chosen = QRectF(_AXIS + index * pitch, 2, pitch, height - 4), step.chosen
            if index == focus:
                sketch.box(slot, colours.wash(colours.unsure, 0.6), radius=0)
            size = max(1, (floor - _MARGIN) * chosen.p)
            bar = QRectF(slot.x() + 0.1 * pitch, floor - size, 0.8 * pitch, size)
            sketch.box(bar, colours.watch if index in watched else colours.assistant, radius=0)
            token, share = visible(chosen.piece), percent(chosen.p)
            sketch.words.append(f"“{token}” {share}")
            tip = tr("“{token}”: {percent}. Click to see its rivals.", token=token, percent=share)
            sketch.on(slot, partial(self._dispatch, GoToStep(index)), tip)
        return sketch
