"""A GGUF model's vocabulary. This is where llama.cpp turns text into token ids."""

import ctypes
from typing import Any

import llama_cpp

from willviz.engine.vocabulary import Control


class LlamaVocabulary:
    """Safe to use from a second thread while the model computes."""

    def __init__(self, model: Any) -> None:
        self._vocab: Any = llama_cpp.llama_model_get_vocab(model)
        self._pieces: dict[int, bytes] = {}
        self.size: int = llama_cpp.llama_vocab_n_tokens(self._vocab)
        self.controls: dict[str, Control] = {}
        special = llama_cpp.LLAMA_TOKEN_ATTR_CONTROL | llama_cpp.LLAMA_TOKEN_ATTR_UNKNOWN
        for token in range(self.size):
            attr = llama_cpp.llama_vocab_get_attr(self._vocab, token)
            if attr & special and (text := self._spelling(token)):
                self.controls[text] = Control(
                    token,
                    bool(attr & llama_cpp.LLAMA_TOKEN_ATTR_LSTRIP),
                    bool(attr & llama_cpp.LLAMA_TOKEN_ATTR_RSTRIP),
                )
        bos = llama_cpp.llama_vocab_bos(self._vocab)
        self.bos = self._spelling(bos)
        self.eos = self._spelling(llama_cpp.llama_vocab_eos(self._vocab))
        self.wants_bos = bool(self.bos and llama_cpp.llama_vocab_get_add_bos(self._vocab))
        if self.wants_bos:  # some files don't mark it as a control token
            self.controls.setdefault(self.bos, Control(bos))

    def _spelling(self, token: int) -> str:
        if not 0 <= token < self.size:
            return ""
        return str(llama_cpp.llama_vocab_get_text(self._vocab, token), "utf-8", "replace")

    def encode(self, text: str) -> list[int]:
        data = text.encode()
        room = len(data) + 8
        while True:
            ids = (llama_cpp.llama_token * room)()
            made = llama_cpp.llama_tokenize(self._vocab, data, len(data), ids, room, False, False)
            if made >= 0:
                return ids[:made]
            room = -made

    def piece(self, token: int) -> bytes:
        room = 64
        while token not in self._pieces:
            buffer = ctypes.create_string_buffer(room)
            made = llama_cpp.llama_token_to_piece(self._vocab, token, buffer, room, 0, True)
            if made >= 0:
                self._pieces[token] = buffer.raw[:made]
            room = -made
        return self._pieces[token]

    def ends_reply(self, token: int) -> bool:
        return bool(llama_cpp.llama_vocab_is_eog(self._vocab, token))
