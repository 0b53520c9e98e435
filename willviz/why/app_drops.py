"""Says what another app stopped sending, and when, for a verdict that puts a reply down to it."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from willviz.core.blocks import Block, exchange_starts
from willviz.core.calls import Call
from willviz.core.language import Later, sentences
from willviz.core.prompt.prompt import Prompt, Replacement, Withheld
from willviz.core.prompt.source import SYSTEM, Section, section_of
from willviz.core.settings import Settings
from willviz.why.findings import Outcome, Verdict
from willviz.why.recall_questions import asks_to_recall

UNCHECKED_REQUESTS = Later(
    "willviz also received earlier requests that it couldn't place in this conversation, and it"
    " didn't check those. If they were part of it, your app no longer sends what they said."
)

_REPLACEMENTS: dict[Replacement, Later] = {
    "summary": Later("A summary took its place."),
    "text": Later("Other text, perhaps a summary, took its place."),
}
_STOPPED_SENDING = {
    "summary": Later("Your app stopped sending an earlier summary at request {request}."),
    "system": Later("Your app stopped sending the system prompt at request {request}."),
    "some_system": Later(
        "Your app stopped sending part of the system prompt at request {request}."
    ),
    "system_message": Later("Your app stopped sending a system message at request {request}."),
    "turn": Later("Your app stopped sending turn {turn} at request {request}."),
    "some_turn": Later("Your app stopped sending part of turn {turn} at request {request}."),
}


class AppDrop(NamedTuple):
    heading: str
    request: int
    replaced_by: Replacement

    def after(self, sentence: str) -> str:
        """What follows the heading."""
        return sentences(_REPLACEMENTS[self.replaced_by]() if self.replaced_by else "", sentence)


def app_drop(verdict: Verdict, prompt: Prompt, history: Sequence[Block]) -> AppDrop | None:
    """An app may drop a turn over several requests. The quoted block's counts, or the first."""
    sources = verdict.causes[0].sources if verdict.causes else [verdict.source]
    gone = [each for each in prompt.withheld if each.source in sources]
    if verdict.outcome != Outcome.DROPPED_BY_APP or not gone:
        return None
    quoted = verdict.quote.source if verdict.quote else None
    first = min(gone, key=lambda each: (each.source != quoted, each.request))
    place, turn = _place(first, prompt, history)
    heading = _STOPPED_SENDING[place](turn=turn, request=first.request)
    return AppDrop(heading, first.request, first.replaced_by)


def may_begin_earlier(settings: Settings) -> bool:
    """Whether requests that the chat doesn't hold may have been part of its conversation."""
    return bool(settings.client and settings.client.after_others)


def is_in_doubt(verdict: Verdict, call: Call, history: Sequence[Block]) -> bool:
    """Whether such requests could hold a cause that the search didn't find."""
    if verdict.fact or verdict.outcome.is_missing or not may_begin_earlier(call.settings):
        return False
    return not verdict.causes or asks_to_recall(history[-1].text)


def _place(withheld: Withheld, prompt: Prompt, history: Sequence[Block]) -> tuple[str, int]:
    source, starts = withheld.source, exchange_starts(history)
    if not isinstance(source, int):
        if section_of(source) == Section.SUMMARY:
            return "summary", 0
        return "some_system" if SYSTEM in prompt.parts else "system", 0
    if history[source].role == "system" or not (turn := bisect_right(starts, source)):
        return "system_message", 0
    blocks = range(starts[turn - 1], starts[turn] if turn < len(starts) else len(history))
    is_asked = any(history[at].role == "user" and at in prompt.parts for at in blocks)
    return "some_turn" if is_asked else "turn", turn
