"""The two preferences that the first frame needs, read without waiting for pydantic to load."""

import json
from contextlib import suppress
from typing import NamedTuple

from willviz.storage import paths


class Glance(NamedTuple):
    model: str | None = None
    theme: str = "system"


def at_preferences() -> Glance:
    with suppress(OSError, ValueError, RecursionError, AttributeError):
        stored = json.loads(paths.settings().read_bytes())
        found = Glance(stored.get("model"), stored.get("theme", "system"))
        known = isinstance(found.model, str | None) and found.theme in ("system", "light", "dark")
        if known and stored.get("version", 1) == 1:
            return found
    return Glance()
