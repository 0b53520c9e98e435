"""A tokenizer's vocabulary: it turns text into token ids, and ids into bytes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True)
class Control:
    """A token, such as <|im_end|>, that only a template may write."""

    id: int
    eats_left: bool = False  # the blanks beside it are not tokenized
    eats_right: bool = False


class Vocabulary(Protocol):
    @property
    def controls(self) -> Mapping[str, Control]: ...
    @property
    def bos(self) -> str: ...
    @property
    def eos(self) -> str: ...
    @property
    def wants_bos(self) -> bool:
        """Whether every prompt must begin with the BOS token."""

    def encode(self, text: str) -> list[int]:
        """Plain text: never a control token, whatever the text spells."""

    def piece(self, token: int) -> bytes: ...
    def ends_reply(self, token: int) -> bool: ...
