"""Compares a model's token ids and probabilities with those of transformers.

Run: python -m tests.evaluation.against_transformers MODEL [GGUF]. MODEL is granite-4.0-350m or
smollm3-3b. It is downloaded, so CI leaves this out. GGUF is another file of the same weights.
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

# Each model's reference, and how far its quantization may move a probability.
REFERENCES = {
    "granite-4.0-350m": ("granite_reference.json", 0.1),
    "smollm3-3b": ("smollm3_reference.json", 0.2),
}


def main(model, gguf=None):
    (file_name, tolerance), failed = REFERENCES[model], False
    reference = Path(__file__).with_name(file_name)
    path = Path(gguf) if gguf else install.get(model, quantize, lambda progress: None)
    with load(path, 2048) as engine:
        for name, case in json.loads(reference.read_text("utf-8"))["cases"].items():
            request = Completion(case, ServerConfig(), "").request
            settings = replace(request.settings, max_tokens=1, cache="discard")
            settings = replace(settings, think=case.get("think", False), date=case.get("date", ""))
            call = dry_run(engine, TurnRequest(split_system(request.blocks)[1], settings))
            same = list(call.prompt.ids) == case["token_ids"]
            ours = {str(choice.id): choice.p for choice in call.steps[0].top}
            error = max(abs(ours.get(id, 0) - p) for id, p in case["next_token"].items())
            print(f"{name}: ids {'match' if same else 'DIFFER'}, probabilities within {error:.3f}")
            failed = failed or not same or error > tolerance
    sys.exit(failed)


if __name__ == "__main__":
    main(*sys.argv[1:])
