"""The cards above the message box: a notice, and work in progress."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QPushButton

from willviz.app.actions.options import Notify
from willviz.app.panes import phrases
from willviz.app.services.second_model import SecondModel
from willviz.app.state import State
from willviz.core.language import tr, tr_as
from willviz.ui.widgets.controls import (
    Dispatch,
    ProgressBar,
    Stretch,
    Text,
    button,
    column,
    fill,
    no_mnemonic,
    row,
    set_look,
    sign_button,
)
from willviz.ui.widgets.squeezed_text import SqueezedText
from willviz.worker.jobs import Job

Offer = tuple[str, Callable[[], object]]


class Banner(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("note")
        self.text = Text(size=12)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.body, self.bar = column(margins=(10, 8, 10, 8)), ProgressBar()
        self.setLayout(self.body)
        self.hide()


def show_share(bar: ProgressBar, share: float | None) -> None:
    bar.show_count(int(1000 * (share or 0)), 0 if share is None else 1000)


def _dismiss_button(dismiss: Callable[[], object]) -> QPushButton:
    return sign_button("✕", tr("Dismiss the notice"), dismiss, tr_as("button", "Dismiss"))


class RemarkBanner(Banner):
    """It stays until it is dismissed, whatever happens to the chat."""

    def __init__(self) -> None:
        super().__init__()
        self.dismiss = _dismiss_button(partial(self.say, ""))
        self.body.addLayout(row(Stretch(self.text), self.dismiss))

    def say(self, text: str) -> None:
        self.text.say(text)
        self.setVisible(bool(text))


class NoticeBanner(Banner):
    def __init__(self, dispatch: Dispatch) -> None:
        super().__init__()
        self._dispatch = dispatch
        self._offered: Offer | None = None
        self.way_to_live: Offer | None = None  # a lesson's, for what its recording lacks
        self.offer = button("", self._accept, "small")
        self.dismiss = _dismiss_button(partial(dispatch, Notify(None)))
        self.words = SqueezedText(tr("The notice"), self.text)
        top = row(Stretch(self.words), self.dismiss)
        top.setAlignment(self.dismiss, Qt.AlignmentFlag.AlignTop)
        self.body.addLayout(top)
        self.body.addWidget(self.offer, 0, Qt.AlignmentFlag.AlignLeft)

    def _accept(self) -> None:
        if self._offered:
            self._offered[1]()

    def show_state(self, state: State) -> None:
        notice = state.notice
        self.setVisible(notice is not None)
        if notice:
            set_look(self, "problem", notice.problem and not notice.unrecorded)
            self.words.say(phrases.shortened(notice.text, 600))
            self._offered = self.way_to_live if notice.unrecorded else None
            if notice.offer:
                self._offered = notice.offer[0], partial(self._dispatch, notice.offer[1])
            self.offer.setVisible(self._offered is not None)
            self.offer.setText(no_mnemonic(self._offered[0]) if self._offered else "")


class JobBanner(Banner):
    def __init__(self, job: Job, doing: Callable[[], str]) -> None:
        super().__init__()
        self._job, self._doing = job, doing
        self.cancel = button(tr_as("button", "Cancel"), job.cancel, "small")
        fill(self.body, row(Stretch(self.text), self.cancel), self.bar)

    def show_state(self, state: State) -> None:
        self.text.say(self._doing())
        self.setVisible(self._job.running)
        show_share(self.bar, self._job.progress if self._job.running else 0)


class SecondModelBanner(Banner):
    def __init__(self, second: SecondModel) -> None:
        super().__init__()
        self._second = second
        self.cancel = button(
            tr_as("button", "Cancel"), second.cancel, "small", tr("Stop, and free the second model")
        )
        fill(self.body, row(Stretch(self.text), self.cancel), self.bar)

    def show_state(self, state: State) -> None:
        self.setVisible(bool(self._second.doing))
        if self._second.doing:
            self.text.say(self._second.doing)
            show_share(self.bar, self._second.share)
