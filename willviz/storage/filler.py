"""Prepared turns that fill the window without waiting for the model."""

import tomllib
from functools import cache

from willviz.core.blocks import Block
from willviz.storage import paths


@cache
def exchanges() -> tuple[tuple[Block, Block], ...]:
    turns = tomllib.loads(paths.bundled("resources/filler.toml").read_text("utf-8"))["turns"]
    return tuple(
        (Block("user", turn["user"], "filler"), Block("assistant", turn["assistant"], "filler"))
        for turn in turns
    )
