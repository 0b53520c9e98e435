"""Scores given words (teacher forcing): the probability that the model would write them."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from willviz.chat.call import CHUNK, make_call, reusable
from willviz.chat.steering import Steering
from willviz.core.calls import Call, Step, advance
from willviz.core.errors import Refusal
from willviz.core.language import tr
from willviz.core.prompt.prompt import Prompt, shared_start
from willviz.core.settings import Sampling, Settings
from willviz.engine.interface import MOST_SCORED, Engine
from willviz.engine.sampling import Logits
from willviz.why.copies import Blocks
from willviz.why.findings import Score, TokenProbability
from willviz.why.keys import prompt_id

# No space follows these, unless the stem has one.
_JOINS = re.compile(r"(?:[(\[{“‘«¿¡$€£#*_`/\n\u3000-\u9fff\uff00-\uffef]|\w-)$")
_LEAST = 1e-300


def reach(engine: Engine, ids: Sequence[int]) -> Logits:
    """Leaves exactly these tokens in the cache, and returns the scores for the next."""
    engine.keep(reusable(engine, ids[:-1]))
    while True:
        logits = engine.read(ids[len(engine.cached_ids) :][:CHUNK])
        if len(engine.cached_ids) == len(ids):
            return logits


def probabilities_along(
    engine: Engine, before: Sequence[int], ids: Sequence[int]
) -> Iterator[TokenProbability]:
    """The probability of each token, given all that come before it."""
    if len(before) + len(ids) - 1 > engine.context:
        raise Refusal(
            tr(
                "Scoring needs {tokens:,} tokens, and the cache holds {context:,}. A smaller"
                " budget would leave room.",
                tokens=len(before) + len(ids),
                context=engine.context,
            )
        )

    def rows() -> Iterator[Logits]:
        yield reach(engine, before)
        for start in range(0, len(ids) - 1, MOST_SCORED):
            yield from engine.read_each(ids[:-1][start : start + MOST_SCORED])

    for token, logits in zip(ids, rows(), strict=False):
        scores = logits.astype(np.float64) - logits.max()
        p = math.exp(scores[token]) / float(np.exp(scores).sum())
        if not math.isfinite(p):
            raise Refusal(tr("The model's scores aren't numbers. Its file may be damaged."))
        rank = 1 + int(np.count_nonzero(scores > scores[token]))
        yield TokenProbability(token, engine.vocabulary.piece(token), max(p, _LEAST), rank)


def joined(stem: str, fact: str) -> str:
    """The stem and the fact as a writer would put them together."""
    bare = stem.rstrip(" ")
    opened = bare.endswith(('"', "'")) and not bare[-2:-1].strip()
    spaced = bare and (bare != stem or not (opened or _JOINS.search(bare)))
    return f"{bare} {fact}" if spaced else bare + fact


def score(engine: Engine, prompt: Prompt, stem: str, fact: str) -> Score:
    """The fact's probability, in a reply that has no scratchpad and begins with `stem`."""
    opening = Steering(engine, Call(engine.info, Settings(), prompt)).script
    encode = engine.vocabulary.encode
    # They are tokenized together, since a word's token takes in the space before it.
    whole = encode(joined(stem, fact))
    lead = shared_start(whole[:-1], encode(stem.rstrip(" ")) if stem.strip() else [])
    before = (*prompt.ids, *opening, *whole[:lead])
    return Score.of(
        fact, stem, prompt_id(prompt), probabilities_along(engine, before, whole[lead:])
    )


def prompt_of(engine: Engine, blocks: Blocks, settings: Settings) -> Prompt:
    return Prompt(engine.template.tokenize_blocks(blocks, settings.date, settings.think))


def greedy_reply(engine: Engine, prompt: Prompt, settings: Settings) -> str:
    """The likeliest answer to a prompt, with as much room as the cache has."""
    return greedy_call(engine, prompt, settings).reply


def greedy_call(
    engine: Engine, prompt: Prompt, settings: Settings, begun: tuple[Step, ...] = ()
) -> Call:
    own = replace(settings, budget=engine.context, sampling=Sampling(), cache="reuse")
    call = Call(engine.info, own, prompt, steps=begun, inherited=len(begun))
    events = make_call(engine, call, Steering(engine, call), lambda: False)
    return reduce(advance, events, call)
