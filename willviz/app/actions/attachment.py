"""Actions that attach a document, change how it is sent, or remove it."""

from dataclasses import dataclass, replace

from willviz.app.actions.requests import interrupt
from willviz.app.state import Cursor, State
from willviz.core.attachment import Attachment


@dataclass(frozen=True)
class Attach:
    """A chat has one document at a time. None removes it."""

    attachment: Attachment | None

    def apply(self, state: State) -> State:
        if self.attachment == state.settings.attachment:
            return state
        state = interrupt(state).undoable()
        settings = replace(state.settings, attachment=self.attachment)
        log_view = replace(state.log_view, recorded=False) if state.log else state.log_view
        return replace(
            state, settings=settings, cursor=Cursor(ahead=True), log_view=log_view, notice=None
        )


@dataclass(frozen=True)
class SendInPassages:
    on: bool

    def apply(self, state: State) -> State:
        attached = state.settings.attachment
        return Attach(replace(attached, in_passages=self.on)).apply(state) if attached else state
