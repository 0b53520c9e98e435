"""Where a prompt's tokens go."""

from typing import NamedTuple

from willviz.core.prompt import Prompt


class Tally(NamedTuple):
    """Adds up to the prompt's length."""

    system: int
    history: int
    message: int
    markers: int


def tally(prompt: Prompt, newest: int) -> Tally:
    """`newest` is the source at which the message being answered begins."""
    system = history = message = markers = 0
    for source, part in prompt.stack:
        markers += part.markers
        if source < 0 or part.block.role == "system":
            system += part.content
        elif source < newest:
            history += part.content
        else:
            message += part.content
    return Tally(system, history, message, markers)
