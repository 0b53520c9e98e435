"""A chatbot's "memory": text kept outside the model, and pasted into the prompt."""

from dataclasses import dataclass
from typing import Literal

Author = Literal["user", "model"]


@dataclass(frozen=True, slots=True)
class Note:
    id: int
    text: str
    author: Author
    created: float  # seconds since the epoch
