"""Runs experiments on a real model: python -m tests.evaluation.experiments shift middle"""

import argparse
import time
from dataclasses import replace

from willviz.app.services.experiment_runner import SAMPLE_BUDGET, sample_subject
from willviz.engine.llama.model import load
from willviz.engine.llama.quantize import quantize
from willviz.experiments.experiment import small_talk
from willviz.experiments.length import Length
from willviz.experiments.middle import Middle
from willviz.experiments.policies import Policies
from willviz.experiments.repeats import Repeats
from willviz.experiments.wipe import Wiping
from willviz.storage.models import install

SAMPLE = sample_subject()
_TOLD, _ASKED = SAMPLE.request.history[:2], SAMPLE.request.history[-1]
FULL = replace(SAMPLE, request=replace(SAMPLE.request, history=(*_TOLD, *small_talk(38), _ASKED)))
# The dialog's defaults, and a shift in a full window.
EXPERIMENTS = {
    "policies": Policies(SAMPLE.under(budget=SAMPLE_BUDGET)),
    "middle": Middle(),
    "short-middle": Middle(512),
    "length": Length(),
    "wiping": Wiping(SAMPLE),
    "repeats": Repeats(SAMPLE),
    "shift": Wiping(FULL),
}


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("names", nargs="+", choices=EXPERIMENTS)
    parser.add_argument("--model", default="smollm2-360m")
    options = parser.parse_args()
    path = install.get(options.model, quantize, lambda progress: None)
    for name in options.names:
        experiment, began, results = EXPERIMENTS[name], time.monotonic(), []
        with load(path, experiment.context) as engine:
            for result in experiment.run(engine, lambda _: None):
                results.append(result)
                print(result, flush=True)
        print(
            f"{name}, {time.monotonic() - began:.0f} s: {experiment.finding(results)}", flush=True
        )


if __name__ == "__main__":
    main()
