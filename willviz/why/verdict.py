"""Why a reply has a fact or lacks it, proved by putting the fact back or taking it out."""

from collections.abc import Iterator
from dataclasses import replace

from willviz.core.calls import Call
from willviz.core.settings import Settings
from willviz.engine.interface import Engine
from willviz.why import copies, counterfactuals
from willviz.why.facts import mentions, token_mentions
from willviz.why.findings import Fate, Outcome, Score, Stem, Verdict, Working
from willviz.why.probes import Case
from willviz.why.scores import greedy_reply, score

_ROOM = 48  # tokens in which an answer can be expected to reach the fact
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
    fact, said = case.fact, bool(mentions(call.reply, case.fact))
    yield Working("Scoring the prompt as it was sent", 0, 3)
    sent = (sent or score(engine, case.prompt, stem.text, fact)).agreeing_with(call, stem.text)
    verdict = Verdict("never_said", fact, stem, call.reply, case.copies, sent, sent, sent)
    written = token_mentions([step.chosen.piece for step in call.steps], fact)
    verdict = replace(verdict, steered=said and all(call.steps[at].forced for at in written))
    if not case.copies:
        yield verdict
        return

    if not case.present:
        yield Working("Putting it back, and scoring again", 1, 3)
        prompt = counterfactuals.restored(engine, case)
        verdict = replace(verdict, restored=score(engine, prompt, stem.text, fact))
        if said:
            yield replace(verdict, outcome="recalled")
            return
        yield Working("Asking again with it put back", 2, 3)
        outcome = _MISSING.get(copies.original(case.copies).fate, "not_sent")
        reply = greedy_reply(engine, prompt, _roomy(call))
        yield replace(verdict, outcome=outcome, other_reply=reply)
        return

    if said:
        verdict = replace(verdict, outcome="recalled")
    else:
        yield Working("Asking again", 1, 3)
        verdict = _missed(engine, case, call, verdict)
    yield Working("Taking every copy out, and scoring again", 2, 3)
    removed = removed or score(engine, counterfactuals.removed(engine, case), stem.text, fact)
    yield replace(verdict, removed=removed)


def _missed(engine: Engine, case: Case, call: Call, verdict: Verdict) -> Verdict:
    """The fact was in the prompt and isn't in the reply."""
    opened_for_it = bool(call.steps) and call.steps[0].forced and not call.settings.think
    steered = call.cause == "forced" or opened_for_it
    if steered or not call.settings.sampling.greedy:
        likeliest = greedy_reply(engine, case.prompt, call.settings)
        if mentions(likeliest, case.fact):
            return replace(
                verdict, outcome="unlucky_sample", other_reply=likeliest, steered=steered
            )
    if call.stop != "end" and len(call.steps) < _ROOM:
        finished = greedy_reply(engine, case.prompt, _roomy(call))
        if mentions(finished, case.fact):
            return replace(verdict, outcome="present_unused", other_reply=finished, cut_short=True)
    prompt = counterfactuals.repeated(engine, case)
    repeated = score(engine, prompt, verdict.stem.text, case.fact)
    reply = greedy_reply(engine, prompt, _roomy(call))
    return replace(verdict, outcome="present_unused", repeated=repeated, other_reply=reply)


def _roomy(call: Call) -> Settings:
    return replace(call.settings, max_tokens=max(call.settings.max_tokens, _ROOM))
