"""What is known about a loaded model."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class CacheShape:
    """A plain KV cache: at every position, each layer holds a key and a value for each head."""

    layers: int
    heads: int
    head_size: int
    value_bytes: int = 2

    @property
    def bytes_per_token(self) -> int:
        return self.layers * 2 * self.heads * self.head_size * self.value_bytes

    def formula(self, positions: int) -> str:
        return (
            f"{self.layers} layers × 2 × [{self.heads}, {positions}, {self.head_size}]"
            f" × {self.value_bytes} bytes"
        )


@dataclass(frozen=True, slots=True)
class ModelInfo:
    name: str
    quantization: str
    fingerprint: str  # tells one GGUF from another, wherever the file is kept
    backend: str  # "CPU" or "Metal"
    trained_context: int
    shape: CacheShape | None  # None where the cache isn't plain; `cache_note` then says why
    cache_note: str = ""
    warnings: tuple[str, ...] = ()  # fallbacks that the user should know about
    native_tools: bool = False  # its template has a tool format, so it needs no worked examples
    recorded: bool = False  # not running: its figures are played back from an earlier run
