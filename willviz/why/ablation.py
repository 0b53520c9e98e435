"""Ablation: scores and answers a question again, with only some of the chat before it."""

import hashlib
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, cast

from willviz.chat.call import reusable
from willviz.core.blocks import Block
from willviz.core.calls import Call, Step
from willviz.core.lexicon import Lexicon
from willviz.core.prompt.prompt import Prompt, shared_start
from willviz.core.prompt.source import Added, Section
from willviz.engine.interface import Engine, Saved
from willviz.engine.sampling import Logits
from willviz.why import copies
from willviz.why.dependence import LEAST_LOSS, LogProbabilities, own_scores
from willviz.why.findings import Loss, Measurements, Ranking
from willviz.why.probes import RankBlocks
from willviz.why.scores import greedy_call, probabilities_along, prompt_of
from willviz.why.suspects import BlocksBySource

_WORTH_COPYING = 32  # cells; fewer are quicker to read again


class _Metered:
    """An engine that counts the tokens that it reads."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self.tokens = engine, 0

    def __getattr__(self, name: str) -> Any:
        return getattr(self._engine, name)

    def read(self, ids: Sequence[int]) -> Logits:
        self.tokens += len(ids)
        return self._engine.read(ids)

    def read_each(self, ids: Sequence[int]) -> Sequence[Logits]:
        self.tokens += len(ids)
        return self._engine.read_each(ids)


class Ablation:
    """Measures nothing twice, and keeps a copy of the cells of the prompt that was sent."""

    def __init__(
        self, engine: Engine, call: Call, measured: Measurements, lexicon: Lexicon
    ) -> None:
        self.lexicon = lexicon  # of the chat
        self._metered = _Metered(engine)
        self.engine, self.call, self.measured = cast(Engine, self._metered), call, dict(measured)
        self._saved: Saved | None = None

    @property
    def tokens_read(self) -> int:
        return self._metered.tokens

    def prompt(self, stack: BlocksBySource) -> Prompt:
        blocks = sorted(stack.items(), key=lambda placed: placed[0])
        return prompt_of(self.engine, blocks, self.call.settings)

    def fits(self, stack: BlocksBySource, reply_tokens: int) -> bool:
        return self.prompt(stack).tokens + reply_tokens <= self.engine.context

    def score(self, stack: BlocksBySource, steps: Sequence[Step]) -> LogProbabilities:
        before, ids = self.prompt(stack).ids, [step.chosen.id for step in steps]
        key = _digest("score", before, ids)
        if key not in self.measured:
            self._prepare(before)
            scored = probabilities_along(self.engine, before, ids)
            self.measured[key] = tuple(math.log(token.p) for token in scored)
        return cast(LogProbabilities, self.measured[key])

    def control(self, stack: BlocksBySource, steps: Sequence[Step]) -> LogProbabilities:
        """The score, but where no exchange is left, no worse than after a placebo exchange.

        It is no prompt's probability, so it may decide a verdict but is never shown.
        """
        # A model words a first reply otherwise than a later one. This exchange says nothing, and so
        # tells that effect of having a chat from the effect of what the chat says.
        placebo: BlocksBySource = {
            Added(Section.EXAMPLE, -2): Block("user", self.lexicon.says("nothing")),
            Added(Section.EXAMPLE, -1): Block("assistant", self.lexicon.says("go_on")),
        }
        scores, padded = self.score(stack, steps), {**placebo, **stack}
        lost = max(own - score for own, score in zip(own_scores(steps), scores, strict=True))
        has_chat = any(block.role == "assistant" for block in stack.values())
        if has_chat or lost < LEAST_LOSS or not self.fits(padded, len(steps)):
            return scores
        return list(map(max, scores, self.score(padded, steps)))

    def answer(self, stack: BlocksBySource, tokens: int, think: bool = True) -> Call:
        """The greedy answer, of at most so many tokens. It may think only if the reply did."""
        prompt, settings = self.prompt(stack), self.call.settings
        settings = replace(settings, max_tokens=tokens, think=think and settings.think)
        call = Call(self.engine.info, settings, prompt)
        key = _digest(f"answer {tokens} {settings.think}", call.ids)
        if key not in self.measured:
            self._prepare(call.ids)
            self.measured[key] = greedy_call(self.engine, prompt, settings).steps
        return replace(call, steps=cast(tuple[Step, ...], self.measured[key]))

    def _prepare(self, ids: Sequence[int]) -> None:
        """Leaves in the cache the longest start of these tokens that is to hand."""
        engine, sent = self.engine, self.call.prompt.ids
        if engine.info.shape:  # other caches can't be wound back
            kept = self._saved.cached_ids if self._saved else ()
            if reusable(engine, sent) > shared_start(kept, sent) + _WORTH_COPYING:
                self._saved = engine.save()
            elif self._saved and shared_start(kept, ids) > reusable(engine, ids) + _WORTH_COPYING:
                engine.restore(self._saved)


def rank_blocks(engine: Engine, probe: RankBlocks) -> Iterator[Ranking]:
    """Takes each part of the prompt out in turn, and yields all that is known after each.

    The newest goes first, so each prompt begins with cells that the last one left in the cache.
    """
    call, known = probe.call, probe.known
    suspects, blocks = copies.suspects(call.prompt, probe.history), copies.blocks_of(call.prompt)
    reply = [step.chosen.id for step in call.steps]

    def log_probability(prompt: Prompt) -> float:
        scored = zip(probabilities_along(engine, prompt.ids, reply), call.steps, strict=True)
        return sum(math.log(token.p) for token, step in scored if not step.forced)

    yield Ranking(known, len(suspects))
    whole = log_probability(call.prompt)
    for sources in suspects[len(known) :]:
        prompt = prompt_of(engine, [b for b in blocks if b[0] not in sources], call.settings)
        known = (*known, Loss(sources, whole - log_probability(prompt)))
        yield Ranking(known, len(suspects))


def _digest(kind: str, *ids: Sequence[int]) -> str:
    return hashlib.blake2b(repr((kind, *map(tuple, ids))).encode(), digest_size=12).hexdigest()
