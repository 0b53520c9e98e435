"""Prepared turns that fill the window without waiting for the model."""

import tomllib
from collections.abc import Sequence
from functools import cache
from itertools import cycle, islice

from willviz.core.blocks import Block
from willviz.storage import paths


@cache
def exchanges() -> tuple[tuple[Block, Block], ...]:
    turns = tomllib.loads(paths.bundled("resources/filler.toml").read_text("utf-8"))["turns"]
    return tuple(
        (Block("user", turn["user"], "filler"), Block("assistant", turn["assistant"], "filler"))
        for turn in turns
    )


def following(history: Sequence[Block], turns: int) -> list[Block]:
    """So many more turns, going on from those that a chat has. They repeat when they run out."""
    used = sum(block.origin == "filler" and block.role == "user" for block in history)
    return [block for turn in islice(cycle(exchanges()), used, used + turns) for block in turn]
