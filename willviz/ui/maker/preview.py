"""A step of the lesson that is being made, as the stage will show it."""

from collections.abc import Mapping
from dataclasses import replace

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPalette

from willviz.app.pane_registry import target_panes
from willviz.app.state import State
from willviz.app.view.resolve import resolve
from willviz.app.why.report import is_explaining
from willviz.core.language import tr
from willviz.lessons.maker.draft import DraftStep, LessonDraft
from willviz.lessons.slideshow.chat_show import Slide
from willviz.ui.stage.bands import FOOTER_HEIGHT
from willviz.ui.stage.slide_view import SlideView
from willviz.ui.widgets.controls import holder, row
from willviz.ui.widgets.scaled import Scaled
from willviz.why.findings import Kept

_PAGE = QSize(1280, 720)


class Preview(Scaled):
    def __init__(self) -> None:
        super().__init__(_PAGE)
        self.setObjectName("preview")
        self.setAccessibleName(tr("The slide"))
        self.setInteractive(False)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.findings: Mapping[str, Kept] = {}  # some were measured after the steps were drafted
        self.slide_view = SlideView(lambda _: None)
        sheet = holder(row(self.slide_view, margins=(0, 0, 0, FOOTER_HEIGHT + 26)))  # as on stage
        sheet.setAutoFillBackground(True)  # the page itself has the window's colour
        sheet.setBackgroundRole(QPalette.ColorRole.Base)
        self.page.setLayout(row(sheet))

    def show_step(self, draft: LessonDraft, step: DraftStep, after: bool) -> None:
        state = step.moment.after if after else step.moment.before
        figure = target_panes()[step.pane if after else step.point] or ""
        if figure == "why" and not is_explaining(resolve(state)):
            figure = "chat"
        asked = step.question if step.asks and not after else None
        choices = (step.filled(choice, False) for choice in asked.choices) if asked else ()
        slide = Slide(
            step.filled(step.title, False),
            step.filled(step.see if after else step.text, after),
            1,
            1,
            figure,
            view=step.stack_view,
            fact=step.fact if after else "",
            greeting=(draft.title, draft.summary),
            question=step.filled(asked.ask, False) if asked else "",
            choices=tuple(filter(None, choices)),
        )
        self._show(slide, state)

    def show_ending(self, draft: LessonDraft, after: bool) -> None:
        last = (draft.kept or draft.steps)[-1]
        text = last.filled(draft.answer if after else draft.ask, True)
        self._show(Slide(tr("Explain it back"), text, 1, 1, ""), last.moment.after)

    def _show(self, slide: Slide, state: State) -> None:
        why = replace(state.why, findings={**state.why.findings, **self.findings})
        self.slide_view.show_slide(slide, resolve(replace(state, details=False, why=why)), False)
        self.setAccessibleDescription(" ".join(self.slide_view.words()))
