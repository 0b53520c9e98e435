"""Why?: what the reply in view rests on, the proof, and what to do about it."""

from functools import partial

from PySide6.QtCore import QEvent, QObject, QRectF
from PySide6.QtGui import QAccessible, QAccessibleInterface, QResizeEvent

from willviz.app.actions.why import CloseVerdict, RankEveryBlock, ShowAttention
from willviz.app.panes import chat, phrases
from willviz.app.services.second_model import offers_a_second_model
from willviz.app.view.display_state import DisplayState
from willviz.app.why.report import Remedy, remedy_at, report_at
from willviz.core.language import sentences, tr
from willviz.core.units import odds
from willviz.ui.drawing import highlights, theme
from willviz.ui.drawing.sketch import SMALL, STRONG, TINY, Sketch, paragraph, width_of
from willviz.ui.panes.blocks.translation import draw_translation
from willviz.ui.panes.log.file_check import FileCheck
from willviz.ui.panes.pane import Pane, PaneContext
from willviz.ui.widgets.accessibility import AccessibleDrawing, Described, announce
from willviz.ui.widgets.canvas import Canvas
from willviz.ui.widgets.controls import (
    ProgressBar,
    Stretch,
    Text,
    button,
    column,
    fill,
    no_mnemonic,
    row,
    scrolling,
)
from willviz.ui.widgets.sentence import Sentence
from willviz.why.report import VerdictReport

_LONGEST_QUOTED = 110
_LEAST_HEIGHT = 110  # pixels of the scrolling part


class Proof(Canvas):
    """The other answer and the probabilities. It is as tall as its drawing."""

    def __init__(self) -> None:
        super().__init__(tr("The proof"))
        self._report, self._meaning = VerdictReport("empty", "", ""), ""

    def show_report(self, report: VerdictReport, meaning: str = "") -> None:
        self._report, self._meaning = report, meaning
        sketch = _draw(report, meaning, self.width(), 0)
        self.setFixedHeight(round(sketch.height))
        self.setVisible(bool(sketch.words))
        self.show_drawing(partial(_draw, report, meaning))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.show_report(self._report, self._meaning)


class WhyPane(Pane, Described):
    def __init__(self, context: PaneContext) -> None:
        super().__init__(tr("Why?"), "", dispatch := context.dispatch)
        self.report = VerdictReport("empty", "", "")
        self._remedy: Remedy | None = None
        self._file_check = FileCheck(self, context)
        self.second_line.setMaximumHeight(0)
        self.verdict, self.sentence = Text(size=16, bold=True), Sentence(size=13, tone="")
        self.proof, self.method = Proof(), Text(size=12, tone="muted")
        self.whose, self.doing = Text(size=12, tone="muted"), Text(size=12, tone="muted")
        self.progress = ProgressBar(tr("Measured so far"))
        self.remedy = button("", self._apply_remedy, "small")
        self.how = button(tr("How it was measured"), self._unfold_method, "small", check=True)
        self.name_fact = button(
            tr("Name a fact…"), self.choose_fact, "link", tr("Say what you expected")
        )
        self.dismiss = button(tr("Close"), lambda: dispatch(CloseVerdict()), "link")
        self.ranking = button(tr("Rank every block"), lambda: dispatch(RankEveryBlock()), "link")
        self.attention = button(tr("Attention"), lambda: dispatch(ShowAttention(True)), "link")
        self._takes_second = context.takes_a_second_model
        tip = tr("Is it the model, or the context? Ask the same question under the same budget")
        self.second = button(tr("Ask a second model…"), context.choose_second_model, "link", tip)
        verdict = (self.whose, self.verdict, self.sentence, self.progress, self.doing)
        self._under_proof = row(self.second, None)
        self._footer = row(self.remedy, self.how, None)
        method = (
            self.proof,
            self._under_proof,
            self.method,
            row(self.ranking, self.attention, None),
        )
        self.page = scrolling(tr("The verdict"), column(*verdict, *method, None, spacing=4))
        self.page.setMinimumHeight(_LEAST_HEIGHT)
        self.page.verticalScrollBar().rangeChanged.connect(self._keep_method_in_view)
        fill(self.header, self.name_fact, self.dismiss)
        fill(self.body, Stretch(self.page), self._footer)
        self.page.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize and watched is self.page:
            self._translate_quote()
        return super().eventFilter(watched, event)

    def accessible(self) -> QAccessibleInterface:
        return AccessibleDrawing(self, QAccessible.Role.Grouping)

    def words(self) -> list[str]:
        report = self.report
        lines = (report.whose, report.title, report.sentence, report.doing)
        return [*filter(None, lines), *self.proof.words()]

    def show_display(self, display: DisplayState) -> None:
        self.display = display
        self._file_check.follow(display)
        self.report = report = report_at(display)
        self._remedy = remedy = remedy_at(display)
        call = display.of_chat.own_call
        # The simple view offers one thing to do next: the remedy, the method, or naming a fact.
        details, offers = display.state.details, remedy and report.status == "done"
        can_name = bool(call and call.stop) and (details or not (offers or report.bars))
        spare = details or not (offers or can_name)
        second = self._takes_second() and offers_a_second_model(display)
        if not self.changed(report, remedy and remedy.label, can_name, spare, second):
            return
        self.verdict.say_or_hide(report.title)
        self.sentence.say(report.sentence, "muted" if report.status == "empty" else "")
        if report.status in ("done", "failed") and self.isVisible():
            announce(self, sentences(report.title, report.sentence))
        self.progress.setVisible(report.status == "working")
        self.progress.show_count(round(100 * report.progress), 100)
        self.whose.say_or_hide(report.whose)
        self.doing.say_or_hide(report.doing)
        self.proof.show_report(report)
        self.remedy.setText(no_mnemonic(remedy.label if remedy else ""))
        self.remedy.setVisible(remedy is not None)
        self.how.setVisible(bool(report.method) and spare)
        self._place_second()
        self.second.setVisible(second)
        self.name_fact.setVisible(can_name)
        self.dismiss.setText(tr("Cancel") if report.status == "working" else tr("Close"))
        self.dismiss.setVisible(report.status != "empty")
        self._unfold_method()
        self._translate_quote()

    def _translate_quote(self) -> None:
        """The other answer has its translation only if that pushes nothing out of sight."""
        if not (self.display and (other := self.report.other) and (inside := self.page.widget())):
            return
        if meaning := chat.translated_quote(self.display, other[1]):
            self.proof.show_report(self.report, meaning)
            room = self.page.contentsRect()
            if inside.heightForWidth(room.width()) > room.height():
                self.proof.show_report(self.report)

    def _place_second(self) -> None:
        """A long verdict would push the link out of sight, but the footer has room for only two."""
        has_room = self.remedy.isHidden() or self.how.isHidden()
        home = self._footer if has_room else self._under_proof
        if home.indexOf(self.second) < 0:
            home.insertWidget(home.count() - 1, self.second)

    def _apply_remedy(self) -> None:
        if self._remedy:
            self.dispatch(self._remedy.action)

    def _unfold_method(self) -> None:
        method = self.report.method if self.how.isChecked() and not self.how.isHidden() else ""
        self.method.say_or_hide(method)
        for link in (self.ranking, self.attention):
            link.setVisible(bool(method))

    def _keep_method_in_view(self, _: int, bottom: int) -> None:
        self.page.verticalScrollBar().setValue(0 if self.method.isHidden() else bottom)


def _draw(report: VerdictReport, meaning: str, width: float, _: float) -> Sketch:
    sketch, colours, y = Sketch(width), theme.current(), 0.0
    if report.other:
        change, reply = report.other
        said = phrases.excerpt(" ".join(reply.split()), _LONGEST_QUOTED, report.words)
        # Translators: {label} is such as "Its answer without that".
        text = tr("{label}: “{answer}”", label=change, answer=said)
        lines = paragraph(text, SMALL, width, highlights.watched(text, report.words))
        sketch.write(0, y, lines, colours.ink)
        y += lines.height
        meaning = phrases.shortened(chat.under_excerpt(said, meaning), _LONGEST_QUOTED)
        y += draw_translation(sketch, meaning, QRectF(0, y, width, 0), brief=True) + 4
    if report.bars:
        heading = paragraph(report.measured, TINY, width)
        sketch.write(0, y, heading, colours.muted)
        y += heading.height + 3
        label = max(width_of(bar.label, SMALL) for bar in report.bars) + 8
        track = width - label - max(width_of(odds(bar.p), STRONG) for bar in report.bars) - 8
        for name, p in report.bars:
            sketch.text(label - 8, y, name, SMALL, colours.ink, "right")
            bar = QRectF(label, y + 2, max(2, track * p), 12)
            sketch.box(bar, colours.watch, radius=2)
            sketch.text(bar.right() + 6, y, odds(p), STRONG, colours.ink)
            y += 18
    if report.legend:
        legend = paragraph(report.legend, TINY, width)
        sketch.write(0, y, legend, colours.muted)
        y += legend.height
    sketch.height = y
    return sketch
