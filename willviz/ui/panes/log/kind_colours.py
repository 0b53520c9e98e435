"""A colour for each kind of text: its role's, in a shade of its own."""

from collections.abc import Sequence

from willviz.core.conversation.kinds import ShareKey
from willviz.ui.drawing import theme


def colour_of(key: ShareKey, leading_tools: Sequence[str]) -> str:
    colours, (kind, tool) = theme.current(), key
    if tool in leading_tools:
        dark = theme.mix(colours.tool, colours.ink, 0.45)
        return (colours.tool, dark, colours.wash(colours.tool, 0.6))[leading_tools.index(tool)]
    colour, strength = {
        "instructions": (colours.system, 1),
        "summary": (colours.system, 0.5),
        "user": (colours.user, 1),
        "attachment": (colours.user, 0.45),
        "reply": (colours.assistant, 1),
        "reasoning": (colours.assistant, 0.28),
        "tool_call": (colours.assistant, 0.6),
        "tool_result": (colours.tool, 0.3),
        "unrecorded": (colours.marker, 0.45),
    }[kind]
    return colours.wash(colour, strength)
