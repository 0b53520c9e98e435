"""Proves that a question asks for a fact which was dropped, by another app or by willviz.

The search goes by the answer, and a small model that has refused a few questions goes on refusing
even with the fact put back. Its probability of saying the fact still shows what it was missing.
"""

import math
from dataclasses import replace

from willviz.engine.interface import Engine
from willviz.why import counterfactuals
from willviz.why.copies import exchanges
from willviz.why.facts import sentence_around
from willviz.why.findings import DecidingPart, Outcome, Quote, Verdict, original
from willviz.why.probes import FindVerdict
from willviz.why.recall_questions import asked_for, surely_missed
from willviz.why.scores import greedy_call, score

_SURE = 4.0  # nats
_LEAST_PROBABILITY = 0.05  # once it is put back
_ROOM = 48  # tokens


def withheld_fact(engine: Engine, probe: FindVerdict) -> Verdict | None:
    """None unless the wording leaves no doubt which fact is wanted, and no copy of it was sent."""
    call, history = probe.call, probe.history
    if history[-1].role != "user":
        return None
    *said, question = (block.text for block in history if block.role == "user")
    told = asked_for(said, question)
    if not (told and surely_missed(told, said, question, call.reply)):
        return None
    case = replace(probe, fact=told.fact, notes=()).case
    if case.present or not case.copies:
        return None
    if not isinstance((copy := original(case.copies)).source, int) or copy.fate == "reasoning":
        return None
    prompt = counterfactuals.restored(engine, case)
    sent, restored = (
        replace(score(engine, each, told.start, told.fact), tokens=())
        for each in (call.prompt, prompt)
    )
    if restored.p < _LEAST_PROBABILITY or restored.p < sent.p * math.exp(_SURE):
        return None
    other = greedy_call(engine, prompt, replace(call.settings, max_tokens=_ROOM))
    exchange = next(span for span in exchanges(history) if copy.source in span)
    back = tuple(source for source in exchange if source not in call.prompt.parts)
    text = case.told.text
    start, stop = sentence_around(text, *case.find(text, told.fact)[0])
    return Verdict(
        Outcome.of_missing(copy.fate),
        call.reply,
        sent=sent,
        restored=restored,
        other_reply=other.reply if other.steps and other.steps[-1].ends else f"{other.reply}…",
        causes=(DecidingPart(back, math.log(restored.p / max(sent.p, 1e-300)), copy.fate),),
        quote=Quote(copy.source, start, stop, text[start:stop]),
        changed=back,
    )
