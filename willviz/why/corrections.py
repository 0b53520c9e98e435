"""Finds the later message in which the user replaced a fact with another.

The chat's structure picks the messages that could be corrections. The model then reads only the
fact, one such message and the question, so the result doesn't depend on what was cut. The words of
the chat's language only shift the bar for that measurement, or rule a message out.
"""

import math
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from willviz.core.lexicon import Lexicon, is_ideographic, pairs
from willviz.engine.interface import Engine
from willviz.why import counterfactuals, facts
from willviz.why.findings import Correction, original
from willviz.why.forms import forms, has_number
from willviz.why.probes import Case
from willviz.why.scores import score

_MOST_MESSAGES, _MOST_WORDS = 5, 10  # that are measured
_LONGEST = 400  # characters of a message
_LEAST_P = 0.01  # a rival that is less likely doesn't answer the question at all
# The log of how much likelier than the fact its rival must be.
_SURE, _DOUBTFUL, _SURE_IF_ANNOUNCED = 0.0, -1.5, -3.0
_LONGEST_WHOLE = 3  # characters that are taken for one word, in a script without spaces
_CLAUSE_END = r"[.!?;,:]\s|[。，！；]"


class _LaterMessage(NamedTuple):
    source: int
    text: str  # its statements, without its questions
    rivals: list[str]  # its words that could stand in the fact's place
    bar: float  # for the log of how much likelier than the fact its rival must be
    restates: bool  # it is the fact's own sentence, with another value
    mentions_fact: bool
    announced: bool  # it has a word such as "actually"


def find_correction(engine: Engine, case: Case, stem: str) -> Correction | None:
    """Returns the newest sure correction, or else a doubtful one."""
    ranked = sorted(_messages(case), key=lambda m: (m.restates, -m.bar, m.source))
    doubtful = None
    for message in sorted(ranked[-_MOST_MESSAGES:], reverse=True):
        rival, p, lead = _likeliest_rival(engine, case, stem, message)
        sent = message.source in case.prompt.parts
        # Without a language's words, a message about someone else can't be told from a correction.
        is_understood = message.announced or case.lexicon.is_known
        if is_understood and (message.restates or (p >= _LEAST_P and lead >= message.bar)):
            return Correction(message.source, rival, sent, sure=True)
        if message.mentions_fact and message.announced:
            break  # the user came back to the fact
        if p >= _LEAST_P and lead >= _DOUBTFUL:
            doubtful = doubtful or Correction(message.source, rival, sent, sure=False)
    return doubtful


def _likeliest_rival(
    engine: Engine, case: Case, stem: str, message: _LaterMessage
) -> tuple[str, float, float]:
    """Returns the word, its probability, and the log of that over the fact's."""
    prompt = counterfactuals.bare(engine, case, case.told_sentence, message.text)
    p, rival = max((score(engine, prompt, stem, word).p, word) for word in message.rivals)
    own = score(engine, prompt, stem, case.told_as).p
    return rival, p, math.log(max(p, 1e-300)) - math.log(max(own, 1e-300))


def _messages(case: Case) -> Iterator[_LaterMessage]:
    """The user's statements since the fact was last plainly told, newest first."""
    told, first = case.told_sentence, original(case.copies).source
    lead = told.partition(case.told_as)[0]
    known, lexicon = f"{told} {case.question}", case.lexicon
    changes, owner = lexicon.any_of("changes"), lexicon.pattern("owner")
    for source in reversed(range(first + 1 if isinstance(first, int) else 0, len(case.history))):
        block = case.history[source]
        if block.role != "user" or block.origin == "filler":
            continue
        sentences = facts.sentences(block.text[: 10 * _LONGEST])
        text = " ".join(s for s in sentences if not s.endswith(("?", "？")))[:_LONGEST]
        around = told if source == case.question_at else known
        new = [w for w in _words(text, lexicon) if lexicon.telling(w) and not forms(around, w)]
        plain = [word for word in new if not changes.fullmatch(word)]
        alike = _alike(plain, text, case.told_as)
        rivals = [word for word in alike if not _of_another(text, word, known, lexicon)]
        again = bool(forms(text, case.fact))
        if rivals and not lexicon.any_of("adds").search(text):
            announced = bool(changes.search(text))
            restates = plain == rivals and not again and _has_all(text, lead, lexicon)
            refers_back = lexicon.any_of("refers_back").search(text, 0, text.find(rivals[-1]))
            bar = _DOUBTFUL if refers_back else _SURE
            bar = _SURE if again else _SURE_IF_ANNOUNCED if announced else bar
            is_plain = case.told_as.islower() or is_ideographic(case.told_as)
            # "I like tea" and "I like jazz" can both hold, but a code or "my name" has one value.
            if restates and not (announced or has_number(case.fact) or owner.search(lead)):
                restates, bar = False, math.inf if is_plain else bar
            yield _LaterMessage(source, text, rivals[:_MOST_WORDS], bar, restates, again, announced)
        if again and not rivals:
            return


def _has_all(text: str, lead: str, lexicon: Lexicon) -> bool:
    words = lexicon.telling(lead)
    return bool(words) and all(forms(text, word) for word in words)


def _pieces(text: str, lexicon: Lexicon) -> list[str]:
    return [piece for word in facts.words(text) for piece in lexicon.cut(word, "changes")]


def _words(text: str, lexicon: Lexicon) -> list[str]:
    """A long run without spaces gives each pair of its characters."""
    words: list[str] = []
    for word in _pieces(text, lexicon):
        is_run = len(word) > _LONGEST_WHOLE and re.match(f"[{facts.UNSPACED}]", word)
        words += pairs(word) if is_run else [word]
    return list(dict.fromkeys(words))


def _alike(words: list[str], text: str, fact: str) -> list[str]:
    """A number is replaced by a number, and a name by a name, if the user writes capitals."""
    numbers = [word for word in words if has_number(word)]
    if has_number(fact):
        return numbers
    names = [word for word in words if word[0].isupper()]
    careless = text.islower() or not fact[0].isupper()
    return [word for word in (words if careless else names) if word not in numbers]


def _of_another(text: str, word: str, known: str, lexicon: Lexicon) -> bool:
    """Whether a word's clause is about something else: "my sister moved", or "Tom drives"."""
    ends = rf"{_CLAUSE_END}|\s{lexicon.any_of('joins').pattern}\s"
    before = _pieces(re.split(ends, text[: text.find(word)])[-1], lexicon)
    changes, owner = lexicon.any_of("changes"), lexicon.pattern("owner")

    def is_noun(word: str) -> bool:
        return not (owner.fullmatch(word) or lexicon.pattern("no_noun").fullmatch(word))

    def shared(word: str) -> bool:
        return bool(lexicon.telling(word) and forms(known, word))

    def new(word: str) -> bool:
        return bool(lexicon.telling(word)) and not (shared(word) or changes.fullmatch(word))

    return any(
        (owner.fullmatch(a) and new(b)) or (new(a) and shared(b) and is_noun(a))
        for a, b in pairwise(before)
    )
