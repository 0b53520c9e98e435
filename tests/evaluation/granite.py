"""Compares Granite 4.0 350M's token ids and probabilities with those of transformers.

Run: python -m tests.evaluation.granite. It downloads the model, so CI leaves it out.
"""

import json
import sys
from dataclasses import replace
from pathlib import Path

from willviz.chat.turn import dry_run
from willviz.core.conversation.chat import split_system
from willviz.core.request import TurnRequest
from willviz.engine.llama.model import load
from willviz.engine.llama.quantize import quantize
from willviz.server.config import ServerConfig
from willviz.server.protocols.chat import Completion
from willviz.storage.models import install

TOLERANCE = 0.1  # eight-bit rounding reaches 0.067, where 16 bits stay within 0.001


def main():
    reference = Path(__file__).with_name("granite_reference.json")
    path, failed = install.get("granite-4.0-350m", quantize, lambda progress: None), False
    with load(path, 2048) as engine:
        for name, case in json.loads(reference.read_text("utf-8"))["cases"].items():
            request = Completion(case, ServerConfig(), "").request
            settings = replace(request.settings, max_tokens=1, cache="discard")
            call = dry_run(engine, TurnRequest(split_system(request.blocks)[1], settings))
            same = list(call.prompt.ids) == case["token_ids"]
            ours = {str(choice.id): choice.p for choice in call.steps[0].top}
            error = max(abs(ours.get(id, 0) - p) for id, p in case["next_token"].items())
            print(f"{name}: ids {'match' if same else 'DIFFER'}, probabilities within {error:.3f}")
            failed = failed or not same or error > TOLERANCE
    sys.exit(failed)


if __name__ == "__main__":
    main()
