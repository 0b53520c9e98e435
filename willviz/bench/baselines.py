"""What willviz is timed against: llama.cpp with nothing around it, and its high-level wrapper."""

from collections.abc import Sequence
from pathlib import Path
from time import perf_counter
from typing import Any

import llama_cpp
import numpy as np

from willviz.core.errors import Refusal
from willviz.engine.interface import Saved
from willviz.engine.llama import native
from willviz.engine.llama.context import ContextOptions, load_state, open_context

_BATCH = 512


def _decode(context: Any, ids: Sequence[int]) -> None:
    for start in range(0, len(ids), _BATCH):
        batch = ids[start : start + _BATCH]
        tokens = (llama_cpp.llama_token * len(batch))(*batch)
        if llama_cpp.llama_decode(context, llama_cpp.llama_batch_get_one(tokens, len(batch))):
            raise Refusal(f"The baseline failed while computing: {native.first_error()}.")
    llama_cpp.llama_synchronize(context)


def _fill(context: Any, saved: Saved) -> None:
    """A saved cache fits only a context with the same options. Any other reads its tokens."""
    llama_cpp.llama_memory_clear(llama_cpp.llama_get_memory(context), False)
    if not load_state(context, saved):
        native.first_error()
        _decode(context, saved.cached_ids)


class Bare:
    """A decode loop that takes the likeliest token, and keeps no probabilities and no record."""

    def __init__(self, model: Any, options: ContextOptions) -> None:
        self._context = open_context(model, options)
        self._memory: Any = llama_cpp.llama_get_memory(self._context)
        self._size = llama_cpp.llama_vocab_n_tokens(llama_cpp.llama_model_get_vocab(model))

    def free(self) -> None:
        llama_cpp.llama_free(self._context)

    def use(self, threads: int) -> None:
        llama_cpp.llama_set_n_threads(self._context, threads, threads)

    def fill(self, saved: Saved) -> None:
        _fill(self._context, saved)

    def read(self, ids: Sequence[int], start: int) -> float:
        """Tokens a second, for ids[start:]."""
        llama_cpp.llama_memory_seq_rm(self._memory, 0, start, -1)
        began = perf_counter()
        _decode(self._context, ids[start:])
        return (len(ids) - start) / (perf_counter() - began)

    def write(self, ids: Sequence[int], tokens: int) -> float:
        """Tokens a second, after `ids`."""
        self.read(ids, len(ids) - 1)
        began = perf_counter()
        for _ in range(tokens):
            logits = llama_cpp.llama_get_logits_ith(self._context, -1)
            _decode(self._context, [int(np.ctypeslib.as_array(logits, (self._size,)).argmax())])
        return tokens / (perf_counter() - began)


class Wrapped:
    """`Llama(logprobs=10)`, streamed: its usual way to give the ten likeliest tokens."""

    def __init__(self, path: Path, cells: int, threads: int, gpu: bool) -> None:
        self._llama = llama_cpp.Llama(
            str(path),
            n_ctx=cells,
            n_threads=threads,
            n_threads_batch=threads,
            n_gpu_layers=-1 if gpu else 0,
            flash_attn=gpu,
            logits_all=True,
            verbose=False,
        )

    def free(self) -> None:
        self._llama.close()

    def fill(self, saved: Saved) -> None:
        """Its own `eval` would work out the scores after every token, which takes far longer."""
        llama, cells = self._llama, len(saved.cached_ids)
        _fill(llama.ctx, saved)
        llama.input_ids[:cells], llama.n_tokens = saved.cached_ids, cells

    def write(self, ids: Sequence[int], tokens: int) -> float:
        chunks = self._llama.create_completion(
            list(ids), max_tokens=tokens + 1, temperature=0, logprobs=10, stream=True
        )
        times = [perf_counter() for _ in chunks][:-1]  # the last chunk only says why it ended
        if len(times) < 2:
            raise Refusal("The model ended its reply at once, so there is nothing to time.")
        return (len(times) - 1) / (times[-1] - times[0])
