"""The words of the stack pane."""

import codecs
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from willviz.app.panes import phrases
from willviz.app.panes.attachment import what_is_retrieved
from willviz.app.panes.rows import Row
from willviz.app.view.display_state import DisplayState
from willviz.app.why.fact_positions import blocks_with
from willviz.app.why.heat_map import PLAIN, heat_map_at
from willviz.core import amounts
from willviz.core.calls import Step
from willviz.core.language import Later, sentences, tr, tr_as, tr_count
from willviz.core.prompt.app_cut import is_an_apps
from willviz.core.prompt.source import SUMMARY, Section, Source, section_of
from willviz.core.reasoning import has_closed, has_reasoning
from willviz.core.units import visible

TITLE = Later("What the model gets")
SUMMARY_DUE = Later("A summary of the dropped turns goes here. The model writes it first.")
OPENING = Later("open block for the reply")
UNWRITTEN = Later("The model will write here.")
RAW = Later("This one text is all that the model is given.")
END = Later("‹end›", "the token that ends a reply")


class ByApp(NamedTuple):
    """Says that another app stopped sending some blocks, and when."""

    heading: str
    label: str
    aside: str  # on a row that already says “dropped”


def size(display: DisplayState, above: int = 0) -> str:
    """The total that heads the stack. `above` of its tokens have been scrolled out of view."""
    if not display.counted:
        return ""
    total = amounts.tokens(display.prompt.tokens)
    return tr("{tokens}, {above:,} above ↑", tokens=total, above=above) if above else total


def more_blocks(count: int) -> str:
    return tr_count("{count:,} more block", "{count:,} more blocks", count)


def fold_words(row: Row) -> str:
    if isinstance(row.source, int):
        return more_blocks(row.size)
    if row.source.section == Section.EXAMPLE:
        return tr_count(
            "{count:,} block of worked examples", "{count:,} blocks of worked examples", row.size
        )
    return phrases.notes(row.size)


def dropped_by_app(display: DisplayState, sources: Sequence[Source]) -> ByApp | None:
    by_app = display.prompt.dropped_by_app
    requests = [by_app[source].request for source in sources if source in by_app] if by_app else []
    if not requests:
        return None
    if len(requests) < len(sources):
        return ByApp(
            tr("Dropped, partly by your app"),
            tr("dropped, partly by your app"),
            tr_as("after “dropped”", "partly by your app"),
        )
    if (first := min(requests)) < max(requests):
        return ByApp(
            tr("Dropped by your app from request {request:,}", request=first),
            tr("dropped by your app from request {request:,}", request=first),
            tr_as("after “dropped”", "by your app from request {request:,}", request=first),
        )
    return ByApp(
        tr("Dropped by your app at request {request:,}", request=first),
        tr("dropped by your app at request {request:,}", request=first),
        tr_as("after “dropped”", "by your app at request {request:,}", request=first),
    )


def why_dropped(display: DisplayState) -> str:
    if by_app := dropped_by_app(display, display.dropped):
        return by_app.heading
    if display.prompt.why == "history_off":
        return tr("Dropped because history is off")
    if SUMMARY in display.prompt.parts:
        return tr("Dropped, and summed up")
    return tr("Dropped to fit the budget")


def chip_text(step: Step, text: str, detailed: bool) -> str:
    """A token of the reply, given the whole characters that it completes."""
    shown = visible(text.encode()).replace("␣", " ") if text.strip() else visible(text.encode())
    return END() if step.ends and not detailed else shown


def doubt(step: Step) -> float:
    """How strongly a token is tinted, from 0 to 1."""
    return round(0.08 + 0.82 * (1 - step.chosen.p), 2)


def dropped_words(display: DisplayState, row: Row, fact: str) -> str:
    """Says how many turns a run of dropped blocks has, and how many of them have the fact."""
    first, last, starts = row.folded[0], row.folded[-1], display.chat.landmarks.starts
    if not (isinstance(first, int) and isinstance(last, int)):
        if is_an_apps(first):
            return tr_count("{count:,} earlier version", "{count:,} earlier versions", row.size)
        return phrases.notes(row.size)
    turns = bisect_right(starts, last) - bisect_left(starts, first)
    if starts and first > starts[0] and starts[bisect_right(starts, first) - 1] != first:
        turns = 0  # it begins inside a turn, so only its blocks can be counted
    text = amounts.turns(turns) if turns else amounts.blocks(row.size)
    if not fact or display.main:
        return text
    copies = blocks_with(display.chat, fact)
    inside = copies[bisect_left(copies, first) : bisect_right(copies, last)]
    found = len({bisect_right(starts, source) for source in inside})
    if turns <= 1 and found:
        return tr("{turn_or_blocks}, with {fact}", turn_or_blocks=text, fact=fact)
    if turns <= 1:
        return tr("{turn_or_blocks}, without {fact}", turn_or_blocks=text, fact=fact)
    if found == 0:
        return tr("{turns}, none with {fact}", turns=text, fact=fact)
    if found == 1:
        return tr("{turns}, one with {fact}", turns=text, fact=fact)
    return tr("{turns}, {found:,} with {fact}", turns=text, found=found, fact=fact)


def caption(display: DisplayState) -> str:
    spot, position = display.state.cursor.spot, display.position
    if not display.counted:
        return tr("Counts appear once a model is loaded.")
    if spot and spot.offset is not None and position is not None:
        part = display.part(spot.source)
        if spot.offset < part.tokens:
            piece, token = visible(part.pieces[spot.offset]), part.ids[spot.offset]
            return tr(
                "Token {number:,} is “{token}”, id {id}.",
                number=position + 1,
                token=piece,
                id=token,
            )
    if (heat_map := heat_map_at(display)) is not PLAIN:
        if heat_map.tokens:
            return tr("More amber: more attention.")
        return tr("More amber: the reply owes it more.")
    if display.main:
        return tr("A separate call, to sum up the dropped turns.")
    if display.model and display.history and display.history[0].origin == "imported":
        return tr("Counted with the tokenizer of {model}.", model=display.model.name)
    if display.prompt.why == "history_off":
        return tr("History is off, so the earlier turns are dropped.")
    if display.too_long:
        return tr("This doesn't fit the budget, so none of it goes to the model.")
    call = display.call
    if display.dropped and not (call and display.steps):
        if display.prompt.covers or phrases.has_an_apps_summary(display.prompt):
            return tr("Of the dropped turns, the model gets only a summary.")
        if any(section_of(source) == Section.RECALLED for source in display.prompt.extra):
            return tr("Of the dropped turns, the model gets only what is recalled.")
        return tr("The model never gets a dropped turn, so it can't know of it.")
    if not display.steps and (retrieved := what_is_retrieved(display)):
        return retrieved
    if display.turn is None:
        return tr("Your message goes to the model with all that stands above it.")
    if call is None:
        return tr("This is what would be sent for this turn.")
    if not display.steps:
        return tr("The whole stack has gone to the model, which is reading it.")
    if call.stop is None:
        return tr("The model is writing one more block, token by token.")
    return tr("The model wrote the last block, and was less sure of amber tokens.")


def fragments(pieces: list[bytes]) -> dict[int, str]:
    """Labels, such as "🦙 2/4", for the tokens that hold only a part of a character."""
    labels: dict[int, str] = {}
    start = 0
    for stop in range(1, len(pieces) + 1):
        data = b"".join(pieces[start:stop])
        text, used = codecs.utf_8_decode(data, "replace", False)
        if used < len(data):  # the next token goes on with the character, if there is one
            labels[stop - 1] = visible(pieces[stop - 1])
            continue
        if stop - start > 1:
            whole = visible(text.strip().encode())
            labels |= {n: f"{whole} {n - start + 1}/{stop - start}" for n in range(start, stop)}
        start = stop
    return labels


def legend(display: DisplayState) -> str:
    steps, call, words = display.steps, display.call, []
    if call and has_reasoning(call.block.text):
        ends = range(1, len(steps) + 1)
        closed = bisect_left(ends, True, key=lambda n: has_closed(call.text_at(n)))
        cost = min(len(steps), 1 + closed)
        words.append(
            tr_count(
                "Scratchpad: {count:,} token, hidden from the chat.",
                "Scratchpad: {count:,} tokens, hidden from the chat.",
                cost,
            )
        )
    if fragments([step.chosen.piece for step in steps]):
        words.append(tr("A chip marked like 1/2 is part of a character."))
    if any(step.forced for step in steps):
        words.append(tr("Underlined: forced on the model."))
    if any(step.constrained for step in steps):
        words.append(tr("Dashed: the app allowed only some tokens there."))
    return sentences(*words)


def is_resent(display: DisplayState) -> bool:
    again = any(isinstance(s, int) and s < display.newest for s in display.prompt.parts)
    # What an app puts before the first question, such as a tool's result, has never been sent.
    return again and any(block.role == "assistant" for block in display.history[: display.newest])


def band_words(display: DisplayState) -> str:
    """What goes from the chat to the stack."""
    if is_resent(display):
        return tr_as("on a narrow arrow", "sent again")
    if display.dropped:
        # Translators: only the last message is sent.
        return tr_as("on a narrow arrow", "only the last")
    return (
        tr_as("on a narrow arrow", "sent")
        if display.call
        else tr_as("on a narrow arrow", "to send")
    )
