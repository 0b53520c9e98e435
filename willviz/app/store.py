"""The narrow views of a controller. Each part of the app asks for the smallest that will do."""

from collections.abc import Callable
from typing import Protocol

from willviz.app.state import Action, State
from willviz.worker.engine_start import Opener


class Store(Protocol):
    """Reads the state, and changes it with actions."""

    @property
    def state(self) -> State: ...
    def dispatch(self, action: Action) -> None: ...


class Mailbox(Protocol):
    """Runs tasks on the window's thread."""

    wake: Callable[[], None]

    def post(self, task: Callable[[], None]) -> None: ...


class Host(Store, Mailbox, Protocol):
    """What background work needs: both of those, a way to load a model, and news of changes."""

    opener: Opener
    listeners: list[Callable[[State], None]]
