"""Compares llama.cpp's attention with transformers': python -m tests.evaluation.attention PYTHON

PYTHON is an interpreter that has torch and transformers, which willviz itself never needs.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from willviz.core.blocks import Block
from willviz.core.prompt.prompt import Prompt
from willviz.engine.llama.model import load
from willviz.engine.llama.quantize import quantize
from willviz.storage.models import install
from willviz.why.investigate import investigate
from willviz.why.probes import Attend

CHAT = [
    "The door code is 4821.",
    "Got it.",
    "Why does it rain?",
    "Vapour cools.",
    "What is the code?",
]
THEIRS = """
import json, sys, numpy, torch, transformers
model = transformers.AutoModelForCausalLM.from_pretrained(
    "HuggingFaceTB/SmolLM2-135M-Instruct", attn_implementation="eager", dtype=torch.float32
)
layers = model(torch.tensor([json.loads(sys.argv[1])]), output_attentions=True).attentions
numpy.save(sys.argv[2], torch.stack([layer[0, :, -1] for layer in layers]).detach().numpy())
"""


def main():
    blocks = [(at, Block(("user", "assistant")[at % 2], text)) for at, text in enumerate(CHAT)]
    with load(install.get("smollm2-135m", quantize, lambda progress: None), 256) as engine:
        ids = (
            *Prompt(engine.template.tokenize_blocks(blocks)).ids,
            *engine.vocabulary.encode("It is "),
        )
        [attention] = investigate(engine.probe_engine(), Attend(ids))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "weights.npy")
        subprocess.run([sys.argv[1], "-c", THEIRS, json.dumps(ids), path], check=True)
        theirs = np.load(path)
    ours = attention.weights
    differences = np.abs(ours - theirs)
    agree = np.count_nonzero(ours.argmax(axis=2) == theirs.argmax(axis=2))
    print(f"Layers, heads, tokens: {ours.shape}")
    print(f"Rows sum to 1 within {np.abs(ours.sum(axis=2) - 1).max():.1e}")
    print(f"Differences: mean {differences.mean():.5f}, largest {differences.max():.3f}")
    print(f"The same token leads in {agree} of {ours.shape[0] * ours.shape[1]} heads")


if __name__ == "__main__":
    main()
