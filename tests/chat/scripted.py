"""Engines that say what a test tells them to, and a turn that is checked at every event."""

import zlib
from typing import NamedTuple

import numpy as np

from tests.fakes import END, START, ByteVocabulary, FakeEngine
from willviz.chat.turn import take_turn
from willviz.core.blocks import Block
from willviz.core.calls import Call, Ended, advance
from willviz.core.model import ModelInfo
from willviz.core.prompt.extras import ExtraInputs
from willviz.core.request import TurnRequest
from willviz.core.settings import Settings
from willviz.engine.template.chat_template import CHATML, Template
from willviz.engine.vocabulary import Control


class Words(ByteVocabulary):
    """Bytes, with some longer tokens and some more control tokens."""

    def __init__(self, words=(), controls=()):
        super().__init__()
        self.words = {word: END + 1 + index for index, word in enumerate([*words, *controls])}
        self.size = END + 1 + len(self.words)
        self.controls |= {word: Control(self.words[word]) for word in controls}
        self._plain = {word.encode(): self.words[word] for word in words}
        self._pieces = {token: word.encode() for word, token in self.words.items()}

    def encode(self, text):
        data, ids, at = text.encode(), [], 0
        while self._plain and at < len(data):
            word = next((word for word in self._plain if data.startswith(word, at)), None)
            ids.append(self._plain[word] if word else data[at])
            at += len(word) if word else 1
        return ids if self._plain else list(data)

    def piece(self, token):
        return self._pieces.get(token) or super().piece(token)


class Scripted(FakeEngine):
    """Wants to write `rule(prompt, written)` next, and to end if that is empty.

    With `noise`, every other token has random odds, and control tokens good ones.
    """

    def __init__(self, rule, template=CHATML, vocabulary=None, noise=0.0):
        super().__init__(8192)
        self.rule, self.noise = rule, noise
        self.vocabulary = vocabulary or Words()
        self.template = Template(template, self.vocabulary)
        native = self.template.native_calls is not None
        self.info = ModelInfo("Scripted", "Q8_0", "", "CPU", 8192, None, native_tools=native)

    def read(self, ids):
        self.cached_ids += ids
        seen = b"".join(map(self.vocabulary.piece, self.cached_ids))
        prompt, _, written = seen.decode(errors="replace").rpartition("<|im_start|>assistant\n")
        dice = np.random.default_rng(zlib.crc32(seen))
        logits = (dice.normal(size=self.vocabulary.size) * self.noise).astype(np.float32)
        logits[START:] += self.noise
        if (wanted := self.rule(prompt, written)) is not None:
            logits[self.template.encode(wanted[:32])[0] if wanted else END] = 50
        return logits


def rest_of(text, written):
    return text[len(written) :] if text.startswith(written) else ""


def calling(call):
    """A rule: writes the call, and then repeats the tool's result."""

    def rule(prompt, written):
        role, _, text = prompt.rpartition("<|im_start|>")[2].partition("\n")
        return rest_of(text.removesuffix("<|im_end|>\n") if role == "tool" else call, written)

    return rule


class Done(NamedTuple):
    calls: list[Call]
    results: list[Block]

    @property
    def reply(self):
        return self.calls[-1].reply


def turn(engine, history, /, *, extra_inputs=None, start="", inherited=(), forced=None, **settings):
    """Every call of a turn. A text stands for a history of one message."""
    history = [Block("user", history)] if isinstance(history, str) else history
    settings = Settings(**{"budget": engine.context} | settings)
    question = TurnRequest(
        tuple(history), settings, "send", inherited, forced, extra_inputs or ExtraInputs(), start
    )
    call, done = None, Done([], [])
    for event in take_turn(engine, question):
        call = advance(call, event)
        discarded = isinstance(event, Ended) and settings.cache == "discard"
        assert tuple(engine.cached_ids) == call.ids[: 0 if discarded else call.cache.cells]
        assert getattr(engine, "cells", len(engine.cached_ids)) == len(engine.cached_ids)
        assert len(call.ids) <= settings.budget
        if isinstance(event, Ended):
            assert len(call.steps) <= call.settings.max_tokens
            done.calls.append(call)
            done.results.extend([event.result] if event.result else [])
    return done
