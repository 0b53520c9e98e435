"""Why a reply has a fact or lacks it, proved by putting the fact back or taking it out."""

import math
from collections.abc import Iterator
from dataclasses import replace

from willviz.core.calls import Call
from willviz.core.language import tr
from willviz.core.prompt.prompt import Prompt
from willviz.core.settings import Settings
from willviz.engine.interface import Engine
from willviz.why import counterfactuals
from willviz.why.corrections import find_correction
from willviz.why.facts import token_mentions
from willviz.why.findings import Outcome, Score, Stem, Verdict, VerdictStage, original
from willviz.why.keys import prompt_id
from willviz.why.probes import Case, FindVerdict
from willviz.why.scores import greedy_reply, score
from willviz.why.stems import stem_for

_ROOM = 48  # tokens in which an answer can be expected to reach the fact
_START = 80  # characters of a reply
_SHAPES = 2.0  # nats


def judge(engine: Engine, probe: FindVerdict) -> Iterator[Verdict]:
    """Says what it is doing, and ends with the complete verdict."""
    case, call = probe.case, probe.call
    verdict = begun = Verdict(Outcome.UNCLEAR, call.reply, case.fact)

    def at(stage: int, doing: str) -> Verdict:
        return replace(begun, progress=VerdictStage(doing, stage, 4))

    if probe.stem is None:
        yield at(0, tr("Finding how it is said"))
    stem = probe.stem or stem_for(engine, case, (call.reply,))
    known = {each.quantity: each for each in probe.scores}

    def scored(prompt: Prompt) -> Score:
        on_show = known.get((stem.word, stem.text.strip(), prompt_id(prompt)))
        return on_show or score(engine, prompt, stem.text, stem.word)

    yield at(1, tr("Scoring the prompt as it was sent"))
    said = bool(case.find(call.reply, case.fact))
    written = token_mentions([step.chosen.piece for step in call.steps], case.fact, 0, case.find)
    steered = said and all(call.steps[step].forced for step in written)
    sent = scored(case.prompt).agreeing_with(call)
    verdict = replace(verdict, sent=sent, stem=stem, copies=case.copies, steered=steered)
    if not case.copies:
        yield replace(verdict, outcome=Outcome.NEVER_SAID)
        return

    if case.present:
        yield at(2, tr("Taking every copy out, and scoring again"))
        verdict = replace(verdict, removed=scored(counterfactuals.removed(engine, case)))
    else:
        yield at(2, tr("Putting it back, and scoring again"))
        restored = counterfactuals.restored(engine, case)
        verdict = replace(verdict, restored=scored(restored))

    yield at(3, tr("Weighing the rest of the chat") if said else tr("Asking again"))
    correction = None if case.literal else find_correction(engine, case, stem.text)
    if correction and correction.sure:
        yield replace(verdict, outcome=Outcome.SUPERSEDED, correction=correction)
    elif said:
        yield replace(verdict, outcome=Outcome.RECALLED)
    elif not case.present:
        outcome = Outcome.of_missing(original(case.copies).fate)
        reply = greedy_reply(engine, restored, _roomy(call))
        yield replace(verdict, outcome=outcome, other_reply=reply)
    elif correction and case.find(call.reply, correction.value):
        yield replace(verdict, outcome=Outcome.UNCLEAR, correction=correction)
    else:
        yield _missed(engine, case, call, stem, verdict)


def _missed(engine: Engine, case: Case, call: Call, stem: Stem, verdict: Verdict) -> Verdict:
    """The fact was in the prompt and isn't in the reply."""
    opened_for_it = bool(call.steps) and call.steps[0].forced and not call.settings.think
    steered = call.cause == "forced" or opened_for_it
    if steered or not call.settings.sampling.greedy:
        likeliest = greedy_reply(engine, case.prompt, call.settings)
        if case.find(likeliest, case.fact):
            return replace(
                verdict, outcome=Outcome.UNLUCKY_SAMPLE, other_reply=likeliest, steered=steered
            )
    if call.stop != "end" and len(call.steps) < _ROOM:
        finished = greedy_reply(engine, case.prompt, _roomy(call))
        if case.find(finished, case.fact):
            return replace(
                verdict, outcome=Outcome.PRESENT_UNUSED, other_reply=finished, cut_short=True
            )
    if not case.literal and gain_from_fact(engine, case, call.reply) >= _SHAPES:
        return replace(verdict, outcome=Outcome.UNCLEAR)
    prompt = counterfactuals.repeated(engine, case)
    repeated = score(engine, prompt, stem.text, stem.word)
    reply = greedy_reply(engine, prompt, _roomy(call))
    return replace(verdict, outcome=Outcome.PRESENT_UNUSED, repeated=repeated, other_reply=reply)


def gain_from_fact(engine: Engine, case: Case, reply: str) -> float:
    """How much likelier the reply's start is with the fact than with a blank for it, in nats.

    An instruction that is obeyed, or a fact that is reworded, shapes a reply that never spells it.
    The rest of the chat is left out, since replies that obeyed it would stand in for it.
    """
    told, start = case.told_sentence, reply.strip()[:_START]
    if not start:
        return 0
    blank = told.replace(case.told_as, "…")
    prompts = (counterfactuals.bare(engine, case, text) for text in (told, blank))
    with_it, without_it = (score(engine, prompt, "", start).tokens for prompt in prompts)
    return sum(math.log(a.p / b.p) for a, b in zip(with_it, without_it, strict=True))


def _roomy(call: Call) -> Settings:
    return replace(call.settings, max_tokens=max(call.settings.max_tokens, _ROOM))
