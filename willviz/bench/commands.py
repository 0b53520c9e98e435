"""Each command from outside, on a usual input and one ten times the size, beside its floor.

A floor is a new Python that does only the work which the command can't avoid.
"""

import json
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypedDict

from willviz.bench import agent_log
from willviz.bench.cold_ask import seconds_of
from willviz.bench.responsiveness import written_chat
from willviz.formats.documents import open_chat

TURNS, LOG_BYTES = (200, 2000), (5_000_000, 50_000_000)
_PARSE = "import json, sys; [json.loads(line) for line in open(sys.argv[1], encoding='utf-8')]"
_TOKENIZE = """
import json, sys
from pathlib import Path
from willviz.engine.llama import native, vocabulary
words = vocabulary.LlamaVocabulary(native.open_model(Path(sys.argv[1]), vocab_only=True))
for text in json.loads(Path(sys.argv[2]).read_bytes()):
    words.encode(text)
"""
_SESSION = """
import sys, willviz
with willviz.Session(model=sys.argv[1]) as session:
    session.load(sys.argv[2])
    session.inspect()
"""


class CommandTime(TypedDict):
    command: str
    input: str
    seconds: float
    floor: str
    floor_seconds: float


def measure(model: Path, folder: Path, say: Callable[[str], None]) -> list[CommandTime]:
    """The longest wait beyond its floor comes first. An installer has no Python to start."""
    if getattr(sys, "frozen", False):
        return []
    inputs = {f"{turns:,} turns": written_chat(folder, turns) for turns in TURNS}
    for size in LOG_BYTES:
        inputs[f"a log of {size / 1e6:g} MB"] = path = folder / f"{size}.jsonl"
        agent_log.write_log(path, size)
    rows = [row for name, path in inputs.items() for row in _times(model, name, path, say)]
    return sorted(rows, key=lambda row: row["floor_seconds"] - row["seconds"])


def _times(model: Path, name: str, path: Path, say: Callable[[str], None]) -> Iterator[CommandTime]:
    say(f"Timing the floors of {name}…")
    texts, document = path.with_name("texts.json"), open_chat(path).document
    texts.write_text(json.dumps([block.text for block in document.chat.history]), "utf-8")
    floors = {
        "parsing": seconds_of(["-c", _PARSE, path]),
        "tokenizing": seconds_of(["-c", _TOKENIZE, model, texts]),
    }
    willviz, out = ["-m", "willviz"], path.with_name("out").with_suffix
    counting: list[str | Path] = ["--model", model]
    commands: dict[str, tuple[str, list[str | Path]]] = {
        "inspect": ("tokenizing", [*willviz, "inspect", path, *counting]),
        "Session.inspect": ("tokenizing", ["-c", _SESSION, model, path]),
        "export .html": ("tokenizing", [*willviz, "export", path, out(".html"), *counting]),
        "export .md": ("parsing", [*willviz, "export", path, out(".md")]),
        "export .json": ("parsing", [*willviz, "export", path, out(".json"), "--force"]),
    }
    if document.log:
        commands["calls"] = "parsing", [*willviz, "calls", path]
        commands["trace"] = "parsing", [*willviz, "trace", path, "--expect", "src/part8.py"]
    for command, (floor, arguments) in commands.items():
        say(f"Timing {command} on {name}…")
        seconds = seconds_of(arguments)
        yield CommandTime(
            command=command, input=name, seconds=seconds, floor=floor, floor_seconds=floors[floor]
        )
