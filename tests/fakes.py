"""A tiny engine for fast tests: the real template and sampling, over a rule for a model."""

import os
import re
import time
from contextlib import nullcontext
from pathlib import Path

import numpy as np

from willviz.core.errors import Refusal
from willviz.core.model import CacheShape, ModelInfo
from willviz.engine.template import CHATML, Template
from willviz.engine.vocabulary import Control
from willviz.storage.models import catalog

START, END = 256, 257
TEMPLATE = (
    "{% if not messages or messages[0].role != 'system' %}"
    "{{ '<|im_start|>system\nBe kind.<|im_end|>\n' }}{% endif %}" + CHATML
)


class ByteVocabulary:
    """One token a byte, and ChatML's two control tokens."""

    bos, eos, size = "<|im_start|>", "<|im_end|>", 258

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

    def __init__(self, context=2048, name="Fake", template=None, backend="CPU"):
        self.vocabulary = ByteVocabulary()
        self.template = Template(template or TEMPLATE, self.vocabulary)
        self.context, self.held = min(context, 8192), []
        self.info = ModelInfo(name, "Q8_0", name, backend, 8192, CacheShape(2, 3, 8))

    def keep(self, cells):
        del self.held[cells:]

    def read(self, ids):
        self.held += ids
        assert len(self.held) <= self.context
        seen = b"".join(map(self.vocabulary.piece, self.held))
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


def open_fake(setup):
    """The model's name chooses how loading goes."""
    if setup.model == "crashes" or (setup.model == "bad-gpu" and setup.gpu):
        os._exit(6)
    if setup.model == "refuses":
        raise Refusal("broken.gguf is not a GGUF model file.")
    if catalog.find(setup.model) or Path(setup.model).suffix:
        catalog.locate(setup.model)
    backend = "Metal" if setup.model == "gpu" and setup.gpu else "CPU"
    return nullcontext(FakeEngine(setup.context, setup.model, setup.template, backend))
