"""Tiny vocabularies of both common kinds, as real GGUFs that hold nothing else."""

from contextlib import contextmanager

import gguf
import llama_cpp
from gguf import TokenType
from gguf.vocab import bytes_to_unicode

from willviz.engine.llama import native
from willviz.engine.llama.vocabulary import LlamaVocabulary

CONTROLS = ["<s>", "<|im_start|>", "<|im_end|>", "[ASK]", "[/ASK]"]
CONTROLS += ["<|start|>", "<|channel|>", "<|message|>", "<|end|>"]
TAGS = ["<think>", "</think>", "<|channel>", "<channel|>"]  # whole tokens that a user can type
# Some of these join a marker's last character to a content's first.
MERGES = [("\n", "\n"), ("H", "i"), (" ", "Hi"), ("e", "r"), ("u", "s"), ("us", "er"), (" ", " ")]


def make(path, kind, bos=False, bos_type=TokenType.CONTROL):
    """`kind` is "gpt2", for byte pairs, or "llama", for SentencePiece, which adds a space."""
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_tokenizer_model(kind)
    words = ["".join(pair) for pair in MERGES]
    if kind == "gpt2":
        spelling = bytes_to_unicode()
        types = dict.fromkeys(spelling.values(), TokenType.NORMAL)
        types |= {word.translate(spelling): TokenType.NORMAL for word in words}
        writer.add_tokenizer_pre("qwen2")
        writer.add_token_merges([" ".join(s.translate(spelling) for s in pair) for pair in MERGES])
    else:
        types = {"<unk>": TokenType.UNKNOWN} | {f"<0x{n:02X}>": TokenType.BYTE for n in range(256)}
        types |= {word.replace(" ", "▁"): TokenType.NORMAL for word in [*" Hiuser", *words]}
    types |= dict.fromkeys(CONTROLS, TokenType.CONTROL) | {"<s>": bos_type}
    types |= dict.fromkeys(TAGS, TokenType.USER_DEFINED)
    tokens = list(types)
    writer.add_token_list(tokens)
    writer.add_token_types(list(types.values()))
    writer.add_bos_token_id(tokens.index("<s>"))
    writer.add_eos_token_id(tokens.index("<|im_end|>"))
    writer.add_add_bos_token(bos)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.close()
    return path


@contextmanager
def opened(path):
    model = native.open_model(path, vocab_only=True)
    try:
        yield LlamaVocabulary(model)
    finally:
        llama_cpp.llama_model_free(model)
