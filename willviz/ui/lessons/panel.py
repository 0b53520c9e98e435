"""The lesson beside the panes: predict, act, see, and at the end explain it back."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QBoxLayout, QFrame, QPushButton

from willviz.app.panes import phrases
from willviz.app.services.model_download import ModelDownloader
from willviz.app.view.display_state import DisplayState
from willviz.core.language import Later, tr, tr_as
from willviz.lessons.player.player import Player
from willviz.lessons.player.view import View
from willviz.ui.drawing import theme
from willviz.ui.drawing.sketch import Face, elide, paragraph
from willviz.ui.lessons.blanks_dialog import BlanksDialog
from willviz.ui.lessons.parts import OutcomeCard, Pages, PredictionBox
from willviz.ui.widgets.banners import show_share
from willviz.ui.widgets.controls import (
    ENTER,
    ProgressBar,
    Stretch,
    Text,
    button,
    column,
    fill,
    heading,
    no_mnemonic,
    row,
    scrolling,
    set_look,
    sign_button,
    timer,
)
from willviz.ui.widgets.getting_ready import LessonNotice
from willviz.ui.widgets.model_badge import source_of, status_words
from willviz.ui.widgets.sentence import Sentence
from willviz.ui.widgets.text_boxes import TextBox

_WIDTH, _INSIDE = 350, 324
_AROUND_A_LABEL = 40  # a button's padding, and the gap beside it
_TYPING_PAUSE_MS = 400
_LIVE, _RECORDED = Later("Run it live"), Later("Use recording")


def _on_two_lines(label: str, width: float) -> str:
    """A button doesn't wrap its own words."""
    face, label = Face(bold=True), " ".join(label.split())
    units = paragraph(label, face, width).layout.lineAt(0).textLength()
    first = label.encode("utf-16-le")[: 2 * units].decode("utf-16-le", "ignore")
    return f"{first.rstrip()}\n{elide(label[len(first) :], face, width)}".rstrip()


class LessonPanel(QFrame):
    def __init__(
        self, player: Player, downloader: ModelDownloader, finish: Callable[[], None]
    ) -> None:
        super().__init__()
        self.setObjectName("pane")
        self.setAccessibleName(tr("The lesson"))
        self.setFixedWidth(_WIDTH)
        self._player, self._finish = player, finish
        self.view: View | None = None
        self._drawn: object = None
        self.place, self.source = Text(size=12, tone="muted"), heading("", 12)
        self.source.setObjectName("badge")
        tip = tr("Close the lesson. Your place is kept.")
        self.leave = sign_button("✕", tr("Close the lesson"), player.close, tip)
        self.pages = Pages(player.go_to)
        self.download = LessonNotice(downloader)
        self.back = button(tr_as("a lesson's step", "Back"), player.back)
        self.go = button("", self._go_on, "primary")
        self.solve = button(
            tr_as("a challenge's solution", "Show me"),
            player.solve,
            "",
            tr("Let the lesson solve it"),
        )
        self.retry = button(tr("Try again"), player.try_again)
        self.roam = button(
            tr("Explore freely"), player.roam, "flat", tr("Every pane. Your place is kept.")
        )
        self.own = button(tr("Own words"), self._own_words, "flat", tr("Use your own name or fact"))
        self.mode = button("", self._switch_mode, "small")
        for turning in (self.back, self.go, self.solve, self.retry):
            turning.installEventFilter(self)
        self._scroll = scrolling(tr("This step"), self._page())
        self.setLayout(body := column(margins=(14, 8, 12, 8)))
        fill(
            body,
            row(Stretch(self.place), self.source, self.leave, spacing=4),
            self.pages,
            self._scroll,
        )
        fill(body, row(None, self.solve, self.retry), row(self.back, None, self.go))
        fill(body, *self._side_ways(), self.download)

    def _side_ways(self) -> list[QBoxLayout]:
        """They share a row where their words leave room."""
        self.mode.setText(max(_LIVE(), _RECORDED(), key=self.fontMetrics().horizontalAdvance))
        ways = (self.roam, self.own, self.mode)
        for way in ways:
            way.setParent(self)  # the style sheet gives it its size
        if sum(way.sizeHint().width() for way in ways) <= _INSIDE:
            return [row(self.roam, None, self.own, self.mode, spacing=2)]
        return [row(self.roam, None, self.own, spacing=2), row(None, self.mode)]

    def _page(self) -> QBoxLayout:
        self.title, self.text = Text(size=21, bold=True), Sentence(size=15, tone="")
        self.remark = Text(size=12, tone="cut")
        self.guessing = PredictionBox(self._player.guess)
        self.result = OutcomeCard(self._player.ask_verdict)
        self.answer = TextBox(tr("Your explanation"))
        self.answer.setPlaceholderText(tr("In your own words…"))
        self.answer.setFixedHeight(110)
        self.answer.textChanged.connect(timer(self, _TYPING_PAUSE_MS, self.save_answer).start)
        self.working = ProgressBar(tr("The model is at work"))
        parts = (self.title, self.text, self.guessing, self.answer, self.working, self.result)
        return column(*parts, self.remark, None, spacing=12, margins=(0, 4, 2, 4))

    def _go_on(self) -> None:
        view, player = self.view, self._player
        if view is None:
            return
        self.save_answer()
        if view.roaming or (view.strayed and not view.challenge):
            player.come_back()
        elif view.phase == "answer":
            self._finish()
        elif view.phase in ("predict", "act"):
            player.act()
        else:
            player.forward()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """The second half of a double click would skip what the first has just shown."""
        return event.type() == QEvent.Type.MouseButtonDblClick

    def keyPressEvent(self, event: QKeyEvent) -> None:
        focused = self.focusWidget()
        if event.key() in ENTER and isinstance(focused, QPushButton):
            focused.click()
        else:
            event.ignore()

    def save_answer(self) -> None:
        view, text = self._player.view, self.answer.text()
        if view and view.phase in ("explain", "answer") and text != view.explanation:
            self._player.explain(text)

    def _own_words(self) -> None:
        if self.view:
            BlanksDialog(self, self.view, self._player.set_values).open()

    def _switch_mode(self) -> None:
        if self.view:
            self._player.set_mode("live" if self.view.mode == "recorded" else "recorded")

    def show_view(self, view: View, display: DisplayState) -> None:
        _, when = source_of(display)
        self.source.setText(status_words(when))
        set_look(self.source, "live", when == "live")
        self.download.show_lack(view.has_model)
        show_share(self.working, display.state.why.file_read)
        notice = display.state.notice
        unseen = notice and notice.problem and "chat" not in view.panes and not view.roaming
        remark = view.remark or (phrases.shortened(notice.text, 300) if notice and unseen else "")
        before, self.view = self.view, view
        if (drawn := (view, remark, theme.current())) == self._drawn:
            return
        self._drawn = drawn
        lesson = view.lesson
        self.place.say(lesson.numbered)
        self.title.say(view.title)
        self.text.defines = view.terms
        self.text.say(view.text)
        self.remark.say_or_hide(remark)
        for part in (self.pages, self.guessing, self.result):
            part.show_view(view)
        self.working.setVisible(view.busy)
        self._show_buttons(view)
        turned = not before or (before.lesson, before.index) != (lesson, view.index)
        self.answer.setVisible(view.phase in ("explain", "answer"))
        if turned:
            self.answer.setPlainText(view.explanation)
        if turned or (before and before.phase != view.phase):
            self.setAccessibleDescription(f"{view.title}. {view.surprise or view.see or view.text}")
            QTimer.singleShot(0, self, self._reveal_and_focus)

    def _show_buttons(self, view: View) -> None:
        off_script = view.roaming or (view.strayed and not view.challenge)
        labels = {
            "see": tr_as("a lesson's step", "Next"),
            "explain": tr("Show a good answer"),
            "answer": tr_as("a lesson", "Finish"),
        }
        label = labels.get(view.phase, view.button or tr_as("a lesson's step", "Next"))
        label = tr("Back to the lesson") if off_script else label
        room = _INSIDE - self.back.sizeHint().width() - _AROUND_A_LABEL
        self.go.setText(no_mnemonic(_on_two_lines(label, room)))
        self.go.setAccessibleName(label)
        self._enable_go(off_script or not (view.busy or view.phase == "predict"))
        self.go.setToolTip(tr("Make a guess first") if view.phase == "predict" else "")
        self.back.setEnabled(view.index > 0)
        unsolved = view.challenge and not view.roaming and not view.busy
        self.solve.setVisible(
            unsolved and (view.phase != "see" or view.unasked or bool(view.surprise))
        )
        self.retry.setVisible(unsolved and bool(view.surprise))
        self.roam.setEnabled(not view.roaming)
        self.own.setVisible(bool(view.lesson.blanks) and view.can_go_live)
        recorded = view.mode == "recorded"
        self.mode.setText(_LIVE() if recorded else _RECORDED())
        self.mode.setVisible(view.can_go_live if recorded else view.can_replay)

    def _enable_go(self, enabled: bool) -> None:
        """Qt would hand the focus on, and a second Enter would then leave the lesson."""
        if self.go.hasFocus() and not enabled:
            self.setFocus()
        self.go.setEnabled(enabled)
        if self.hasFocus() and enabled:
            self.go.setFocus()

    def _reveal_and_focus(self) -> None:
        """Scrolls to what is new, and puts the keyboard where the next press belongs."""
        view, bar = self.view, self._scroll.verticalScrollBar()
        if view is None:
            return
        bar.setValue(0)
        if self.result.isVisible():
            self._scroll.ensureWidgetVisible(self.result, 0, 4)
        if view.own_draft:
            return  # the learner is typing
        if view.phase == "predict":
            self.guessing.options[0].setFocus()
        elif view.phase == "explain":
            self.answer.setFocus()
        elif self.go.isEnabled() and not view.roaming:
            self.go.setFocus()
