"""Tells which told fact a question asks for, where plain English wording leaves no doubt.

The hints rest on this, and a hint must never be false. So it would rather find nothing than guess.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from willviz.core.prompt.bm25 import telling_words
from willviz.why import facts
from willviz.why.forms import forms

_CLAUSE_END = re.compile(r"[.!?;,…]+(?:\s+|$)|\n|\s+(?:and|but|so)\s+", re.IGNORECASE)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+")
_ASKS = re.compile(
    r"\?|^\W*(?:(?:so|ok|okay|and|hey|now|wait|please)\W+)*"
    r"(?:wh(?:at|ats|en|ens|ere|eres|ich|o|os|y)|how|do|did|does|can|could|remind|tell me)\b",
    re.IGNORECASE,
)
_ABOUT_THE_USER = re.compile(r"\b(?:i|im|my|me|mine|our|we|remember|recall)\b", re.IGNORECASE)
_ASKS_ADVICE = re.compile(r"\b(?:why|should|how (?:do|can|to)|(?:can|could|would) i)\b", re.I)
_ASKS_NAME = re.compile(r"\b(?:my name|who (?:i am|am i)|(?:am i|i am|i['’]?m) called)\b", re.I)
_GIVES_NAME = (
    re.compile(r"(?i:\b(?:my name(?: is|['’]?s)|call me|i go by|i(?: am|['’]?m) called) )([\w-]+)"),
    re.compile(r"(?i:\b(?:i am|i['’]?m|this is) )([^\W\da-z][\w-]+)(?![\w'’])"),
    re.compile(r"(?:^|[,.!] )([^\W\da-z][\w-]+) here\b"),
)
_MY_NAME_IS = re.compile(r"\bmy name(?: is|['’]?s) ([\w-]+)([^,\n]*)", re.IGNORECASE)
_DENIES = facts.any_of("no not")
# What a place or a time follows, so that "Where is my exam?" doesn't ask for its day.
_LEADS = {
    "where": re.compile(r"\b(?:in|at|from|to|near|under|by)(?: the| a)? $", re.IGNORECASE),
    "when": re.compile(r"\b(?:on|at|in|is|next|this)(?: the)? $", re.IGNORECASE),
}
# A question has these words whatever it is about, or to say what kind of answer it wants.
_FRAMING = frozenset(
    re.findall(
        r"\w+",
        "again called city colour color date day earlier hey im kind know many mention much name"
        " named now number ok okay recall remember remind said say so time told wait whats whens"
        " wheres whos",
    )
)


class Told(NamedTuple):
    fact: str
    clause: str  # the user's words that told it
    start: str  # a reply's first words, which lead up to it


def is_question(text: str) -> bool:
    return bool(_ASKS.search(text))


def asks_to_recall(question: str) -> bool:
    about_user = is_question(question) and _ABOUT_THE_USER.search(question)
    return bool(about_user) and not _ASKS_ADVICE.search(question)


def name_in(text: str) -> str:
    """The name by which someone introduces themselves, if they do."""
    return next((found[1] for pattern in _GIVES_NAME if (found := pattern.search(text))), "")


def surely_gives_a_name(text: str) -> bool:
    """“I'm Italian” and “Call me later” have the shape of an introduction, and aren't one."""
    return any(
        not _DENIES.match(found[1]) and (found[1][0].isupper() or not found[2].strip(".! "))
        for found in _MY_NAME_IS.finditer(text)
    )


def asked_for(said: Sequence[str], question: str) -> Told | None:
    """The one thing, among the user's earlier messages, that the question asks to hear again."""
    if not asks_to_recall(question):
        return None
    if _ASKS_NAME.search(question):
        names = set(filter(None, map(name_in, said)))
        return Told(name := names.pop(), name, "Your name is") if len(names) == 1 else None
    topic = [word for word in telling_words(question) if word not in _FRAMING]
    # A message that ends in a question can begin by telling a fact, which would be a rival.
    sentences = [each for text in said for each in _SENTENCE_END.split(text[:20_000])]
    clauses, rivals = (
        [c for c in _clauses(texts) if topic and all(forms(c, word) for word in topic)]
        for texts in (said, sentences)
    )
    if len(clauses) != 1 or len(rivals) > 1:
        return None
    [clause] = clauses
    new = _new_words(clause, question)
    named = [word for word in facts.candidates(clause) if word in new]
    if not (fact := next(iter(named or new[-1:]), "")):
        return None
    lead = clause[: facts.mentions(clause, fact)[0][0]]
    kinds = (pattern for word, pattern in _LEADS.items() if word in question.casefold())
    return told_in([clause], fact) if all(kind.search(lead) for kind in kinds) else None


def told_in(said: Sequence[str], fact: str) -> Told | None:
    """How the user first told a fact."""
    if any(name_in(text) == fact for text in said):
        return Told(fact, fact, "Your name is")
    clause = next((clause for clause in _clauses(said) if facts.mentions(clause, fact)), None)
    return None if clause is None else Told(fact, clause, facts.turned_around(clause, fact))


def surely_missed(told: Told, said: Sequence[str], question: str, reply: str) -> bool:
    """Whether the reply has nothing of the fact, in any form, and no later word replaces it."""
    at = next((at for at, text in enumerate(said) if facts.mentions(text, told.fact)), len(said))
    later = " ".join(text for text in said[at + 1 :] if not is_question(text))
    wanted = _new_words(f"{told.fact} {told.clause} {later}", question)
    if facts.ANNOUNCES_A_CHANGE.search(later) or _DENIES.search(later):
        return False
    if any(forms(reply, word) for word in telling_words(" ".join(wanted))):
        return False
    if digits := re.sub(r"\D", "", told.fact):
        return digits not in re.sub(r"\D", "", reply) and not forms(reply, told.fact)
    return told.fact.casefold() not in reply.casefold()


def _clauses(said: Sequence[str]) -> list[str]:
    statements = (text[:20_000] for text in said if not is_question(text) or name_in(text))
    return [clause for text in statements for clause in _CLAUSE_END.split(text) if clause.strip()]


def _new_words(text: str, question: str) -> list[str]:
    """The telling words of a text that the question doesn't give away, as they were written."""
    given = " ".join([question, *_FRAMING])
    words = facts.words(text)
    return [word for word in words if not all(forms(given, part) for part in telling_words(word))]
