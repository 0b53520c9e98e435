"""Ablation: scores and answers a question again, with only some of the chat before it."""

import hashlib
import math
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import replace
from typing import cast

from willviz.chat.call import reusable
from willviz.core.blocks import Block
from willviz.core.calls import Call, Step
from willviz.core.prompt.prompt import Prompt, shared_start
from willviz.core.prompt.source import Added, Section, Source
from willviz.engine.interface import Engine, Saved
from willviz.why.dependence import LogProbabilities
from willviz.why.findings import Measurements
from willviz.why.scores import greedy_call, probabilities_along, prompt_of

Stack = Mapping[Source, Block]

_WORTH_COPYING = 32  # cells; fewer are quicker to read again
# A model words a first reply otherwise than a later one. This exchange says nothing, and so
# tells that effect of having a chat from the effect of what the chat says.
_PLACEBO: Stack = {
    Added(Section.EXAMPLE, -2): Block("user", "I have something to tell you."),
    Added(Section.EXAMPLE, -1): Block("assistant", "Sure, you can tell me."),
}


class Ablation:
    """Measures nothing twice, and keeps a copy of the cells of the prompt that was sent."""

    def __init__(self, engine: Engine, call: Call, measured: Measurements) -> None:
        self.engine, self.call, self.measured = engine, call, dict(measured)
        self.tokens_read = 0
        self._saved: Saved | None = None

    def prompt(self, stack: Stack) -> Prompt:
        blocks = sorted(stack.items(), key=lambda placed: placed[0])
        return prompt_of(self.engine, blocks, self.call.settings)

    def fits(self, stack: Stack, reply_tokens: int) -> bool:
        return self.prompt(stack).tokens + reply_tokens <= self.engine.context

    def score(self, stack: Stack, steps: Sequence[Step]) -> LogProbabilities:
        before, ids = self.prompt(stack).ids, [step.chosen.id for step in steps]
        key = _digest("score", before, ids)
        if key not in self.measured:
            reused = self._prepare(before)
            scored = probabilities_along(self.engine, before, ids)
            self.measured[key] = tuple(math.log(token.p) for token in scored)
            self.tokens_read += len(self.engine.cached_ids) - reused
        return cast(LogProbabilities, self.measured[key])

    def control(self, stack: Stack, steps: Sequence[Step]) -> LogProbabilities:
        """The score, but where no exchange is left, no worse than after a placebo exchange."""
        scores, padded = self.score(stack, steps), {**_PLACEBO, **stack}
        if any(b.role == "assistant" for b in stack.values()) or not self.fits(padded, len(steps)):
            return scores
        return list(map(max, scores, self.score(padded, steps)))

    def answer(self, stack: Stack, tokens: int, begun: tuple[Step, ...] = ()) -> Call:
        """The greedy answer, of at most so many tokens."""
        prompt, settings = self.prompt(stack), replace(self.call.settings, max_tokens=tokens)
        call = Call(self.engine.info, settings, prompt, steps=begun)
        key = _digest(f"answer {tokens} {len(begun)}", call.ids)
        if key not in self.measured:
            reused = self._prepare(call.ids)
            self.measured[key] = greedy_call(self.engine, prompt, settings, begun).steps
            self.tokens_read += len(self.engine.cached_ids) - reused
        return replace(call, steps=cast(tuple[Step, ...], self.measured[key]))

    def _prepare(self, ids: Sequence[int]) -> int:
        """Leaves in the cache the longest start of these tokens that is to hand, and counts it."""
        engine, sent = self.engine, self.call.prompt.ids
        if engine.info.shape:  # other caches can't be wound back
            kept = self._saved.cached_ids if self._saved else ()
            if reusable(engine, sent) > shared_start(kept, sent) + _WORTH_COPYING:
                engine.keep(reusable(engine, sent))
                self._saved = engine.save()
            elif self._saved and shared_start(kept, ids) > reusable(engine, ids) + _WORTH_COPYING:
                engine.restore(self._saved)
        engine.keep(reusable(engine, ids[:-1]))
        return len(engine.cached_ids)


def without(stack: Stack, sources: Set[Source]) -> Stack:
    return {source: block for source, block in stack.items() if source not in sources}


def merged(stacks: Iterable[Stack]) -> Stack:
    return {source: block for stack in stacks for source, block in stack.items()}


def _digest(kind: str, *ids: Sequence[int]) -> str:
    return hashlib.blake2b(repr((kind, *map(tuple, ids))).encode(), digest_size=12).hexdigest()
