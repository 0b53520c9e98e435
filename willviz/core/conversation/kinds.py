"""The kinds of text that fill a context."""

from typing import Literal, get_args

from willviz.core.blocks import Block

ShareKind = Literal[
    "instructions",
    "summary",
    "user",
    "attachment",
    "reply",
    "reasoning",
    "tool_call",
    "tool_result",
    "unrecorded",
]
SHARE_KINDS: tuple[ShareKind, ...] = get_args(ShareKind)
ShareKey = tuple[ShareKind, str]  # the text is a tool's name, and empty for any other kind
UNRECORDED: ShareKey = ("unrecorded", "")

SYSTEM_PROMPT, TOOL_DEFINITIONS = "system prompt", "tool definitions"
# The names of the attachments in which agents send standing instructions.
_INSTRUCTIONS = {
    *(SYSTEM_PROMPT, TOOL_DEFINITIONS, "instructions", "user_instructions", "nested_memory"),
    *("skill", "skill_listing", "invoked_skills", "mcp_instructions_delta"),
}
_INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md", "CLAUDE.local.md", "GEMINI.md")


def share_key(block: Block) -> ShareKey:
    if block.origin == "summary":
        return "summary", ""
    if block.origin == "attached":
        return "attachment", ""
    if block.role == "system" or block.kind in ("instructions", "memory", "tools", "example"):
        return "instructions", ""
    if block.role == "tool":
        return "tool_result", block.name
    if block.kind == "attachment":
        is_standing = block.name in _INSTRUCTIONS or block.name.endswith(_INSTRUCTION_FILES)
        return ("instructions" if is_standing else "attachment"), ""
    if block.kind == "reasoning" or block.kind == "tool_call":
        return block.kind, ""
    return ("user" if block.role == "user" else "reply"), ""


def size_in_bytes(block: Block) -> int:
    """Bytes say more about a text's tokens than characters do, across scripts."""
    return len(block.text) if block.text.isascii() else len(block.text.encode())
