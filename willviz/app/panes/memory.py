"""The words of the memory pane."""

from willviz.core.prompt.prompt import Prompt

TITLE = "Memory"
CAPTION = "The app keeps these notes, outside the model."


def fates_of(prompt: Prompt) -> dict[str, str]:
    """What became of each note that was offered, by its block's text."""
    return {
        extra.block.text: ("sent" if extra.source in prompt.parts else "dropped")
        + ("" if extra.score is None else f", score {extra.score:.2f}")
        for extra in prompt.extras
    }
