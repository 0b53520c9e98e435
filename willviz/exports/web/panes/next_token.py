"""Next token: a reply's tokens, each with the likeliest tokens at that point."""

from collections.abc import Iterable, Iterator

from willviz.app.panes import next_token, stack
from willviz.app.view.display_state import DisplayState
from willviz.app.why.curve import curve_at
from willviz.app.why.marks import marks_at
from willviz.core.calls import HIDDEN_TOKEN, Call, Step, whole_characters
from willviz.core.language import Later, tr, tr_as
from willviz.core.units import percent
from willviz.exports.web.markup import Html, join, placed, tag
from willviz.exports.web.panes.parts import bar, bars, caption, head, in_language
from willviz.exports.web.views import Views
from willviz.privacy.veil import is_hidden
from willviz.why.facts import token_mentions

_TOP = 10
_HIDDEN_REPLY = Later("This reply repeats a private note, so its tokens are hidden.")
_HIDDEN_CANDIDATES = Later(
    "The other candidates are hidden, since they could spell a private note."
)
_STEERED = {
    "forced": Later("forced", "of a token"),
    "constrained": Later("constrained", "of a token"),
}


def next_token_pane(display: DisplayState, views: Views, pointed: bool = False) -> Html:
    """If `pointed`, each token holds its own candidates, which show with no script."""
    call, focus, answer = display.call, display.focus, display.answer
    if call is None or focus is None:
        words = next_token.unscored(answer) if answer and not call else next_token.CAPTION()
        return join(head(next_token.TITLE()), tag("p.nothing", words))
    if is_hidden(call):
        return join(head(next_token.TITLE()), tag("p.nothing", _HIDDEN_REPLY()))
    watch, sampling = Html(), call.settings.sampling
    if (curve := curve_at(display)) and curve.here:
        lead, figures = next_token.watch_words(curve)
        watch = tag(
            "p.watch", tag("span", lead, tag("b.fact", curve.why.fact)), " ", tag("b", figures)
        )
    return join(
        head(next_token.TITLE(), tr("pick a token") if views.fullness.candidates else ""),
        _pointed_chips(display, views, call) if pointed else reply_chips(display, views),
        tag("div.token-view", _token(views, call, focus, views.fullness.candidates or _TOP)),
        watch,
        caption("" if sampling.greedy else tr("Sampled: {settings}", settings=sampling.describe())),
    )


def _chips(display: DisplayState) -> Iterator[tuple[str, str]]:
    """The style and the text of each of the reply's tokens."""
    marks, pieces = marks_at(display), [step.chosen.piece for step in display.steps]
    watched, fragments = (
        {*token_mentions(pieces, marks.fact), *marks.steps},
        stack.fragments(pieces),
    )
    for index, (step, text) in enumerate(zip(display.steps, whole_characters(pieces), strict=True)):
        fact = "fact" if index in watched else ""
        words = fragments.get(index) or stack.chip_text(step, text, False)
        yield f"chip{placed(w=stack.doubt(step))}.{fact}.{_steered(step)}", words


def _group(chips: Iterable[Html]) -> Html:
    return tag("span.chips", *chips, role="group", aria_label=tr("The reply's tokens"), dir="auto")


def _chance(views: Views, step: Step) -> Html:
    words = f" {percent(step.chosen.p)} {_STEERED.get(_steered(step), '')}"
    return tag("small", words.rstrip(), lang=views.own_lang)


def _lang(views: Views, ends: bool) -> str | None:
    """The token that ends a reply is shown by a name of willviz's own."""
    return None if ends else views.chat_lang


def reply_chips(display: DisplayState, views: Views) -> Html:
    """The reply, tinted by probability. A chip names the view of its token's candidates."""
    call, rows, chips = display.call, views.fullness.candidates, []
    assert call is not None
    for index, (style, words) in enumerate(_chips(display)):
        lang = _lang(views, (step := call.steps[index]).ends)
        if not rows:
            chips.append(join(tag(f"span.{style}", words, _chance(views, step), lang=lang), " "))
            continue
        if (call, index) not in views.of_tokens:
            views.of_tokens[call, index] = views.add(_token(views, call, index, rows))
        here = index == display.focus
        chips.append(
            tag(
                f"button.{style}",
                words,
                data_token=views.of_tokens[call, index],
                aria_pressed="true" if here else "false",
                tabindex=0 if here else -1,
                lang=lang,
            )
        )
    return _group(chips)


def _pointed_chips(display: DisplayState, views: Views, call: Call) -> Html:
    def chip(index: int, style: str, words: str) -> Html:
        step = call.steps[index]
        candidates = tag("div.token-view", _token(views, call, index, _TOP + 1))
        text = in_language(_lang(views, step.ends), words)
        return tag(f"div.{style}", text, _chance(views, step), candidates, tabindex=0)

    return _group(chip(index, *each) for index, each in enumerate(_chips(display)))


def _steered(step: Step) -> str:
    return "forced" if step.forced else "constrained" if step.constrained else ""


def _token(views: Views, call: Call, index: int, rows: int) -> Html:
    step, lines = call.steps[index], []
    hidden = any(choice.piece == HIDDEN_TOKEN for choice in step.top)
    choices = [step.chosen] if hidden else next_token.candidates(step, rows)
    *shares, rest = next_token.with_the_rest([choice.p for choice in choices])
    for choice, p in zip(choices, shares, strict=True):
        name = next_token.name(choice, call, False)
        lang = _lang(views, name == stack.END())
        if choice.id == step.chosen.id:
            how = _STEERED.get(_steered(step)) or tr_as("of a token", "chosen")
            lines.append(bar(name, p, join(percent(p), tag("i", f" {how}")), "chosen", lang))
        else:
            lines.append(bar(name, p, percent(p), lang=lang))
    return join(
        caption(next_token.place(call.steps, index)),
        bars([*lines, bar(next_token.OTHERS(), rest, percent(rest), "rest")]),
        caption(next_token.what_happened(step)),
        caption(_HIDDEN_CANDIDATES() if hidden else ""),
    )
