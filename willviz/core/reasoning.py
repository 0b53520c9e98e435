"""A reply's reasoning (its scratchpad) is the text between <think> and </think>, or the like."""

from dataclasses import replace
from typing import NamedTuple

from willviz.core.blocks import Block

THINK, UNTHINK = "<think>", "</think>"


class Markup(NamedTuple):
    """What a family of models writes around its reasoning. In reading, the blanks are optional."""

    opening: str
    closing: str


THINK_TAGS = Markup(f"{THINK}\n", f"\n{UNTHINK}\n\n")
_FINAL = "<|channel|>final<|message|>"
MARKUPS = (
    THINK_TAGS,
    Markup("<|channel>thought\n", "<channel|>"),  # Gemma 4
    Markup("<|channel|>analysis<|message|>", f"<|end|><|start|>assistant{_FINAL}"),  # gpt-oss
    Markup("[THINK]", "[/THINK]"),  # Mistral
    Markup("<seed:think>", "</seed:think>"),  # Seed-OSS
    Markup("<mm:think>", "</mm:think>"),  # MiniMax M3
)


def markup_of(text: str) -> Markup | None:
    """The markup of the scratchpad that a reply begins with, if it begins with one."""
    text = text.lstrip()
    return next((markup for markup in MARKUPS if text.startswith(markup.opening.strip())), None)


def opening_in(marker: str) -> str:
    """The scratchpad's opening, if the template wrote it as part of the open block's marker."""
    marker = marker.rstrip()
    return next((opening for opening, _ in MARKUPS if marker.endswith(opening.strip())), "")


def has_reasoning(text: str) -> bool:
    return markup_of(text) is not None


def has_closed(text: str) -> bool:
    """Whether a reply has opened a scratchpad and closed it again."""
    markup = markup_of(text)
    return markup is not None and markup.closing.strip() in text


def is_thinking(text: str) -> bool:
    return has_reasoning(text) and not has_closed(text)


def may_open(text: str) -> bool:
    """Whether the start of a reply could still turn out to be a scratchpad's opening."""
    starts = (_FINAL, *(opening.strip() for opening, _ in MARKUPS))
    return any(start.startswith(text.lstrip()) for start in starts)


def reasoning_in(text: str) -> str:
    """A scratchpad's words, closed or not."""
    if not (markup := markup_of(text)):
        return ""
    return text.partition(markup.opening.strip())[2].partition(markup.closing.strip())[0].strip()


def answer_in(text: str) -> str:
    """What follows the scratchpad: nothing, while that is still open."""
    if markup := markup_of(text):
        return text.partition(markup.closing.strip())[2].lstrip()
    return text.removeprefix(_FINAL)  # gpt-oss names the channel even if it didn't reason


def without_reasoning(block: Block) -> Block:
    """An imported reply is left as its app sent it."""
    if block.role == "assistant" and block.origin != "imported":
        answer = answer_in(block.text)
        return block if answer == block.text else replace(block, text=answer)
    return block
