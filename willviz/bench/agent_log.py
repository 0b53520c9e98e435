"""Makes up a Claude Code log of any size, and times reading it against bare JSON parsing."""

import json
import random
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from willviz.formats.documents import open_chat

_WORDS = ("the", "parser", "value", "return", "self", "test", "of", "error", "→", "café", "42")
_CONTEXT = 160_000  # tokens, at which the made-up agent compacts


def write_log(path: Path, size: int) -> None:
    """The fields and sizes are those of a coding session: mostly tool calls and their results."""
    with path.open("wb") as file:
        for number, line in enumerate(_lines(random.Random(0))):
            links = {"parentUuid": f"{number - 1:036}" if number else None, "isSidechain": False}
            session = {"cwd": "/home/user/project", "sessionId": "0" * 36, "version": "2.1.14"}
            stamp = {"uuid": f"{number:036}", "timestamp": "2026-01-01T00:00:00.000Z"}
            record = json.dumps(links | session | line | stamp, ensure_ascii=False)
            file.write(f"{record}\n".encode())
            if file.tell() >= size:
                return


def _lines(chance: random.Random) -> Iterator[dict[str, Any]]:
    pool = "".join(chance.choice(_WORDS) + chance.choice("        \n") for _ in range(20_000))

    def text(most: int) -> str:
        start = chance.randrange(len(pool) - most)
        return pool[start : start + chance.randrange(most // 10, most)]

    def said(role: str, content: object, **more: object) -> dict[str, Any]:
        return {"type": role, "message": {"role": role, "content": content, **more}}

    cached, fresh = 0, 15_000
    for call in range(10**9):
        if cached > _CONTEXT:
            yield {"type": "system", "subtype": "compact_boundary", "parentUuid": None}
            yield said("user", text(8000)) | {"isCompactSummary": True}
            cached, fresh = 15_000, 2000
        if call % 8 == 0:
            yield said("user", f"Never touch src/part{call}.py. {text(300)}")
        usage = {"input_tokens": 3, "cache_read_input_tokens": cached, "output_tokens": 1}
        usage["cache_creation_input_tokens"] = fresh
        tool = {"type": "tool_use", "id": f"t{call}", "name": "Bash", "input": {"run": text(300)}}
        for part in ({"type": "text", "text": text(400)}, tool):
            yield said("assistant", [part], id=f"m{call}", model="made-up", usage=usage)
        output = text(6000)
        result = {"type": "tool_result", "tool_use_id": f"t{call}", "content": output}
        yield said("user", [result]) | {"toolUseResult": {"stdout": output, "stderr": ""}}
        cached, fresh = cached + fresh, 150 + len(output) // 3


def parse_seconds(path: Path) -> float:
    """The baseline: `json.loads` over the file's lines."""
    began = time.perf_counter()
    with path.open(encoding="utf-8") as file:
        for line in file:
            json.loads(line)
    return time.perf_counter() - began


def read_seconds(path: Path) -> float:
    """From the file to all that its plot needs."""
    began = time.perf_counter()
    _ = open_chat(path).document.call_log.cache_misses
    return time.perf_counter() - began
