"""The words above the panes, and the line below them."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QVBoxLayout, QWidget

from willviz.app.view.display_state import DisplayState
from willviz.lessons.slideshow.chat_show import Slide
from willviz.ui.drawing import phrases, theme
from willviz.ui.widgets.controls import Line, Text, fill, row
from willviz.ui.widgets.model_badge import ModelBadge
from willviz.ui.widgets.switches import Switches

_LINES_A_PAGE = 30


class Caption(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.text, self.choices = Text(), Text()
        self.text.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.warning = Text(tone="cut")
        layout = QVBoxLayout(self)
        layout.setContentsMargins(4, 0, 4, 2)
        layout.setSpacing(4)
        fill(layout, self.text, self.choices, self.warning)

    def show_slide(self, slide: Slide, page_height: int) -> None:
        """The words take the same share of the screen, however large the panes are drawn."""
        lettered = (f"{chr(65 + at)})\u00a0{words}" for at, words in enumerate(slide.choices))
        for label, text in (
            (self.text, slide.text),
            (self.choices, "     ".join([slide.question, *lettered]).strip()),
            (self.warning, slide.warning),
        ):
            label.setFont(theme.font(page_height // _LINES_A_PAGE, label is not self.text))
            label.say_or_hide(text)


class Footer(QWidget):
    """Always in view, however the panes are enlarged: it says "recorded" or "live"."""

    def __init__(self, switches: Switches) -> None:
        super().__init__()
        self.place, self.switches, self.source = Line(size=13), switches, ModelBadge(13)
        self.warning = ""
        layout = row(self.place, switches, self.source, spacing=12)
        layout.setContentsMargins(4, 0, 0, 0)
        self.setLayout(layout)

    def show_slide(self, slide: Slide, display: DisplayState, leaving: bool) -> None:
        notice = display.state.notice
        self.warning = notice.text if notice and notice.problem else ""
        self.source.show_display(display)
        self.switches.show_settings(display.state.settings)
        self.switches.show_only_unusual(display.state.settings, slide.point)
        if leaving:
            self.place.say("Press Esc again to leave.", "cut")
        elif self.warning:
            self.place.say(phrases.shortened(self.warning, 200), "cut")
        else:
            hint = " · Page Down goes on · H lists the keys" * (slide.number == 1)
            title = phrases.shortened(slide.title, 60)
            self.place.say(f"{slide.number} of {slide.count} · {title}{hint}", "muted")
