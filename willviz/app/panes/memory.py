"""The words of the memory pane."""

from willviz.app.view.display_state import DisplayState

TITLE = "Memory"
CAPTION = "The app keeps these notes, outside the model."


def fates_of(display: DisplayState) -> dict[str, str]:
    """What becomes of each note that is offered, by its block's text."""
    prompt, sent = display.of_chat.prompt, "sent" if display.of_chat.call else "to send"
    return {
        extra.block.text: (sent if extra.source in prompt.parts else "dropped")
        + ("" if extra.score is None else f", score {extra.score:.2f}")
        for extra in prompt.extras
    }
