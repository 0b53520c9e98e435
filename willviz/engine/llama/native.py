"""Starts llama.cpp, opens model files, and keeps its errors so that a refusal can quote them."""

import ctypes
import re
import sys
from collections import deque
from functools import cache
from pathlib import Path
from typing import Any

import llama_cpp

from willviz.core.errors import Refusal
from willviz.core.language import tr

_ERROR_LEVEL = 4
_VARIANT = re.compile(rb"loaded CPU backend from .*ggml-cpu-([\w.]+)\.(?:so|dll)\s*$", re.DOTALL)
_OLLAMA_BLOB = re.compile(r"sha256-[0-9a-f]{64}")
_errors: deque[str] = deque(maxlen=50)
_variants: list[str] = []


def _hear(level: int, text: bytes, _: Any) -> None:
    if level == _ERROR_LEVEL:
        _errors.append(text.decode("utf-8", "replace").strip())
    elif loaded := _VARIANT.search(text):
        _variants.append(loaded[1].decode())


_log_callback = llama_cpp.llama_log_callback(_hear)  # C holds only a pointer to this


def _ggml() -> Any:
    """The copy that libllama uses. A wheel holds three, each with its own list of back ends."""
    if sys.platform == "win32":  # one copy, and a handle doesn't reach a library's dependencies
        return ctypes.CDLL(str(llama_cpp.llama_cpp._base_path / "ggml.dll"))
    return llama_cpp.llama_cpp._lib


@cache
def start() -> None:
    llama_cpp.llama_log_set(_log_callback, ctypes.c_void_p(0))
    # A portable build starts with no back end. Left to find one, llama.cpp would run any library
    # with a likely name in the current folder.
    ggml, folder = _ggml(), llama_cpp.llama_cpp._base_path
    if not ggml.ggml_backend_reg_count():
        ggml.ggml_backend_load_all_from_path(c_path(folder))
        if not _variants:
            raise Refusal(
                tr(
                    "No part of llama.cpp in {folder} can run on this processor."
                    " If files are missing there, install willviz again.",
                    folder=folder,
                )
            )
    llama_cpp.llama_backend_init()


def cpu_name() -> str:
    """In a portable build, it names the family whose code was chosen: "CPU (haswell)"."""
    start()
    return f"CPU ({_variants[0]})" if _variants else "CPU"


def first_error() -> str:
    """The earliest error since the last call, which is usually the cause of the others."""
    cause = _errors[0].split(": ", 1)[-1] if _errors else tr("llama.cpp gave no reason")
    _errors.clear()
    return cause.removeprefix("error loading model: ")


def c_path(path: Path) -> bytes:
    return str(path).encode("utf-8", "surrogateescape")


def gpu_backend() -> str | None:
    """The name of the accelerator that llama.cpp was built for and finds, if any."""
    start()
    if not llama_cpp.llama_supports_gpu_offload():
        return None
    report = llama_cpp.llama_print_system_info().decode()
    return "Metal" if "Metal" in report or "MTL" in report else "GPU"


def open_model(path: Path, *, vocab_only: bool = False, gpu: bool = False) -> Any:
    start()
    _errors.clear()
    params = llama_cpp.llama_model_default_params()
    params.vocab_only = vocab_only
    params.n_gpu_layers = -1 if gpu else 0
    # An empty list of devices keeps llama.cpp off an accelerator that has just failed.
    no_devices = (ctypes.c_void_p * 1)()
    if not gpu:
        params.devices = ctypes.cast(no_devices, ctypes.c_void_p)
    model = llama_cpp.llama_model_load_from_file(c_path(path), params)
    if not model:
        cause = first_error()
        if "file bounds" in cause or "failed to read" in cause:
            raise Refusal(
                tr("{file} is truncated or damaged: {reason}.", file=path.name, reason=cause)
            )
        if _OLLAMA_BLOB.fullmatch(path.name):
            raise Refusal(
                tr(
                    "{file} is one of Ollama's files, and llama.cpp can't load it ({reason})."
                    " Ollama keeps some models in forms of its own: get a GGUF of this one from"
                    " Hugging Face.",
                    file=path.name,
                    reason=cause,
                )
            )
        raise Refusal(
            tr("{file} can't be loaded as a model: {reason}.", file=path.name, reason=cause)
        )
    return model


def metadata(model: Any, key: str) -> str:
    buffer = ctypes.create_string_buffer(256)
    found = llama_cpp.llama_model_meta_val_str(model, key.encode(), buffer, len(buffer))
    return buffer.value.decode("utf-8", "replace") if found >= 0 else ""
