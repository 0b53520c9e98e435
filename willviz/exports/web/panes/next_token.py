"""Next token: a reply's tokens, each with the likeliest tokens at that point."""

from collections.abc import Callable, Sequence
from functools import lru_cache

from willviz.app.panes import next_token, stack
from willviz.app.view.display_state import DisplayState
from willviz.app.why.curve import curve_at
from willviz.app.why.marks import marks_at
from willviz.core.calls import Call, Choice, Step, whole_characters
from willviz.core.units import percent
from willviz.exports.web.markup import Html, join, placed, tag
from willviz.exports.web.panes.parts import bar, bars, caption, head
from willviz.exports.web.views import Views
from willviz.why.facts import token_mentions

_TOP = 10


def next_token_pane(display: DisplayState, views: Views) -> Html:
    call, focus, answer = display.call, display.focus, display.answer
    if call is None or focus is None:
        words = next_token.unscored(answer) if answer and not call else next_token.CAPTION
        return join(head(next_token.TITLE), tag("p.nothing", words))
    watch, sampling = Html(), call.settings.sampling
    if (curve := curve_at(display)) and curve.here:
        lead, figures = next_token.watch_words(curve)
        watch = tag("p.watch", tag("span", lead, tag("b.fact", curve.why.fact)), tag("b", figures))
    return join(
        head(next_token.TITLE, "pick a token" * bool(views.fullness.candidates)),
        reply_chips(display, views),
        tag("div.token-view", _token(call, focus, views.fullness.candidates or _TOP)),
        watch,
        caption("" if sampling.greedy else f"Sampled: {sampling.describe()}"),
    )


def reply_chips(display: DisplayState, views: Views) -> Html:
    """The reply, tinted by probability. A chip names the view of its token's candidates."""
    call, marks, rows = display.call, marks_at(display), views.fullness.candidates
    assert call is not None
    pieces = [step.chosen.piece for step in call.steps]
    watched, fragments = (
        {*token_mentions(pieces, marks.fact), *marks.steps},
        stack.fragments(pieces),
    )
    chips = []
    for index, (step, text) in enumerate(zip(call.steps, whole_characters(pieces), strict=True)):
        style = f"chip{placed(w=stack.doubt(step))}.{'fact' * (index in watched)}.{steered(step)}"
        words, here = (
            fragments.get(index) or stack.chip_text(step, text, False),
            index == display.focus,
        )
        if rows:
            view, pressed = views.add(_token(call, index, rows)), "true" if here else "false"
            chips.append(
                tag(
                    f"button.{style}",
                    words,
                    data_token=view,
                    aria_pressed=pressed,
                    tabindex=here - 1,
                )
            )
        else:
            chips.append(tag(f"span.{style}", words, tag("small", percent(step.chosen.p))))
    return tag("span.chips", *chips, role="group", aria_label="The reply's tokens", dir="auto")


def steered(step: Step) -> str:
    return "forced" if step.forced else "constrained" if step.constrained else ""


def candidate_bars(step: Step, choices: Sequence[Choice], name: Callable[[Choice], str]) -> Html:
    *shares, rest = next_token.with_the_rest([choice.p for choice in choices])
    rows = []
    for choice, p in zip(choices, shares, strict=True):
        mark = (steered(step) or "chosen") * (choice.id == step.chosen.id)
        figure = join(percent(p), tag("i", f" {mark}") if mark else "")
        rows.append(bar(name(choice), p, figure, "chosen" * bool(mark)))
    return bars([*rows, bar(next_token.OTHERS, rest, percent(rest), "rest")])


@lru_cache(maxsize=1024)  # a reply is drawn in two panes, and stays in view for several steps
def _token(call: Call, index: int, rows: int) -> Html:
    step = call.steps[index]
    choices = next_token.candidates(step, rows)
    return join(
        caption(next_token.place(call.steps, index)),
        candidate_bars(step, choices, lambda choice: next_token.name(choice, call, False)),
        caption(next_token.what_happened(step)),
    )
