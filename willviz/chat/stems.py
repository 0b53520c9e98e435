"""Finds the words that lead up to a fact, such as "Your name is"."""

import re
from collections.abc import Callable, Iterable

from willviz.chat.scoring import joined
from willviz.core.facts import LONGEST, candidates, mentions, sentence_around
from willviz.core.findings import Stem

_WHOLE = 60  # characters; after a longer run-up, only the fact's own sentence is kept
_OTHER_SIDE = {
    "my": "your",
    "our": "your",
    "mine": "yours",
    "i am": "you are",
    "i was": "you were",
    "i'm": "you're",
    "i’m": "you’re",
    "i": "you",
    "we": "you",
    "me": "you",
}
_FIRST_PERSON = re.compile(rf"\b({'|'.join(_OTHER_SIDE)})\b", re.IGNORECASE)
_NOTE = re.compile(r"^You know this about the user: ")


def lead_up(text: str, fact: str) -> str | None:
    """What a text says before its first copy of the fact."""
    text = text.strip()
    if not (spans := mentions(text, fact)):
        return None
    start, stop = spans[0]
    begin = 0 if start <= _WHOLE else sentence_around(text, start, stop)[0]
    lead = text[max(begin, start - LONGEST) : start]
    return lead.rstrip(" ") if joined(lead.rstrip(" "), "") == lead else lead


def turned_around(told: str, fact: str) -> str:
    """The sentence that told a fact, up to the fact, as the listener would say it."""
    told = _NOTE.sub("", told)
    if not (spans := mentions(told, fact)):
        return ""
    start, stop = spans[0]
    words = told[max(sentence_around(told, start, stop)[0], start - LONGEST) : start].strip()
    words = _FIRST_PERSON.sub(lambda found: _OTHER_SIDE.get(found[0].lower(), found[0]), words)
    return words[:1].upper() + words[1:]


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
