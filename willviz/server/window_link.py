"""Connects the server to a window: turns it on and off, and shows its requests in the panes."""

from dataclasses import replace
from typing import TYPE_CHECKING

from willviz.app.actions.served import AdvanceServed, ShowServed
from willviz.app.state import State
from willviz.app.workspace import Workspace
from willviz.core.language import tr
from willviz.formats.documents import Opened
from willviz.server import errors
from willviz.server.config import ServerConfig
from willviz.worker.protocol import Setup

if TYPE_CHECKING:  # these bring libraries that a window needs only while it listens
    from willviz.server.entry import Entry
    from willviz.server.listener import Listener
    from willviz.server.request_log import RequestLog


class WindowLink:
    """Every method belongs to the window's thread."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._controller = workspace, workspace.own
        self.config = ServerConfig()
        self.listener: Listener | None = None
        self.log: RequestLog | None = None
        self.follows = True  # each new request takes the view, unless it is a side request
        self._seen: Entry | None = None  # the newest request that isn't a side one
        self._shown: Entry | None = None
        self._opened = 0  # the chat that it was shown in
        self._controller.listeners.append(self._follow_the_model)

    @property
    def shown(self) -> "Entry | None":
        in_view = self._controller.state.opened == self._opened and not self._workspace.in_lesson
        return self._shown if in_view else None

    def start(self) -> None:
        """Raises a Refusal if the port can't be had."""
        from willviz.server.listener import Listener

        if self.listener is None:
            self.listener = Listener(
                self.config,
                self._setup(self._controller.state),
                self._workspace.opener,
                lambda _: self._controller.post(self._catch_up),
            )
            self.follows = True
            self._workspace.shown.refresh()

    def stop(self) -> None:
        if self.listener:
            self.listener.close()
            self._catch_up()
            self.listener = self.log = self._seen = self._shown = None
            self._workspace.shown.refresh()

    def unload(self) -> None:
        """Ends both the window's engine and the server's. Each starts again when it is needed."""
        self._workspace.unload()
        if self.listener:
            self.listener.unload()

    def configure(self, config: ServerConfig) -> None:
        self.config = config
        if self.listener:
            self.listener.config = config

    def follow(self, on: bool) -> None:
        self.follows = on
        if on and self._seen:
            self.show(self._seen.number)

    def show(self, number: int) -> None:
        """Puts a request in the panes. What the user has tried in its conversation is kept."""
        log, shown = self.log, self.shown
        entry = next((e for e in log.entries if e.number == number), None) if log else None
        if not (log and entry):
            return
        thread = log.thread(entry)
        if not (shown and shown.number in (other.number for other in thread)):
            before = self._controller.state.opened
            self._workspace.saver.open_document(Opened(log.document(entry)))
            if self._controller.state.opened == before:  # the chat in view couldn't be saved
                return
        state = self._controller.state
        chat = state.chat
        for other in (*thread, entry):
            chat = other.added_to(chat)
        self._shown, self._opened = entry, state.opened
        running = entry.call if entry.running else None
        self._controller.dispatch(ShowServed(chat, entry.settings, running, _problem(entry)))

    def _catch_up(self) -> None:
        """It runs once for each event, but only the first run of a frame finds anything new."""
        if not self.listener or self.listener.queue.log is self.log:
            return
        self.log = log = self.listener.queue.log
        shown, pending = self.shown, self._controller.state.pending
        if shown and pending and pending.served:
            self._shown = now = next((e for e in log.entries if e.number == shown.number), shown)
            if now.call:
                advanced = AdvanceServed(now.call, _problem(now))
                self._controller.state = advanced.apply(self._controller.state)
        before = self._seen
        self._seen = newest = next((e for e in reversed(log.entries) if not e.side), None)
        if newest is None or newest in (before, self._shown):
            return
        is_news = not before or before.number != newest.number or not newest.running
        state = self._controller.state
        busy = state.gesture != "none" or (state.pending and not state.pending.served)
        if is_news and self.follows and not busy and not self._workspace.in_lesson:
            self.show(newest.number)

    def _setup(self, state: State) -> Setup:
        return replace(state.engine.setup, context=self.config.context)

    def _follow_the_model(self, state: State) -> None:
        if self.listener:
            queue, before = self.listener.queue, self.listener.queue.setup
            queue.setup = self._setup(state)
            if queue.setup.model != before.model:  # so that the old one's file can be removed
                self.listener.unload()


def _problem(entry: "Entry") -> str:
    problem = errors.shown(entry.problem)
    return problem and tr(
        "Request {number} failed: {problem}", number=entry.number, problem=problem
    )
