"""A second KV cache for measurements, whose attention weights can be read."""

import ctypes
import re
from functools import cache
from typing import Any

import llama_cpp
import numpy as np
from llama_cpp._ctypes_extensions import load_shared_library
from llama_cpp._ggml import libggml_base_path

from willviz.core.errors import Refusal
from willviz.core.language import tr
from willviz.engine.interface import Engine, Weights
from willviz.engine.llama.context import Context, ContextOptions, open_context

# Each layer's attention after the softmax: [head, token read, cell]. Flash attention has none.
_ATTENTION = re.compile(rb"kq_soft_max-(\d+)")


@cache
def _tensors() -> Any:
    ggml = load_shared_library("ggml-base", libggml_base_path)
    pointer, size = ctypes.c_void_p, ctypes.c_size_t
    ggml.ggml_get_name.argtypes, ggml.ggml_get_name.restype = [pointer], ctypes.c_char_p
    ggml.ggml_nelements.argtypes, ggml.ggml_nelements.restype = [pointer], ctypes.c_int64
    ggml.ggml_nrows.argtypes, ggml.ggml_nrows.restype = [pointer], ctypes.c_int64
    ggml.ggml_nbytes.argtypes, ggml.ggml_nbytes.restype = [pointer], size
    ggml.ggml_backend_tensor_get.argtypes = [pointer, pointer, size, size]
    ggml.ggml_backend_tensor_get.restype = None
    return ggml


class ProbeContext(Context):
    def __init__(
        self, model: Any, engine: Engine, options: ContextOptions, vocabulary_size: int
    ) -> None:
        self.info, self.vocabulary, self.template = engine.info, engine.vocabulary, engine.template
        self.file = engine.file
        self._layers: dict[int, Weights] | None = None
        # C holds only a pointer to this.
        self._on_tensor = llama_cpp.ggml_backend_sched_eval_callback(self._look)
        context = open_context(model, options, self._on_tensor)
        super().__init__(context, engine.context, vocabulary_size)

    def probe_engine(self) -> "ProbeContext":
        return self

    def attend(self, token: int) -> Weights:
        layers: dict[int, Weights] = {}
        self._layers = layers
        try:
            self.read([token])
        finally:
            self._layers = None
        rows = [layers[layer][:, : len(self.cached_ids)] for layer in sorted(layers)]
        if not rows or len({row.shape for row in rows}) > 1:
            raise Refusal(
                tr("{model} has no attention of a kind that can be shown.", model=self.info.name)
            )
        return np.stack(rows)

    def _look(self, tensor: int, asking: bool, _: Any) -> bool:
        """llama.cpp first asks whether a tensor is wanted, then calls again once it is computed."""
        if self._layers is None:
            return not asking
        ggml = _tensors()
        named = _ATTENTION.fullmatch(ggml.ggml_get_name(tensor))
        if asking:
            return named is not None
        weights = np.empty(ggml.ggml_nelements(tensor), np.float32)
        if named and weights.nbytes == ggml.ggml_nbytes(tensor):
            ggml.ggml_backend_tensor_get(tensor, weights.ctypes.data, 0, weights.nbytes)
            self._layers[int(named[1])] = weights.reshape(ggml.ggml_nrows(tensor), -1)
        return True
