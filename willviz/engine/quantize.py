"""Shrinks a GGUF's weights with llama.cpp's own quantizer."""

import ctypes
from pathlib import Path

import llama_cpp

from willviz.core.errors import Refusal
from willviz.engine import native

_BUFFER_BYTES = 64 * 2**20


def quantize(source: Path, target: Path, quantization: str) -> None:
    native.start()
    params = llama_cpp.llama_model_quantize_default_params()
    params.ftype = getattr(llama_cpp, f"LLAMA_FTYPE_MOSTLY_{quantization}")
    params.max_buf_size = _BUFFER_BYTES
    paths = native.c_path(source), native.c_path(target)
    if llama_cpp.llama_model_quantize(*paths, ctypes.byref(params)) != 0:
        raise Refusal(f"Quantizing failed: {native.first_error()}.")
