"""`willviz ask` from outside, start-up included, beside a new Python that reads the same ids."""

import json
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from time import perf_counter

from willviz.bench.rig import Spread, spread
from willviz.core.calls import Call
from willviz.core.errors import Refusal
from willviz.exports.openai import to_openai

ROUNDS = 4
_LLAMA = """
import json, sys
from willviz.engine.llama import native
native.start()  # a portable build has no back end until then
from llama_cpp import Llama
model, threads, gpu, ids = sys.argv[1], *map(json.loads, sys.argv[2:])
options = dict(n_threads=threads, n_threads_batch=threads, n_gpu_layers=-gpu, verbose=False)
Llama(model, n_ctx=2048, flash_attn=True, **options).eval(ids)
"""


def measure(model: Path, call: Call, threads: int, folder: Path) -> Spread | None:
    """willviz's speed over the other's. None in an installer, which has no Python to start."""
    if getattr(sys, "frozen", False):
        return None
    blocks = [part.block for _, part in call.prompt.stack[:-1]]
    (chat := folder / "asked.json").write_text(json.dumps(to_openai(blocks)), "utf-8")
    ours = ["-m", "willviz", "ask", "--from", str(chat), "--model", str(model), "--max-tokens", "1"]
    gpu = not call.model.backend.startswith("CPU")
    theirs = ["-c", _LLAMA, str(model), *map(json.dumps, (threads, gpu, call.prompt.ids))]
    ratios = []
    for number in range(ROUNDS):
        step = -1 if number % 2 else 1
        mine, other = [seconds_of(command) for command in (ours, theirs)[::step]][::step]
        ratios.append(other / mine)
    return spread(ratios)


def seconds_of(arguments: Sequence[str | Path]) -> float:
    began = perf_counter()
    ended = subprocess.run([sys.executable, *arguments], capture_output=True)
    if ended.returncode:
        problem = ended.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise Refusal(f"A command that the benchmark ran failed: {problem}")
    return perf_counter() - began
