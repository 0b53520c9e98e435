"""Draws a reply token by token, each with the ten likeliest tokens at that point."""

from willviz.core.calls import Call, Step
from willviz.core.units import percent, plural, visible
from willviz.exports.handout.markup import Html, tag

TINTS = 5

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
    tint = min(TINTS - 1, int((1 - p) * TINTS))
    return tag(
        "div.token",
        tag(f"code.tint{tint}", visible(step.chosen.piece)),
        tag("small", percent(p), f" {_steered(step)}".rstrip()),
        _top(step, f"Token {position:,}"),
        tabindex=0,
    )


def _steered(step: Step) -> str:
    return "forced" if step.forced else "constrained" if step.constrained else ""


def _top(step: Step, title: str) -> Html:
    chosen = step.chosen
    choices = [*step.top, *([] if any(c.id == chosen.id for c in step.top) else [chosen])]
    mark = _steered(step) or "chosen"
    rows = [_row(visible(c.piece), c.p, mark if c.id == chosen.id else "") for c in choices]
    rows.append(_row("all others", max(0.0, 1 - sum(c.p for c in choices)), "", "rest"))
    return tag("div.top", tag("h4", title), tag("ol", *rows))


def _row(text: str, p: float, mark: str, style: str = "") -> Html:
    return tag(
        f"li.w{round(p * 100)}.{'chosen' if mark else style}",
        tag("code", text),
        f"{percent(p)} {mark}".rstrip(),
    )
