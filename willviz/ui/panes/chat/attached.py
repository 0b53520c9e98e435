"""The card under the chat that names its document. It shows only while one is attached."""

from functools import partial

from willviz.app.actions.attachment import Attach, SendInPassages
from willviz.app.panes.attachment import attached_words
from willviz.app.view.display_state import DisplayState
from willviz.core.language import tr
from willviz.ui.widgets.banners import Banner
from willviz.ui.widgets.controls import Dispatch, button, fill, row, sign_button


class AttachedCard(Banner):
    def __init__(self, dispatch: Dispatch) -> None:
        super().__init__()
        self._in_passages = False
        self.switch = button("", lambda: dispatch(SendInPassages(not self._in_passages)), "small")
        self.remove = sign_button("✕", tr("Remove the document"), partial(dispatch, Attach(None)))
        self.body.setContentsMargins(10, 6, 6, 6)
        self.body.setSpacing(2)
        fill(self.body, self.text, row(self.switch, None, self.remove))

    def show_display(self, display: DisplayState) -> None:
        """An earlier call may have had another document, which can no longer be changed."""
        attachment = display.settings.attachment
        self.setVisible(attachment is not None)
        if attachment:
            self._in_passages = attachment.in_passages
            self.text.say(attached_words(attachment))
            self.switch.setText(tr("Send whole") if attachment.in_passages else tr("Use passages"))
            for control in (self.switch, self.remove):
                control.setVisible(attachment == display.state.settings.attachment)
