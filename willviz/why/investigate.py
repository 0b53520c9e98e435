"""Carries out a probe."""

from collections.abc import Iterator, Sequence

from willviz.chat.turn import dry_run
from willviz.engine.interface import ProbeEngine
from willviz.why import counterfactuals
from willviz.why import probes as p
from willviz.why.causes import find_causes
from willviz.why.findings import Attention, Finding, Point
from willviz.why.scores import reach, rewind, score
from willviz.why.verdict import judge


def investigate(engine: ProbeEngine, probe: p.Probe) -> Iterator[Finding]:
    """Each finding replaces the one before."""
    match probe:
        case p.FindStem(case, replies):
            yield counterfactuals.stem_for(engine, case, replies)
        case p.ScorePrompt(call, stem, fact):
            yield Point(score(engine, call.prompt, stem, fact).agreeing_with(call, stem))
        case p.ScoreCut(question, stem, fact):
            call = dry_run(engine, question)
            odds = score(engine, call.prompt, stem, fact).agreeing_with(call, stem)
            yield Point(odds, None if call.stop == "tool_call" else call)
        case p.ScoreUntold(case, stem):
            yield Point(score(engine, counterfactuals.removed(engine, case), stem, case.fact))
        case p.Judge(case, call, found, sent, removed):
            yield from judge(engine, case, call, found, sent, removed)
        case p.FindCause(history, call, known):
            yield from find_causes(engine, history, call, known)
        case p.Attend(ids):
            rewind(engine, ids[:-1])
            if len(engine.cached_ids) < len(ids) - 1:
                reach(engine, ids[:-1])
            yield Attention(engine.attend(ids[-1]))


def first_read(probe: p.Probe) -> Sequence[int]:
    """The tokens that a probe begins with, where the chat's cache may hold them already."""
    match probe:
        case p.ScorePrompt(call=call) | p.Judge(call=call) | p.FindCause(call=call):
            return call.prompt.ids
        case p.Attend(ids):
            return ids
    return ()
