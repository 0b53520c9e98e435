"""A verdict's heading, and the names of the places that it can point to."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from willviz.core.blocks import Block, exchange_starts
from willviz.core.language import Later, tr, tr_as
from willviz.core.prompt.source import Added, Section, Source, section_of
from willviz.why.findings import Outcome, Verdict


class _Wordings(NamedTuple):
    """A sentence whose subject is a place must agree with it, so each is written out."""

    name: Later
    overlooked: Later
    dropped: Later
    unsent: Later


_TURN = _Wordings(
    Later("turn {number}", "a place in the prompt, inside a sentence"),
    Later("Turn {number} was sent, but the model didn't use it."),
    Later("Turn {number} was dropped."),
    Later("Turn {number} wasn't sent."),
)
_RESULT = _Wordings(
    Later("the tool's result", "a place in the prompt, inside a sentence"),
    Later("The tool's result was sent, but the model didn't use it."),
    Later("The tool's result was dropped."),
    Later("The tool's result wasn't sent."),
)
_EARLIER = _Wordings(
    Later("an earlier part of the chat", "a place in the prompt, inside a sentence"),
    Later("An earlier part of the chat was sent, but the model didn't use it."),
    Later("An earlier part of the chat was dropped."),
    Later("An earlier part of the chat wasn't sent."),
)
_SECTIONS = {
    Section.SYSTEM: _Wordings(
        Later("the system prompt", "a place in the prompt, inside a sentence"),
        Later("The system prompt was sent, but the model didn't use it."),
        Later("The system prompt was dropped."),
        Later("The system prompt wasn't sent."),
    ),
    Section.TEMPLATE: _Wordings(
        Later("the template's own prompt", "a place in the prompt, inside a sentence"),
        Later("The template's own prompt was sent, but the model didn't use it."),
        Later("The template's own prompt was dropped."),
        Later("The template's own prompt wasn't sent."),
    ),
    Section.TOOLS: _Wordings(
        Later("the tools' descriptions", "a place in the prompt, inside a sentence"),
        Later("The tools' descriptions were sent, but the model didn't use them."),
        Later("The tools' descriptions were dropped."),
        Later("The tools' descriptions weren't sent."),
    ),
    Section.EXAMPLE: _Wordings(
        Later("a worked example", "a place in the prompt, inside a sentence"),
        Later("A worked example was sent, but the model didn't use it."),
        Later("A worked example was dropped."),
        Later("A worked example wasn't sent."),
    ),
    Section.DOCUMENT: _Wordings(
        Later("the document", "a place in the prompt, inside a sentence"),
        Later("The document was sent, but the model didn't use it."),
        Later("The document was dropped."),
        Later("The document wasn't sent."),
    ),
    Section.PASSAGE: _Wordings(
        Later("passage {number:,}", "a place in the prompt, inside a sentence"),
        Later("Passage {number:,} was sent, but the model didn't use it."),
        Later("Passage {number:,} was dropped."),
        Later("Passage {number:,} wasn't sent."),
    ),
    Section.NOTE: _Wordings(
        Later("a note", "a place in the prompt, inside a sentence"),
        Later("A note was sent, but the model didn't use it."),
        Later("A note was dropped."),
        Later("A note wasn't sent."),
    ),
    Section.SUMMARY: _Wordings(
        Later("the summary", "a place in the prompt, inside a sentence"),
        Later("The summary was sent, but the model didn't use it."),
        Later("The summary was dropped."),
        Later("The summary wasn't sent."),
    ),
    Section.RECALLED: _Wordings(
        Later("a recalled turn", "a place in the prompt, inside a sentence"),
        Later("A recalled turn was sent, but the model didn't use it."),
        Later("A recalled turn was dropped."),
        Later("A recalled turn wasn't sent."),
    ),
}
_WITHOUT_A_PLACE = {
    Outcome.INDEPENDENT: Later("This reply uses nothing said earlier."),
    Outcome.UNCLEAR: Later("Unclear.", "a verdict"),
    # Translators: the model remembered the fact.
    Outcome.RECALLED: Later("Recalled.", "a verdict"),
    # Translators: the fact was in the prompt, and the reply lacks it.
    Outcome.PRESENT_UNUSED: Later("Present but unused.", "a verdict"),
    # Translators: the random draw of tokens went another way than the likeliest.
    Outcome.UNLUCKY_SAMPLE: Later("Unlucky sample.", "a verdict"),
    Outcome.NEVER_SAID: Later("Never said.", "a verdict"),
    Outcome.SUPERSEDED: Later("Corrected later.", "a verdict"),
}


def title(verdict: Verdict, history: Sequence[Block]) -> str:
    if verdict.cut_short:
        # Translators: the reply was stopped before it reached the fact.
        return tr_as("a verdict", "Cut short.")
    if verdict.outcome in _WITHOUT_A_PLACE:
        return _WITHOUT_A_PLACE[verdict.outcome]()
    place, number = _locate(verdict.source, history)
    in_reasoning = any(copy.fate == "reasoning" for copy in verdict.copies)
    match verdict.outcome:
        case Outcome.RESTS_ON_CHAT:
            # Translators: "It" is the reply. {place} is such as "turn 3" or "the system prompt".
            return tr("It rests on {place}.", place=place.name(number=number))
        case Outcome.LOST_IN_SUMMARY:
            # Translators: {place} is such as "turn 3" or "the system prompt".
            return tr("The summary lost {place}.", place=place.name(number=number))
        case Outcome.OVERLOOKED:
            return place.overlooked(number=number)
        case Outcome.NOT_SENT if in_reasoning or not isinstance(verdict.source, int):
            return place.unsent(number=number)
    # A turn is "dropped", whatever dropped it. An app's own heading takes the call's record.
    return place.dropped(number=number)


def name_of(source: Source) -> str:
    """Names a block that the app added. Any other is only an earlier part of the chat."""
    place, number = _added(source)
    return place.name(number=number)


def _locate(source: Source | None, history: Sequence[Block]) -> tuple[_Wordings, int]:
    if not isinstance(source, int):
        return (_EARLIER, 0) if source is None else _added(source)
    starts = exchange_starts(history)
    if starts and source >= starts[-1]:
        return _RESULT, 0
    turn = bisect_right(starts, source)
    return _TURN if turn else _SECTIONS[Section.SYSTEM], turn


def _added(source: Source) -> tuple[_Wordings, int]:
    number = source.number + 1 if isinstance(source, Added) else 0
    return _SECTIONS.get(section_of(source), _EARLIER), number
