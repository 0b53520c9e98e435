"""Runs a probe on the second KV cache, in the time that the user's own requests leave."""

from collections.abc import Iterator, Sequence
from typing import cast

from willviz.chat.call import reusable
from willviz.chat.turn import build_prompt, dry_run
from willviz.core.calls import Call
from willviz.core.request import TurnRequest
from willviz.engine.interface import ProbeEngine
from willviz.why import counterfactuals
from willviz.why import probes as p
from willviz.why.causes import find_causes
from willviz.why.explanation import explain
from willviz.why.findings import Attention, Finding, Point, Prepared
from willviz.why.probe_cache import ProbeCache
from willviz.why.scores import reach, score
from willviz.why.stems import stem_for
from willviz.why.verdict import judge


def run_probe(cache: ProbeCache, probe: p.Probe) -> Iterator[Finding]:
    """Each finding replaces the one before."""
    engine = cast(ProbeEngine, cache)
    if not isinstance(probe, p.ScoreCut | p.PrepareAnswer):
        cache.begin(_first_read(engine, probe))
        yield from investigate(engine, probe)
        return
    prompt = build_prompt(engine, probe.request)
    cache.begin(prompt.ids)
    if isinstance(probe, p.PrepareAnswer):
        yield Prepared(_usable(_answer(cache, probe.request)))
        return
    scored = probe.known
    cache.unanswered = True
    if scored is None and not prompt.summary_due:
        scored = score(engine, prompt, probe.stem, probe.fact)
        yield Point(scored, answer_due=True)
    call = _answer(cache, probe.request)
    cache.unanswered = False
    scored = scored or score(engine, call.prompt, probe.stem, probe.fact)
    yield Point(scored.agreeing_with(call, probe.stem), _usable(call))


def _answer(cache: ProbeCache, request: TurnRequest) -> Call:
    return cache.priced(dry_run(cast(ProbeEngine, cache), request))


def _usable(call: Call) -> Call | None:
    """A probe runs no tool, so a call to one is no answer."""
    return None if call.stop == "tool_call" else call


def investigate(engine: ProbeEngine, probe: p.Probe) -> Iterator[Finding]:
    """Runs a probe that writes no answer for the chat, on any probe engine."""
    match probe:
        case p.FindStem(case, replies):
            yield stem_for(engine, case, replies)
        case p.ScorePrompt(call, stem, fact):
            yield Point(score(engine, call.prompt, stem, fact).agreeing_with(call, stem))
        case p.ScoreUntold(case, stem, fact):
            yield Point(score(engine, counterfactuals.removed(engine, case), stem, fact))
        case p.Judge(case, call, found, sent, removed):
            yield from judge(engine, case, call, found, sent, removed)
        case p.ExplainReply():
            yield from explain(engine, probe)
        case p.FindCause(history, call, known):
            yield from find_causes(engine, history, call, known)
        case p.Attend(ids):
            engine.keep(reusable(engine, ids[:-1]))
            if len(engine.cached_ids) < len(ids) - 1:
                reach(engine, ids[:-1])
            yield Attention(engine.attend(ids[-1]))


def _first_read(engine: ProbeEngine, probe: p.Probe) -> Sequence[int]:
    """The tokens that a probe begins with, where the chat's cache may hold them already."""
    match probe:
        case p.ScorePrompt(call=call) | p.Judge(call=call) | p.FindCause(call=call):
            return call.prompt.ids
        case p.ExplainReply(call=call):
            return call.prompt.ids
        case p.FindStem(case):  # it may ask again, with the fact repeated before the question
            return case.prompt.ids
        case p.ScoreUntold(case):
            return counterfactuals.removed(engine, case).ids
        case p.Attend(ids):
            return ids
    return ()
