"""Reads a file in every way that could give a secret back."""

import contextlib
import html
import json
import lzma
import re
from pathlib import Path

SAMPLES = Path(__file__).with_name("samples")


def _spelt(file):
    """Each run of token ids in a saved chat or a recording, through the file's own pieces."""
    pieces = {int(id): text for model in file["models"] for id, text in model["pieces"].items()}

    def runs(value):
        if isinstance(value, dict):
            yield "".join(pieces[id] for id in value.get("ids", ()))
            yield "".join(pieces[step["chosen"][0]] for step in value.get("steps", ()))
            for name in ("score", "sent", "restored", "removed", "repeated"):
                if isinstance(value.get(name), list):
                    yield "".join(token[1] for token in value[name])
            value = list(value.values())
        for item in value if isinstance(value, list) else ():
            yield from runs(item)

    return list(filter(None, runs(file)))


def readings(data):
    with contextlib.suppress(lzma.LZMAError):
        data = lzma.decompress(data)
    text = data.decode("utf-8", "replace")
    yield text
    yield html.unescape(re.sub(r"<[^>]*>|\s", "", text))  # tokens that stand in boxes of their own
    yield "".join(re.findall(r"<code[^>]*>([^<]*)</code>", text))
    for column in (5, 11):  # of a table: the tokens that were written, and the likeliest
        cells = (line.split(",")[column:][:1] for line in text.splitlines())
        yield "".join(cell.strip("“”") for row in cells for cell in row)
    with contextlib.suppress(ValueError, KeyError):
        yield from _spelt(json.loads(text))


def holds(data, *secrets):
    data = data.read_bytes() if isinstance(data, Path) else data
    return any(s.casefold() in text.casefold() for text in readings(data) for s in secrets)
