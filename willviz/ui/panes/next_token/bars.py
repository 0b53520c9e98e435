"""The likeliest next tokens, as a bar chart."""

from functools import partial

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QKeyEvent

from willviz.app.actions.conversation import Force
from willviz.app.panes import next_token
from willviz.core.calls import Call, Choice, Step
from willviz.core.language import tr, tr_as
from willviz.core.units import percent, visible
from willviz.ui.drawing import theme
from willviz.ui.drawing.sketch import Face, Sketch, elide, metrics, width_of
from willviz.ui.widgets.canvas import Canvas
from willviz.ui.widgets.controls import ENTER, Dispatch


class ProbabilityBars(Canvas):
    """It has as many rows as fit, in type of `size` pixels. Up, Down and Enter force a token."""

    def __init__(self, dispatch: Dispatch, size: int = 13) -> None:
        super().__init__(tr("The likeliest next tokens"))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setMinimumHeight(6 * size)
        self._dispatch, self._size = dispatch, size
        self._choices: list[Choice] = []
        self._index = self._pointer = 0

    def show_step(self, call: Call, index: int, details: bool = False) -> None:
        self._index = index
        self.show_drawing(partial(self._bars, call, call.steps[index], details))

    def show_waiting(self, text: str) -> None:
        self._choices = []
        self.show_words(text, Face(self._size - 1), 20 * self._size)

    def _bars(self, call: Call, step: Step, details: bool, width: float, height: float) -> Sketch:
        sketch, colours, face = Sketch(width, height), theme.current(), Face(self._size - details)
        sampling = call.settings.sampling.describe()
        line, sampled = metrics(face).height(), not call.settings.sampling.greedy
        top = line + 1 if details or sampled else 0
        rows = max(2, int((height - top) / (line + (0 if details else 4))) - 1)
        self._choices = choices = next_token.candidates(step, rows)
        probs = next_token.with_the_rest([c.p for c in choices])
        chances = next_token.with_the_rest([c.chance for c in choices])
        pitch = min(2.1 * face.size, (height - top) / len(probs))
        names = [next_token.name(c, call, details) for c in choices]
        longest = max(width_of(name, face) for name in names)
        label = max(min(width * 0.35, longest), width_of(next_token.OTHERS(), face)) + 2
        column = width_of(percent(1e-9), face) + 6 if top else 0
        # The longest bar leaves room for its own figure, and shorter ones for theirs.
        room = width - label - 8 - column - width_of(percent(0.999), face) - 8
        if top:
            small, heading = (
                Face(self._size - 2),
                tr_as("heads chances", "sampled") if sampled else sampling,
            )
            taken = sketch.text(width, 0, heading, small, colours.muted, "right")
            tip = tr(
                "The chance of being picked with this reply's settings: {sampling}.",
                sampling=sampling,
            )
            sketch.on(taken, None, tip)
            title = (
                elide(sampling, small, taken.left() - 8)
                if sampled
                else tr_as("heads a column", "probability")
            )
            sketch.text(0 if sampled else label + 8, 0, title, small, colours.muted)
        for at, choice in enumerate([*choices, None]):
            place = QRectF(0, top + at * pitch, width, pitch)
            y = place.center().y() - line / 2
            chosen = choice is not None and choice.id == step.chosen.id
            if self.hasFocus() and at == self._pointer % len(choices):
                sketch.box(place, "", colours.user, 4, 1.5)
            if choice:
                look = face._replace(bold=chosen, mono=details)
                text = elide(names[at], look, label)
                sketch.text(label, y, text, look, colours.ink, "right")
                force = None if chosen else partial(self._dispatch, Force(self._index, choice.id))
                tip = tr(
                    "“{token}”, id {id}, probability {p:.4g}",
                    token=visible(choice.piece),
                    id=choice.id,
                    p=choice.p,
                )
                sketch.on(
                    place, force, tip if chosen else f"{tip}\n{tr('Click to force it')}", text
                )
            else:
                sketch.text(label, y, next_token.OTHERS(), face, colours.muted, "right")
            thick = min(pitch - 3, face.size)
            bar = QRectF(label + 8, place.center().y() - thick / 2, max(2, room * probs[at]), thick)
            sketch.box(bar, colours.assistant if chosen else colours.marker, radius=3)
            ink = colours.ink if chosen else colours.muted
            end = sketch.text(bar.right() + 6, y, percent(probs[at]), face, ink).right()
            word = tr_as("of a token", "forced") if step.forced else tr_as("of a token", "chosen")
            if chosen and end + 8 + width_of(word, face) < width - column:
                sketch.text(end + 8, y, word, face, colours.muted)
            if top:
                chance, ink = (percent(chances[at]), colours.ink) if chances[at] else ("0", ink)
                sketch.text(width, y, chance, face, ink, "right")
        return sketch

    def focusInEvent(self, event: object) -> None:
        self.show_drawing(self._draw)

    focusOutEvent = focusInEvent

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self._choices and event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            by = -1 if event.key() == Qt.Key.Key_Up else 1
            self._pointer = (self._pointer + by) % len(self._choices)
            self.show_drawing(self._draw)
        elif self._choices and event.key() in ENTER:
            choice = self._choices[self._pointer % len(self._choices)]
            self._dispatch(Force(self._index, choice.id))
        else:
            event.ignore()
