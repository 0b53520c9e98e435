"""Builds the handout's page, with a card for each call to the model."""

from base64 import b64encode
from collections import Counter
from collections.abc import Sequence
from hashlib import sha256
from itertools import groupby

from willviz.core.blocks import Block
from willviz.core.conversation.document import Document
from willviz.core.model import ModelInfo
from willviz.core.reasoning import without_reasoning
from willviz.core.units import plural
from willviz.exports.branch import blocks_of, labels
from willviz.exports.handout.budget import budget_bar
from willviz.exports.handout.markup import Html, join, tag
from willviz.exports.handout.probabilities import TINTS, reply_probabilities
from willviz.exports.handout.scenes import Scene, scenes
from willviz.exports.handout.stack import Stacks
from willviz.storage import paths

_STYLE = (
    paths.bundled("resources/handout.css").read_text("utf-8")
    + "".join(
        f".tint{n}{{background:color-mix(in srgb,var(--tint) {12 + 88 * n // (TINTS - 1)}%,#0000)}}"
        for n in range(TINTS)
    )
    + "".join(f".w{share}{{--share:{share}%}}" for share in range(101))
)
# The content security policy allows that one style sheet, by its hash, and nothing else.
_POLICY = (
    "default-src 'none'; base-uri 'none'; form-action 'none';"
    f" style-src 'sha256-{b64encode(sha256(_STYLE.encode()).digest()).decode()}'"
)
_HEAD = (
    '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">\n'
    f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
    '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
    f"<style>{_STYLE}</style>\n"
)
_ABOUT = (
    "A model remembers nothing. At every turn the app sends the whole chat again as a stack of"
    " blocks, and leaves some out when they no longer fit the budget."
)


def to_handout(document: Document) -> tuple[str, int]:
    """The page, and how many of its turns no model has counted."""
    chat, stacks = document.chat, Stacks(document)
    cards: list[Html] = []
    shown = uncounted = 0
    recorded: Counter[str] = Counter()
    counted: Counter[str] = Counter()
    turns = [list(calls) for _, calls in groupby(scenes(document), lambda scene: scene.number)]
    for calls in turns:
        for place, scene in enumerate(calls, 1):
            # A system block between two turns is shown with the later one.
            blocks = () if scene.sums_up else chat.history[shown : scene.turn.stop]
            if not cards and document.settings.system and not scene.prompt:
                blocks = (document.settings.system, *blocks)
            cards.append(_card(scene, blocks, stacks, place, len(calls)))
            shown = shown if scene.sums_up else scene.turn.stop
        scene = next((scene for scene in reversed(calls) if scene.call), calls[-1])
        if scene.model:
            (recorded if scene.call else counted)[_name(scene.model)] += 1
        else:
            uncounted += 1
    if not cards:
        empty = tag("p.hint", "This chat has no turns yet.")
        cards.append(tag("article", *map(_bubble, blocks_of(document)), empty))
    facts = [plural(len(turns), "turn")]
    facts += [f"{n:,} recorded with {name}" for name, n in recorded.items()]
    facts += [f"{n:,} counted with the tokenizer of {name}" for name, n in counted.items()]
    facts += [f"{uncounted:,} not counted by any model"] if uncounted else []
    top = tag(
        "header.title",
        tag("p.brand", "willviz ", tag("span", "A recording: no model runs in this page")),
        tag("h1", document.name),
        tag("p", " · ".join(facts)),
        tag("p.hint", _ABOUT),
        tag("p.hint.screen", "Point at a token, tap it or tab to it to see its top ten.")
        if recorded
        else "",
    )
    body = tag("body", top, tag("main", *(join("\n", card) for card in cards)))
    return f"{_HEAD}{tag('title', document.name)}</head>\n{body}</html>\n", uncounted


def _card(scene: Scene, blocks: Sequence[Block], stacks: Stacks, place: int, calls: int) -> Html:
    prompt, size = scene.prompt, ""
    if prompt:
        size = f"{plural(len(prompt.stack), 'block')} · {plural(prompt.tokens, 'token')}"
        given = stacks.draw(scene, prompt)
    elif scene.too_long:
        given = tag("p.problem", str(scene.too_long))
    else:
        given = tag("p.hint", "This turn was not counted: that takes a model's tokenizer.")
    gets = "What the model gets" if scene.call else "What the model would get"
    title = f"Turn {scene.number:,}" + (f", call {place} of {calls}" if calls > 1 else "")
    seen = [_bubble(without_reasoning(block)) for block in blocks]
    if scene.sums_up:
        seen = [tag("p.hint", "Nothing. The app has the model sum up turns that no longer fit.")]
    return tag(
        "article",
        tag("header", tag("h2", title), tag("span", _provenance(scene))),
        tag(
            "div.panes",
            tag("section.seen", tag("h3", "What you see"), *seen),
            tag("section", tag("header", tag("h3", gets), tag("span", size)), given),
        ),
        budget_bar(scene, prompt) if prompt else "",
        reply_probabilities(scene.call) if scene.call else "",
        id=f"turn-{scene.number}" + (f"-{place}" if place > 1 else ""),
    )


def _bubble(block: Block) -> Html:
    label = tag("small", " · ".join([block.role, *labels(block)]))
    return tag(f"div.bubble.{block.role}", label, tag("p", block.text, dir="auto"))


def _provenance(scene: Scene) -> str:
    if call := scene.call:
        facts = [_name(call.model), call.settings.sampling.describe(), call.cache.caveat]
        return " · ".join(["recorded", *filter(None, facts)])
    if scene.model:
        return f"not recorded, so no probabilities · counted for {_name(scene.model)}"
    return "not counted"


def _name(model: ModelInfo) -> str:
    return f"{model.name} {model.quantization}".strip()[:100]
