"""A lesson, or a chat with its rehearsal, as something to step through on stage."""

from willviz.app.controller import Controller
from willviz.app.pane_registry import PANES, target_panes
from willviz.app.view.resolve import resolve
from willviz.app.why.report import is_explaining
from willviz.core.conversation.document import Document
from willviz.core.language import tr
from willviz.lessons.format.lesson import Lesson
from willviz.lessons.player.player import Player
from willviz.lessons.player.view import Mode, View
from willviz.lessons.slideshow.chat_show import ChatShow, Show, Slide


def show_of(controller: Controller, subject: Lesson | Document, mode: Mode | None) -> Show:
    if isinstance(subject, Lesson):
        return LessonShow(controller, subject, mode)
    Player(controller).present_chat(subject)  # so that its rehearsal answers, if it has one
    return ChatShow(controller, subject)


class LessonShow:
    def __init__(self, controller: Controller, lesson: Lesson, mode: Mode | None = None) -> None:
        self._controller, self.player = controller, Player(controller)
        self.player.open(lesson, mode, presenting=True, step=0)
        self.forward, self.back = self.player.forward, self.player.back
        self.reset = self.player.restart

    @property
    def slide(self) -> Slide:
        assert self.player.view is not None
        return slide_of(self.player.view, is_explaining(resolve(self._controller.state)))


def title_card(view: View) -> tuple[str, ...]:
    """What stands in the chat while it is still empty."""
    return (view.lesson.title, view.lesson.summary) if view.index == 0 else ()


def _pane_at(view: View, point: str | None) -> str:
    """Returns the pane of something that the step points at, or else of its `point`."""
    if view.index >= len(view.lesson.steps):
        return ""
    step = view.lesson.steps[view.index]
    pane = target_panes()[point or step.point]
    # A switch changes what is sent, which the stack shows best and the chat least.
    pane = pane or min(step.panes, key=lambda name: (name != "stack", name == "chat"))
    return next((spec.name for spec in PANES if spec.alias == pane), pane)


def featured_pane(view: View) -> str:
    """Returns the pane for the window to make largest. Send doesn't move the panes about."""
    if view.point != "message_box":
        return _pane_at(view, view.point)
    pane = _pane_at(view, view.lesson.steps[view.index].then_point)
    return "chat" if pane == "budget" else pane  # a tall budget would crowd the message box


def _figure(view: View, explaining: bool) -> str:
    """The reply is shown below any figure, so a step that turns to the chat keeps its figure."""
    pane = _pane_at(view, view.point)
    if pane == "chat":
        pane = "why" if explaining else _pane_at(view, None)
    elif pane == "why" and not explaining:
        pane = "chat"  # there is no verdict yet
    if pane != "compaction" and any(spec.name == pane and spec.on_demand for spec in PANES):
        return "stack"  # a log's other panes have no figure
    return "budget" if pane == "turns" else pane


def slide_of(view: View, explaining: bool = False) -> Slide:
    """A room reads one thing at a time: once a step has run, what happened replaces its text."""
    over = view.phase in ("see", "answer")
    asking = not over and view.phase != "preparing"
    ahead = view.next_title
    if view.phase in ("predict", "act"):
        ahead = view.button
    elif view.phase == "explain":
        ahead = tr("A good answer")
    return Slide(
        view.headline or view.title,
        (view.surprise or view.see if over else "") or view.text,
        view.index + 1,
        view.pages,
        _figure(view, explaining),
        point="" if view.busy else view.point or "",
        view=view.stack_view,
        fact="" if view.strayed else view.fact,
        greeting=title_card(view),
        question=view.question if asking else "",
        choices=view.choices if asking else (),
        warning=view.remark,
        notes=view.notes,
        upcoming=ahead,
        passing=view.phase == "preparing" or (view.busy and view.mode == "rehearsed"),
    )
