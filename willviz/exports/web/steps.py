"""The steps of one lesson, each with its words and its board."""

from dataclasses import dataclass, replace

from willviz.app.pane_registry import PANES as SPECS
from willviz.app.panes import phrases
from willviz.core.language import Later, all_of, current, tr, tr_as
from willviz.exports.web.board import PANES, Arrangement, board
from willviz.exports.web.document import model_name, translation_credit
from willviz.exports.web.markup import Html, join, tag
from willviz.exports.web.views import Views
from willviz.lessons.format.lesson import Lesson
from willviz.lessons.player.view import View, claim_lines, how_the_guess_went
from willviz.lessons.rehearsal.tour import Sight, Visit
from willviz.lessons.slideshow.lesson_show import featured_pane, title_card
from willviz.storage import glossary

STYLES, SCRIPTS = ("board", "lesson", "phone"), ("board", "fit", "steps")
_NOTHING = Html()
_USUAL = ("chat", "stack", "budget", "next_token", "cache")
# A page has no log and adds no turns, so these panes stand in for those that do.
_INSTEAD = {spec.name: "stack" if spec.on_demand else "budget" for spec in SPECS}
_CHALLENGE = Later(
    "A page can't try your own solution. Think it through, and then see the lesson's."
)
_SOME_WAYS = Later("Here you can change only the blocks that have a button.")
_NO_BREAK_BEFORE = ".,:;?!)'”»。，、：；？！）"
_WITHOUT_THE_REPLY = ("budget", "cache", "memory")


@dataclass(frozen=True)
class Surround:
    """What the page around a lesson puts into it."""

    onward: str  # the label of the last button
    masthead: Html = _NOTHING  # stands before the lesson's title
    ending: Html = _NOTHING  # stands below the good answer, in the last step's guide


def lesson_steps(
    lesson: Lesson, visits: list[Visit], views: Views, notes: bool, surround: Surround
) -> Html:
    """One element, which holds all that `showSteps` needs. Its ids are unique only within it.

    The guesses of the step with index N are radio buttons named `guess-N`, in the order of its
    choices, and the explanation is the only text area.
    """
    return _Steps(lesson, visits, views, notes, surround).html()


class _Steps:
    def __init__(
        self, lesson: Lesson, visits: list[Visit], views: Views, notes: bool, surround: Surround
    ) -> None:
        self._surround = surround
        self._lesson, self._visits, self._views, self._notes = lesson, visits, views, notes
        self._terms: dict[str, int] = {}
        models = (visit.after.cuts.first.model for visit in visits)
        self._models = list(dict.fromkeys(model_name(model) for model in models if model))

    def html(self) -> Html:
        steps = [join("\n", self._step(visit)) for visit in self._visits]
        definitions = (
            tag(
                "aside",
                tag("b", glossary.name(term)),
                tag("p", glossary.definitions()[term]),
                popover="",
                id=f"term-{n}",
                aria_label=glossary.name(term),
            )
            for term, n in self._terms.items()
        )
        return tag(
            "div.lesson",
            self._header(),
            tag("main", *steps),
            tag(
                "nav.turning",
                _button(tr_as("in a lesson", "Back"), "back"),
                _button(tr("Try again"), "retry"),
                _button(tr("Show me"), "solve"),
                _button("", "forward", "primary"),
                tag("p.unheard", role="status"),
                aria_label=tr("The lesson"),
            ),
            *definitions,
            self._views.templates(),
        )

    def _header(self) -> Html:
        pips = []
        for number, visit in enumerate(self._visits, 1):
            name = tr("Step {number}: {title}", number=number, title=visit.after.view.title)
            pips.append(tag("a", href=f"#step-{number}", title=name, aria_label=name))
        return tag(
            "header.masthead",
            self._surround.masthead,
            tag("h1", self._lesson.title, lang=lang_of(self._lesson)),
            tag("p.summary", self._lesson.summary, lang=lang_of(self._lesson)),
            tag("nav.pips", *pips, aria_label=tr("The steps")),
            tag(
                "p.source",
                tag("b", tr("A recording")),
                tag(
                    "span",
                    " ",
                    tr("Made with {models}. No model runs here.", models=all_of(self._models)),
                ),
            ),
            tag("label.every", tag("input", type="checkbox"), tr("All panes")),
        )

    def _step(self, visit: Visit) -> Html:
        view = visit.after.view
        arrangements: dict[str, Arrangement] = {}
        for choice, attempt in enumerate(visit.attempts):
            tried = self._phases(replace(attempt, marks=visit.marks))
            arrangements |= {f"{phase}-{choice}": each for phase, each in tried.items()}
        arrangements |= self._phases(visit)
        last = view.phase == "answer"
        action = (
            tr("Show me")
            if view.challenge and not visit.attempts
            else view.button or tr_as("in a lesson", "Go on")
        )
        return tag(
            f"article.step.{'last' if last else ''}",
            self._guide(visit),
            board(arrangements, self._views),
            id=f"step-{view.index + 1}",
            data_before=tr("Show a good answer") if last else action,
            data_after=self._surround.onward if last else tr_as("in a lesson", "Next"),
        )

    def _phases(self, visit: Visit) -> dict[str, Arrangement]:
        guides = [self._changing(each) for each in visit.after.views]
        after = {"after": replace(_arrangement(visit.after), guides=guides)}
        if not visit.before:
            return after
        return {"before": replace(_arrangement(visit.before), offered=visit.marks), **after}

    def _guide(self, visit: Visit) -> Html:
        view, display = visit.after.view, visit.after.cuts.first
        place = tr("Step {step} of {steps}", step=view.index + 1, steps=view.pages)
        changing = self._changing(view)

        def holder(name: str) -> Html:
            self._views.write(number := self._views.add(changing[name]))
            return tag("div.changing", changing[name], data_guide=name, data_view=number)

        parts = [
            tag("p.place", place),
            tag("h2", view.title, lang=None if view.phase == "answer" else _lang(view)),
            holder("text"),
        ]
        if view.challenge:
            parts.append(tag("p.aside.until", _SOME_WAYS() if visit.attempts else _CHALLENGE()))
        if view.question:
            parts.append(_question(view))
        if view.phase == "answer":
            parts.append(
                tag(
                    "textarea",
                    aria_label=tr("Your explanation"),
                    placeholder=tr("In your own words…"),
                )
            )
        parts.append(holder("result"))
        if view.phase == "answer":
            parts.append(self._surround.ending)
        if self._notes and view.notes:
            parts.append(
                tag("p.aside", tag("b", tr_as("the speaker's", "Notes."), " "), view.notes)
            )
        for sight, when in ((visit.before, "until"), (visit.after, "then")):
            if sight and view.phase != "answer":
                sent = phrases.what_is_sent(sight.cuts.first.state.settings)[0]
                model = f" · {model_name(display.model)}" if display.model else ""
                named = tag("span" if self._models[1:] else "span.only-model", model)
                parts.append(tag(f"p.setting.{when}", sent, named))
        if view.index == 0:  # a lesson fills the screen, and leaves no room for the page's footer
            parts.append(translation_credit("p"))
        return tag("div.guide", *parts)

    def _changing(self, view: View) -> dict[str, Html]:
        """The parts of a step's guide that follow the handle."""
        text = tag("p", self._with_terms(view.text, view.terms), lang=_lang(view))
        return {"text": text, "result": self._result(view)}

    def _result(self, view: View) -> Html:
        headline = tr("A good answer") if view.phase == "answer" else view.headline
        text, claims = view.surprise or view.see, claim_lines(view)
        if not (text or claims):
            return Html()
        return tag(
            f"div.result.then.{'surprise' if view.surprise else ''}",
            tag("h3", headline) if headline else "",
            tag(
                "p", self._with_terms(text, view.terms), lang=None if view.surprise else _lang(view)
            )
            if text
            else "",
            tag("ul", *(tag("li", claim) for claim in claims)) if claims else "",
        )

    def _with_terms(self, text: str, terms: tuple[str, ...]) -> Html:
        """Each of the terms opens its definition."""
        parts, done = [], 0
        for start, stop, term in glossary.places_of(terms, text):
            # With scripts off a course shows every lesson, so a term has one number in all.
            target = f"term-{self._terms.setdefault(term, [*glossary.definitions()].index(term))}"
            button = tag("button.term", text[start:stop], type="button", popovertarget=target)
            # A line may break after a button, even before a comma.
            end = len(text) - len(text[stop:].lstrip(_NO_BREAK_BEFORE))
            parts += [text[done:start], tag("span.unbroken", button, text[stop:end])]
            done = end
        return join(*parts, text[done:])


def lang_of(lesson: Lesson) -> str | None:
    """A teacher's lesson stays in its own language, which may not be the page's."""
    if lesson.shipped or lesson.language == current().code:
        return None
    return lesson.language.replace("_", "-")


def _lang(view: View) -> str | None:
    lesson = view.lesson
    return lang_of(lesson.author_of(view.index) if view.index < len(lesson.steps) else lesson)


def _button(label: str, does: str, style: str = "") -> Html:
    return tag(f"button.{style}", label, type="button", data_does=does)


def _question(view: View) -> Html:
    """Each guess has its outcome written out. The style shows that of the chosen one."""
    name, choices = f"guess-{view.index}", []
    for guess, choice in enumerate(view.choices):
        outcome = tag("p.outcome.then", how_the_guess_went(replace(view, guess=guess)))
        choices += [
            tag("label", tag("input", type="radio", name=name), choice, lang=_lang(view)),
            outcome,
        ]
    unguessed = tag("p.outcome.then", how_the_guess_went(view))
    return tag("fieldset", tag("legend", view.question, lang=_lang(view)), *choices, unguessed)


def _on_a_page(pane: str) -> str:
    return pane if pane in (*PANES, "") else _INSTEAD.get(pane, "budget")


def _arrangement(sight: Sight) -> Arrangement:
    view, cuts = sight.view, sight.cuts
    shown = set(map(_on_a_page, view.panes))
    if cuts.displays[1:]:
        shown.add("budget")
    spare = (*_USUAL, "memory") if cuts.first.state.notes else _USUAL
    featured = _on_a_page(featured_pane(view))
    plain = Arrangement(
        cuts, shown, spare, featured, view.stack_view, title_card(view), sight.solved
    )
    return replace(plain, leading=_leading(view, plain))


def _leading(view: View, arrangement: Arrangement) -> tuple[str, ...]:
    """The pane that the step points at, below the chat if that pane lacks the message or reply."""
    pane = "chat" if view.point == "message_box" else arrangement.featured
    if pane not in arrangement.panes:
        return ()
    panes = [pane]
    if arrangement.cuts.displays[1:] and view.lesson.steps[view.index].is_a_drag:
        panes.append("budget")
    is_empty = pane == "why" and not arrangement.judged
    if pane in _WITHOUT_THE_REPLY or is_empty or arrangement.cuts.first.state.draft:
        panes.insert(0, "chat")
    return tuple(dict.fromkeys(each for each in panes if each in arrangement.panes))[-2:]
