"""Counterfactual prompts, which were never sent: the fact taken out, put back, or repeated."""

from collections.abc import Set
from dataclasses import replace

from willviz.core.blocks import Block
from willviz.core.errors import Refusal
from willviz.core.language import tr
from willviz.core.prompt.fitter import most_that_fit
from willviz.core.prompt.prompt import Prompt
from willviz.core.prompt.source import SYSTEM, TEMPLATE, Source
from willviz.engine.interface import Engine
from willviz.why import copies
from willviz.why.facts import without
from willviz.why.findings import original
from willviz.why.passages import with_quote
from willviz.why.probes import Case
from willviz.why.scores import greedy_reply, prompt_of

_STEM_TOKENS = 48  # an answer that hasn't reached the fact by then gives no stem
_LONGEST = 400  # characters of the question, in a bare prompt


def removed(engine: Engine, case: Case) -> Prompt:
    blocks, added = copies.blocks_of(case.prompt), case.prompt.parts.get(TEMPLATE)
    taken_out = copies.removed(blocks, case.fact, case.find)
    # The template would write its own system prompt again, unless it is given one in its place.
    if added and case.find(added.block.text, case.fact):
        own = Block("system", without(added.block.text, case.fact, find=case.find) or "…")
        taken_out.insert(0, (SYSTEM, own))
    return _fitted(engine, case, taken_out)


def restored(engine: Engine, case: Case) -> Prompt:
    told = original(case.copies)
    return _fitted(engine, case, *copies.restored(case.prompt, case.history, case.notes, told))


def changed(engine: Engine, case: Case, sources: Set[Source], passage: str = "") -> Prompt:
    """With those of these blocks that were sent taken out, the others put back, and a quote."""
    sent = dict(copies.blocks_of(case.prompt))
    blocks = copies.offered(case.prompt, case.history, case.notes) | sent
    if passage:
        blocks[case.question_at] = Block("user", with_quote(passage, case.question))
    kept = sorted((sent.keys() ^ sources) & blocks.keys())
    return _fitted(engine, case, [(source, blocks[source]) for source in kept], sources)


def repeated(engine: Engine, case: Case) -> Prompt:
    blocks = copies.repeated(copies.blocks_of(case.prompt), case.told_sentence)
    return _fitted(engine, case, blocks)


def bare(engine: Engine, case: Case, *said: str) -> Prompt:
    """Only these messages, each briefly acknowledged, and then the question."""
    says = case.lexicon.says
    texts = [*(text for each in said for text in (each, says("agreed"))), case.question[-_LONGEST:]]
    blocks: copies.Blocks = [(SYSTEM, Block("system", says("system")))]
    blocks += [(at, Block("assistant" if at % 2 else "user", t)) for at, t in enumerate(texts)]
    return prompt_of(engine, blocks, replace(case.settings, think=False))


def short_reply(engine: Engine, case: Case, prompt: Prompt) -> str:
    settings = replace(case.settings, think=False, max_tokens=_STEM_TOKENS)
    return greedy_reply(engine, prompt, settings)


def _fitted(
    engine: Engine, case: Case, blocks: copies.Blocks, staying: Set[Source] = frozenset()
) -> Prompt:
    """It may pass the budget, but not the cache: then the oldest other exchanges make room."""
    sources = {source for source, _ in blocks}
    spans = map(set, copies.exchanges(case.history)[:-1])
    others = [span for span in spans if span & sources and not span & staying]

    def keeping(count: int) -> Prompt:
        gone = {source for span in others[: len(others) - count] for source in span}
        return prompt_of(engine, [b for b in blocks if b[0] not in gone], case.settings)

    room = engine.context - case.settings.reserve
    prompt = keeping(len(others))
    if prompt.tokens > room:
        prompt = keeping(most_that_fit(len(others), lambda n: keeping(n).tokens <= room))
    if prompt.tokens >= engine.context:
        raise Refusal(
            tr(
                "With “{fact}” put back the prompt has {tokens:,} tokens, and the cache holds"
                " only {context:,}.",
                fact=case.fact,
                tokens=prompt.tokens,
                context=engine.context,
            )
        )
    return prompt
