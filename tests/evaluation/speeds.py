"""Measures how fast each model reads and writes, on one core. Close other programs first.

Run: python -m tests.evaluation.speeds [MODEL...]. It prints the `speed` lines of
models/catalog.toml.
"""

import os
import sys
from time import process_time

from willviz.chat.call import read_along
from willviz.engine.llama.model import load
from willviz.storage import processor
from willviz.storage.models import catalog

READ, WRITTEN = 256, 32  # tokens


def speed(model):
    """In tokens a second. Which tokens they are makes no difference to the work."""
    with load(catalog.locate(model), 512) as engine:
        ids = range(1000, 1000 + READ)
        began = process_time()
        for _ in read_along(engine, ids, lambda: False):
            pass
        read = process_time()
        for token in ids[:WRITTEN]:
            engine.read([token])
        return READ / (read - began), WRITTEN / (process_time() - read)


def main(*models):
    os.environ.update({processor.DEVICE: "cpu", processor.THREADS: "1"})
    for model in models or [entry.name for entry in catalog.entries()]:
        reads, writes = map(round, speed(model))
        print(f"{model}: speed = {{ reads = {reads}, writes = {writes} }}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
