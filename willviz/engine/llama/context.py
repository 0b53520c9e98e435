"""A llama.cpp context: one KV cache, and the list of the token ids in it."""

import ctypes
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import llama_cpp
import numpy as np

from willviz.core.errors import Refusal
from willviz.core.language import tr
from willviz.core.model import KeyType
from willviz.engine.interface import MOST_SCORED, Interrupted, Saved
from willviz.engine.llama import native
from willviz.engine.sampling import Logits

_BATCH = 512
_ABORTED = 2
_NEVER = llama_cpp.ggml_abort_callback()
_SEQUENCE = llama_cpp.llama_seq_id(0)


class ContextOptions(NamedTuple):
    """A saved cache fits only a context with the same keys and the same kind of attention."""

    cells: int
    threads: int
    key_type: KeyType = "F16"
    flash: bool = False  # flash attention, which shows no attention weights


def open_context(model: Any, options: ContextOptions, on_tensor: Any = None) -> Any:
    params = llama_cpp.llama_context_default_params()
    params.n_ctx = cells = options.cells
    params.n_batch = params.n_ubatch = _BATCH
    params.n_outputs_max = MOST_SCORED
    params.n_threads = params.n_threads_batch = options.threads
    params.swa_full = True  # keeps every cell, so that any prefix can be reused
    params.type_k = getattr(llama_cpp, f"GGML_TYPE_{options.key_type}")
    on, off = llama_cpp.LLAMA_FLASH_ATTN_TYPE_ENABLED, llama_cpp.LLAMA_FLASH_ATTN_TYPE_DISABLED
    params.flash_attn_type = on if options.flash else off
    if on_tensor:
        params.cb_eval = on_tensor
    context = llama_cpp.llama_init_from_model(model, params)
    if not context:
        raise Refusal(
            tr(
                "A cache of {cells:,} tokens can't be made: {reason}.",
                cells=cells,
                reason=native.first_error(),
            )
        )
    return context


def load_state(context: Any, saved: Saved) -> bool:
    """Copies saved cells into an empty context. False if llama.cpp finds that they don't fit."""
    data = np.frombuffer(saved.data, np.uint8).ctypes.data_as(ctypes.POINTER(ctypes.c_uint8))
    return bool(llama_cpp.llama_state_seq_set_data(context, data, len(saved.data), _SEQUENCE))


class Context:
    """Owns the llama.cpp context that it is given, until `free`."""

    def __init__(self, context: Any, cells: int, vocabulary_size: int) -> None:
        self._context, self.context, self._size = context, cells, vocabulary_size
        self._batch: Any = llama_cpp.llama_batch_ext_init(context)
        self._memory: Any = llama_cpp.llama_get_memory(context)
        # llama.cpp can't list its cells, so this ledger is checked against its last position.
        self.cached_ids: list[int] = []
        self.unshifted = 0
        self.interrupt: Callable[[], bool] = lambda: False
        self._on_node = llama_cpp.ggml_abort_callback(lambda _: self.interrupt())
        model = llama_cpp.llama_get_model(context)
        # A recurrent state that is left half updated can't be put back.
        self._abortable = not (
            llama_cpp.llama_model_is_recurrent(model) or llama_cpp.llama_model_is_hybrid(model)
        )
        self._can_remove = False
        self._settled = True  # llama.cpp turns moved keys to their new places at the next read

    def free(self) -> None:
        llama_cpp.llama_batch_ext_free(self._batch)
        llama_cpp.llama_free(self._context)

    @property
    def cells(self) -> int:
        """How many cells llama.cpp itself says that it holds."""
        return int(llama_cpp.llama_memory_seq_pos_max(self._memory, 0)) + 1

    @property
    def cache_bytes(self) -> int:
        return int(llama_cpp.llama_state_seq_get_size(self._context, _SEQUENCE))

    def keep(self, cells: int) -> None:
        if cells >= len(self.cached_ids):
            return
        # A recurrent state can't be wound back to the middle.
        if cells and llama_cpp.llama_memory_seq_rm(self._memory, 0, cells, -1):
            del self.cached_ids[cells:]
            self.unshifted = min(self.unshifted, cells)
        else:
            self._clear()
        self._check_ledger()

    def remove_cells(self, start: int, stop: int) -> bool:
        # A shift that the model doesn't support aborts the process.
        if not (self._can_remove and llama_cpp.llama_memory_can_shift(self._memory)):
            return False
        if start < stop:
            if not llama_cpp.llama_memory_seq_rm(self._memory, 0, start, stop):
                return False
            llama_cpp.llama_memory_seq_add(self._memory, 0, stop, -1, start - stop)
            del self.cached_ids[start:stop]
            self.unshifted, self._settled = min(self.unshifted, start), False
            self._check_ledger()
        return True

    def read(self, ids: Sequence[int]) -> Logits:
        self._require_room(len(ids))
        for start in range(0, len(ids), _BATCH):
            self._decode(ids[start : start + _BATCH])
        return self._logits(-1)

    def read_each(self, ids: Sequence[int]) -> Sequence[Logits]:
        self._require_room(len(ids))
        self._decode(ids, outputs=len(ids))
        return [self._logits(index) for index in range(len(ids))]

    def save(self) -> Saved:
        data = bytearray(self.cache_bytes)
        buffer = (ctypes.c_uint8 * len(data)).from_buffer(data)
        llama_cpp.llama_state_seq_get_data(self._context, buffer, len(data), _SEQUENCE)
        return Saved(tuple(self.cached_ids), self.unshifted, data, self._settled)

    def restore(self, saved: Saved) -> bool:
        self._clear()
        fits = len(saved.cached_ids) <= self.context and load_state(self._context, saved)
        if not fits or self.cells != len(saved.cached_ids):
            self._clear()
            native.first_error()  # so that a later refusal doesn't quote it
            return False
        self.cached_ids, self.unshifted = list(saved.cached_ids), saved.unshifted
        if not saved.settled:
            self.keep(saved.unshifted)
        return True

    def _require_room(self, tokens: int) -> None:
        if len(self.cached_ids) + tokens > self.context:
            raise Refusal(tr("The cache is full: it holds {tokens:,} tokens.", tokens=self.context))

    def _logits(self, index: int) -> Logits:
        logits = llama_cpp.llama_get_logits_ith(self._context, index)
        return np.ctypeslib.as_array(logits, (self._size,))

    def _clear(self) -> None:
        llama_cpp.llama_memory_clear(self._memory, False)
        self.cached_ids.clear()
        self.unshifted, self._settled = 0, True

    def _decode(self, ids: Sequence[int], outputs: int = 1) -> None:
        llama_cpp.llama_batch_ext_clear(self._batch)
        for position, token in enumerate(ids, len(self.cached_ids)):
            index = llama_cpp.llama_batch_ext_add_token(self._batch, 0, token)
            if index < 0:
                raise Refusal(tr("Token {token} isn't in this model's vocabulary.", token=token))
            llama_cpp.llama_batch_ext_set_pos(
                self._batch, index, ctypes.byref(ctypes.c_int32(position))
            )
        for index in range(len(ids) - outputs, len(ids)):
            llama_cpp.llama_batch_ext_set_output_logits(self._batch, index, True)
        # Asking after every step of the graph would slow a single token, which is soon over.
        # Nor may the turning of moved keys be left half done.
        asking = self._on_node if self._abortable and self._settled and len(ids) > 1 else _NEVER
        llama_cpp.llama_set_abort_callback(self._context, asking, ctypes.c_void_p(0))
        kind = llama_cpp.LLAMA_PROCESS_TYPE_DECODE
        failure = llama_cpp.llama_process(self._context, kind, self._batch)
        if failure == _ABORTED:
            llama_cpp.llama_memory_seq_rm(self._memory, 0, len(self.cached_ids), -1)
            native.first_error()
            self._check_ledger()
            raise Interrupted
        if failure:
            self._clear()
            raise Refusal(
                tr("The model failed while computing: {reason}.", reason=native.first_error())
            )
        if self.unshifted == len(self.cached_ids):
            self.unshifted += len(ids)
        self.cached_ids += ids
        self._settled = True
        self._check_ledger()

    def _check_ledger(self) -> None:
        if self.cells != len(self.cached_ids):
            raise RuntimeError(f"llama.cpp holds {self.cells} cells, not {len(self.cached_ids)}")
