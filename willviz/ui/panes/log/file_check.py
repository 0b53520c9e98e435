"""Searches the rest of an opened file, when a verdict would say that a fact was never said."""

from willviz.app.actions.log import ShowElsewhere
from willviz.app.log_state import LookedUp
from willviz.app.view.display_state import DisplayState
from willviz.app.why.elsewhere import fact_to_look_up, looked_up
from willviz.ui.panes.pane import Pane, PaneContext
from willviz.why.elsewhere import look_beyond_the_chat
from willviz.worker.jobs import Job, end_if_cancelled


class FileCheck:
    def __init__(self, pane: Pane, context: PaneContext) -> None:
        self._pane, self._task = pane, Job(context.post)
        self._asked: object = None

    def follow(self, display: DisplayState) -> None:
        state, fact = display.state, fact_to_look_up(display)
        asked = (state.chat, fact) if fact and not looked_up(state, fact) else None
        if asked == self._asked:
            return
        self._asked = asked
        self._task.cancel()
        if asked:
            document = state.document
            self._task.start(
                lambda _: look_beyond_the_chat(document, fact, end_if_cancelled),
                done=lambda found: self._pane.dispatch(ShowElsewhere(LookedUp(*asked, found))),
                failed=self._pane.tell,
                on_thread=True,
            )
