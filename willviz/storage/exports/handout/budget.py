"""Draws a turn's budget as one bar, with its sum written out."""

from willviz.core.prompt import Prompt
from willviz.storage.exports.branch import shares
from willviz.storage.exports.handout.markup import Html, tag
from willviz.storage.exports.handout.scenes import Scene


def budget_bar(scene: Scene, prompt: Prompt) -> Html:
    budget, reply = scene.settings.budget, ("reply", scene.settings.reserve, "kept for the reply")
    terms: list[str] = []
    boxes, total = [], 0
    for style, tokens, words in (*shares(prompt, scene.turn.start), reply):
        terms += [" + "] if terms else []
        terms.append(tag(f"span.term.{style}", f"{tokens:,} {words}"))
        if tokens:
            left, width = f"{total / budget:.3%}", f"{tokens / budget:.3%}"
            boxes.append(tag(f"rect.{style}", x=left, width=width, height="100%"))
        total += tokens
    # SVG takes its sizes from attributes, which the page's policy allows; inline styles it doesn't.
    return tag(
        "section.budget",
        tag("h3", "Budget"),
        tag("p", *terms, " = ", tag("b", f"{total:,} of {budget:,}")),
        tag("svg", *boxes, role="img", aria_label=f"{total:,} of {budget:,} tokens are taken"),
        tag("div.scale", tag("span", "0"), tag("span", f"{budget:,}")),
    )
