"""Carries out a probe."""

from collections.abc import Iterator, Sequence

from willviz.chat import trials
from willviz.chat.blame import blame
from willviz.chat.scoring import reach, rewind, score
from willviz.chat.verdict import judge
from willviz.core import probes as p
from willviz.core.findings import Attention, Finding, Point
from willviz.engine.interface import Scratch


def investigate(engine: Scratch, probe: p.Probe) -> Iterator[Finding]:
    """Each finding replaces the one before."""
    match probe:
        case p.FindStem(case, replies):
            yield trials.stem_for(engine, case, replies)
        case p.ScorePrompt(call, stem, fact):
            yield Point(score(engine, call.prompt, stem, fact).agreeing_with(call, stem))
        case p.ScoreCut(question, stem, fact):
            call = trials.try_out(engine, question)
            odds = score(engine, call.prompt, stem, fact).agreeing_with(call, stem)
            yield Point(odds, None if call.stop == "tool_call" else call)
        case p.ScoreUntold(case, stem):
            yield Point(score(engine, trials.removed(engine, case), stem, case.fact))
        case p.Judge(case, call, found, sent, removed):
            yield from judge(engine, case, call, found, sent, removed)
        case p.FindCause(history, call, known):
            yield from blame(engine, history, call, known)
        case p.Attend(ids):
            rewind(engine, ids[:-1])
            if len(engine.held) < len(ids) - 1:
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
