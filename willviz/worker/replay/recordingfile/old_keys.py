"""The keys of a version 1 recording's answers, and the names of older rehearsals' folders.

The quoted names, their order, the defaults and the numbers are frozen: they are in teachers' files.
Only the attributes that are read here follow the code.
"""

from collections.abc import Iterable
from typing import Any

from willviz.core.blocks import Block
from willviz.core.calls import Choice, Step
from willviz.core.conversation.document import Document
from willviz.core.prompt.source import Source
from willviz.core.request import TurnRequest
from willviz.core.settings import Settings
from willviz.formats.chatfile.version_2 import Printed, digest, number, sampling
from willviz.why import keys

TaggedRecord = dict[str, Any]  # "$" holds its kind

# A field that had this value was left out.
DEFAULTS: dict[str, TaggedRecord] = {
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


def block(value: Block) -> TaggedRecord:
    return {
        "$": "Block",
        "role": value.role,
        "text": value.text,
        "origin": value.origin,
        "kind": value.kind,
        "name": value.name,
        "call_id": value.call_id,
    }


def settings(value: Settings) -> TaggedRecord:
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


def _choice(value: Choice) -> TaggedRecord:
    piece = {"b": value.piece.decode("latin-1")}
    return {"$": "Choice", "id": value.id, "piece": piece, "p": value.p, "chance": value.chance}


def _step(value: Step) -> TaggedRecord:
    return {
        "$": "Step",
        "chosen": _choice(value.chosen),
        "top": [_choice(choice) for choice in value.top],
        "forced": value.forced,
        "ends": value.ends,
        "constrained": value.constrained,
    }


def _map(pairs: Iterable[tuple[int, object]]) -> TaggedRecord:
    return {"map": [list(pair) for pair in sorted(pairs)]}


def request_key(request: TurnRequest, sent: Iterable[Source]) -> str:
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
    return keys.digest([_without_defaults(whole), [number(source) for source in sent]])


def _without_defaults(value: Any) -> Any:
    if isinstance(value, list):
        return [_without_defaults(item) for item in value]
    if not isinstance(value, dict):
        return value
    usual = DEFAULTS.get(value.get("$", ""), {})
    fields = ((name, _without_defaults(item)) for name, item in value.items())
    return {name: item for name, item in fields if name not in usual or item != usual[name]}


def older_rehearsal_name(talk: Any, model: object, template: str | None) -> str:
    """Its folder up to version 2. `talk` is a chat, or a lesson's steps, blanks and texts."""

    def acts(script: Iterable[tuple[str, object]]) -> tuple[Printed, ...]:
        return tuple(Printed({"$": "Act", "verb": verb, "value": value}) for verb, value in script)

    if isinstance(talk, Document):
        history = tuple(Printed(block(each)) for each in talk.chat.history)
        return digest("0.1.0", (history, Printed(settings(talk.settings))), model, template)
    steps = [(fresh, *map(acts, scripts), cuts) for fresh, *scripts, cuts in talk[0]]
    return digest("0.1.0", (steps, *talk[1:]), model, template)
