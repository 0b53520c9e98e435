"""Lessons and chats to make web pages of, with what the fake engine measured."""

from tests.app.rig import Rig
from tests.fakes import open_fake
from willviz.app.actions.navigation import DragByCut, Release
from willviz.app.actions.why import Explain
from willviz.formats import chatfile
from willviz.lessons.format import library
from willviz.lessons.rehearsal.check import Run
from willviz.worker.protocol import Setup
from willviz.worker.replay import recordingfile

LAPTOP = {"viewport": {"width": 1280, "height": 720}}
PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}
SITE = "https://course.invalid/"  # answered by the test itself, never by a network
FORWARD, SLIDER = ".turning .primary", "input[type=range]:visible"
# Whatever sticks out of its pane or the screen, or is cut off with no way to scroll to it.
OVERFLOWING = """() => [document.documentElement, ...document.querySelectorAll(
    '.current .guide, .current .pane, .current .rows')]
    .filter(each => each.scrollWidth > each.clientWidth + 1 ||
        (each.matches('.pane') && getComputedStyle(each).overflowY == 'visible'
            && each.scrollHeight > each.clientHeight + 1))
    .map(each => each.dataset.pane || each.className)"""

ODD = '</script></template><img src=x onerror=alert(1)> <!-- class="x1" &amp;'
ENDING = '[explain_back]\nask = "Why?"\nanswer = "Because."\n'
ODD_LESSON = f"""
version = 1
title = '{ODD}'
summary = '{ODD}'
minutes = 1

[[step]]
title = '{ODD}'
text = '{ODD}'
panes = ["chat", "stack", "memory", "next_token"]
point = "chat"
prepare = [{{ note = '{ODD}' }}, {{ memory = "all" }}]
predict = {{ ask = '{ODD}', choices = ['{ODD}', "No"], answer = 1 }}
button = '{ODD}'
do = [{{ say = 'Say {ODD}' }}]
see = "It said {{reply}}"
notes = "Only for the speaker."

[[step.check]]
claim = '{ODD}'
that = "reply_tokens > 1"

{ENDING}"""


def recorded_lesson(path, source):
    path.write_text(source, "utf-8")
    lesson, run = library.find(path), Run(Setup("Fake"), open_fake)
    run.lesson(lesson, thorough=True)
    recordingfile.save(run.recording, library.recording_path(lesson))
    return lesson


def forgetful(rig=None):
    """It was asked for a name, lost it to a cut, and was asked why."""
    rig = (rig or Rig()).say("My name is Priya.", "One.", "Two.", "What is my name?")
    rig.do(DragByCut(-1), Release()).run().do(Explain()).measure()
    return rig


def saved(rig):
    """As it is after being saved and opened."""
    return chatfile.decode(chatfile.encode(rig.state.document), "chat.willviz")
