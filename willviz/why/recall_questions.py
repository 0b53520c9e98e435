"""Tells which told fact a question asks for, where plain wording leaves no doubt.

The hints rest on this, and a hint must never be false. So it would rather find nothing than guess.
Each message is read in its own language, and nothing is found in one that has no file of words.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from willviz.core.chat_language import language_of
from willviz.core.lexicon import Lexicon, is_ideographic, plain_words
from willviz.why import facts
from willviz.why.forms import forms, has_number

_CLAUSE_END = r"[.!?;,…]+(?:\s+|$)|[\n。！？；，]"
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])")
_QUESTION_MARK = re.compile("[?？]")
_UNSPACED_FACT = range(2, 7)  # characters; fewer are part of a word, and more are a phrase


class Told(NamedTuple):
    fact: str
    clause: str  # the user's words that told it
    start: str  # a reply's first words, which lead up to it


def is_question(text: str) -> bool:
    return bool(_QUESTION_MARK.search(text) or language_of(text).pattern("asks").search(text))


def asks_to_recall(question: str) -> bool:
    lexicon = language_of(question)
    about_user = is_question(question) and lexicon.any_of("about_user").search(question)
    return bool(about_user) and not lexicon.pattern("asks_advice").search(question)


def name_in(text: str) -> str:
    """The name by which someone introduces themselves, if they do."""
    ways = language_of(text).introductions
    return next((found[1] for way in ways if (found := re.search(way, text))), "")


def surely_gives_a_name(text: str) -> bool:
    """“I'm Italian” and “Call me later” have the shape of an introduction, and aren't one."""
    lexicon = language_of(text)
    return any(
        not lexicon.any_of("denies").match(found[1])
        and (found[1][0].isupper() or not found[2].strip(".! "))
        for found in lexicon.pattern("surely_gives_name").finditer(text)
    )


def asked_for(said: Sequence[str], question: str) -> Told | None:
    """The one thing, among the user's earlier messages, that the question asks to hear again."""
    if not asks_to_recall(question):
        return None
    lexicon = language_of(question)
    if lexicon.pattern("asks_name").search(question):
        names = set(filter(None, map(name_in, said)))
        start = lexicon.says("name_answer")
        return Told(name := names.pop(), name, start) if len(names) == 1 else None
    topic = lexicon.telling(question, "framing")
    # A message that ends in a question can begin by telling a fact, which would be a rival.
    sentences = [each for text in said for each in _SENTENCE_END.split(text[:20_000])]
    clauses, rivals = (
        [c for c in _clauses(texts) if topic and all(forms(c, word) for word in topic)]
        for texts in (said, sentences)
    )
    if len(clauses) != 1 or len(rivals) > 1:
        return None
    [clause] = clauses
    new = _new_words(clause, question, lexicon)
    named = [word for word in facts.candidates(clause) if word in new]
    if not (fact := next(iter(named or new[-1:]), "")):
        return None
    if is_ideographic(fact) and not _is_one_word(fact, lexicon):
        return None
    lead = clause[: facts.mentions(clause, fact)[0][0]]
    fits = all(kind.allows(question, lead, fact) for kind in lexicon.kinds)
    return told_in([clause], fact, lexicon) if fits else None


def told_in(said: Sequence[str], fact: str, lexicon: Lexicon) -> Told | None:
    """How the user first told a fact. The lexicon is the question's."""
    if any(name_in(text) == fact for text in said):
        return Told(fact, fact, lexicon.says("name_answer"))
    clause = next((clause for clause in _clauses(said) if facts.mentions(clause, fact)), None)
    return None if clause is None else Told(fact, clause, facts.turned_around(clause, fact))


def surely_missed(told: Told, said: Sequence[str], question: str, reply: str) -> bool:
    """Whether the reply has nothing of the fact, in any form, and no later word replaces it."""
    lexicon = language_of(question)
    at = next((at for at, text in enumerate(said) if facts.mentions(text, told.fact)), len(said))
    later = [text for text in said[at + 1 :] if not is_question(text)]
    for text in later:
        if any(
            each.any_of("changes", "denies").search(text) for each in {lexicon, language_of(text)}
        ):
            return False
    new = _new_words(" ".join([told.fact, told.clause, *later]), question, lexicon)
    # Chinese shortens a word to one of its characters, as 星期五 to 周五.
    wanted = plain_words(" ".join(lexicon.telling(" ".join(new))))
    if any(forms(reply, word) for word in wanted):
        return False
    if lexicon.own_stemmer and {*lexicon.roots(wanted)} & {*lexicon.roots(lexicon.telling(reply))}:
        return False
    if digits := re.sub(r"\D", "", told.fact):
        return digits not in re.sub(r"\D", "", reply) and not forms(reply, told.fact)
    answered_in = language_of(reply)
    if told.fact == told.clause:  # a name is the same in any language that has its script
        may_be_translated = is_ideographic(told.fact) == answered_in.spaced
    else:
        may_be_translated = answered_in is not language_of(*said[at : at + 1], question)
    return not may_be_translated and told.fact.casefold() not in reply.casefold()


def _is_one_word(run: str, lexicon: Lexicon) -> bool:
    is_whole = len(run) in _UNSPACED_FACT or (len(run) == 1 and has_number(run))
    return is_whole and lexicon.cut(run) == [run] and not lexicon.any_of("denies").search(run)


def _clauses(said: Sequence[str]) -> list[str]:
    clauses: list[str] = []
    for text in (text[:20_000] for text in said if not is_question(text) or name_in(text)):
        lexicon = language_of(text)
        joins = lexicon.any_of("joins").pattern
        between = rf"\s+{joins}\s+" if lexicon.spaced else rf",(?!\d)|{joins}"
        clauses += filter(
            str.strip, re.split(f"{_CLAUSE_END}|{between}", text, flags=re.IGNORECASE)
        )
    return clauses


def _new_words(text: str, question: str, lexicon: Lexicon) -> list[str]:
    """The telling words of a text that the question doesn't give away, as they were written."""
    given = " ".join([question, *sorted(lexicon.listed("framing"))])
    words = facts.words_beyond(text, question, lexicon)
    return [w for w in words if not all(forms(given, part) for part in lexicon.telling(w))]
