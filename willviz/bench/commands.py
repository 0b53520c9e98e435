"""Each command from outside, on a usual input and one ten times the size, beside its floor.

A floor is a new Python that does only the work which the command can't avoid.
"""

import json
from collections.abc import Callable, Iterator
from pathlib import Path

from willviz.bench import agent_log
from willviz.bench.cold_ask import seconds_of
from willviz.bench.responsiveness import written_chat
from willviz.bench.timings import Floor, Timing, timing
from willviz.formats.documents import open_chat

TURNS, LOG_BYTES = (200, 2000), (5_000_000, 50_000_000)
_SHORT = 2  # turns, whose time is all start-up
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


def measure(model: Path, folder: Path, say: Callable[[str], None]) -> Iterator[Timing]:
    inputs = {f"{turns:,} turns": written_chat(folder, turns) for turns in (_SHORT, *TURNS)}
    for size in LOG_BYTES:
        inputs[f"a log of {size / 1e6:g} MB"] = path = folder / f"{size}.jsonl"
        agent_log.write_log(path, size)
    for name, path in inputs.items():
        yield from _times(model, name, path, say)


def tokenizing(model: Path, chat: Path) -> Floor:
    texts, history = chat.with_name("texts.json"), open_chat(chat).document.chat.history
    texts.write_text(json.dumps([block.text for block in history]), "utf-8")
    return Floor("tokenizing", seconds_of(["-c", _TOKENIZE, model, texts]))


def _times(model: Path, name: str, path: Path, say: Callable[[str], None]) -> Iterator[Timing]:
    say(f"Timing the floors of {name}…")
    parse, tokenize = Floor("parsing", seconds_of(["-c", _PARSE, path])), tokenizing(model, path)
    willviz, out = ["-m", "willviz"], path.with_name("out").with_suffix
    counting: list[str | Path] = ["--model", model]
    commands: dict[str, tuple[Floor, list[str | Path]]] = {
        "inspect": (tokenize, [*willviz, "inspect", path, *counting]),
        "export .html": (tokenize, [*willviz, "export", path, out(".html"), *counting]),
        "export .md": (parse, [*willviz, "export", path, out(".md")]),
        "export .json": (parse, [*willviz, "export", path, out(".json"), "--force"]),
    }
    if path.suffix == ".jsonl":
        commands["calls"] = parse, [*willviz, "calls", path]
        commands["trace"] = parse, [*willviz, "trace", path, "--expect", "src/part8.py"]
    for command, (floor, arguments) in commands.items():
        say(f"Timing {command} on {name}…")
        yield timing("command", command, name, seconds_of(arguments), floor)
    first = seconds_of(["-c", _SESSION, model, path])
    yield timing("Python", "a first inspect", name, first, tokenize)
