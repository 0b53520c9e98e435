"""One request to the engine, from its sending until its end."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

from willviz.core.errors import Refusal
from willviz.core.language import tr
from willviz.worker import protocol as m

OrderKind = TypeVar("OrderKind", bound=m.Order)


class Crashed(Refusal):
    """The engine's process died. Every request that it owed an answer ends with this."""

    def __init__(self, how: str) -> None:
        super().__init__(tr("The engine stopped ({how}).", how=how))
        self.how = how


def ignore(*_: object) -> None:
    pass


@dataclass(eq=False)
class Operation(Generic[OrderKind]):
    """One request. `hear` gets its news, and then `ended` its refusal or None."""

    id: int
    order: OrderKind
    _send: Callable[[m.Cancel], object]
    hear: Callable[[Any], object] = ignore
    ended: Callable[[Refusal | None], object] = ignore
    running: bool = True
    cancelled: bool = False
    refusal: Refusal | None = None
    has_news: bool = False

    def stop(self) -> None:
        """Has it end early. What it has done by then is still heard."""
        if self.running:
            self._send(m.Cancel(self.id))

    def cancel(self) -> None:
        """Stops it, and nothing more of it is heard."""
        if not self.cancelled:
            self.stop()
        self.cancelled, self.hear, self.ended = True, ignore, ignore


class Submit(Protocol):
    def __call__(
        self,
        order: OrderKind,
        hear: Callable[[Any], object],
        ended: Callable[[Refusal | None], object],
    ) -> Operation[OrderKind]: ...
