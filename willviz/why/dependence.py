"""Which words of a reply depend on some text: those that lose much log probability without it."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence, Set
from itertools import accumulate, groupby
from typing import NamedTuple

from willviz.core.calls import Step, whole_characters
from willviz.core.prompt.bm25 import telling_words

LogProbabilities = Sequence[float]  # one for each token of a reply

# The losses, in nats, from which a word clearly depends on a text. Any change to a prompt moves
# a small model's choice of words, so one that the text doesn't hold has to lose more.
_CLEAR_IF_COPIED, _CLEAR = 2.5, 4.0
WEAK = 0.75  # of a clear loss; less is no evidence at all

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"  # each character counts as a word
_WORD = re.compile(rf"\d+(?:[.,:/]\d+)*|[^\W\d_{_UNSPACED}]+|\S")
_ROOT = 5  # letters, which the inflections of a word mostly share


class Word(NamedTuple):
    text: str
    steps: range

    def level(self, scores: LogProbabilities) -> float:
        """Its log probability."""
        return sum(scores[step] for step in self.steps)


class Dependence(NamedTuple):
    word: Word
    nats: float
    copied: bool  # the text holds the word, and the question doesn't

    @property
    def strength(self) -> float:
        """1 or more is clear."""
        return self.nats / (_CLEAR_IF_COPIED if self.copied else _CLEAR)


def words_of(steps: Sequence[Step]) -> list[Word]:
    """The words that the model chose. A blank token belongs to the word that it leads to."""
    texts = whole_characters([step.chosen.piece for step in steps if not step.ends])
    found = list(_WORD.finditer("".join(texts)))
    ends, offsets = [word.end() for word in found], [0, *accumulate(map(len, texts))]
    words = []
    for index, run in groupby(range(len(texts)), lambda step: bisect_right(ends, offsets[step])):
        own = list(run)
        if index < len(found) and not any(steps[step].forced for step in own):
            words.append(Word(found[index][0], range(own[0], own[-1] + 1)))
    return words


def root(word: str) -> str:
    return word if word[0].isdigit() else word.casefold()[:_ROOT]


def roots(texts: Iterable[str]) -> set[str]:
    """Of the words that say something."""
    words = {word for text in texts for word in _WORD.findall(text)}
    return {root(word) for word in words if telling_words(word)}


def dependences(
    words: Iterable[Word], given: LogProbabilities, without: LogProbabilities, held: Set[str]
) -> list[Dependence]:
    """The words with at least a weak loss, strongest first. `held` is the text's own roots."""
    found = (Dependence(w, w.level(given) - w.level(without), root(w.text) in held) for w in words)
    return sorted((d for d in found if d.strength >= WEAK), key=lambda d: -d.strength)
