"""Which words of a reply depend on some text: those that lose much log probability without it."""

import math
import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate, groupby
from typing import NamedTuple

from willviz.core.calls import Step, whole_characters
from willviz.core.chat_language import language_of
from willviz.core.lexicon import IDEOGRAPHIC, Lexicon, is_ideographic
from willviz.why import facts
from willviz.why.forms import forms
from willviz.why.suspects import BlocksBySource, holds, told

LogProbabilities = Sequence[float]  # one for each token of a reply

# The loss, in nats, from which a word clearly depends on a suspect. Any change to a prompt moves a
# small model's choice of words, so the less there is to tie the two, the more it has to lose.
_TOLD_ON_TOPIC = 1.0  # a statement holds the word, and shares another with the question
_TOLD = 1.5  # a statement holds the word
_IMPLIED = 2.0  # the suspect is a statement, which lacks the word
_COPIED = 2.5  # the word is elsewhere in the suspect
_UNRELATED = 4.0  # also for words such as "the", and for punctuation
_WEAK = 0.75  # of a clear loss; less is no evidence at all
LEAST_LOSS = _WEAK * _TOLD_ON_TOPIC

# In a script without spaces, each character. It is slow to compile, so that is left to first use.
_WORD = rf"{facts.SPACED_WORD}|\S"
_LONGEST_JOINED = 3  # characters; a longer run between two common words is seldom one word


class Word(NamedTuple):
    text: str
    steps: range

    def level(self, scores: LogProbabilities) -> float:
        """Its log probability."""
        return sum(scores[step] for step in self.steps)


class Dependence(NamedTuple):
    word: Word
    nats: float
    clear_at: float
    copied: bool  # a suspect holds the word, and the question doesn't

    @property
    def clear(self) -> bool:
        return self.nats >= self.clear_at

    @property
    def told(self) -> bool:
        return self.clear_at <= _TOLD


def words_of(steps: Sequence[Step]) -> list[Word]:
    """The words that the model chose. A blank token belongs to the word that it leads to."""
    texts = whole_characters([step.chosen.piece for step in steps if not step.ends])
    reply = "".join(texts)
    found = list(re.finditer(_WORD, reply))
    ends, offsets = [word.end() for word in found], [0, *accumulate(map(len, texts))]
    inside = _inside_words(reply)
    ends = [end for end in ends if end not in inside]
    starts = [word.start() for word in found if word.start() not in inside]
    words = []
    for index, run in groupby(range(len(texts)), lambda step: bisect_right(ends, offsets[step])):
        own = list(run)
        if index < len(ends) and not any(steps[step].forced for step in own):
            text = reply[starts[index] : ends[index]]
            if is_ideographic(text):  # a token may hold several characters, or parts of two words
                held = reply[max(starts[index], offsets[own[0]]) : offsets[own[-1] + 1]]
                text = next(iter(facts.words(held)), text)
            words.append(Word(text, range(own[0], own[-1] + 1)))
    return words


def _inside_words(reply: str) -> set[int]:
    """The places between two characters of one word, in a language that has no spaces."""
    inside: set[int] = set()
    if not (lexicon := language_of(reply)).spaced:
        for run in re.finditer(f"[{IDEOGRAPHIC}]+", reply):
            start = run.start()
            for piece in lexicon.cut(run[0]):
                if len(piece) <= _LONGEST_JOINED:
                    inside.update(range(start + 1, start + len(piece)))
                start += len(piece)
    return inside


def dependences(
    words: Iterable[Word],
    given: LogProbabilities,
    without: LogProbabilities,
    suspects: Sequence[BlocksBySource],
    question: str,
    lexicon: Lexicon,
) -> list[Dependence]:
    """The words that lose at least weakly without the suspects, strongest first."""
    asked = lexicon.telling(question)
    statements = [text for suspect in suspects for text in told(suspect)]

    def weigh(word: Word, nats: float) -> Dependence:
        if not lexicon.telling(word.text) or forms(question, word.text):
            return Dependence(word, nats, _UNRELATED, False)
        if holding := [text for text in statements if forms(text, word.text)]:
            on_topic = any(forms(text, topic) for text in holding for topic in asked)
            return Dependence(word, nats, _TOLD_ON_TOPIC if on_topic else _TOLD, True)
        if any(holds(suspect, word.text) for suspect in suspects):
            return Dependence(word, nats, _COPIED, True)
        return Dependence(word, nats, _IMPLIED if statements else _UNRELATED, False)

    losses = ((word, word.level(given) - word.level(without)) for word in words)
    found = (weigh(word, nats) for word, nats in losses if nats >= LEAST_LOSS)
    weak = [each for each in found if each.nats >= _WEAK * each.clear_at]
    if not lexicon.is_known:  # any word may be one such as "the"
        weak = [d if d.word.text.isdecimal() else d._replace(clear_at=_UNRELATED) for d in weak]
    return sorted(weak, key=lambda each: -each.nats / each.clear_at)


def own_scores(steps: Sequence[Step]) -> LogProbabilities:
    """A reply's figures come from its own steps, so that each has one value on screen."""
    return [math.log(max(step.chosen.p, 1e-300)) for step in steps]
