"""Leave-one-out attribution: each block is taken out in turn, and the reply is scored again."""

import math
from collections.abc import Iterator, Sequence

from willviz.core.blocks import Block
from willviz.core.calls import Call
from willviz.core.prompt.prompt import Prompt
from willviz.engine.interface import Engine
from willviz.why import copies
from willviz.why.findings import Causes, Loss
from willviz.why.scores import probabilities_along, prompt_of


def find_causes(
    engine: Engine, history: Sequence[Block], call: Call, known: tuple[Loss, ...] = ()
) -> Iterator[Causes]:
    """Yields all that is known after each measurement.

    The newest goes first, so each prompt begins with cells that the last one left in the cache.
    """
    suspects, blocks = copies.suspects(call.prompt, history), copies.blocks_of(call.prompt)
    reply = [step.chosen.id for step in call.steps]

    def log_probability(prompt: Prompt) -> float:
        scored = zip(probabilities_along(engine, prompt.ids, reply), call.steps, strict=True)
        return sum(math.log(token.p) for token, step in scored if not step.forced)

    yield Causes(known, len(suspects))
    whole = log_probability(call.prompt)
    for sources in suspects[len(known) :]:
        prompt = prompt_of(engine, [b for b in blocks if b[0] not in sources], call.settings)
        known = (*known, Loss(sources, whole - log_probability(prompt)))
        yield Causes(known, len(suspects))
