"""A scratchpad is only text: whatever a reply holds between <think> and </think>."""

from dataclasses import replace

from willviz.core.blocks import Block

THINK, UNTHINK = "<think>", "</think>"


def opens_scratchpad(marker: str) -> bool:
    """Some templates write the tag themselves, as part of the open block's marker."""
    return marker.rstrip().endswith(THINK)


def has_reasoning(text: str) -> bool:
    return text.lstrip().startswith(THINK)


def answer_in(text: str) -> str:
    """What follows the scratchpad: nothing, while that is still open."""
    return text.partition(UNTHINK)[2].lstrip() if has_reasoning(text) else text


def without_reasoning(block: Block) -> Block:
    """An imported reply is left as its app sent it."""
    if block.role == "assistant" and block.origin != "imported" and has_reasoning(block.text):
        return replace(block, text=answer_in(block.text))
    return block
