"""Finds a fact's stem: the words of a reply that lead up to it, such as "Your name is"."""

from collections.abc import Callable, Iterable

from willviz.why.facts import LONGEST, candidates, mentions, sentence_around, turned_around
from willviz.why.findings import Stem
from willviz.why.scores import joined

_WHOLE = 60  # characters; after a longer run-up, only the fact's own sentence is kept


def lead_up(text: str, fact: str) -> str | None:
    """What a text says before its first copy of the fact."""
    text = text.strip()
    if not (spans := mentions(text, fact)):
        return None
    start, stop = spans[0]
    begin = 0 if start <= _WHOLE else sentence_around(text, start, stop)[0]
    lead = text[max(begin, start - LONGEST) : start]
    return lead.rstrip(" ") if joined(lead.rstrip(" "), "") == lead else lead


def find_stem(
    fact: str,
    replies: Iterable[str],
    told: str = "",
    ask_with_fact: Callable[[], str] = lambda: "",
) -> Stem:
    """From the model's own answer where it leads up to the fact, or else from how it was told."""
    replies = list(replies)
    leads = [lead for reply in replies if (lead := lead_up(reply, fact)) is not None]
    if any(leads):
        return Stem(next(filter(None, leads)), "answer")
    if told and not leads and (text := lead_up(ask_with_fact(), fact)):
        return Stem(text, "restored")
    if text := turned_around(told, fact):
        return Stem(text, "told")
    if leads or told:
        return Stem("", "none")
    # It was never told, so the place for it is where the reply made something up.
    for reply in replies:
        for invented in candidates(reply[:_WHOLE]):
            return Stem(lead_up(reply, invented) or "", "answer")
    return Stem("", "none")
