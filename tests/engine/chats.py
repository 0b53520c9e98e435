"""Awkward chats, and what must hold for any of them under any template."""

import ctypes
from datetime import datetime

import jinja2
import llama_cpp
from hypothesis import strategies as st

from willviz.core.blocks import Block
from willviz.core.prompt.prompt import Prompt
from willviz.core.prompt.source import OPEN

DAY = "2024-02-29"
WORDS = ["Hi", "user", "system", " ", "\n", "\n\n", "\t", "\r\n", "你好", "🦙", "é", "<", ">", '"']
WORDS += ["1234", "'s", "\0", "\x04", "▁", "\U0010fffd", "{{ x }}", "<think>\nhm\n</think>\n\n"]
ROLES = ["user", "assistant", "user", "assistant", "system", "tool"]


def texts(*extra):
    return st.lists(st.sampled_from(WORDS + list(extra)), max_size=6).map("".join)


def chats(*extra):
    return st.lists(st.builds(Block, st.sampled_from(ROLES), texts(*extra)), max_size=8)


def chat(*lines):
    """Blocks from lines such as "user:Hi"."""
    return [Block(*line.split(":", 1)) for line in lines]


def tokenize_blocks(template, blocks, thinking=False):
    """The prompt, once it is seen to hold every block once and to add up."""
    prompt = Prompt(template.tokenize_blocks(list(enumerate(blocks)), DAY, thinking))
    sources = [source for source, _ in prompt.stack]
    assert sources[-1] == OPEN
    assert sorted(s for s in sources if isinstance(s, int)) == list(range(len(blocks)))
    for _, part in prompt.stack:
        assert min(part.head, part.content, part.tail) >= 0
        assert len(part.pieces) == part.tokens
    return prompt


def plain_jinja(source, blocks, vocabulary, thinking=False):
    """The template as transformers sets Jinja up, with none of willviz in between."""

    def fail(message):
        raise jinja2.TemplateError(message)

    environment = jinja2.Environment(
        trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
    )
    return environment.from_string(source).render(
        messages=[{"role": block.role, "content": block.text} for block in blocks],
        add_generation_prompt=True,
        enable_thinking=thinking,
        bos_token=vocabulary.bos,
        eos_token=vocabulary.eos,
        raise_exception=fail,
        strftime_now=datetime.fromisoformat(DAY).strftime,
    )


def llama_ids(vocabulary, text):
    """llama.cpp's own tokenization of a whole text, control tokens and all."""
    data = text.encode()
    ids = (ctypes.c_int32 * (2 * len(data) + 8))()
    made = llama_cpp.llama_tokenize(vocabulary._vocab, data, len(data), ids, len(ids), False, True)
    return tuple(ids[:made])
