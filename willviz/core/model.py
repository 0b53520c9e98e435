"""What is known about a loaded model."""

from dataclasses import dataclass
from typing import Literal

from willviz.core.language import tr

KeyType = Literal["F16", "Q8_0"]
Q8_BLOCK = 32  # numbers of a byte each, which share a scale of two bytes


@dataclass(frozen=True, slots=True)
class CacheShape:
    """A plain KV cache: at every position, each layer holds a key and a value for each head."""

    layers: int
    heads: int
    head_size: int
    value_bytes: int = 2
    key_type: KeyType = "F16"

    @property
    def bytes_per_token(self) -> int:
        values = self.head_size * self.value_bytes
        keys = self.head_size // Q8_BLOCK * (Q8_BLOCK + 2) if self.key_type == "Q8_0" else values
        return self.layers * self.heads * (keys + values)

    def formula(self, positions: int) -> str:
        size = f"[{self.heads}, {positions}, {self.head_size}]"
        if self.key_type == "Q8_0":
            return tr("{layers} layers × {size} × (Q8_0 K + F16 V)", layers=self.layers, size=size)
        return tr(
            "{layers} layers × 2 × {size} × {each} bytes",
            layers=self.layers,
            size=size,
            each=self.value_bytes,
        )


@dataclass(frozen=True, slots=True)
class ModelInfo:
    name: str
    quantization: str
    fingerprint: str  # tells one model from another, wherever its file is kept
    backend: str  # "CPU" or "Metal"
    trained_context: int
    shape: CacheShape | None  # None where the cache isn't plain; `cache_note` then says why
    cache_note: str = ""
    warnings: tuple[str, ...] = ()  # fallbacks that the user should know about
    native_tools: bool = False  # its template has a tool format, so it needs no worked examples
    recorded: bool = False  # not running: its figures are played back from an earlier run


@dataclass(frozen=True, slots=True)
class Fingerprint:
    """The SHA-256 of every byte of a model's file. `ModelInfo.fingerprint` reads only its ends."""

    sha256: str
    size: int  # in bytes
