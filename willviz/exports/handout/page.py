"""Builds the handout's page, with a card for each call to the model."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from willviz.app.panes import chat as chat_words
from willviz.app.panes import stack as stack_words
from willviz.app.why.cuts import Cuts
from willviz.core.blocks import Block
from willviz.core.conversation.document import Document
from willviz.core.notes import Note
from willviz.core.reasoning import without_reasoning
from willviz.core.units import plural
from willviz.exports.branch import blocks_of, labels
from willviz.exports.handout.budget import budget_bar
from willviz.exports.handout.measured import measured_cuts
from willviz.exports.handout.probabilities import reply_probabilities
from willviz.exports.handout.scenes import Scene, scenes
from willviz.exports.handout.stack import Stacks
from willviz.exports.web import document as web
from willviz.exports.web.board import Arrangement, board
from willviz.exports.web.document import model_name
from willviz.exports.web.markup import Html, join, tag
from willviz.exports.web.views import Fullness, Views

_ABOUT = (
    "A model remembers nothing. At every turn the app sends the whole chat again as a stack of"
    " blocks, and leaves some out when they no longer fit the budget."
)


def to_handout(document: Document, notes: tuple[Note, ...] = ()) -> tuple[str, int]:
    """The page, and how many of its turns no model has counted.

    It shows all that the document holds. `notes` are the store's, if the page may show them.
    """
    measured, views = measured_cuts(document, notes), Views(Fullness(candidates=0, folded=6))
    chat, stacks = document.chat, Stacks(document)
    cards: list[Html] = []
    links: list[Html] = []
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
            if scene.call in measured:
                card, link = _what_if(scene, measured[scene.call], views, len(links) + 1)
                cards.append(card)
                links.append(link)
            shown = shown if scene.sums_up else scene.turn.stop
        scene = next((scene for scene in reversed(calls) if scene.call), calls[-1])
        if scene.model:
            (recorded if scene.call else counted)[model_name(scene.model)] += 1
        else:
            uncounted += 1
    if not cards:
        empty = tag("p.hint", "This chat has no turns yet.")
        cards.append(tag("article.turn", *map(_bubble, blocks_of(document)), empty))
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
        tag("nav.screen", *links) if links else "",
    )
    body = join(top, tag("main", *(join("\n", card) for card in cards)), views.templates())
    boards = ["board"] * bool(measured)
    return web.document(document.name, body, [*boards, "handout"], boards), uncounted


def _what_if(scene: Scene, cuts: Cuts, views: Views, number: int) -> tuple[Html, Html]:
    """The window's panes for one question, with any slider, and a link to them."""
    slides = bool(cuts.displays[1:])
    title = f"Turn {scene.number:,}, " + ("under other budgets" if slides else "and why")
    hint = tag("span.scripted", "Drag the handle through the cuts that were measured." * slides)
    panes = board({"after": Arrangement(cuts, ("chat", "stack", "budget"))}, views)
    card = tag("section.what-if", tag("header", tag("h2", title), hint), panes, id=f"cuts-{number}")
    return card, tag("a", f"{title} ↓", href=f"#cuts-{number}")


def _card(scene: Scene, blocks: Sequence[Block], stacks: Stacks, place: int, calls: int) -> Html:
    prompt, size = scene.prompt, ""
    if prompt:
        size = f"{plural(len(prompt.stack), 'block')} · {plural(prompt.tokens, 'token')}"
        given = stacks.draw(scene, prompt)
    elif scene.too_long:
        given = tag("p.problem", str(scene.too_long))
    else:
        given = tag("p.hint", "This turn was not counted: that takes a model's tokenizer.")
    gets = stack_words.TITLE if scene.call else "What the model would get"
    title = f"Turn {scene.number:,}" + (f", call {place} of {calls}" if calls > 1 else "")
    seen = [_bubble(without_reasoning(block)) for block in blocks]
    if scene.sums_up:
        seen = [tag("p.hint", "Nothing. The app has the model sum up turns that no longer fit.")]
    return tag(
        "article.turn",
        tag("header", tag("h2", title), tag("span", _provenance(scene))),
        tag(
            "div.panes",
            tag("section.seen", tag("h3", chat_words.TITLE), *seen),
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
        facts = [model_name(call.model), call.settings.sampling.describe(), call.cache.caveat]
        return " · ".join(["recorded", *filter(None, facts)])
    if scene.model:
        return f"not recorded, so no probabilities · counted for {model_name(scene.model)}"
    return "not counted"
