"""Recognises the GGUFs that Ollama publishes in forms of its own, which llama.cpp can't load.

Ollama translates them as it loads them. Its llama/compat folder says how they differ.
"""

import re

from willviz.core.language import tr

HEADER_BYTES = 32 * 2**20  # the tensors' names follow the vocabulary, which can take half of this

_ARCHITECTURE = re.compile(rb"general\.architecture\x08\0\0\0.\0{7}([a-z0-9_-]+)", re.DOTALL)
_OWN_NAMES = {"gptoss", "deepseekocr", "glmocr", "glm4moelite", "qwen25vl", "nemotron_h_omni"}
_WITH_OWN_LAYOUT = {
    *("gemma3", "gemma4", "llama4", "mistral3", "lfm2"),
    *("qwen35", "qwen35moe", "qwen3vl", "qwen3vlmoe"),
}


def family(start: bytes) -> str:
    """The architecture that a file's start names, if Ollama has a form of its own for it."""
    name = match[1].decode() if (match := _ARCHITECTURE.search(start)) else ""
    return name if name in _OWN_NAMES | _WITH_OWN_LAYOUT else ""


def problem(header: bytes) -> str:
    """Why llama.cpp can't load this file, or "" if no reason is known."""

    def has(name: bytes) -> bool:
        return b"\0" * 7 + name in header  # a name follows the high bytes of its length

    if (name := family(header)) in _OWN_NAMES:
        cause = tr("it calls its architecture {name}, which llama.cpp doesn't know", name=name)
    elif name and (has(b"v.blk.0.") or has(b"a.blk.0.")):
        cause = tr(
            "it keeps {name}'s vision or audio weights in one file with the text model", name=name
        )
    elif (
        (name == "lfm2" and not has(b"token_embd_norm.weight"))
        or (name == "gemma3" and not has(b"gemma3.attention.layer_norm_rms_epsilon"))
        or (name and has(f"{name}.ssm.v_head_reordered".encode()))
    ):
        cause = tr("it lays out {name} in a way of its own", name=name)
    else:
        return ""
    return tr(
        "Only Ollama can load this file: {reason}. Get a GGUF of it from Hugging Face.",
        reason=cause,
    )
