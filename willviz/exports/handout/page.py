"""Builds the handout's page, with a card for each call to the model."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import groupby

from willviz.app.panes import chat as chat_words
from willviz.app.panes import phrases
from willviz.app.panes.axis import Axis
from willviz.app.view.display_state import DisplayState
from willviz.app.why.cuts import Cuts
from willviz.core import amounts
from willviz.core.blocks import Block
from willviz.core.conversation.document import Document
from willviz.core.language import Later, sentences, tr, tr_as, tr_count
from willviz.core.notes import Note
from willviz.core.reasoning import without_reasoning
from willviz.exports.branch import blocks_of, calls_of, labels
from willviz.exports.handout.measured import measured_cuts
from willviz.exports.handout.scenes import Scene, scenes
from willviz.exports.web import document as web
from willviz.exports.web.board import Arrangement, board
from willviz.exports.web.document import model_name
from willviz.exports.web.markup import Html, join, tag
from willviz.exports.web.panes.budget import budget_pane
from willviz.exports.web.panes.next_token import next_token_pane
from willviz.exports.web.panes.parts import caption, head, meaning
from willviz.exports.web.panes.stack import stack_pane
from willviz.exports.web.views import Fullness, Views
from willviz.privacy.veil import has_hidden_candidates

_DRAG = Later("Drag the handle through the budgets that were measured.")
_POINT = Later("Point at a token, tap it or tab to it to see its top ten.")
_SOME_HIDDEN = Later("A reply that was written beside a private note doesn't show them.")
_UNCOUNTED = Later("This turn was not counted: that takes a model's tokenizer.")
_SUMMING_UP = Later("Nothing. The app has the model sum up the dropped turns.")
_ABOUT = Later(
    "A model remembers nothing. At every turn the app sends the whole chat again as a stack of"
    " blocks, and drops some when they no longer fit the budget."
)


def to_handout(
    document: Document,
    notes: tuple[Note, ...] = (),
    progress: Callable[[float], object] = lambda share: None,
) -> tuple[str, int]:
    """The page, and how many of its turns no model has counted.

    It shows all that the document holds. `notes` are the store's, if the page may show them.
    """
    measured, views = measured_cuts(document, notes), Views(Fullness(candidates=0, folded=6))
    of_cards = Views(Fullness(candidates=0, folded=0), links_turns=True)
    cards: list[Html] = []
    links: list[Html] = []
    turns = uncounted = 0
    recorded: Counter[str] = Counter()
    counted: Counter[str] = Counter()
    for _, group in groupby(scenes(document), lambda scene: scene.number):
        progress(turns / len(document.chat.landmarks.starts))
        calls, turns = list(group), turns + 1
        for place, scene in enumerate(calls, 1):
            cards.append(_card(scene, of_cards, place, len(calls)))
            if scene.call in measured:
                card, link = _what_if(scene, measured[scene.call], views, len(links) + 1)
                cards.append(card)
                links.append(link)
        scene = next((scene for scene in reversed(calls) if scene.call), calls[-1])
        if scene.display and scene.display.model:
            (recorded if scene.call else counted)[model_name(scene.display.model)] += 1
        else:
            uncounted += 1
    if not cards:
        cards.append(
            tag(
                "article.turn",
                _seen(views, None, blocks_of(document), tr("This chat has no turns yet.")),
            )
        )
    top = tag(
        "header.title",
        tag("p.brand", "willviz ", tag("span", tr("A recording: no model runs in this page"))),
        tag("h1", document.name),
        tag("p", _who_counted(turns, recorded, counted, uncounted)),
        tag("p.hint", _ABOUT()),
        _how_to_point(document),
        tag("nav.screen", *links) if links else "",
    )
    body = join(top, tag("main", *(join("\n", card) for card in cards)), views.templates())
    scripts = ["board", "handout"] if measured else []
    return web.document(document.name, body, ["board", "handout"], scripts), uncounted


def _who_counted(turns: int, recorded: Counter[str], counted: Counter[str], uncounted: int) -> str:
    facts = [amounts.turns(turns)]
    for model, count in recorded.items():
        facts.append(
            # Translators: turns.
            tr_count(
                "{count:,} recorded with {model}",
                "{count:,} recorded with {model}",
                count,
                model=model,
            )
        )
    for model, count in counted.items():
        facts.append(
            # Translators: turns.
            tr_count(
                "{count:,} counted with the tokenizer of {model}",
                "{count:,} counted with the tokenizer of {model}",
                count,
                model=model,
            )
        )
    if uncounted:
        facts.append(
            # Translators: turns.
            tr_count(
                "{count:,} not counted by any model",
                "{count:,} not counted by any model",
                uncounted,
            )
        )
    return " · ".join(facts)


def _how_to_point(document: Document) -> Html:
    hidden = [has_hidden_candidates(call) for _, call in calls_of(document)]
    if all(hidden):
        return Html()
    return tag("p.hint.screen", sentences(_POINT(), _SOME_HIDDEN() if any(hidden) else ""))


def _what_if(scene: Scene, cuts: Cuts, views: Views, number: int) -> tuple[Html, Html]:
    """The window's panes for one question, with any slider, and a link to them."""
    slides = bool(cuts.displays[1:])
    if slides:
        title = tr("Turn {number:,}, under other budgets", number=scene.number)
    else:
        title = tr("Turn {number:,}, and why", number=scene.number)
    hint = tag("span.scripted", _DRAG()) if slides else ""
    panes = board({"after": Arrangement(cuts, ("chat", "stack", "budget"))}, views)
    card = tag("section.what-if", tag("header", tag("h2", title), hint), panes, id=f"cuts-{number}")
    return card, tag("a", f"{title} ↓", href=f"#cuts-{number}")


def _card(scene: Scene, views: Views, place: int, calls: int) -> Html:
    title, anchor = tr("Turn {number:,}", number=scene.number), f"turn-{scene.number}"
    if calls > 1:
        title = tr(
            "Turn {number:,}, call {call} of {calls}", number=scene.number, call=place, calls=calls
        )
    return tag(
        "article.turn",
        tag("header", tag("h2", title), tag("span", _provenance(scene))),
        _seen(
            views,
            scene.display,
            [*map(without_reasoning, scene.said)],
            "" if scene.said else _SUMMING_UP(),
        ),
        *_panes(scene, views),
        id=f"{anchor}-{place}" if place > 1 else anchor,
    )


def _panes(scene: Scene, views: Views) -> list[Html]:
    if (display := scene.display) is None:
        return [tag("section.pane", tag("p.nothing", _UNCOUNTED()))]
    if display.too_long:
        return [tag("section.pane", tag("p.warns", str(display.too_long)))]
    axis = Axis(display.settings.budget, display.settings.budget)
    panes = [
        tag("section.pane", stack_pane(display, views, in_full=scene.new), data_pane="stack"),
        tag(
            "section.pane",
            budget_pane(display, views, axis, False, plotted=False),
            data_pane="budget",
        ),
    ]
    if display.steps:
        panes.append(tag("section.pane.odds", next_token_pane(display, views, pointed=True)))
    return panes


def _seen(views: Views, display: DisplayState | None, blocks: Sequence[Block], remark: str) -> Html:
    """Only what a call adds to the chat, where the window's pane would repeat all before it."""
    bubbles = (
        tag(
            f"div.said.{block.role}",
            tag("small", " · ".join([phrases.role_name(block.role), *labels(block)])),
            tag("p", block.text, dir="auto", lang=views.chat_lang),
            meaning(chat_words.translated(display, block)) if display and views.own_lang else "",
        )
        for block in blocks
    )
    return tag("section.pane.seen", head(chat_words.TITLE()), *bubbles, caption(remark))


def _provenance(scene: Scene) -> str:
    if call := scene.call:
        facts = [
            model_name(call.model),
            call.settings.sampling.describe(),
            phrases.stop_label(call),
        ]
        return " · ".join([tr_as("of a call", "recorded"), *filter(None, facts)])
    if scene.display and (model := scene.display.model):
        return tr(
            "not recorded, so no probabilities · counted for {model}", model=model_name(model)
        )
    return tr_as("of a call", "not counted")
