"""What a reply rests on, found from the reply itself. docs/learners/why.md describes the method."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from willviz.core.calls import Call, Step
from willviz.core.chat_language import language_of_chat
from willviz.core.language import tr
from willviz.core.lexicon import is_ideographic
from willviz.core.prompt.source import SYSTEM, Section, section_of
from willviz.engine.interface import Engine
from willviz.why import bisection
from willviz.why.ablation import Ablation
from willviz.why.copies import why_unsent
from willviz.why.corrections import find_correction
from willviz.why.dependence import Dependence, LogProbabilities, dependences, own_scores, words_of
from willviz.why.evidence import positions, score_of, shown, stem_of
from willviz.why.findings import DecidingPart, Outcome, Verdict, VerdictStage
from willviz.why.forms import forms
from willviz.why.keys import blocks_id, prompt_id
from willviz.why.pointing import Pointing
from willviz.why.probes import Case, FindVerdict
from willviz.why.suspects import (
    BlocksBySource,
    find_suspects,
    holds,
    likeliest_first,
    merged,
    told,
    without,
)
from willviz.why.withheld_fact import withheld_fact

_ROOM, _LONG_ROOM = 40, 64  # tokens in which another answer shows how it differs
_MOST_KEYS = 3  # words that are traced to their origins
_MOST_LIKELY = 3  # unsent suspects that are put back first
_MOST_UNSENT = 64
_LEAST_PUT_BACK = 768  # tokens; as many as the prompt has, if that is more
_LONGEST_TOKEN = 12  # characters, on average
_SURE = 4.0  # nats
_STAGES = 5


def search(engine: Engine, probe: FindVerdict) -> Iterator[Verdict]:
    """Yields all that is known before each stage, and ends with the complete verdict."""
    known = probe.known or Verdict(Outcome.UNCLEAR, "")
    ablation = Ablation(engine, probe.call, known.measured, language_of_chat(probe.history))
    for found in _search(ablation, probe):
        measured = {} if found.complete else dict(ablation.measured)
        tokens = known.tokens_read + ablation.tokens_read
        yield replace(found, tokens_read=tokens, measured=measured)


def _search(ablation: Ablation, probe: FindVerdict) -> Iterator[Verdict]:
    """Notes that were put back in vain stay out of the proof, or it couldn't be saved or shared."""
    for found in CauseSearch(ablation, probe).run():
        blames_a_note = any(section_of(source) == Section.NOTE for source in found.because)
        if found.complete and found.used_an_unsent_note and not blames_a_note:
            yield from CauseSearch(ablation, replace(probe, notes=())).run()
        else:
            yield found


class _Trial(NamedTuple):
    """The answer with some unsent suspects put back.

    Any text that is put back rewords a small model's answer. So what counts is whether the new
    answer has words that would be unlikely without that text.
    """

    stack: BlocksBySource  # without them
    back: list[BlocksBySource]
    other: Call
    keys: list[Dependence]
    restored: LogProbabilities = ()  # of the reply, with them

    @property
    def clear(self) -> bool:
        return bool(self.keys) and self.keys[0].clear


class CauseSearch:
    """The stages of one search."""

    def __init__(self, ablation: Ablation, probe: FindVerdict) -> None:
        self._ablation, self._probe, self._call = ablation, probe, probe.call
        self._suspects = find_suspects(probe)
        self._fixed, self._sent, self._unsent, self._question = self._suspects
        self._whole = merged([self._fixed, *self._sent])
        self._steps, self._lexicon = probe.call.steps, ablation.lexicon
        self._words, self._given = words_of(self._steps), own_scores(self._steps)
        self._room = _ROOM if len(self._steps) <= _ROOM else _LONG_ROOM
        self._independent = Verdict(Outcome.INDEPENDENT, probe.call.reply)
        self._unclear = replace(self._independent, outcome=Outcome.UNCLEAR)

    def run(self) -> Iterator[Verdict]:
        def at(found: Verdict, stage: int, doing: str) -> Verdict:
            found = found if found.causes else self._unclear
            return replace(found, progress=VerdictStage(doing, stage, _STAGES))

        yield at(self._unclear, 0, tr("Asking again with the likeliest turns quoted"))
        if not self._words or self._owes_to_shift():
            yield self._unclear
            return
        engine, by_app = self._ablation.engine, self._call.prompt.dropped_by_app
        if by_app and (withheld := withheld_fact(engine, self._probe)):
            yield withheld
            return
        quoted, used, overlooked = Pointing(self._ablation, self._probe, self._suspects).run()
        found, key = overlooked or self._independent, None
        if self._sent and not overlooked:
            yield at(found, 1, tr("Finding what it rests on"))
            found, key = self._take_out(self._lost(self._fixed, self._sent), used)
        if not (key or overlooked) and (keys := self._from_system()):
            found, key = self._confirm([(keys[0], {SYSTEM: self._fixed[SYSTEM]})])

        if self._unsent:
            yield at(found, 2, tr("Putting back what was dropped"))
            ranked, likely = likeliest_first(self._unsent, self._question)
            near = [s for s in self._sent if min(s) in found.because or s is self._sent[-1]]
            short = merged([self._fixed, *near])
            tried = self._as_many_as_fit(short, ranked[:_MOST_UNSENT])
            found = replace(found, untried=len(ranked) - len(tried))
            trials = [self._put_back([s for s in ranked[:likely] if s in tried][:_MOST_LIKELY])]
            if not trials[0].clear:
                yield at(found, 3, tr("Putting back the rest"))
                trials += self._sift(short, tried)
            decided = next((t for t in trials if t.clear and t.stack is not short), None)
            # Any text that is put back may wake the model to a turn that it had all along.
            if overlooked and decided and not decided.keys[0].told:
                decided = None
            if decided and (missing := self._missing(short, decided, found)):
                yield missing
                return
            if not (key or overlooked) and any(trial.keys for trial in trials):
                found = self._unclear

            if not (key or by_app) and (withheld := withheld_fact(engine, self._probe)):
                yield withheld
                return
        if key:
            yield at(found, 4, tr("Asking again without it"))
            rest = without(self._whole, set(found.changed))
            other = self._answer(rest, key.word.steps.stop + _ROOM)
            cause = {source: self._whole[source] for source in found.causes[0].sources}
            quote = bisection.quote(self._ablation, self._fixed, cause, self._steps, key)
            found = replace(found, other_reply=shown(other), quote=quote)
        yield replace(found, quoted=quoted)

    def _owes_to_shift(self) -> bool:
        """Shifted cells saw text that has since been cut, and no fresh reading can test them."""
        if not self._call.cache.shifted:
            return False
        return any(key.clear for key in self._lost(self._whole, self._unsent[-_MOST_UNSENT:]))

    def _lost(self, stack: BlocksBySource, gone: Sequence[BlocksBySource]) -> list[Dependence]:
        """The reply's words that are less likely after this stack than they were."""
        scores = self._ablation.control(stack, self._steps)
        return dependences(self._words, self._given, scores, gone, self._question, self._lexicon)

    def _from_system(self) -> list[Dependence]:
        """A system prompt sets every reply's style, so it counts only for words taken from it."""
        system: BlocksBySource = {s: block for s, block in self._fixed.items() if s == SYSTEM}
        if not any(holds(system, word.text) for word in self._words if _is_long(word.text)):
            return []
        lost = self._lost(without(self._fixed, {SYSTEM}), [system])
        return [key for key in lost if key.copied and key.nats >= _SURE]

    def _origins(
        self,
        fixed: BlocksBySource,
        suspects: Sequence[BlocksBySource],
        steps: Sequence[Step],
        keys: Sequence[Dependence],
    ) -> list[tuple[Dependence, BlocksBySource]]:
        """The strongest word and the clearly copied ones, each with the suspect that it is from."""
        keys = [keys[0], *(key for key in keys[1:] if key.copied and key.clear)][:_MOST_KEYS]
        given, steps = own_scores(steps), steps[: max(key.word.steps.stop for key in keys)]
        found = []
        for key in keys:
            holders = [suspect for suspect in suspects if holds(suspect, key.word.text)]
            among = holders if key.told and len(holders) == 1 else suspects
            level = key.word.level(given)
            if suspect := bisection.origin(self._ablation, fixed, among, steps, key.word, level):
                found.append((key, suspect))
        return found

    def _take_out(
        self, keys: Sequence[Dependence], used: Sequence[Dependence]
    ) -> tuple[Verdict, Dependence | None]:
        """A word that answers the question goes first, since a greeting may lose more."""
        if answer := self._answering(used):
            others = [k for k in keys if k.told and k.nats >= _SURE]
            others = [k for k in others if not holds(answer[1], k.word.text)]
            more = self._origins(self._fixed, self._sent, self._steps, others) if others else []
            found, key = self._confirm([answer, *more])
            if key or not keys:
                return found, key
        if not keys:
            return self._independent, None
        if origins := self._origins(self._fixed, self._sent, self._steps, keys):
            return self._confirm(origins)
        return self._unclear if keys[0].clear and keys[0].copied else self._independent, None

    def _answering(self, used: Sequence[Dependence]) -> tuple[Dependence, BlocksBySource] | None:
        """Of the words that a pointed answer shares with the reply, the one told least often."""

        def tellers(key: Dependence) -> list[BlocksBySource]:
            return [s for s in self._sent if any(forms(text, key.word.text) for text in told(s))]

        for key in sorted(filter(tellers, used), key=lambda key: len(tellers(key))):
            if word := next((w for w in self._words if forms(w.text, key.word.text)), None):
                own, places = key._replace(word=word), tellers(key)
                found = places[1:] and self._origins(self._fixed, self._sent, self._steps, [own])
                return found[0] if found else (own, places[0])
        return None

    def _confirm(
        self, origins: Sequence[tuple[Dependence, BlocksBySource]]
    ) -> tuple[Verdict, Dependence | None]:
        """Takes the origins out of the prompt as sent. The rest of the chat is the control."""
        first, origin = origins[0]
        # A word that stands in two places loses nothing unless both go.
        words = [key.word.text for key, _ in origins if key.copied]
        causes = _distinct([suspect for _, suspect in origins])
        causes = _distinct(causes + [s for s in self._sent if any(holds(s, w) for w in words)])
        gone, lost = causes, self._lost(without(self._whole, merged(causes).keys()), causes)
        if not (lost and lost[0].clear) and first.nats >= 2 * _SURE and origin in self._sent:
            # Later replies may keep up an instruction by their example, in words of their own.
            causes, gone = [origin], self._sent[self._sent.index(origin) :]
            lost = self._lost(without(self._whole, merged(gone).keys()), gone)
            lost = [key for key in lost if key.nats >= 2 * _SURE]
        clear = {key.word: key for key in lost if key.clear}
        if not clear:
            return self._unclear if lost else self._independent, None
        proved = [(clear[key.word], suspect) for key, suspect in origins if key.word in clear]
        key = proved[0][0] if proved else next(iter(clear.values()))
        nats = {min(suspect): each.nats for each, suspect in reversed(proved)}
        causes = _distinct([s for _, s in proved if s in causes] + causes)
        rest = without(self._whole, merged(gone).keys())
        scores = self._ablation.score(rest, self._steps)
        found = Verdict(
            Outcome.RESTS_ON_CHAT,
            self._call.reply,
            sent=score_of(key, self._steps, prompt_id(self._call.prompt), self._given),
            removed=score_of(key, self._steps, blocks_id(rest.items()), scores),
            causes=tuple(DecidingPart(tuple(s), nats.get(min(s), key.nats)) for s in causes),
            dependent=positions(list(clear.values())),
            changed=tuple(sorted(merged(gone))),
        )
        return found, key

    def _as_many_as_fit(
        self, short: BlocksBySource, ranked: Sequence[BlocksBySource]
    ) -> list[BlocksBySource]:
        prompt = self._ablation.prompt
        free = self._ablation.engine.context - prompt(short).tokens - len(self._steps) - self._room
        room = min(free, max(self._call.prompt.tokens, _LEAST_PUT_BACK))
        taken, bare = [], prompt(self._fixed).tokens
        for suspect in ranked:
            if sum(len(block.text) for block in suspect.values()) > room * _LONGEST_TOKEN:
                continue  # not worth tokenizing
            if (tokens := prompt({**self._fixed, **suspect}).tokens - bare) <= room:
                taken.append(suspect)
                room -= tokens
        return taken

    def _answer(self, stack: BlocksBySource, tokens: int) -> Call:
        return self._ablation.answer(stack, min(tokens, self._call.settings.max_tokens))

    def _try(self, stack: BlocksBySource, back: Sequence[BlocksBySource]) -> _Trial:
        trial = _Trial(stack, sorted(back, key=min), self._call, [])
        if not back:
            return trial
        other = self._answer(merged([stack, *back]), self._room)
        said = {word.text for word in self._words}
        if not (new := [word for word in words_of(other.steps) if word.text not in said]):
            return trial
        # This goes first, while the cache still holds the prompt.
        restored = self._ablation.score(merged([stack, *back]), self._steps)
        scores = self._ablation.control(stack, other.steps)
        keys = dependences(
            new, own_scores(other.steps), scores, back, self._question, self._lexicon
        )
        return trial._replace(other=other, keys=keys, restored=restored)

    def _put_back(self, back: Sequence[BlocksBySource]) -> _Trial:
        """Into the prompt that was sent. Its oldest exchanges make room if the cache is full."""
        stack = self._whole
        for oldest in sorted(self._sent, key=lambda suspect: not isinstance(min(suspect), int)):
            if self._ablation.fits(merged([stack, *back]), max(self._room, len(self._steps))):
                break
            stack = without(stack, oldest.keys())
        return self._try(stack, back)

    def _sift(self, short: BlocksBySource, tried: Sequence[BlocksBySource]) -> list[_Trial]:
        """Tries them all in a short prompt, and then puts back those that mattered there."""
        trial = self._try(short, tried)
        if not trial.clear:
            return []
        origins = self._origins(short, trial.back, trial.other.steps, trial.keys)
        back = _distinct([suspect for _, suspect in origins])
        # A suspect may need those before it, as a correction needs what it corrects.
        alone = self._put_back(back)
        few = not alone.clear and len(tried) <= _MOST_LIKELY
        return [trial, alone, *([self._put_back(tried)] if few else [])]

    def _missing(self, short: BlocksBySource, trial: _Trial, found: Verdict) -> Verdict | None:
        """The verdict that an unsent suspect gives, unless a later message overrules it."""
        origins = self._origins(short, trial.back, trial.other.steps, trial.keys)
        if not origins:
            return None if found.causes else self._unclear
        key, prompt, probe = origins[0][0], self._call.prompt, self._probe
        causes = _distinct([suspect for _, suspect in origins])
        # An app's window drops something at every request, and any old reply rewords the next.
        if min(causes[0]) in prompt.dropped_by_app and not key.told and key.nats < _SURE:
            return None
        case = Case(key.word.text, probe.history, prompt, self._call.settings, probe.notes)
        engine = self._ablation.engine
        stem = stem_of(key, trial.other.steps)
        correction = key.told and case.copies and find_correction(engine, case, stem)
        if correction and correction.sent and correction.source in found.because:
            return None
        if correction and (later := [s for s in self._unsent if correction.source in s]):
            again = self._put_back(later)
            if again.clear and again.keys[0].copied:
                trial, key, causes = again, again.keys[0], _distinct(later + causes)
        lost = dependences(
            self._words, self._given, trial.restored, trial.back, self._question, self._lexicon
        )
        nats = {min(suspect): each.nats for each, suspect in reversed(origins)}
        steps, restored = trial.other.steps, merged([trial.stack, *trial.back])
        # The prompt as it was sent, unless its cache has no room for the other answer.
        sent = self._whole if self._ablation.fits(self._whole, len(steps)) else trial.stack
        sent_id = prompt_id(prompt) if sent is self._whole else blocks_id(sent.items())
        return Verdict(
            Outcome.of_missing(why_unsent(min(causes[0]), prompt)),
            self._call.reply,
            sent=score_of(key, steps, sent_id, self._ablation.score(sent, steps)),
            restored=score_of(key, steps, blocks_id(restored.items()), own_scores(steps)),
            other_reply=shown(trial.other),
            causes=tuple(
                DecidingPart(tuple(s), nats.get(min(s), key.nats), why_unsent(min(s), prompt))
                for s in causes
            ),
            dependent=positions(lost),
            quote=bisection.quote(self._ablation, self._fixed, causes[0], steps, key),
            changed=tuple(sorted(merged(trial.back))),
        )


def _is_long(word: str) -> bool:
    return len(word) > (1 if is_ideographic(word) else 3)


def _distinct(suspects: Sequence[BlocksBySource]) -> list[BlocksBySource]:
    return list({min(suspect): suspect for suspect in suspects}.values())
