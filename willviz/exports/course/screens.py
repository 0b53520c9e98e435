"""What a page shows besides its lessons: the index, the student's answers, and their words."""

from collections.abc import Sequence

from willviz.core.language import Later, tr, tr_as
from willviz.exports.course.chapter import Chapter
from willviz.exports.web.markup import Html, join, tag
from willviz.exports.web.steps import lang_of
from willviz.lessons.answers.sheet import LONGEST_NAME

# The script fills in the placeholders. It only pastes, so no word may have to agree with a number,
# and no number may need a format.
WORDS = {
    "progress": Later("Lessons done: {done} of {lessons}"),
    "score": Later("Right guesses: {right} of {guesses}"),
    "start": Later("Start", "a course"),
    "goOn": Later("Go on", "with a course"),
    "done": Later("✓ Done", "of a lesson"),
    "step": Later("Step {step} of {steps}"),
    "notYet": Later("You haven't guessed yet."),
    "passed": Later("You saw the answer without a guess."),
    "unwritten": Later("You haven't written an answer yet."),
    "closed": Later("You have seen the answer, and only a guess made before that counts."),
    "file": Later("answers", "in a file's name"),
    "saved": Later(
        "Look for “{file}” in your downloads, and hand it in. If it isn't there, open this page"
        " in a tab of its own, or print your answers."
    ),
    "cleared": Later("Everything is cleared."),
    "blocked": Later(
        "This browser blocks storage here, so your answers last only until you close or reload"
        " the page. Save them first, under My answers."
    ),
    "unconnected": Later(
        "No learning system answered, so your progress isn't reported. Open the course again from"
        " yours."
    ),
    "refused": Later(
        "The learning system didn't take your latest answers. Save them under My answers before"
        " you leave."
    ),
    "full": Later(
        "The learning system has no room for all that you wrote. Your longest explanations are"
        " kept only in this browser, so save your answers before you change computers."
    ),
    "elsewhere": Later(
        "An explanation was too long for the learning system, and is only in the browser in which"
        " you typed it."
    ),
}
_LEAD = Later("Guess, try it, and see. Each lesson is a recording of a real language model.")
_KEPT_HERE = Later("Your answers stay in this browser. The page sends nothing anywhere.")
_KEPT_THERE = Later("A learning system that opens this page is given your progress and answers.")
_NO_SCRIPTS = Later("Scripts are off, so the lessons follow in full, and your answers aren't kept.")
_WARNING = Later(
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
        tag("p.lead", _LEAD()),
        tag("noscript", tag("p.unkept", _NO_SCRIPTS())),
        tag(
            "div.scripted",
            tag("div.troubles", role="alert"),
            tag("p.progress"),
            tag("progress", max=len(chapters), value=0, aria_label=tr("Lessons done")),
            tag(
                "p.actions",
                link(WORDS["start"](), chapters[0].address, "action.strong.resume"),
                link(tr("My answers"), "answers", "action"),
                _button(tr("Start again"), "ask"),
            ),
            tag("p.news", role="status"),
        ),
        tag("ol.entries-of-course", *map(_entry, chapters)),
        tag("p.lead.scripted", _KEPT_THERE() if reports else _KEPT_HERE()),
    )


def _entry(chapter: Chapter) -> Html:
    lesson, lang = chapter.lesson, lang_of(chapter.lesson)
    about = tag("small", tr("{minutes} min", minutes=lesson.minutes), " ", tag("span.far"))
    words = (tag("b", lesson.numbered, lang=lang), tag("span", lesson.summary, lang=lang), about)
    return tag("li", tag("a", *words, href=f"#{chapter.address}", data_goes=""))


def answers(title: str, chapters: Sequence[Chapter], back: Html) -> Html:
    """The script hides the lessons that haven't been begun, and fills in what the student said."""
    name = tag("input", type="text", maxlength=LONGEST_NAME, autocomplete="off", dir="auto")
    return tag(
        "main.sheet.mine",
        tag("p.way-back", back),
        tag("h1", tr("My answers"), tabindex=-1),
        tag("p.lead", title),
        tag("div.troubles", role="alert"),
        tag("label.student", tr("Your name"), name),
        tag("p.signed", dir="auto"),
        tag(
            "p.actions",
            _button(tr("Save to hand in"), "save", "strong"),
            _button(tr_as("button", "Print"), "print"),
            _button(tr("Start again"), "ask"),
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
        tag("h2", tr("Start again?"), id="afresh"),
        tag("p", _WARNING()),
        tag(
            "p.actions",
            _button(tr("Keep my answers"), "keep"),
            _button(tr("Clear everything"), "clear", "grave"),
        ),
        aria_labelledby="afresh",
    )
