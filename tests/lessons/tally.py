"""A fake engine that notes every token that it reads or writes, in whichever process."""

import os
import time
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from tests.fakes import FakeEngine
from willviz.why import probe_cache


def _file(name):
    return Path(os.environ["WILLVIZ_HOME"]).with_name(name)


def tokens():
    return _file("tally").stat().st_size if _file("tally").exists() else 0


def hold_after(more):
    """Every engine stands still once so many more tokens are read."""
    _file("limit").write_text(str(tokens() + more))


def is_held():
    return _file("held").exists()


class _Tallied(FakeEngine):
    def read(self, ids):
        while _file("limit").exists() and tokens() >= int(_file("limit").read_text() or 0):
            _file("held").touch()
            time.sleep(0.01)
        logits = super().read(ids)
        with _file("tally").open("ab") as tally:
            tally.write(bytes(len(ids)))
        return logits

    def save(self):
        return replace(super().save(), data=b".")


def open_tallied(setup):
    probe_cache.MOST_SHELVED = 2  # caches, as of a real model with a full window
    return nullcontext(_Tallied(setup.context, setup.model, setup.template))
