"""Runs a probe on the second KV cache, in the time that the user's own requests leave."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import cast

from willviz.chat.call import reusable
from willviz.chat.turn import build_prompt, dry_run
from willviz.core.calls import Call
from willviz.core.request import TurnRequest
from willviz.engine.interface import Engine, ProbeEngine
from willviz.why import counterfactuals
from willviz.why import probes as p
from willviz.why.ablation import rank_blocks
from willviz.why.findings import Attention, Finding, Point, PreparedAnswer, Verdict
from willviz.why.named_fact import judge
from willviz.why.probe_cache import ProbeCache
from willviz.why.scores import reach, score
from willviz.why.search import search
from willviz.why.stems import stem_for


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
        yield PreparedAnswer(_usable(_answer(cache, probe.request)))
        return
    scored, stem = probe.known, probe.stem
    cache.unanswered = True
    if scored is None and not prompt.summary_due:
        scored = score(engine, prompt, stem.text, stem.word)
        yield Point(scored, answer_due=True)
    call = _answer(cache, probe.request)
    cache.unanswered = False
    scored = scored or score(engine, call.prompt, stem.text, stem.word)
    yield Point(scored.agreeing_with(call), _usable(call))


def _answer(cache: ProbeCache, request: TurnRequest) -> Call:
    return cache.priced(dry_run(cast(ProbeEngine, cache), request))


def _usable(call: Call) -> Call | None:
    """A probe runs no tool, so a call to one is no answer."""
    return None if call.stop == "tool_call" else call


def find_verdict(engine: Engine, probe: p.FindVerdict) -> Iterator[Verdict]:
    """Yields all that is known before each stage, and ends with the complete verdict."""
    notes = probe.notes_in_reach
    for verdict in judge(engine, probe) if probe.fact else search(engine, probe):
        yield replace(verdict, notes=notes)


def investigate(engine: ProbeEngine, probe: p.Probe) -> Iterator[Finding]:
    """Runs a probe that writes no answer for the chat, on any probe engine."""
    match probe:
        case p.FindStem(case, replies):
            yield stem_for(engine, case, replies)
        case p.ScorePrompt(_, stem, call):
            yield Point(score(engine, call.prompt, stem.text, stem.word).agreeing_with(call))
        case p.ScoreUntold(case, stem):
            yield Point(score(engine, counterfactuals.removed(engine, case), stem.text, stem.word))
        case p.ScoreChanged(case, stem, changed, passage):
            prompt = counterfactuals.changed(engine, case, set(changed), passage)
            yield Point(score(engine, prompt, stem.text, stem.word))
        case p.FindVerdict():
            yield from find_verdict(engine, probe)
        case p.RankBlocks():
            yield from rank_blocks(engine, probe)
        case p.Attend(ids):
            engine.keep(reusable(engine, ids[:-1]))
            if len(engine.cached_ids) < len(ids) - 1:
                reach(engine, ids[:-1])
            yield Attention(engine.attend(ids[-1]))


def _first_read(engine: ProbeEngine, probe: p.Probe) -> Sequence[int]:
    """The tokens that a probe begins with, where the chat's cache may hold them already."""
    match probe:
        case p.ScorePrompt(call=call) | p.FindVerdict(call=call) | p.RankBlocks(call=call):
            return call.prompt.ids
        case p.FindStem(case) | p.ScoreChanged(case):  # each reads a prompt that is much like it
            return case.prompt.ids
        case p.ScoreUntold(case):
            return counterfactuals.removed(engine, case).ids
        case p.Attend(ids):
            return ids
    return ()
