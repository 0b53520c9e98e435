"""Proves a new build of llama.cpp: it must decode a tiny model, and get the right answer.

The set-up runs this as a program, because a build that doesn't suit the processor crashes.
"""

import sys
import tempfile
from pathlib import Path

import gguf
import llama_cpp
import numpy as np
from numpy.typing import NDArray

from willviz.engine.llama import native
from willviz.engine.llama.context import Context, ContextOptions, open_context

_WIDTH = 64  # also the number of tokens
_IDS = range(8)
_TOLERANCE = 0.02  # of the largest logit, for arithmetic in eight bits
_NORMS = ("output_norm", "blk.0.attn_norm", "blk.0.ffn_norm")
_MATRICES = ("attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down")


def _write_model(path: Path, embeddings: NDArray[np.float32]) -> None:
    """Its one layer adds nothing, so a logit is the product of two embeddings."""
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_block_count(1)
    writer.add_head_count(2)
    writer.add_context_length(_WIDTH)
    writer.add_vocab_size(_WIDTH)
    writer.add_embedding_length(_WIDTH)
    writer.add_feed_forward_length(_WIDTH)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_tokenizer_model("none")
    for name in _NORMS:
        writer.add_tensor(f"{name}.weight", np.ones(_WIDTH, np.float32))
    matrices = {f"blk.0.{name}": np.zeros_like(embeddings) for name in _MATRICES}
    kind = gguf.GGMLQuantizationType.Q8_0
    for name, values in (matrices | {"token_embd": embeddings}).items():
        writer.add_tensor(f"{name}.weight", gguf.quantize(values, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def decodes_rightly() -> bool:
    embeddings = np.random.default_rng(0).normal(size=(_WIDTH, _WIDTH)).astype(np.float32)
    last = embeddings[_IDS[-1]]
    expected = embeddings @ (last / np.sqrt(np.mean(last**2)))
    with tempfile.TemporaryDirectory() as folder:
        _write_model(path := Path(folder, "trial.gguf"), embeddings)
        model = native.open_model(path)
        context = Context(open_context(model, ContextOptions(_WIDTH, threads=2)), _WIDTH, _WIDTH)
        error = np.abs(context.read(_IDS) - expected).max()
        context.free()
        llama_cpp.llama_model_free(model)
    return bool(error < _TOLERANCE * expected.max())


if __name__ == "__main__" and not decodes_rightly():
    sys.exit("error: this build of llama.cpp gives wrong results")
