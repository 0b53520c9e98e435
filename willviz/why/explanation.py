"""What a reply rests on, found from the reply itself. See docs/learners/why.md."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from willviz.core.calls import Call, Step, spoken
from willviz.core.reasoning import answer_in
from willviz.engine.interface import Engine
from willviz.why import bisection
from willviz.why.ablation import Ablation, Stack, merged, without
from willviz.why.copies import why_unsent
from willviz.why.dependence import Dependence, LogProbabilities, dependences, root, roots, words_of
from willviz.why.findings import Cause, Explanation, Fate, Proof, ReplyOutcome, Working
from willviz.why.probes import ExplainReply
from willviz.why.suspects import find_suspects, likeliest_first, texts

_ROOM = 40  # tokens in which another answer can be expected to show how it differs
_MOST_KEYS = 3  # words that are traced to their origins
_LEAST_PUT_BACK = 768  # tokens; as many as the prompt has, if that is more
_STAGES = 5
_MISSING: dict[Fate, ReplyOutcome] = {"cut": "cut", "summed_up": "lost_in_summary"}


def explain(engine: Engine, probe: ExplainReply) -> Iterator[Explanation]:
    """Yields all that is known before each stage, and ends with the complete explanation."""
    known = probe.known or Explanation("unclear", "")
    ablation = Ablation(engine, probe.call, known.measured)
    ablation.tokens_read = known.tokens_read
    for found in Search(ablation, probe).run():
        measured = {} if found.complete else dict(ablation.measured)
        yield replace(found, tokens_read=ablation.tokens_read, measured=measured)


class Search:
    def __init__(self, ablation: Ablation, probe: ExplainReply) -> None:
        self._ablation, self._call = ablation, probe.call
        self._fixed, self._sent, self._unsent, self._question = find_suspects(probe)
        self._whole = merged([self._fixed, *self._sent])
        self._steps = probe.call.steps
        self._words, self._given = words_of(self._steps), _own_scores(self._steps)
        self._asked = roots(texts(self._fixed))
        self._nothing = Explanation("independent", probe.call.reply)
        self._unclear = replace(self._nothing, outcome="unclear")

    def run(self) -> Iterator[Explanation]:
        def at(found: Explanation, stage: int, doing: str) -> Explanation:
            found = found if found.causes else self._unclear
            return replace(found, progress=Working(doing, stage, _STAGES))

        yield at(self._unclear, 0, "Scoring the reply without the chat")
        if not self._words:
            yield self._unclear
            return
        found, key = self._nothing, None
        if self._sent and (keys := self._keys(self._sent, self._control(self._fixed))):
            yield at(found, 1, "Finding what it rests on")
            found, key = self._take_out(keys)
        if self._unsent:
            yield at(found, 2, "Putting back what wasn't sent")
            suspects, untried = self._screen(found)
            found = replace(found, untried=untried)
            if suspects:
                yield at(found, 3, "Asking again with it put back")
                if put_back := self._put_back(suspects):
                    yield put_back
                    return
        if key:
            yield at(found, 4, "Asking again without it")
            other = self._other(without(self._whole, set(found.changed)), key.word.steps.stop)
            cause = {source: self._whole[source] for source in found.causes[0].sources}
            quote = bisection.quote(self._ablation, self._fixed, cause, self._steps, key)
            found = replace(found, other_reply=_shown(other), quote=quote)
        yield found

    def _control(self, stack: Stack) -> LogProbabilities:
        return self._ablation.control(stack, self._steps)

    def _held(self, suspects: Sequence[Stack]) -> set[str]:
        return roots(texts(merged(suspects))) - self._asked

    def _keys(self, gone: Sequence[Stack], scores: LogProbabilities) -> list[Dependence]:
        return dependences(self._words, self._given, scores, self._held(gone))

    def _origins(
        self,
        fixed: Stack,
        suspects: Sequence[Stack],
        steps: Sequence[Step],
        keys: Sequence[Dependence],
    ) -> list[tuple[Dependence, Stack]]:
        """The strongest word and the clearly copied ones, each with the suspect that it is from."""
        keys = [keys[0], *(key for key in keys[1:] if key.copied and key.strength >= 1)]
        keys, given = keys[:_MOST_KEYS], _own_scores(steps)
        steps = steps[: max(key.word.steps.stop for key in keys)]
        found = (
            bisection.origin(self._ablation, fixed, suspects, steps, k.word, k.word.level(given))
            for k in keys
        )
        return [(key, suspect) for key, suspect in zip(keys, found, strict=True) if suspect]

    def _take_out(self, keys: Sequence[Dependence]) -> tuple[Explanation, Dependence | None]:
        origins = self._origins(self._fixed, self._sent, self._steps, keys)
        if not origins:
            return self._unclear if keys[0].strength >= 1 else self._nothing, None
        # A word that stands in two places loses nothing unless both go.
        copied = {root(key.word.text) for key, _ in origins if key.copied}
        first = [suspect for _, suspect in origins]
        gone = [s for s in self._sent if s in first or copied & roots(texts(s))]
        scores = self._control(without(self._whole, merged(gone).keys()))
        lost = self._keys(gone, scores)
        clear = [d for d in lost if d.strength >= 1]
        if not clear:
            return self._unclear if lost else self._nothing, None
        nats = {d.word: d.nats for d in clear}
        ranked = [(nats[key.word], suspect) for key, suspect in origins if key.word in nats]
        ranked = ranked or [(clear[0].nats, first[0])]
        ranked += [(ranked[-1][0], suspect) for suspect in gone]
        causes = {min(s): Cause(tuple(s), n) for n, s in reversed(ranked)}
        key = next((d for k, _ in origins for d in clear if d.word == k.word), clear[0])
        found = Explanation(
            "rests_on_chat",
            self._call.reply,
            tuple(causes[source] for source in dict.fromkeys(min(s) for _, s in ranked)),
            _positions(clear),
            changed=tuple(merged(gone)),
            proof=_proof(key, self._steps, self._given, scores),
        )
        return found, key

    def _screen(self, found: Explanation) -> tuple[list[Stack], int]:
        """The unsent suspects that change the answer in a short prompt, and how many are left."""
        near = [s for s in self._sent if min(s) in found.because or s is self._sent[-1]]
        short = merged([self._fixed, *near])
        room = min(
            max(self._call.prompt.tokens, _LEAST_PUT_BACK),
            self._ablation.engine.context - self._ablation.prompt(short).tokens - _ROOM,
        )
        tried, bare = [], self._ablation.prompt(self._fixed).tokens
        for suspect in likeliest_first(self._unsent, self._question)[:64]:
            tokens = self._ablation.prompt({**self._fixed, **suspect}).tokens - bare
            if tokens <= room:
                tried.append(suspect)
                room -= tokens
        tried.sort(key=min)
        untried = len(self._unsent) - len(tried)
        if not tried:
            return [], untried
        other, _, keys = self._changed(short, tried)
        origins = self._origins(short, tried, other.steps, keys) if keys else []
        return list({min(suspect): suspect for _, suspect in origins}.values()), untried

    def _other(self, stack: Stack, past: int = 0) -> Call:
        return self._ablation.answer(stack, min(past + _ROOM, self._call.settings.max_tokens))

    def _changed(
        self, stack: Stack, back: Sequence[Stack]
    ) -> tuple[Call, LogProbabilities, list[Dependence]]:
        """The answer with some suspects put back, its score without, and what it owes to them."""
        other = self._other(merged([stack, *back]))
        said = {word.text for word in self._words}
        new = [word for word in words_of(other.steps) if word.text not in said]
        if not new:
            return other, (), []
        scores = self._ablation.control(stack, other.steps)
        return other, scores, dependences(new, _own_scores(other.steps), scores, self._held(back))

    def _put_back(self, back: Sequence[Stack]) -> Explanation | None:
        stack = self._whole
        for oldest in self._sent:
            if self._ablation.fits(merged([stack, *back]), max(_ROOM, len(self._steps))):
                break
            stack = without(stack, oldest.keys())
        other, scores, keys = self._changed(stack, back)
        if not keys or keys[0].strength < 1:
            return None
        key, prompt = keys[0], self._call.prompt
        causes = tuple(Cause(tuple(s), key.nats, why_unsent(min(s), prompt)) for s in back)
        lost = self._keys([], self._ablation.score(merged([stack, *back]), self._steps))
        proof = _proof(key, other.steps, scores, _own_scores(other.steps))
        return Explanation(
            _MISSING.get(causes[0].fate, "not_sent"),
            self._call.reply,
            causes,
            _positions(lost),
            bisection.quote(self._ablation, self._fixed, back[0], other.steps, key),
            _shown(other),
            tuple(merged(back)),
            proof,
        )


def _own_scores(steps: Sequence[Step]) -> LogProbabilities:
    """A reply's figures come from its own steps, so that each has one value on screen."""
    return [math.log(max(step.chosen.p, 1e-300)) for step in steps]


def _positions(found: Sequence[Dependence]) -> tuple[int, ...]:
    return tuple(sorted(step for dependence in found for step in dependence.word.steps))


def _proof(
    key: Dependence, steps: Sequence[Step], sent: LogProbabilities, changed: LogProbabilities
) -> Proof:
    word = key.word
    stem = answer_in(spoken(steps[: word.steps.start]))
    return Proof(word.text, stem, math.exp(word.level(sent)), math.exp(word.level(changed)))


def _shown(call: Call) -> str:
    return call.reply + "…" * (not call.steps or not call.steps[-1].ends)
