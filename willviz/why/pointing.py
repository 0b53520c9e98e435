"""Points the model to a passage that it was sent, to see whether the reply overlooked it.

The question is asked again with the passage quoted. What that answer takes from the chat is what
the question asks for. A reply that has little or none of it missed the passage.
That takes knowing which words tell something, so it isn't tried in a language without a file.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from willviz.core.blocks import Block
from willviz.core.calls import Call
from willviz.core.prompt.source import Source
from willviz.why.ablation import Ablation
from willviz.why.corrections import find_correction
from willviz.why.dependence import LEAST_LOSS, Dependence, Word, dependences, own_scores, words_of
from willviz.why.evidence import score_of, shown, stem_of
from willviz.why.facts import sentence_around
from willviz.why.findings import DecidingPart, Outcome, Quote, Verdict
from willviz.why.forms import forms
from willviz.why.keys import blocks_id, prompt_id
from willviz.why.passages import ranked_passages, with_quote
from willviz.why.probes import Case, FindVerdict
from willviz.why.recall_questions import name_in
from willviz.why.suspects import BlocksBySource, Suspects, holds, merged, without

_MOST_QUOTED = 3
_ROOM = 32  # tokens of the answer
_SENTENCE_ENDS = frozenset(".!?。！？")
_CLAUSE_ENDS = _SENTENCE_ENDS | frozenset(",;，；")
_USED = 1 / 3  # of what an answer took from the chat, in nats
_NO_DETAIL = 2.0  # nats that a quote must add to a word, where the reply has others of the answer


class Pointed(NamedTuple):
    tried: tuple[Source, ...] = ()
    used: Sequence[Dependence] = ()  # words that an answer took from the chat, and the reply has
    overlooked: Verdict | None = None


class _Answer(NamedTuple):
    """One that took from its quote what the reply lacks."""

    passage: Quote
    stack: BlocksBySource
    call: Call
    keys: list[Dependence]
    overlaps: bool  # the reply has a little of it

    @property
    def sureness(self) -> float:
        """A model hesitates where a quote doesn't answer the question."""
        given = own_scores(self.call.steps)
        return min(key.word.level(given) for key in self.keys)


class Pointing:
    def __init__(self, ablation: Ablation, probe: FindVerdict, suspects: Suspects) -> None:
        self._ablation, self._probe, self._call = ablation, probe, probe.call
        self._fixed, self._sent, _, self._question = suspects
        self._whole, self._reply = merged([self._fixed, *self._sent]), probe.call.reply
        self._lexicon, self._nothing = ablation.lexicon, ablation.lexicon.says("nothing")

    def run(self) -> Pointed:
        call, history = self._call, self._probe.history
        is_led = call.start or call.cause == "forced" or call.stop == "tool_call"
        if is_led or not self._lexicon.is_known:
            return Pointed()
        if history[-1].role != "user" or len(history) - 1 not in self._fixed:
            return Pointed()
        ranked, tried = ranked_passages(self._sent, self._question), list[Source]()
        waiting = [each for each in ranked if ranked[each] or len(ranked) <= _MOST_QUOTED]
        rivals: list[_Answer] = []
        used: Sequence[Dependence] = ()
        while waiting and len(tried) < _MOST_QUOTED:
            del ranked[passage := waiting.pop(0)]
            if (stack := self._fitted(self._whole, passage.text, passage.source)) is None:
                continue
            tried.append(passage.source)
            other = self._ablation.answer(stack, _ROOM, think=False)
            taken = self._taken(other)
            shared = [key for key in taken if forms(self._reply, key.word.text)]
            used = used or shared
            if shared and sum(k.nats for k in shared) >= _USED * sum(k.nats for k in taken):
                if any(key.clear and forms(passage.text, key.word.text) for key in shared):
                    rivals = []  # this quote answers the question, and as the reply did
                break
            missed = [key for key in taken if key.clear and key not in shared]
            if keys := [key for key in missed if forms(passage.text, key.word.text)]:
                rivals.append(_Answer(passage, stack, other, keys, bool(shared)))
            # Any quote may send the model to the right passage, which is then the one to try.
            if missed and missed[0] not in keys:
                holding = [each for each in ranked if forms(each.text, missed[0].word.text)][:1]
                waiting = list(dict.fromkeys(holding + waiting))
        proofs = map(self._proved, sorted(rivals, key=lambda answer: -answer.sureness))
        return Pointed(tuple(tried), used, next(filter(None, proofs), None))

    def _asking(self, stack: BlocksBySource, quoted: str) -> BlocksBySource:
        at = len(self._probe.history) - 1
        return {**stack, at: Block("user", with_quote(quoted, self._whole[at].text))}

    def _fitted(
        self, stack: BlocksBySource, quoted: str, staying: Source | None = None
    ) -> BlocksBySource | None:
        """In a full cache the newest exchanges make room, so the rest is not read again."""
        stack, others = self._asking(stack, quoted), [s for s in self._sent if staying not in s]
        while not self._ablation.fits(stack, _ROOM):
            if not others:
                return None
            stack = without(stack, others.pop().keys())
        return stack

    def _answering(self, words: list[Word]) -> list[Word]:
        """The sentence that repeats most of the question, if one repeats at least half of it."""
        ends = [at + 1 for at, word in enumerate(words) if word.text in _SENTENCE_ENDS]
        sentences = [words[start:stop] for start, stop in pairwise([0, *ends, len(words)])]
        gap = " " if self._lexicon.spaced else ""
        shares = [self._repeats(gap.join(word.text for word in said)) for said in sentences]
        return sentences[shares.index(max(shares))] if max(shares) >= 1 / 2 else words

    def _unaddressed(self, words: list[Word]) -> list[Word]:
        """In "Ana, you live in Lima", the user's name is no part of the answer."""
        comma = next((at for at, word in enumerate(words[:-1]) if word.text in ",，"), 0)
        if not comma or self._lexicon.pattern("asks_name").search(self._question):
            return words
        names = (name_in(block.text) for block in self._probe.history if block.role == "user")
        is_address = "".join(word.text for word in words[:comma]) in names
        return words[comma + 1 :] if is_address else words

    def _repeats(self, text: str) -> float:
        """The share of the question's words that a text has."""
        asked = self._lexicon.telling(self._question)
        return sum(bool(forms(text, word)) for word in asked) / len(asked) if asked else 1

    def _taken(self, other: Call) -> list[Dependence]:
        """The words of an answer's first clause that are the chat's, and unlikely without it."""
        words: list[Word] = []
        for word in self._unaddressed(self._answering(words_of(other.steps))):
            if word.text in _CLAUSE_ENDS and words:
                break
            is_new = self._lexicon.telling(word.text) and not forms(self._question, word.text)
            if is_new and any(holds(suspect, word.text) for suspect in self._sent):
                words.append(word)
        if not words:
            return []
        steps = other.steps[: words[-1].steps.stop]
        scores = self._ablation.score(self._asking(self._fixed, self._nothing), steps)
        return dependences(
            words, own_scores(steps), scores, self._sent, self._question, self._lexicon
        )

    def _proved(self, answer: _Answer) -> Verdict | None:
        passage, stack, other, keys, overlaps = answer
        if self._only_echoes(passage, other):
            return None
        steps = other.steps[: max(key.word.steps.stop for key in keys)]
        if not self._ablation.fits(self._whole, len(steps)):
            return None
        given, sent = own_scores(steps), self._ablation.score(self._whole, steps)
        # A model takes something from any quote. What answers the question also draws it unquoted.
        gains = {key: key.word.level(given) - key.word.level(sent) for key in keys}
        if all(key.nats - gain < LEAST_LOSS for key, gain in gains.items()):
            return None
        if max(gains.values()) <= (_NO_DETAIL if overlaps else 0):
            return None
        key = max((k for k in keys if gains[k] > 0), key=lambda k: (-self._places(k), gains[k]))
        if self._was_corrected(key, other):
            return None
        cause = next(suspect for suspect in self._sent if passage.source in suspect)
        holders = [suspect for suspect in self._sent if holds(suspect, key.word.text)]
        rest = [suspect for suspect in self._sent if suspect not in holders]
        instead = next((each.text for each in ranked_passages(rest, self._question)), "")
        control = self._fitted(merged([self._fixed, *rest]), instead or self._nothing)
        if control is None:
            return None
        scores = self._ablation.score(control, steps)
        beaten = dependences([key.word], given, scores, [cause], self._question, self._lexicon)
        if not (beaten and beaten[0].clear):
            return None
        # The word to show is the one that owes most to the passage, where the control covers it.
        covered = [k.word for k in keys if not any(holds(s, k.word.text) for s in rest)]
        beaten += dependences(covered, given, scores, [cause], self._question, self._lexicon)
        risen = (k for k in beaten if k.clear and k.word.level(given) > k.word.level(sent))
        key = max(risen, key=lambda k: k.nats)
        text, (at, to) = self._whole[passage.source].text, forms(passage.text, key.word.text)[0]
        start, stop = sentence_around(text, passage.start + at, passage.start + to)
        start, stop = max(start, passage.start), min(stop, passage.stop)
        said = text[start:stop].rstrip()
        return Verdict(
            Outcome.OVERLOOKED,
            self._call.reply,
            sent=score_of(key, steps, prompt_id(self._call.prompt), sent),
            repeated=score_of(key, steps, blocks_id(stack.items()), given),
            removed=score_of(key, steps, blocks_id(control.items()), scores),
            other_reply=shown(other),
            causes=(DecidingPart(tuple(cause), key.nats),),
            quote=Quote(passage.source, start, start + len(said), said),
            passage=passage.text,
        )

    def _places(self, key: Dependence) -> int:
        return sum(holds(suspect, key.word.text) for suspect in self._sent)

    def _only_echoes(self, passage: Quote, other: Call) -> bool:
        """A copy of the quote's start is an answer only if it has most of the question's words."""
        first = passage.text[: sentence_around(passage.text, 0, 1)[1]].strip()
        said = other.reply.lstrip('"“ ')
        is_copy = said.startswith(first) or first.startswith(said)
        return is_copy and self._repeats(first) < 1 / 2

    def _was_corrected(self, key: Dependence, other: Call) -> bool:
        """The model is right to pass over a value that a later message replaced."""
        call, probe = self._call, self._probe
        case = Case(key.word.text, probe.history, call.prompt, call.settings, probe.notes)
        later = case.copies and find_correction(
            self._ablation.engine, case, stem_of(key, other.steps)
        )
        if not later:
            return False
        announced = self._lexicon.any_of("changes").search(probe.history[later.source].text)
        return bool(forms(self._reply, later.value) or (later.sure and announced))
