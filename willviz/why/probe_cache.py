"""The second KV cache, as probes use it: it gives way to the user, and knows what it cost."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from time import perf_counter
from typing import Any, TypeVar

from willviz.chat.call import reusable
from willviz.core.calls import Began, CacheUse, Call, Ended, Event, Read
from willviz.core.prompt.prompt import shared_start
from willviz.engine.interface import Engine, Interrupted, Saved, Weights
from willviz.engine.sampling import Logits

T = TypeVar("T")

MOST_SHELVED = 128 * 2**20  # bytes of saved caches
_WORTH_COPYING = 64  # cells; fewer are quicker to read

# The seconds that each cell took to compute. Those borrowed from the chat's cache took none.
Costs = list[float]


@dataclass(frozen=True)
class _Copy(Saved):
    costs: tuple[float, ...] = ()


class ProbeCache:
    """Stands in for the probe engine. `make_way` does any more urgent work, or raises."""

    def __init__(
        self,
        chat: Engine,
        in_the_way: Callable[[], bool] = lambda: False,
        make_way: Callable[[], None] = lambda: None,
    ) -> None:
        self._chat, self._in_the_way, self._make_way = chat, in_the_way, make_way
        self._costs: Costs = []
        self._shelf: list[Saved] = []  # oldest first
        self.unanswered = False  # the prompt in the cache will be wanted again, for its answer

    def __getattr__(self, name: str) -> Any:
        return getattr(self._chat.probe_engine(), name)

    @property
    def shelved_bytes(self) -> int:
        return sum(len(each.data) for each in self._shelf)

    def begin(self, ids: Sequence[int]) -> None:
        """Takes up the cache with most of these tokens: its own, the chat's or a saved one."""
        own, chat = self._chat.probe_engine(), self._chat
        own.interrupt = self._in_the_way
        self._make_way()
        # Only a plain cache can be wound back from its end to where a probe begins.
        if not chat.info.shape:
            return
        held, lent = reusable(own, ids), reusable(chat, ids)
        best = max(self._shelf, key=lambda each: shared_start(each.cached_ids, ids), default=None)
        stored = shared_start(best.cached_ids, ids) if best else 0
        if stored < max(held + _WORTH_COPYING, lent):
            best = chat.save() if lent >= held + _WORTH_COPYING else None
        elif stored == len(ids):  # it was saved for this very prompt
            self._shelf = [each for each in self._shelf if each is not best]
        if self.unanswered and (best or len(own.cached_ids) - held >= _WORTH_COPYING):
            self._shelf.append(self.save())
            while self.shelved_bytes > MOST_SHELVED:
                del self._shelf[0]
        self.unanswered = False
        if best:
            self.restore(best)

    def save(self) -> Saved:
        return _Copy(**vars(self._chat.probe_engine().save()), costs=tuple(self._costs))

    def restore(self, saved: Saved) -> bool:
        fits = self._chat.probe_engine().restore(saved)
        costs = saved.costs if isinstance(saved, _Copy) else [0.0] * len(saved.cached_ids)
        self._costs = list(costs[: len(self.cached_ids)])
        return fits

    def clear_shelf(self) -> None:
        self._shelf, self.unanswered = [], False

    def keep(self, cells: int) -> None:
        self._chat.probe_engine().keep(cells)
        del self._costs[len(self.cached_ids) :]

    def read(self, ids: Sequence[int]) -> Logits:
        return self._timed(self._chat.probe_engine().read, ids)

    def read_each(self, ids: Sequence[int]) -> Sequence[Logits]:
        return self._timed(self._chat.probe_engine().read_each, ids)

    def attend(self, token: int) -> Weights:
        return self._timed(lambda _: self._chat.probe_engine().attend(token), [token])

    def _timed(self, read: Callable[[Sequence[int]], T], ids: Sequence[int]) -> T:
        while True:
            self._make_way()
            began = perf_counter()
            try:
                result = read(ids)
            except Interrupted:
                continue
            seconds = perf_counter() - began
            self._costs[len(self.cached_ids) - len(ids) :] = [seconds / len(ids)] * len(ids)
            return result

    def priced(self, call: Call) -> Call:
        """The call that was just made here, with the time of all its cells and of no pause."""
        reading, writing = self._costs[: call.to_read], self._costs[call.to_read :]
        use = replace(_use(reading), generated=call.cache.generated)
        return replace(call, cache=use, read_seconds=sum(reading), write_seconds=sum(writing))

    def handed_over(self, ids: Sequence[int], events: Iterator[Event]) -> Iterator[Event]:
        """A turn's events, where the chat's cache goes on from a reading that was begun here.

        The cells that it is given count as computed, at what they cost.
        """
        chat, ids = self._chat, ids[:-1]
        begun = reusable(self._chat.probe_engine(), ids) if self._costs else 0
        if chat.info.shape and begun - reusable(chat, ids) >= _WORTH_COPYING:
            costs = self._costs[:begun] if chat.restore(self.save()) else []
            head, seconds = _use(costs), sum(costs)
            for event in events:
                if isinstance(event, Began):
                    yield Began(replace(event.call, cache=head, read_seconds=seconds))
                elif isinstance(event, Read):
                    yield Read(head.computed + event.computed, seconds + event.seconds)
                elif isinstance(event, Ended):
                    yield replace(event, read_seconds=seconds + event.read_seconds)
                    break  # a call after a tool's result is like any other
                else:
                    yield event
        yield from events


def _use(costs: Costs) -> CacheUse:
    borrowed = costs.count(0.0)
    return CacheUse(borrowed, len(costs) - borrowed, prepared=borrowed < len(costs))
