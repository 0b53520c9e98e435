"""Shrinks a GGUF's weights with llama.cpp's own quantizer."""

import ctypes
from contextlib import chdir
from pathlib import Path

import llama_cpp

from willviz.core.errors import Refusal
from willviz.core.language import tr
from willviz.engine.llama import native

_BUFFER_BYTES = 64 * 2**20
# All in 8 bits, SmolLM2 135M's probabilities stray by up to 0.09 from the publisher's, depending
# on the kernels; with these tensors in 16, by 0.03. Larger models need it less and would pay more.
_SMALL_BYTES = 400 * 10**6
_SENSITIVE = rb"(attn_(q|k|v|output)|ffn_down)\.weight"


def quantize(source: Path, target: Path, quantization: str) -> None:
    """The target's own name must be ASCII. Meanwhile, its folder is the process's current one."""
    native.start()
    params = llama_cpp.llama_model_quantize_default_params()
    params.ftype = getattr(llama_cpp, f"LLAMA_FTYPE_MOSTLY_{quantization}")
    params.max_buf_size = _BUFFER_BYTES
    overrides = (llama_cpp.llama_model_tensor_override * 2)()  # an empty one ends the list
    if source.stat().st_size < _SMALL_BYTES:
        overrides[0].pattern, overrides[0].type = _SENSITIVE, llama_cpp.GGML_TYPE_F16
        params.tt_overrides = overrides
    # llama.cpp reads UTF-8 paths, but on Windows it takes this one to be in the local code page.
    paths = native.c_path(source.absolute()), target.name.encode("ascii")
    with chdir(target.parent):
        if llama_cpp.llama_model_quantize(*paths, ctypes.byref(params)) != 0:
            raise Refusal(tr("Quantizing failed: {reason}.", reason=native.first_error()))
