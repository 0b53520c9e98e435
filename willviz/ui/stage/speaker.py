"""The speaker's own screen: notes, what comes next, and the time."""

from collections.abc import Callable

from PySide6.QtCore import QElapsedTimer, QSize, Qt
from PySide6.QtGui import QKeyEvent

from willviz.app.panes import phrases
from willviz.core.language import sentences, tr
from willviz.lessons.slideshow.chat_show import Slide
from willviz.ui.stage.keys import KeyCard
from willviz.ui.widgets.controls import Line, Stretch, Text, column, heading, row, timer
from willviz.ui.widgets.scaled import Scaled


class Speaker(Scaled):
    """Either window may have the keyboard, so this one passes every key to the stage."""

    def __init__(self, press: Callable[[QKeyEvent], None]) -> None:
        super().__init__(QSize(1100, 620))
        self.setWindowTitle(tr("Speaker notes – willviz"))
        self.setAccessibleName(tr("Speaker notes"))
        self._press = press
        self.title, self.clock = Line(size=20, tone=""), heading("0:00", 30)
        self.status, self.warning = Line(size=14), Text(size=16, tone="cut")
        self.notes, self.upcoming = Text(size=24), Text(size=20, bold=True)
        self.on_screen = Text(size=16, tone="muted")
        self.notes.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.upcoming.setAlignment(Qt.AlignmentFlag.AlignTop)
        above = (row(self.title, self.clock), self.status, self.warning)
        below = (self.on_screen, row(Stretch(self.upcoming), KeyCard(12), spacing=30))
        self.page.setLayout(
            column(*above, Stretch(self.notes), *below, spacing=10, margins=(30, 20, 30, 20))
        )
        self._since = QElapsedTimer()
        self._since.start()
        timer(self, 500, self._tell_time, once=False).start()

    def restart_clock(self) -> None:
        self._since.restart()

    def _tell_time(self) -> None:
        minutes, seconds = divmod(self._since.elapsed() // 1000, 60)
        self.clock.setText(f"{minutes}:{seconds:02}")

    def show_slide(self, slide: Slide, status: str, warning: str) -> None:
        place = tr("{number} of {total}", number=slide.number, total=slide.count)
        self.title.say(f"{place} · {slide.title}")
        self.status.say(status)
        self.warning.say_or_hide(warning)
        self.notes.say(slide.notes)
        self.on_screen.say(
            tr("The room reads: {words}", words=sentences(slide.text, slide.question))
        )
        last = tr("This is the last step.") if slide.number == slide.count else ""
        upcoming = phrases.shortened(slide.upcoming, 320)
        self.upcoming.say(tr("Next: {step}", step=upcoming) if upcoming else last)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        self._press(event)
