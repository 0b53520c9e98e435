"""A phrase's life in a log: where it was said, when it was last sent, and where it stands now."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from willviz.core import caveats
from willviz.core.conversation.document import Document
from willviz.core.conversation.doubts import Doubt, doubts
from willviz.core.conversation.log import ContextEdit, Log
from willviz.core.language import Later, sentences, tr
from willviz.why.elsewhere import Pause, look_elsewhere
from willviz.why.phrase import Phrase

TracedFate = Literal[
    "in_context", "in_summary", "lost_in_compaction", "unknown", "in_file", "never_said"
]

_SPEAKERS = {
    "system": Later("the system prompt", "a place in the prompt, inside a sentence"),
    "user": Later("a message of the user's", "a place in the prompt, inside a sentence"),
    "assistant": Later("a reply", "a place in the prompt, inside a sentence"),
    "tool": Later("a tool's result", "a place in the prompt, inside a sentence"),
}
_KINDS = {
    "reasoning": Later("reasoning", "a place in the prompt, inside a sentence"),
    "tool_call": Later("a tool call", "a place in the prompt, inside a sentence"),
}
_ADDED = Later("added text", "a place in the prompt, inside a sentence")
_SUMMARY = Later("a summary", "a place in the prompt, inside a sentence")
_COMPACTED = (
    # Translators: "it" is the phrase that the user searched for, here and in the like.
    Later("A compaction before call {call:,} removed it."),
    Later("A compaction removed it."),
)
_HIDDEN = Later("The message that holds it is hidden from the model.")
_REMOVALS = {  # before a call, and after the last
    "summary": _COMPACTED,
    "encrypted": _COMPACTED,
    "cleared": (
        Later("The tool result that held it was cleared before call {call:,}."),
        Later("The tool result that held it was cleared."),
    ),
    "dropped": (
        Later("It was dropped from the context before call {call:,}."),
        Later("It was dropped from the context."),
    ),
    "hidden": (_HIDDEN, _HIDDEN),
}
_DOUBTS = {
    "fell": Later(
        "The prompt fell from {before:,} to {after:,} tokens at call {call:,}, and the log"
        " doesn't say what left it."
    ),
    "too_small": Later(
        "The size of call {call:,}, {after:,} tokens, leaves too little room for all the"
        " text that the log shows."
    ),
    "cut": Later(
        "The size of call {call:,}, {after:,} tokens, leaves too little room for the whole of"
        " that result."
    ),
    "reasoning": Later(
        "The size of call {call:,}, {after:,} tokens, leaves too little room for the"
        " earlier reasoning."
    ),
}
_ACROSS_A_GAP = Later("The prompt went from {before:,} to {after:,} tokens there.")
_UNKNOWN = Later("Whether the model still has it can't be known.")


@dataclass(frozen=True)
class Trace:
    """Calls are counted from 0 here, and from 1 in the sentence."""

    phrase: str
    fate: TracedFate  # at the last call
    sentence: str
    blocks: tuple[int, ...]  # those of the log that hold it
    fates: tuple[TracedFate, ...]  # at each call, and then at the end of the log
    last_sent: int | None  # the last call that was sent it outside a summary
    place: str = ""  # where the file has it, if no message of the conversation does


class _Standing(NamedTuple):
    fate: TracedFate
    removal: ContextEdit | None  # the edit that last took a copy away
    doubt: Doubt | None  # why no copy that the log shows is sure to have been sent


def trace(document: Document, text: str, pause: Pause = lambda: None) -> Trace:
    log, phrase = document.call_log, Phrase(text)
    blocks = tuple(index for index, block in enumerate(log.blocks) if phrase.is_in(block.text))
    standings = _follow(log, set(blocks), _doubted(log, blocks, phrase)) if blocks else []
    if not standings or standings[-1].fate == "never_said":
        return _outside_the_log(document, log, text, pause)
    fates = tuple(standing.fate for standing in standings)
    last = max(0, len(log.calls) - 1)
    if standings[last] in (("never_said", None, None), ("unknown", None, None)):
        last = len(log.calls)  # it has been said since
    sent = [number for number, fate in enumerate(fates[:-1]) if fate == "in_context"]
    last_sent = sent[-1] if sent else None
    was_doubted = any(standing.doubt for standing in standings)
    words = [_origin(log, text, blocks[0], fates)]
    if last_sent is not None and fates[last] != "in_context" and was_doubted:
        words.append(
            tr("Call {call:,} is the last that is known to have been sent it.", call=last_sent + 1)
        )
    elif last_sent is not None and fates[last] != "in_context":
        words.append(tr("Call {call:,} was the last to be sent it.", call=last_sent + 1))
    words.append(_described(log, standings[last], last))
    if fates[-1] != fates[last]:
        # Translators: {news} is whole sentences.
        words.append(tr("Since then: {news}", news=_described(log, standings[-1], len(log.calls))))
    return Trace(text, fates[last], sentences(*words), blocks, fates, last_sent)


def _outside_the_log(document: Document, log: Log, text: str, pause: Pause) -> Trace:
    found = look_elsewhere(document, text, pause)
    sentence = found.sentence or tr(
        "“{phrase}” was never said in this conversation, word for word.", phrase=text
    )
    if found.excerpt:
        # Translators: {where} is such as "at line 5".
        sentence = tr(
            "“{phrase}” is in the file, {where}: “{excerpt}”. That is on another branch, or in a"
            " record that wasn't read as a message of this chat.",
            phrase=text,
            where=found.where,
            excerpt=found.excerpt,
        )
    fates: tuple[TracedFate, ...] = (found.fate,) * (len(log.calls) + 1)
    return Trace(text, found.fate, sentence, (), fates, None, found.place)


def _doubted(log: Log, copies: tuple[int, ...], phrase: Phrase) -> dict[int, Doubt]:
    """A copy at either end of a result whose middle was cut is in no doubt."""
    found = {}
    for index in copies:
        if doubt := doubts(log).get(index):
            text = log.blocks[index].text
            ends = (
                stop <= doubt.kept or start >= len(text) - doubt.kept
                for start, stop in phrase.spans(text)
            )
            if not (doubt.kept and any(ends)):
                found[index] = doubt
    return found


def _follow(log: Log, copies: set[int], doubted: Mapping[int, Doubt]) -> list[_Standing]:
    """At each call, and at the end."""
    standings: list[_Standing] = []
    sure: set[int] = set()
    unsure: dict[int, Doubt] = {}
    due = sorted(doubted, key=lambda index: -doubted[index].call)
    summaries = {index for index in copies if log.blocks[index].origin == "summary"}
    removal, said = None, False
    unreadable = log.starts_late  # something that can't be read may hold it
    for joined, step in log.steps():
        sure.update(copies.intersection(joined))
        said = said or bool(sure)
        if isinstance(step, ContextEdit):
            taken = (sure | unsure.keys()).intersection(step.removed)
            unsure = {index: doubt for index, doubt in unsure.items() if index not in taken}
            sure -= taken
            sure.update(copies.intersection((*step.added, step.summary)))
            if taken and (taken - summaries or not sure):
                removal = step
            if step.is_compaction:
                unreadable = step.summary is None and (unreadable or bool(taken))
            continue
        while due and doubted[due[-1]].call <= step:
            if (index := due.pop()) in sure:
                sure.remove(index)
                unsure[index] = doubted[index]
        fate: TracedFate = "lost_in_compaction" if said else "never_said"
        if sure:
            fate = "in_summary" if sure <= summaries else "in_context"
        elif unsure or unreadable:
            fate = "unknown"
        doubt = None if sure else next(reversed(unsure.values()), None)
        standings.append(_Standing(fate, removal, doubt))
    return standings


def _origin(log: Log, phrase: str, index: int, fates: tuple[TracedFate, ...]) -> str:
    first = log.blocks[index]
    where = _SPEAKERS[first.role]
    if first.origin == "summary":
        where = _SUMMARY
    elif first.kind != "message":
        where = _KINDS.get(first.kind, _ADDED)
    calls = (n for n, fate in enumerate(fates[:-1], 1) if fate in ("in_context", "in_summary"))
    if call := next(calls, None):
        # Translators: {place} is such as "a reply". Let "sent" agree with the phrase, not with it.
        return tr(
            "“{phrase}” first appears in {place}, sent in call {call:,}.",
            phrase=phrase,
            place=where(),
            call=call,
        )
    # Translators: {place} is such as "a reply" or "the system prompt".
    return tr("“{phrase}” first appears in {place}.", phrase=phrase, place=where())


def _described(log: Log, standing: _Standing, call: int) -> str:
    fate, removal, doubt = standing
    if doubt:
        return sentences(_reason(log, doubt), _UNKNOWN())
    if fate == "in_context":
        if call < len(log.calls):
            return tr("It is in the context of the last call, number {call:,}.", call=call + 1)
        return tr(
            "It is in the context at the end of the file, as far as the file shows: no call's size"
            " was recorded after it."
        )
    if removal is None:
        return tr("Only the summary holds it.") if fate == "in_summary" else _UNKNOWN()
    before_a_call, at_the_end = _REMOVALS[removal.kind]
    removed = before_a_call if removal.before_call < len(log.calls) else at_the_end
    return sentences(removed(call=removal.before_call + 1), _what_is_left(log, fate, removal))


def _what_is_left(log: Log, fate: TracedFate, removal: ContextEdit) -> str:
    if fate == "in_summary":
        return tr("Now only the summary holds it.")
    if fate == "unknown" and not log.compactions:
        return sentences(tr("But the conversation began before the file does."), _UNKNOWN())
    if fate == "unknown" and _is_encrypted(log):
        return tr("The summary is encrypted, so whether it survived can't be known.")
    if fate == "unknown":
        return tr("The summary is not in the file, so whether it survived can't be known.")
    if removal.is_compaction:
        return tr("The summary doesn't hold it word for word. A paraphrase may survive.")
    return tr("The model no longer has it.")


def _reason(log: Log, doubt: Doubt) -> str:
    figures = {"before": doubt.before, "after": doubt.after, "call": doubt.call + 1}
    if doubt.cause == "gap":
        gap = caveats.shown(doubt.gap)  # a saved chat holds it in English
        return sentences(gap, _ACROSS_A_GAP(**figures) if doubt.before else "")
    if not doubt.after:
        return tr("{app} cuts the middle out of a result that long.", app=log.app)
    return _DOUBTS[doubt.cause](**figures)


def _is_encrypted(log: Log) -> bool:
    return any(edit.kind == "encrypted" for edit in log.compactions)
