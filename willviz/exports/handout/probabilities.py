"""Draws a reply token by token, each with the ten likeliest tokens at that point."""

from willviz.app.panes.next_token import candidates
from willviz.app.panes.stack import doubt
from willviz.core.calls import Call, Step
from willviz.core.units import percent, plural, visible
from willviz.exports.web.markup import Html, placed, tag
from willviz.exports.web.panes.next_token import candidate_bars, steered

_STOPS = {
    "end": "The model ended its block.",
    "max_tokens": "The reply reached its limit of tokens.",
    "budget": "The reply ran out of budget.",
    "stopped": "The reply was stopped.",
    "tool_call": "The model called a tool.",
}


def reply_probabilities(call: Call) -> Html:
    steps = call.steps
    if not steps:
        return Html()
    least = min(range(len(steps)), key=lambda index: steps[index].chosen.p)
    hint = f"{plural(len(steps), 'token')}. The stronger the tint, the less likely the token was. "
    return tag(
        "section.odds",
        tag("h3", "The reply, token by token"),
        tag("p.hint", hint, _STOPS.get(call.stop or "", "")),
        tag(
            "div.reply",
            tag("div.tokens", *(_token(step, n) for n, step in enumerate(steps, 1))),
            # Paper can't be pointed at, so one token's list is always on show.
            tag("div.least", _top(steps[least], f"Token {least + 1:,}, the least likely")),
        ),
    )


def _token(step: Step, position: int) -> Html:
    p = step.chosen.p
    return tag(
        "div.token",
        tag(f"code{placed(w=doubt(step))}", visible(step.chosen.piece)),
        tag("small", percent(p), f" {steered(step)}".rstrip()),
        _top(step, f"Token {position:,}"),
        tabindex=0,
    )


def _top(step: Step, title: str) -> Html:
    choices = candidates(step, len(step.top) + 1)
    rows = candidate_bars(step, choices, lambda choice: visible(choice.piece))
    return tag("div.top", tag("h4", title), rows)
