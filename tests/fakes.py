"""A tiny engine for fast tests: the real template and sampling, over a rule for a model."""

import os
import re
import time
from contextlib import nullcontext
from copy import copy
from dataclasses import replace
from pathlib import Path

import numpy as np

from willviz.core.blocks import Block
from willviz.core.errors import Refusal
from willviz.core.model import CacheShape, ModelInfo
from willviz.engine.interface import MOST_SCORED, Interrupted, Saved
from willviz.engine.template.chat_template import CHATML, Template
from willviz.engine.vocabulary import Control
from willviz.storage.models import catalog

START, END = 256, 257
# Each byte is a token here, so the usual system prompt would take much of a small budget.
SHORT_SYSTEM = Block("system", "You are a helpful assistant. Answer briefly.")
TEMPLATE = (
    "{% if not messages or messages[0].role != 'system' %}"
    "{{ '<|im_start|>system\nBe kind.<|im_end|>\n' }}{% endif %}" + CHATML
)


class ByteVocabulary:
    """One token a byte, and ChatML's two control tokens."""

    bos, eos, size = "<|im_start|>", "<|im_end|>", 258
    wants_bos = False

    def __init__(self):
        self.controls = {self.bos: Control(START), self.eos: Control(END)}

    def encode(self, text):
        return list(text.encode())

    def piece(self, token):
        return {START: b"<|im_start|>", END: b"<|im_end|>"}.get(token) or bytes([token])

    def ends_reply(self, token):
        return token == END


class FakeEngine:
    """Says a name only if the name is in its cache. Repeats what follows "Say "."""

    file = Path(__file__)  # its rules stand for weights

    def __init__(self, context=2048, name="Fake", template=None, backend="CPU"):
        self.vocabulary = ByteVocabulary()
        self.template = Template(template or TEMPLATE, self.vocabulary)
        self.context, self.cached_ids = min(context, 8192), []
        self.info = ModelInfo(name, "Q8_0", name, backend, 8192, CacheShape(2, 3, 8))
        self._moved_from, self._probe_engine, self.interrupt = None, None, lambda: False

    @property
    def unshifted(self):
        return len(self.cached_ids) if self._moved_from is None else self._moved_from

    @property
    def cache_bytes(self):
        return len(self.cached_ids) * self.info.shape.bytes_per_token

    def keep(self, cells):
        del self.cached_ids[cells:]
        if cells <= self.unshifted:
            self._moved_from = None

    def remove_cells(self, start, stop):
        if self.info.shape and start < stop:
            self._moved_from = min(self.unshifted, start)
            del self.cached_ids[start:stop]
        return self.info.shape is not None

    def save(self):
        return Saved(tuple(self.cached_ids), self.unshifted, b"")

    def restore(self, saved):
        self.cached_ids = list(saved.cached_ids)
        self._moved_from = saved.unshifted if saved.unshifted < len(saved.cached_ids) else None
        return True

    def probe_engine(self):
        if self._probe_engine is None:
            self._probe_engine = probe_engine = copy(self)
            probe_engine.cached_ids, probe_engine._moved_from = [], None
        return self._probe_engine

    def attend(self, token):
        """Every head favours the first cell; head 2 of layer 1 favours each capital P too."""
        self.read([token])
        weights = np.ones((2, 3, len(self.cached_ids)), np.float32)
        weights[:, :, 0] = len(self.cached_ids)
        weights[1, 2, np.array(self.cached_ids) == ord("P")] = 4 * len(self.cached_ids)
        return weights / weights.sum(axis=2, keepdims=True)

    def read_each(self, ids):
        assert 0 < len(ids) <= MOST_SCORED
        cells = len(self.cached_ids)
        try:
            return [self.read([token]) for token in ids]
        except Interrupted:
            self.keep(cells)
            raise

    def read(self, ids):
        if self.interrupt():
            raise Interrupted
        self.cached_ids += ids
        assert len(self.cached_ids) <= self.context
        seen = b"".join(map(self.vocabulary.piece, self.cached_ids))
        before, _, written = seen.rpartition(b"<|im_start|>assistant\n")
        question = before.rpartition(b"<|im_start|>user\n")[2].removesuffix(b"<|im_end|>\n")
        if b"slowly" in question and written:
            time.sleep(0.02)
        reply = self._reply(before, question)
        logits = np.linspace(0, -6, self.vocabulary.size, dtype=np.float32)[::-1].copy()
        logits[128:] = -20
        logits[reply[len(written)] if len(written) < len(reply) else END] = 4 + len(written) % 3
        return logits

    @staticmethod
    def _reply(before, question):
        if b"<|im_start|>tool\n" in question:
            return b"Tool: " + question.rpartition(b"<|im_start|>tool\n")[2]
        if b"Summarize this" in question:
            name = re.search(rb"My name is \w+", question)
            return name[0] if name else b"Small talk."
        if question.startswith(b"Say "):
            return question[4:]
        if b"slowly" in question:
            return b"word " * 100
        if b"my name" in question:
            name = re.search(rb"My name is (\w+)", before)
            return b"You are " + name[1] + b"." if name else b"No idea."
        return b"OK."


class DistractedEngine(FakeEngine):
    """Says a name only if it is in the question. Once begun, it finds one anywhere, just."""

    def read(self, ids):
        logits, seen = super().read(ids), b"".join(map(self.vocabulary.piece, self.cached_ids))
        before, _, written = seen.rpartition(b"<|im_start|>assistant\n")
        if name := re.search(rb"My name is (\w+)", before):
            told = b"You are " + name[1]
            if written and told[:-1].startswith(written):
                logits[told[len(written)]] = max(logits[told[len(written)]], 3)
        return logits

    @staticmethod
    def _reply(before, question):
        return FakeEngine._reply(question, question)


class HybridEngine(FakeEngine):
    """Its cache can only grow, or be emptied."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.info = replace(self.info, shape=None)

    def keep(self, cells):
        super().keep(cells if cells >= len(self.cached_ids) else 0)


def open_fake(setup):
    """The model's name chooses how loading goes."""
    if setup.model == "crashes" or (setup.model == "bad-gpu" and setup.gpu):
        os._exit(6)
    if setup.model == "refuses":
        raise Refusal("broken.gguf is not a GGUF model file.")
    if catalog.find(setup.model) or Path(setup.model).suffix:
        catalog.locate(setup.model)
    backend = "Metal" if setup.model == "gpu" and setup.gpu else "CPU"
    kind = HybridEngine if setup.model == "hybrid" else FakeEngine
    return nullcontext(kind(setup.context, setup.model, setup.template, backend))
