"""Checks llama.cpp's public templates and vocabularies, which aren't part of this project.

python -m tests.evaluation.public_templates MODELS

MODELS is the `models` folder of llama.cpp's source.
"""

import os
import sys
from pathlib import Path

import pytest

if __name__ == "__main__":
    (os.environ["WILLVIZ_LLAMA_MODELS"],) = sys.argv[1:]
    sys.exit(pytest.main([__file__, "-q"]))

from tests.engine.chats import chat, tokenize_blocks
from tests.engine.template_checks import TemplateChecks, checked_ids
from tests.engine.vocabularies import opened
from willviz.core.reasoning import MARKUPS
from willviz.engine.template.chat_template import Template

FOLDER = Path(os.environ["WILLVIZ_LLAMA_MODELS"])
# Each template, with the nearest vocabulary that llama.cpp publishes.
TEMPLATES = {
    "HuggingFaceTB-SmolLM3-3B": "qwen2",
    "Qwen-Qwen2.5-7B-Instruct": "qwen2",
    "Qwen-Qwen3-0.6B": "qwen2",
    "Qwen3.5-4B": "qwen35",
    "deepseek-ai-DeepSeek-R1-Distill-Llama-8B": "llama-bpe",
    "deepseek-ai-DeepSeek-R1-Distill-Qwen-32B": "qwen2",
    "google-gemma-2-2b-it": "gemma-4",
    "google-gemma-4-31B-it": "gemma-4",
    "ibm-granite-granite-3.3-2B-Instruct": "starcoder",
    "ibm-granite-granite-4.0": "starcoder",
    "meta-llama-Llama-3.2-3B-Instruct": "llama-bpe",
    "microsoft-Phi-3.5-mini-instruct": "phi-3",
    "mistralai-Ministral-3-14B-Reasoning-2512": "llama-spm",
    "mistralai-Mistral-Nemo-Instruct-2407": "llama-spm",
    "openai-gpt-oss-120b": "gpt-2",
}


def read(name):
    return (FOLDER / "templates" / f"{name}.jinja").read_text("utf-8")


@pytest.fixture(scope="module", params=TEMPLATES)
def case(request):
    with opened(FOLDER / f"ggml-vocab-{TEMPLATES[request.param]}.gguf") as vocabulary:
        yield Template(read(request.param), vocabulary), read(request.param), vocabulary


class TestPublicTemplates(TemplateChecks):
    def test_a_long_chat_is_within_the_limits(self, case):
        blocks = chat(*["user:And then?", "assistant:More."] * 1000, "user:The end?")
        assert tokenize_blocks(case[0], blocks).parts[2000].body == "The end?"


def test_gemma_4_thinks_in_its_own_channel():
    with opened(FOLDER / "ggml-vocab-gemma-4.gguf") as vocabulary:
        assert Template(read("google-gemma-4-31B-it"), vocabulary).markup == MARKUPS[1]


# The embedding vocabularies rewrite their text, and willviz refuses their models.
@pytest.mark.parametrize(
    "cases", [p for p in sorted(FOLDER.glob("*.gguf.inp")) if "bert" not in p.name], ids=str
)
def test_tokenizer_gives_the_published_ids(cases):
    texts = cases.read_bytes().decode().split("\n__ggml_vocab_test__\n")
    texts = texts if texts[-1] else texts[:-1]
    lines = cases.with_suffix(".out").read_text().splitlines()
    with opened(cases.with_suffix("")) as vocabulary:
        for text, line in zip(texts, lines, strict=True):
            assert checked_ids(vocabulary, text) == [int(token) for token in line.split()]
