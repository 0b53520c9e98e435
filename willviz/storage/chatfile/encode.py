"""Writes a chat. Blocks, parts and models are stored once, and referred to by index."""

import json
from dataclasses import asdict, fields
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from willviz.core.blocks import Block
from willviz.core.calls import Call, Step
from willviz.core.chat import ROOT, Node
from willviz.core.document import Document
from willviz.core.extras import recalled_extra
from willviz.core.model import ModelInfo
from willviz.core.prompt import Extra, Part
from willviz.core.reasoning import without_reasoning
from willviz.core.settings import Settings
from willviz.storage.chatfile.schema import FORMAT, VERSION
from willviz.storage.chatfile.sources import spell

T = TypeVar("T")
_RECALLED = recalled_extra(0, "", 0).block.text

_dump = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
# Steps are most of a file and never change, so an autosave needn't write them out afresh.
_written_steps: WeakKeyDictionary[Call, tuple[str, dict[int, bytes]]] = WeakKeyDictionary()


def encode(document: Document) -> bytes:
    tables, chat = _Tables(), document.chat
    nodes = [tables.node(node) for node in chat.nodes]
    top = {
        "format": FORMAT,
        "version": VERSION,
        "title": document.title,
        **({"draft": document.draft} if document.draft else {}),
        "head": None if chat.head == ROOT else chat.head,
        "settings": tables.settings(document.settings),
        "ruler": tables.ruler(document),
    }
    lists = {
        "models": [_dump(tables.described(model)) for model in tables.models],
        "blocks": [_dump(_fields(block)) for block in tables.blocks],
        "parts": tables.parts,
        "nodes": nodes,
    }
    rows = ",\n".join(f'"{name}":[\n' + ",\n".join(items) + "]" for name, items in lists.items())
    return f"{_dump(top)[:-1]},\n{rows}}}\n".encode("utf-8", "replace")


def _index(table: dict[T, int], item: T) -> int:
    return table.setdefault(item, len(table))


def _fields(value: Any) -> dict[str, Any]:
    return {field.name: getattr(value, field.name) for field in fields(value)}


def _step(step: Step) -> dict[str, Any]:
    chosen, *top = ((c.id, c.p, c.chance) for c in (step.chosen, *step.top))
    flags = {"forced": step.forced, "ends": step.ends, "constrained": step.constrained}
    return {"chosen": chosen, "top": top, **{name: True for name, on in flags.items() if on}}


def _may_be_offered(block: Block, settings: Settings) -> bool:
    """A ruler can hold any note, even a deleted one, and a chat mustn't give those away."""
    if block.origin == "memory":
        return block.text.startswith(_RECALLED) and settings.policy == "notes"
    return block.kind in ("tools", "example") or block.origin == "summary"


class _Tables:
    def __init__(self) -> None:
        self.blocks: dict[Block, int] = {}
        self.models: dict[ModelInfo, int] = {}
        self.parts: list[str] = []
        self._pieces: dict[int, dict[int, bytes]] = {}
        self._by_value: dict[tuple[int, Part], int] = {}
        self._by_identity: dict[tuple[int, int], int] = {}  # hashing a part reads all its tokens

    def model(self, info: ModelInfo) -> int:
        index = _index(self.models, info)
        self._pieces.setdefault(index, {})
        return index

    def described(self, info: ModelInfo) -> dict[str, Any]:
        pieces = sorted(self._pieces[self.models[info]].items())
        # A call that comes from a file is a recording anyway.
        stated = {name: value for name, value in asdict(info).items() if name != "recorded"}
        return {**stated, "pieces": {id: piece.decode("latin-1") for id, piece in pieces}}

    def part(self, model: int, part: Part) -> int:
        if (model, id(part)) not in self._by_identity:
            index = self._by_identity[model, id(part)] = _index(self._by_value, (model, part))
            if index == len(self.parts):
                record = {"model": model, **_fields(part), "block": _index(self.blocks, part.block)}
                self._pieces[model].update(zip(part.ids, record.pop("pieces"), strict=True))
                record["body"] = None if part.body == part.block.text else part.body
                self.parts.append(_dump(record))
        return self._by_identity[model, id(part)]

    def settings(self, settings: Settings) -> dict[str, Any]:
        system = _index(self.blocks, settings.system) if settings.system else None
        return {**_fields(settings), "system": system, "sampling": _fields(settings.sampling)}

    def ruler(self, document: Document) -> dict[str, Any] | None:
        if document.model is None:
            return None
        model, ruler = self.model(document.model), document.ruler
        shown = [*self.blocks, *map(without_reasoning, self.blocks)]
        shown += [block for block in ruler.parts if _may_be_offered(block, document.settings)]
        measured = [ruler.parts[block] for block in dict.fromkeys(shown) if block in ruler.parts]
        return {
            "model": model,
            "opening": self.part(model, ruler.frame.opening),
            "added": self.part(model, ruler.frame.added) if ruler.frame.added else None,
            "parts": [self.part(model, part) for part in measured],
        }

    def node(self, node: Node) -> str:
        parent = None if node.parent == ROOT else node.parent
        mark = {"mark": node.mark} if node.mark else {}
        record = _dump({"parent": parent, "block": _index(self.blocks, node.block), **mark})
        return f'{record[:-1]},"call":{self._call(node.call)}}}' if node.call else record

    def _extra(self, extra: Extra) -> dict[str, Any]:
        stated = {k: v for k, v in extra._asdict().items() if v != Extra._field_defaults.get(k)}
        return {**stated, "source": spell(extra.source), "block": _index(self.blocks, extra.block)}

    def _call(self, call: Call) -> str:
        if call not in _written_steps:
            pieces = {c.id: c.piece for step in call.steps for c in (step.chosen, *step.top)}
            _written_steps[call] = _dump([_step(step) for step in call.steps]), pieces
        steps, pieces = _written_steps[call]
        model = self.model(call.model)
        self._pieces[model].update(pieces)
        stack = [(spell(s), self.part(model, part)) for s, part in call.prompt.stack]
        record = {
            "model": model,
            "settings": self.settings(call.settings),
            "stack": stack,
            "why": call.prompt.why,
            "extras": [self._extra(extra) for extra in call.prompt.extras],
            "marks": call.prompt.marks,
            "covers": call.prompt.covers,
            "cause": call.cause,
            "inherited": call.inherited,
            "cache": _fields(call.cache),
            "stop": call.stop,
            "tool": call.tool,
            "read_seconds": call.read_seconds,
            "write_seconds": call.write_seconds,
        }
        before = ",".join(map(self._call, call.before))
        return f'{_dump(record)[:-1]},"before":[{before}],"steps":{steps}}}'
