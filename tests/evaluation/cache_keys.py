"""Compares F16 and Q8_0 keys: python -m tests.evaluation.cache_keys MODEL [PYTHON]

With PYTHON, an interpreter that has torch and transformers, it measures the error of each.
Without, it measures their speed.
"""

import json
import subprocess
import sys
from statistics import mean, median

import numpy as np

from tests.engine.test_real_model import CASES
from willviz.bench.baselines import Bare
from willviz.core.blocks import Block
from willviz.core.prompt.prompt import Prompt
from willviz.engine.llama.context import Context, open_context
from willviz.engine.llama.model import load
from willviz.storage import filler
from willviz.storage.models import catalog
from willviz.why.scores import reach

KEYS = ("F16", "Q8_0")
THEIRS = """
import json, sys, torch, transformers
model = transformers.AutoModelForCausalLM.from_pretrained(sys.argv[1], dtype=torch.float32)
torch.set_grad_enabled(False)
last = [model(torch.tensor([ids]), logits_to_keep=1).logits[0, -1] for ids in json.load(sys.stdin)]
print(json.dumps([[part.tolist() for part in each.softmax(0).topk(5)] for each in last]))
"""


def long_chat(engine, turns, question):
    told = [Block("user", "I'm Noor, and the door code is 5186."), Block("assistant", "Noted.")]
    between = [block for pair in filler.exchanges()[:turns] for block in pair]
    blocks = list(enumerate([*told, *between, Block("user", question)]))
    return Prompt(engine.template.tokenize_blocks(blocks, ""))


def probabilities(logits):
    weights = np.exp(logits - logits.max())
    return weights / weights.sum()


def errors(engine, name, python):
    questions = ("What is the door code?", "What's my name?", "Name a fruit.")
    long = [long_chat(engine, turns, each) for turns in (12, 28) for each in questions]
    prompts = [*(case["token_ids"] for case in CASES.values()), *(each.ids for each in long)]
    command = [python, "-c", THEIRS, catalog.find(name).source]
    right = json.loads(subprocess.check_output(command, input=json.dumps(prompts).encode()))
    print(f"The long prompts have {long[0].tokens} and {long[-1].tokens} tokens.")
    shifted = []
    for keys in KEYS:
        context = open_context(engine.model, engine.options._replace(key_type=keys))
        cache, found = Context(context, engine.context, engine.vocabulary.size), []
        for ids, (expected, likeliest) in zip(prompts, right, strict=True):
            cache.keep(0 if len(ids) < 256 else len(ids))
            found.append(abs(probabilities(reach(cache, ids))[likeliest] - expected).max())
        for kind, each in ("short", found[: len(CASES)]), ("long", found[len(CASES) :]):
            print(
                f"{keys}, {kind}: largest error {max(each):.3f}, mean {mean(map(float, each)):.3f}"
            )
        last, cache._can_remove = long[-1], True
        cache.keep(len(last.known_ids))
        assert cache.remove_cells(last.starts[0], last.starts[2])
        shifted.append(probabilities(cache.read(last.ids[len(last.known_ids) :])))
        cache.free()
    print(f"After a shift they differ by {abs(shifted[0] - shifted[1]).max():.3f}")


def speeds(engine):
    ids = long_chat(engine, 28, "Hello.").ids
    loops = {keys: Bare(engine.model, engine.options._replace(key_type=keys)) for keys in KEYS}
    for loop in loops.values():
        loop.read(ids, 0)
    rounds = [
        {keys: (loops[keys].read(ids, len(ids) - 64), loops[keys].write(ids, 8)) for keys in order}
        for order in (KEYS, KEYS[::-1]) * 4
    ]
    for index, kind in enumerate(("Reading", "Writing")):
        ratio = median(each["Q8_0"][index] / each["F16"][index] for each in rounds)
        print(f"{kind} at {len(ids)} tokens on {engine.info.backend}, Q8_0 over F16: {ratio:.2f}")


if __name__ == "__main__":
    with load(catalog.locate(sys.argv[1]), 2048) as loaded:
        errors(loaded, *sys.argv[1:]) if sys.argv[2:] else speeds(loaded)
