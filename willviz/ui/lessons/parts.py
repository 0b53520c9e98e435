"""The pieces of the lesson panel."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtWidgets import QFrame, QPushButton, QSizePolicy, QWidget

from willviz.core.language import tr
from willviz.lessons.format.limits import MOST_CHOICES
from willviz.lessons.player.view import View, claim_lines, how_the_guess_went
from willviz.ui.drawing import theme
from willviz.ui.drawing.sketch import Sketch
from willviz.ui.widgets.canvas import Canvas
from willviz.ui.widgets.controls import Text, button, column, row, set_look, tooltip
from willviz.ui.widgets.sentence import Sentence


class Pages(Canvas):
    """One bar for each page of the lesson. A click goes to that page."""

    def __init__(self, go_to: Callable[[int], None]) -> None:
        super().__init__(tr("The lesson's steps"))
        self.setFixedHeight(14)
        self._go_to = go_to

    def show_view(self, view: View) -> None:
        self.setAccessibleDescription(
            tr("Step {number} of {steps}", number=view.index + 1, steps=view.pages)
        )
        self.show_drawing(partial(self._bars, view))

    def _bars(self, view: View, width: float, height: float) -> Sketch:
        sketch, colours, pitch = Sketch(width, height), theme.current(), (width + 3) / view.pages
        for page in range(view.pages):
            thick = 8 if page == view.index else 4
            bar = QRectF(page * pitch, (height - thick) / 2, max(1, pitch - 3), thick)
            sketch.box(bar, colours.user if page <= view.index else colours.line, radius=2)
            area, name = (
                QRectF(page * pitch, 0, pitch, height),
                tr("Step {number}", number=page + 1),
            )
            sketch.on(area, partial(self._go_to, page), name, name)
        return sketch


class Option(QPushButton):
    """A button whose words wrap."""

    def __init__(self, clicked: Callable[[], None]) -> None:
        super().__init__()
        self.setProperty("look", "option")
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.clicked.connect(lambda: clicked())
        self.words = Text(size=14)
        self.words.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.setLayout(row(self.words, margins=(10, 7, 10, 7)))
        policy = QSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Minimum)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)

    def say(self, text: str) -> None:
        self.words.say(text)
        self.setAccessibleName(text)

    def sizeHint(self) -> QSize:
        return QSize(40, 30)


class PredictionBox(QWidget):
    """The question, and after the guess only the choice that was made."""

    def __init__(self, guess: Callable[[int], None]) -> None:
        super().__init__()
        self.question, self.guessed = Text(size=15, bold=True), Text(tone="muted")
        # All at once: Qt would put one that came later last in the tab order.
        self.options = [Option(partial(guess, at)) for at in range(MOST_CHOICES)]
        self.setLayout(column(self.question, self.guessed, *self.options))

    def show_view(self, view: View) -> None:
        asking = view.phase in ("predict", "act")
        self.setVisible(bool(view.question) and view.phase != "preparing")
        self.question.say(view.question)
        for at, option in enumerate(self.options):
            option.setVisible(asking and at < len(view.choices))
            option.say(f"{'●' if at == view.guess else '○'}  {''.join(view.choices[at : at + 1])}")
            set_look(option, "chosen", at == view.guess)
        self.guessed.say_or_hide("" if asking else how_the_guess_went(view))


class OutcomeCard(QFrame):
    """What happened, and each claim that was checked. One that failed shows its figures."""

    def __init__(self, ask_verdict: Callable[[], None]) -> None:
        super().__init__()
        self.setObjectName("note")
        self.title, self.text = Text(size=16, bold=True), Sentence(size=15, tone="")
        self.claims = Text(size=12, tone="muted")
        self.verdict = button(tr("Why?"), ask_verdict, "", tr("Measure what became of the fact"))
        parts = (self.title, self.text, self.claims, row(self.verdict, None))
        self.setLayout(column(*parts, margins=(12, 10, 12, 11)))

    def show_view(self, view: View) -> None:
        over = view.phase in ("see", "answer")
        lines = claim_lines(view)
        text = view.surprise or view.see
        self.setVisible(over and bool(text or lines))
        set_look(self, "problem", bool(view.surprise))
        self.title.say_or_hide(tr("A good answer") if view.phase == "answer" else view.headline)
        self.text.defines = view.terms
        self.text.say(text)
        self.text.setVisible(bool(text))
        self.claims.say_or_hide("\n".join(lines))
        self.claims.setToolTip(tooltip("\n".join(claim.measured for claim in view.outcomes)))
        self.verdict.setVisible(view.offers_verdict)
