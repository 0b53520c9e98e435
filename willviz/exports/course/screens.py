"""What a page shows besides its lessons: the index, the student's answers, and their words."""

from collections.abc import Sequence

from willviz.exports.course.chapter import Chapter
from willviz.exports.web.markup import Html, join, tag
from willviz.lessons.answers.sheet import LONGEST_NAME

# The script fills in the placeholders.
WORDS = {
    "progress": "Lessons done: {done} of {lessons}",
    "score": "Right guesses: {right} of {guesses}",
    "start": "Start",
    "goOn": "Go on",
    "done": "✓ Done",
    "step": "Step {step} of {steps}",
    "notYet": "You haven't guessed yet.",
    "passed": "You saw the answer without a guess.",
    "unwritten": "You haven't written an answer yet.",
    "closed": "You have seen the answer, and only a guess made before that counts.",
    "file": "answers",
    "saved": (
        "Look for “{file}” in your downloads, and hand it in. If it isn't there, open this page"
        " in a tab of its own, or print your answers."
    ),
    "cleared": "Everything is cleared.",
    "blocked": (
        "This browser blocks storage here, so your answers last only until you close or reload"
        " the page. Save them first, under My answers."
    ),
    "unconnected": (
        "No learning system answered, so your progress isn't reported. Open the course again from"
        " yours."
    ),
    "refused": (
        "The learning system didn't take your latest answers. Save them under My answers before"
        " you leave."
    ),
    "full": (
        "The learning system has no room for all that you wrote. Your longest explanations are"
        " kept only in this browser, so save your answers before you change computers."
    ),
    "elsewhere": (
        "An explanation was too long for the learning system, and is only in the browser in which"
        " you typed it."
    ),
}
_LEAD = "Guess, try it, and see. Each lesson is a recording of a real language model."
_KEPT_HERE = "Your answers stay in this browser. The page sends nothing anywhere."
_KEPT_THERE = "A learning system that opens this page is given your progress and answers."
_NO_SCRIPTS = "Scripts are off, so the lessons follow in full, and your answers aren't kept."
_WARNING = (
    "This clears your name, and your guesses, explanations and progress in every lesson of this"
    " page. It can't be undone, so save your answers first if you have yet to hand them in."
)


def link(label: str, address: str, style: str = "", **attributes: object) -> Html:
    return tag(f"a.{style}", label, href=f"#{address}", data_goes="", **attributes)


def _button(label: str, does: str, style: str = "", **attributes: object) -> Html:
    return tag(f"button.action.{style}", label, type="button", data_course=does, **attributes)


def index(title: str, chapters: Sequence[Chapter], reports: bool) -> Html:
    """`reports` is whether the page is meant for a learning system."""
    return tag(
        "main.sheet.index",
        tag("h1", title, tabindex=-1),
        tag("p.lead", _LEAD),
        tag("noscript", tag("p.unkept", _NO_SCRIPTS)),
        tag(
            "div.scripted",
            tag("div.troubles", role="alert"),
            tag("p.progress"),
            tag("progress", max=len(chapters), value=0, aria_label="Lessons done"),
            tag(
                "p.actions",
                link(WORDS["start"], chapters[0].address, "action.strong.resume"),
                link("My answers", "answers", "action"),
                _button("Start again", "ask"),
            ),
            tag("p.news", role="status"),
        ),
        tag("ol.entries-of-course", *map(_entry, chapters)),
        tag("p.lead.scripted", _KEPT_THERE if reports else _KEPT_HERE),
    )


def _entry(chapter: Chapter) -> Html:
    lesson = chapter.lesson
    about = tag("small", f"{lesson.minutes} min ", tag("span.far"))
    words = (tag("b", lesson.numbered), tag("span", lesson.summary), about)
    return tag("li", tag("a", *words, href=f"#{chapter.address}", data_goes=""))


def answers(title: str, chapters: Sequence[Chapter], back: Html) -> Html:
    """The script hides the lessons that haven't been begun, and fills in what the student said."""
    name = tag("input", type="text", maxlength=LONGEST_NAME, autocomplete="off", dir="auto")
    return tag(
        "main.sheet.mine",
        tag("p.way-back", back),
        tag("h1", "My answers", tabindex=-1),
        tag("p.lead", title),
        tag("div.troubles", role="alert"),
        tag("label.student", "Your name", name),
        tag("p.signed", dir="auto"),
        tag(
            "p.actions",
            _button("Save to hand in", "save", "strong"),
            _button("Print", "print"),
            _button("Start again", "ask"),
        ),
        tag("p.news", role="status"),
        tag("p.progress"),
        tag("p.score"),
        *map(_answers_to, chapters),
        hidden="",
    )


def _answers_to(chapter: Chapter) -> Html:
    guesses = (join(tag("dt", view.question), tag("dd.guessed")) for view in chapter.questions)
    written = join(tag("dt", chapter.last_question), tag("dd.written", dir="auto"))
    heading = tag("h2", link(chapter.lesson.numbered, chapter.address))
    return tag("section", heading, tag("p.far"), tag("dl", *guesses, written))


def warning() -> Html:
    """A sandboxed frame blocks the browser's own. The safe button is first, so it has the focus."""
    return tag(
        "dialog.afresh",
        tag("h2", "Start again?", id="afresh"),
        tag("p", _WARNING),
        tag(
            "p.actions",
            _button("Keep my answers", "keep"),
            _button("Clear everything", "clear", "grave"),
        ),
        aria_labelledby="afresh",
    )
