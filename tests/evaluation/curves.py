"""Checks the cuts that are chosen for a recall curve against the whole curve.

Run: python -m tests.evaluation.curves development|held_out [FILE]. Measuring takes most of an
hour, so FILE, if given, keeps the curves for the next run.
"""

import json
import random
import sys
from itertools import pairwise
from pathlib import Path
from statistics import median

from willviz.core.blocks import Block
from willviz.core.prompt.fitter import PromptFitter
from willviz.core.settings import DEFAULT_BUDGET, SYSTEM_PROMPT, Settings
from willviz.engine.llama.model import load
from willviz.storage import filler
from willviz.storage.models import catalog
from willviz.why.curve_plan import deciding_cuts
from willviz.why.facts import mentions
from willviz.why.scores import score
from willviz.why.spans import spans_of

TURNS = 16
STEP = 0.1
SETTINGS = Settings(system=SYSTEM_PROMPT, date="2026-01-01")
# Model-written: what the fact is, and its value.
FACTS = {
    "development": [
        ("locker code", "6183"),
        ("dog's name", "Biscuit"),
        ("home town", "Tromsø"),
        ("favourite fruit", "mango"),
        ("flight number", "KL592"),
        ("teacher's name", "Okafor"),
        ("car's colour", "green"),
        ("desk number", "47"),
    ],
    "held_out": [
        ("room number", "318"),
        ("cat's name", "Pepper"),
        ("sister's name", "Ingrid"),
        ("favourite sport", "tennis"),
        ("password hint", "lighthouse"),
        ("birth month", "October"),
        ("bus route", "72"),
        ("doctor's name", "Haddad"),
        ("favourite soup", "minestrone"),
        ("street", "Alder"),
        ("bike's brand", "Gazelle"),
        ("shoe size", "41"),
        ("favourite bird", "heron"),
        ("boss's name", "Tanaka"),
        ("order number", "90457"),
        ("holiday island", "Crete"),
        ("instrument", "oboe"),
        ("team's name", "Otters"),
        ("blood type", "AB"),
        ("favourite tea", "rooibos"),
    ],
}


def curve(engine, about, fact):
    """The fact is in any turn of the older half, and one time in four it is said again later."""
    dice = random.Random(about)
    turns = dice.sample(filler.exchanges(), TURNS)
    told = Block("user", f"My {about} is {fact}."), Block("assistant", "Got it.")
    turns[dice.randrange(TURNS // 2)] = told
    if dice.random() < 1 / 4:
        turns[dice.randrange(TURNS // 2, TURNS)] = told
    history = [*(block for turn in turns for block in turn), Block("user", f"What is my {about}?")]
    fitter = PromptFitter(history, SETTINGS, engine.template.tokenize_blocks)
    prompts = [span.prompt for span in spans_of(fitter, DEFAULT_BUDGET)]
    return {
        "p": [score(engine, prompt, f"Your {about} is", fact).p for prompt in prompts],
        "copies": [sum(bool(mentions(p.block.text, fact)) for _, p in e.stack) for e in prompts],
        "tokens": [prompt.tokens for prompt in prompts],
    }


def measured(whole):
    known = [None] * len(whole["p"])
    while owed := [at for at in deciding_cuts(known, whole["copies"]) if known[at] is None]:
        known[owed[0]] = whole["p"][owed[0]]
    return known


def main(half, keep=None):
    curves = json.loads(Path(keep).read_text()) if keep and Path(keep).exists() else {}
    with load(catalog.locate("smollm2-360m"), DEFAULT_BUDGET) as engine:
        for about, fact in FACTS[half]:
            curves[about] = curves.get(about) or curve(engine, about, fact)
            if keep:
                Path(keep).write_text(json.dumps(curves))
    shares, found = [], 0
    for about, _ in FACTS[half]:
        whole, known = curves[about], measured(curves[about])
        steps = [at for at, (a, b) in enumerate(pairwise(whole["p"])) if abs(a - b) > STEP]
        missed = [at for at in steps if None in known[at : at + 2]]
        read = sum(size for size, p in zip(whole["tokens"], known, strict=True) if p is not None)
        shares.append(read / sum(whole["tokens"]))
        found += not missed
        print(f"{about}: {len(missed)} of {len(steps)} steps missed, {shares[-1]:.2f} read")
    print(f"No step missed in {found} of {len(shares)}. Median share read: {median(shares):.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
