"""Runs probes on the scratch cache, in whatever time the user's own requests leave."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar, cast

from willviz.core.prompt.prompt import shared_start
from willviz.engine.interface import Engine, Interrupted, Scratch, Weights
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

    def __init__(self, scratch: Scratch, make_way: Callable[[], None]) -> None:
        self._scratch, self._make_way = scratch, make_way

    def __getattr__(self, name: str) -> Any:
        return getattr(self._scratch, name)

    def read(self, ids: Sequence[int]) -> Logits:
        return self._retrying(lambda: self._scratch.read(ids))

    def attend(self, token: int) -> Weights:
        return self._retrying(lambda: self._scratch.attend(token))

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
    scratch = engine.scratch()
    scratch.interrupt = in_the_way
    make_way()
    lent, own = (
        min(each.plain, shared_start(each.held, first_read(probe))) for each in (engine, scratch)
    )
    # Only a plain cache can be wound back from the end of the reply to where the probe begins.
    if engine.info.shape and lent - own >= _WORTH_BORROWING:
        saved = engine.save()
        make_way()
        scratch.restore(saved)
    return investigate(cast(Scratch, _Patient(scratch, make_way)), probe)
