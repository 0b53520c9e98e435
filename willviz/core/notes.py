"""A chatbot's "memory": text kept outside the model, and pasted into the prompt."""

from dataclasses import dataclass
from typing import Literal

Author = Literal["user", "model"]
RECALL = "recall"  # the tool whose result holds notes, in a lesson


@dataclass(frozen=True, slots=True)
class Note:
    id: int
    text: str
    author: Author
    created: float  # seconds since the epoch
    agent: str = ""  # which of a lesson's agents wrote it; the store has no such notes
