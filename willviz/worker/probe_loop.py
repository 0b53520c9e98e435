"""Runs probes on the scratch cache, in whatever time the user's own requests leave."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar, cast

from willviz.core.prompt.prompt import shared_start
from willviz.engine.interface import Engine, Interrupted, ProbeEngine, Weights
from willviz.engine.sampling import Logits
from willviz.why.findings import Finding
from willviz.why.investigate import first_read, investigate
from willviz.why.probes import Probe

T = TypeVar("T")

_WORTH_BORROWING = 64  # cells; fewer are quicker to read than to copy


class Unwanted(Exception):
    """The probe was cancelled."""


class _Patient:
    """A scratch engine whose reads make way for other work, and then carry on."""

    def __init__(self, probe_engine: ProbeEngine, make_way: Callable[[], None]) -> None:
        self._probe_engine, self._make_way = probe_engine, make_way

    def __getattr__(self, name: str) -> Any:
        return getattr(self._probe_engine, name)

    def read(self, ids: Sequence[int]) -> Logits:
        return self._retrying(lambda: self._probe_engine.read(ids))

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
    engine: Engine, probe: Probe, in_the_way: Callable[[], bool], make_way: Callable[[], None]
) -> Iterator[Finding]:
    """`make_way` does any more urgent work, and raises Unwanted to end the probe."""
    probe_engine = engine.probe_engine()
    probe_engine.interrupt = in_the_way
    make_way()
    lent, own = (
        min(each.plain, shared_start(each.cached_ids, first_read(probe)))
        for each in (engine, probe_engine)
    )
    # Only a plain cache can be wound back from the end of the reply to where the probe begins.
    if engine.info.shape and lent - own >= _WORTH_BORROWING:
        saved = engine.save()
        make_way()
        probe_engine.restore(saved)
    return investigate(cast(ProbeEngine, _Patient(probe_engine, make_way)), probe)
