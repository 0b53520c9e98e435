"""Draws a turn's budget as one bar, with its sum written out."""

from willviz.core.prompt.breakdown import breakdown
from willviz.core.prompt.prompt import Prompt
from willviz.exports.handout.scenes import Scene
from willviz.exports.web.markup import Html, tag

_STYLES = {
    "tools": "tool",
    "history": "history",
    "message": "user",
    "opening": "markers",
    "reserve": "reply",
    "overrun": "reply",
}


def budget_bar(scene: Scene, prompt: Prompt) -> Html:
    budget, written = scene.settings.budget, len(scene.call.steps) if scene.call else 0
    used = breakdown(prompt, scene.turn.start, scene.settings.reserve, budget, written)
    terms: list[str] = []
    boxes, taken = [], 0
    for term in used.terms:
        style = _STYLES.get(term.share, "system")
        terms += [" + "] if terms else []
        terms.append(tag(f"span.term.{style}", str(term)))
        if term.tokens:
            left, width = f"{taken / budget:.3%}", f"{term.tokens / budget:.3%}"
            boxes.append(tag(f"rect.{style}", x=left, width=width, height="100%"))
        taken += term.tokens
    # SVG takes its sizes from attributes, which the page's policy allows; inline styles it doesn't.
    return tag(
        "section.budget",
        tag("h3", "Budget"),
        tag("p", *terms, " = ", tag("b", used.result)),
        tag("svg", *boxes, role="img", aria_label=f"{used.result} tokens are taken"),
        tag("div.scale", tag("span", "0"), tag("span", f"{budget:,}")),
    )
