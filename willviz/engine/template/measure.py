"""Measures blocks for a Ruler."""

from collections.abc import Sequence

from willviz.core.blocks import Block
from willviz.core.prompt.prompt import Part
from willviz.core.prompt.source import OPEN, TEMPLATE
from willviz.core.prompt.token_counts import Frame
from willviz.engine.template.chat_template import Template

_QUESTION, _ANSWER = Block("user", "?"), Block("assistant", "!")
_PADDING = 1  # the source of every block but the measured one, which is 0


def measure_frame(template: Template, day: str) -> Frame:
    parts = dict(template.tokenize_blocks([(0, _QUESTION)], day))
    return Frame(parts[OPEN], parts.get(TEMPLATE))


def measure(template: Template, blocks: Sequence[Block], day: str) -> list[Part]:
    """Each block's tokens, as it is written in the middle of a chat; a system block, at its top."""
    parts = []
    for block in blocks:
        before = {
            "system": [],
            "user": [_QUESTION, _ANSWER],
            "assistant": [_QUESTION],
            "tool": [_QUESTION, _ANSWER],
        }[block.role]
        after = [_QUESTION] if block.role in ("system", "assistant") else []
        chat = [(_PADDING, other) for other in before] + [(0, block)]
        chat += [(_PADDING, other) for other in after]
        parts.append(dict(template.tokenize_blocks(chat, day))[0])
    return parts
