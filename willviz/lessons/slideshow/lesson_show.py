"""A lesson, or a chat with its rehearsal, as something to step through on stage."""

from willviz.app.controller import Controller
from willviz.core.conversation.document import Document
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
        self.player = Player(controller)
        self.player.open(lesson, mode, presenting=True, step=0)
        self.forward, self.back = self.player.forward, self.player.back
        self.reset = self.player.restart

    @property
    def slide(self) -> Slide:
        assert self.player.view is not None
        return slide_of(self.player.view)


def title_card(view: View) -> tuple[str, ...]:
    """What stands in the chat while it is still empty."""
    return (view.lesson.title, view.lesson.summary) if view.index == 0 else ()


def slide_of(view: View) -> Slide:
    """A room reads one thing at a time: once a step has run, what happened replaces its text."""
    over = view.phase in ("see", "answer")
    asking = not over and view.phase != "preparing"
    ahead = view.next_title
    if view.phase in ("predict", "act"):
        ahead = view.button
    elif view.phase == "explain":
        ahead = "A good answer"
    return Slide(
        view.title,
        (view.surprise or view.see if over else "") or view.text or view.title,
        view.index + 1,
        view.pages,
        view.panes,
        point="" if view.busy else view.point or "",
        view=view.stack_view,
        greeting=title_card(view),
        question=view.question * asking,
        choices=view.choices * asking,
        warning=view.remark,
        notes=view.notes,
        upcoming=ahead,
        passing=view.phase == "preparing" or (view.busy and view.mode == "rehearsed"),
    )
