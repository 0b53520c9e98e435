"""The narrow views of a controller. Each part of the app asks for the smallest that will do."""

from collections.abc import Callable
from typing import Protocol

from willviz.app.state import Action, State
from willviz.worker.engine_start import Opener
from willviz.worker.mailbox import Task


class Store(Protocol):
    """Reads the state, and changes it with actions."""

    @property
    def state(self) -> State: ...
    def dispatch(self, action: Action) -> None: ...


class Host(Store, Protocol):
    """What background work needs besides: the window's thread, a model, and news of changes."""

    opener: Opener
    listeners: list[Callable[[State], None]]
    wake: Callable[[], None]

    def post(self, task: Task) -> None: ...
