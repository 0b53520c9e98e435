"""What an import hands back."""

from dataclasses import dataclass

from willviz.core.blocks import Block


@dataclass(frozen=True)
class Imported:
    """One chat's active branch. It has at least one block."""

    title: str
    format: str  # as a person would name it: "ChatGPT export"
    blocks: tuple[Block, ...]
    skipped: tuple[tuple[str, int], ...] = ()  # ("messages on other branches", 4)
    guessed: bool = False  # the reading is a guess, which the user should confirm


@dataclass(frozen=True)
class Listing:
    """One row of the picker. `read_chat` refuses it exactly when it has a `problem`."""

    number: int  # from 1
    title: str
    messages: int  # how many blocks it gives
    preview: str
    updated: float | None = None  # seconds since the epoch
    problem: str = ""
