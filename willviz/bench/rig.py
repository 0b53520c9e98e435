"""A real window for the benchmark to drive."""

import math
import statistics
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate
from pathlib import Path
from typing import TypedDict

from willviz.app.counting import chat_blocks
from willviz.app.state import State
from willviz.core.blocks import Block
from willviz.core.conversation.chat import Chat
from willviz.core.conversation.document import Document
from willviz.core.settings import Settings
from willviz.formats.documents import Opened
from willviz.ui.shell.application import open_window
from willviz.ui.shell.automation import answer, pause, wait
from willviz.ui.shell.launch import Launch
from willviz.ui.shell.window import Window
from willviz.worker.engine_start import Opener, open_llama

__all__ = ["Spread", "answer", "counted", "opened", "pause", "show", "spread", "wait"]


class Spread(TypedDict):
    median: float
    least: float
    most: float
    low: float  # the median's 95% confidence interval; the whole range, for under nine values
    high: float


def spread(values: Sequence[float]) -> Spread:
    ranked, count = sorted(values), len(values)
    # Each value is below the true median with a probability of a half (the sign test).
    tails = accumulate(math.comb(count, below) / 2**count for below in range(count))
    outside = max(0, sum(tail <= 0.025 for tail in tails) - 1)
    return Spread(
        median=statistics.median(ranked),
        least=ranked[0],
        most=ranked[-1],
        low=ranked[outside],
        high=ranked[-1 - outside],
    )


def counted(window: Window) -> None:
    def done(state: State) -> bool:
        whole = (block in state.token_counts.parts for block in chat_blocks(state))
        return state.engine.status == "ready" and bool(state.draft_part) and all(whole)

    wait(window, done, 100)


def show(window: Window, history: Sequence[Block], settings: Settings) -> None:
    window.saver.open_document(Opened(Document(Chat().extend(history), settings)))
    counted(window)


@contextmanager
def opened(model: Path, opener: Opener = open_llama) -> Iterator[Window]:
    window = open_window(Launch(model=str(model)), opener)
    try:
        yield window
    finally:
        window.close()
        window.deleteLater()
        pause(0)
