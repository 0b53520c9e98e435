"""Lists the texts of the data files that a catalog translates."""

from collections.abc import Iterator
from dataclasses import dataclass

from willviz.storage import filler

SAID = "said in a lesson's chat"


@dataclass(frozen=True)
class DataText:
    context: str
    text: str
    file: str
    notes: tuple[str, ...] = ()  # for the translator


def data_texts() -> Iterator[DataText]:
    for exchange in filler.exchanges():
        for block in exchange:
            yield DataText(SAID, block.text, "resources/filler.toml")
