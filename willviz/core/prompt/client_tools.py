"""How the tools of another app, which may take any JSON arguments, are described to the model."""

import json
from typing import Any

from willviz.core.blocks import Block
from willviz.core.prompt.tools import DESCRIPTION, schemas

_BEFORE = "You can call these tools:"
_AFTER = (
    "To call one, reply with only this:"
    ' <tool_call>{"name": "its name", "arguments": {"a parameter": "its value"}}</tool_call>'
)


def description(tools: tuple[str, ...]) -> Block:
    """A template with a tool format of its own keeps only the lines of JSON."""
    return Block("system", "\n".join([_BEFORE, *tools, _AFTER]), "tool", "tools")


def described_in(block: Block) -> list[dict[str, Any]]:
    """The tools that a description lists, as chat templates expect them."""
    if block == DESCRIPTION or not block.text.startswith(_BEFORE):
        return schemas()
    return [json.loads(line) for line in block.text.split("\n")[1:-1]]
