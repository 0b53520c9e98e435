"""Values as willviz 0.1.0 spelled them in its keys and in version 1 recordings.

The quoted names, their order, the defaults and the numbers are frozen: they are in teachers' files.
Only the attributes that are read here follow the code.
"""

import hashlib
from collections.abc import Iterable
from typing import Any

from willviz.core.blocks import Block
from willviz.core.calls import Choice, Step
from willviz.core.prompt.source import Source
from willviz.core.request import TurnRequest
from willviz.core.settings import Sampling, Settings
from willviz.formats.sources import spell

Record = dict[str, Any]  # "$" holds its kind

# A field that had this value was left out.
DEFAULTS: dict[str, Record] = {
    "Block": {"origin": "typed", "kind": "message", "name": "", "call_id": ""},
    "Step": {"forced": False, "ends": False, "constrained": False},
    "Sampling": {"temperature": 0.0, "top_k": 0, "top_p": 1.0, "seed": None},
    "Settings": {
        "budget": 2048,
        "reserve": 128,
        "max_tokens": 256,
        "system": None,
        "history": True,
        "sampling": {"$": "Sampling"},
        "cache": "reuse",
        "date": "",
        "policy": "oldest",
        "tools": False,
        "think": False,
        "keep_reasoning": False,
        "memory": "off",
    },
    "Material": {
        "marks": {"map": []},
        "notes": [],
        "summaries": {"map": []},
        "native_tools": False,
    },
    "Question": {"inherited": [], "forced": None, "material": {"$": "Material"}, "start": ""},
}

# A source that isn't a place in the chat was one of these numbers, plus any place in its series.
SOURCES = {
    "template": -1_000_000_000,
    "system": -999_999_999,
    "tools": -999_999_998,
    "note": -900_000_000,
    "summary": -300_000_000,
    "recalled": -200_000_000,
    "example": -100_000_000,
    "open": 2**63 - 1,
}


def number(source: Source) -> int:
    if isinstance(spelled := spell(source), int):
        return spelled
    name, _, place = spelled.partition(":")
    return SOURCES[name] + int(place or 0)


def block(value: Block) -> Record:
    return {
        "$": "Block",
        "role": value.role,
        "text": value.text,
        "origin": value.origin,
        "kind": value.kind,
        "name": value.name,
        "call_id": value.call_id,
    }


def sampling(value: Sampling) -> Record:
    return {
        "$": "Sampling",
        "temperature": value.temperature,
        "top_k": value.top_k,
        "top_p": value.top_p,
        "seed": value.seed,
    }


def settings(value: Settings) -> Record:
    return {
        "$": "Settings",
        "budget": value.budget,
        "reserve": value.reserve,
        "max_tokens": value.max_tokens,
        "system": block(value.system) if value.system else None,
        "history": value.history,
        "sampling": sampling(value.sampling),
        "cache": value.cache,
        "date": value.date,
        "policy": value.policy,
        "tools": value.tools,
        "think": value.think,
        "keep_reasoning": value.keep_reasoning,
        "memory": value.memory,
    }


def _choice(value: Choice) -> Record:
    piece = {"b": value.piece.decode("latin-1")}
    return {"$": "Choice", "id": value.id, "piece": piece, "p": value.p, "chance": value.chance}


def _step(value: Step) -> Record:
    return {
        "$": "Step",
        "chosen": _choice(value.chosen),
        "top": [_choice(choice) for choice in value.top],
        "forced": value.forced,
        "ends": value.ends,
        "constrained": value.constrained,
    }


def _map(pairs: Iterable[tuple[int, object]]) -> Record:
    return {"map": [list(pair) for pair in sorted(pairs)]}


def spell_request(request: TurnRequest) -> Any:
    """What was hashed, as JSON, for a request's key."""
    extra_inputs = request.extra_inputs
    notes = [
        {"$": "Note", "id": note.id, "text": note.text, "author": note.author, "created": 0}
        for note in extra_inputs.notes
    ]
    whole = {
        "$": "Question",
        "history": [block(each) for each in request.history],
        "settings": settings(request.settings) | {"date": ""},
        "inherited": [_step(step) for step in request.inherited],
        "forced": request.forced,
        "material": {
            "$": "Material",
            "marks": _map(extra_inputs.marks.items()),
            "notes": notes,
            "summaries": _map(
                (place, block(each)) for place, each in extra_inputs.summaries.items()
            ),
            "native_tools": extra_inputs.native_tools,
        },
        "start": request.start,
    }
    return _without_defaults(whole)


def _without_defaults(value: Any) -> Any:
    if isinstance(value, list):
        return [_without_defaults(item) for item in value]
    if not isinstance(value, dict):
        return value
    usual = DEFAULTS.get(value.get("$", ""), {})
    fields = ((name, _without_defaults(item)) for name, item in value.items())
    return {name: item for name, item in fields if name not in usual or item != usual[name]}


class Printed:
    """A record that prints as Python printed its class: Block(role='user', …)."""

    def __init__(self, record: Record) -> None:
        self._record = record

    def __repr__(self) -> str:
        (_, kind), *fields = self._record.items()
        shown = ((n, Printed(v) if isinstance(v, dict) and "$" in v else v) for n, v in fields)
        return f"{kind}({', '.join(f'{name}={value!r}' for name, value in shown)})"


def digest(*parts: object) -> str:
    """The key of a finding or a rehearsal. Give it only Python's own types, and Printed."""
    return hashlib.blake2b(repr(parts).encode(), digest_size=10).hexdigest()
