"""Runs a probe on the second KV cache, in the time that the user's own requests leave."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar, cast

from willviz.chat.call import reusable
from willviz.chat.turn import dry_run
from willviz.engine.interface import Engine, Interrupted, ProbeEngine, Weights
from willviz.engine.sampling import Logits
from willviz.why import counterfactuals
from willviz.why import probes as p
from willviz.why.causes import find_causes
from willviz.why.explanation import explain
from willviz.why.findings import Attention, Finding, Point
from willviz.why.scores import reach, score
from willviz.why.stems import stem_for
from willviz.why.verdict import judge

T = TypeVar("T")

_WORTH_BORROWING = 64  # cells; fewer are quicker to read than to copy


class Unwanted(Exception):
    """The probe was cancelled."""


class _Preemptible:
    """A probe engine whose reads make way for other work, and then carry on."""

    def __init__(self, probe_engine: ProbeEngine, make_way: Callable[[], None]) -> None:
        self._probe_engine, self._make_way = probe_engine, make_way

    def __getattr__(self, name: str) -> Any:
        return getattr(self._probe_engine, name)

    def read(self, ids: Sequence[int]) -> Logits:
        return self._retrying(lambda: self._probe_engine.read(ids))

    def read_each(self, ids: Sequence[int]) -> Sequence[Logits]:
        return self._retrying(lambda: self._probe_engine.read_each(ids))

    def attend(self, token: int) -> Weights:
        return self._retrying(lambda: self._probe_engine.attend(token))

    def _retrying(self, work: Callable[[], T]) -> T:
        while True:
            self._make_way()
            try:
                return work()
            except Interrupted:
                continue


def run_probe(
    engine: Engine, probe: p.Probe, in_the_way: Callable[[], bool], make_way: Callable[[], None]
) -> Iterator[Finding]:
    """`make_way` does any more urgent work, and raises Unwanted to end the probe."""
    probe_engine = engine.probe_engine()
    probe_engine.interrupt = in_the_way
    make_way()
    lent, own = (reusable(each, _first_read(probe)) for each in (engine, probe_engine))
    # Only a plain cache can be wound back from the end of the reply to where the probe begins.
    if engine.info.shape and lent - own >= _WORTH_BORROWING:
        saved = engine.save()
        make_way()
        probe_engine.restore(saved)
    return investigate(cast(ProbeEngine, _Preemptible(probe_engine, make_way)), probe)


def investigate(engine: ProbeEngine, probe: p.Probe) -> Iterator[Finding]:
    """Each finding replaces the one before."""
    match probe:
        case p.FindStem(case, replies):
            yield stem_for(engine, case, replies)
        case p.ScorePrompt(call, stem, fact):
            yield Point(score(engine, call.prompt, stem, fact).agreeing_with(call, stem))
        case p.ScoreCut(request, stem, fact):
            call = dry_run(engine, request)
            scored = score(engine, call.prompt, stem, fact).agreeing_with(call, stem)
            yield Point(scored, None if call.stop == "tool_call" else call)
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


def _first_read(probe: p.Probe) -> Sequence[int]:
    """The tokens that a probe begins with, where the chat's cache may hold them already."""
    match probe:
        case p.ScorePrompt(call=call) | p.Judge(call=call) | p.FindCause(call=call):
            return call.prompt.ids
        case p.ExplainReply(call=call):
            return call.prompt.ids
        case p.Attend(ids):
            return ids
    return ()
