"""Why a reply has a fact or lacks it, proved by putting the fact back or taking it out."""

import math
from collections.abc import Iterator
from dataclasses import replace

from willviz.core.calls import Call
from willviz.core.settings import Settings
from willviz.engine.interface import Engine
from willviz.why import copies, counterfactuals
from willviz.why.corrections import find_correction
from willviz.why.facts import token_mentions
from willviz.why.findings import Fate, Outcome, Score, Stem, Verdict, Working
from willviz.why.probes import Case
from willviz.why.scores import greedy_reply, score

_ROOM = 48  # tokens in which an answer can be expected to reach the fact
_START = 80  # characters of a reply
_SHAPES = 2.0  # nats
_MISSING: dict[Fate, Outcome] = {"cut": "cut", "summed_up": "lost_in_summary"}


def judge(
    engine: Engine,
    case: Case,
    call: Call,
    stem: Stem,
    sent: Score | None = None,
    removed: Score | None = None,
) -> Iterator[Working | Verdict]:
    """Says what it is doing, and ends with the verdict."""
    fact, said = stem.form or case.fact, bool(case.find(call.reply, case.fact))
    yield Working("Scoring the prompt as it was sent", 0, 3)
    sent = (sent or score(engine, case.prompt, stem.text, fact)).agreeing_with(call, stem.text)
    verdict = Verdict("never_said", case.fact, stem, call.reply, case.copies, sent, sent, sent)
    written = token_mentions([step.chosen.piece for step in call.steps], case.fact, 0, case.find)
    verdict = replace(verdict, steered=said and all(call.steps[at].forced for at in written))
    if not case.copies:
        yield verdict
        return

    if case.present:
        yield Working("Taking every copy out, and scoring again", 1, 3)
        removed = removed or score(engine, counterfactuals.removed(engine, case), stem.text, fact)
        verdict = replace(verdict, removed=removed)
    else:
        yield Working("Putting it back, and scoring again", 1, 3)
        restored = counterfactuals.restored(engine, case)
        verdict = replace(verdict, restored=score(engine, restored, stem.text, fact))

    yield Working("Weighing the rest of the chat" if said else "Asking again", 2, 3)
    correction = None if case.literal else find_correction(engine, case, stem.text)
    if correction and correction.sure:
        yield replace(verdict, outcome="superseded", correction=correction)
    elif said:
        yield replace(verdict, outcome="recalled")
    elif not case.present:
        outcome = _MISSING.get(copies.original(case.copies).fate, "not_sent")
        reply = greedy_reply(engine, restored, _roomy(call))
        yield replace(verdict, outcome=outcome, other_reply=reply)
    elif correction and case.find(call.reply, correction.value):
        yield replace(verdict, outcome="unclear", correction=correction)
    else:
        yield _missed(engine, case, call, verdict)


def _missed(engine: Engine, case: Case, call: Call, verdict: Verdict) -> Verdict:
    """The fact was in the prompt and isn't in the reply."""
    opened_for_it = bool(call.steps) and call.steps[0].forced and not call.settings.think
    steered = call.cause == "forced" or opened_for_it
    if steered or not call.settings.sampling.greedy:
        likeliest = greedy_reply(engine, case.prompt, call.settings)
        if case.find(likeliest, case.fact):
            return replace(
                verdict, outcome="unlucky_sample", other_reply=likeliest, steered=steered
            )
    if call.stop != "end" and len(call.steps) < _ROOM:
        finished = greedy_reply(engine, case.prompt, _roomy(call))
        if case.find(finished, case.fact):
            return replace(verdict, outcome="present_unused", other_reply=finished, cut_short=True)
    if not case.literal and gain_from_fact(engine, case, call.reply) >= _SHAPES:
        return replace(verdict, outcome="unclear")
    prompt = counterfactuals.repeated(engine, case)
    repeated = score(engine, prompt, verdict.stem.text, verdict.stem.form or case.fact)
    reply = greedy_reply(engine, prompt, _roomy(call))
    return replace(verdict, outcome="present_unused", repeated=repeated, other_reply=reply)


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
