"""Writes a chat. Blocks, parts and models are stored once, and referred to by index.

Every key is spelled out, so that renaming a field in the code can't alter the file.
"""

import json
from collections.abc import Iterable
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from willviz.core.blocks import Block
from willviz.core.calls import Call, Step
from willviz.core.conversation.chat import ROOT, Node
from willviz.core.conversation.document import Document
from willviz.core.model import ModelInfo
from willviz.core.prompt.extras import recalled_extra
from willviz.core.prompt.prompt import Extra, Part
from willviz.core.prompt.token_counts import Frame
from willviz.core.reasoning import without_reasoning
from willviz.core.settings import Settings
from willviz.formats.chatfile.edits import checksum
from willviz.formats.chatfile.schema import FORMAT, VERSION
from willviz.formats.sources import spell

T = TypeVar("T")
_RECALLED = recalled_extra(0, "", 0).block.text

dump = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
# Steps are most of a file and never change, so an autosave needn't write them out afresh.
_written_steps: WeakKeyDictionary[Call, tuple[str, dict[int, bytes]]] = WeakKeyDictionary()


def encode(document: Document) -> bytes:
    tables, chat = Tables(), document.chat
    nodes = [tables.node(node) for node in chat.nodes]
    top = {
        "format": FORMAT,
        "version": VERSION,
        "title": document.title,
        **({"draft": document.draft} if document.draft else {}),
        "head": None if chat.head == ROOT else chat.head,
        "settings": tables.settings(document.settings),
        "ruler": tables.token_counts(document),
    }
    top["checksum"] = checksum([tables.described(model)["pieces"] for model in tables.models])
    return tables.file(top, nodes=nodes)


def _index(table: dict[T, int], item: T) -> int:
    return table.setdefault(item, len(table))


def _block(block: Block) -> dict[str, Any]:
    return {
        "role": block.role,
        "text": block.text,
        "origin": block.origin,
        "kind": block.kind,
        "name": block.name,
        "call_id": block.call_id,
    }


def _step(step: Step) -> dict[str, Any]:
    chosen, *top = ((c.id, c.p, c.chance) for c in (step.chosen, *step.top))
    flags = {"forced": step.forced, "ends": step.ends, "constrained": step.constrained}
    return {"chosen": chosen, "top": top, **{name: True for name, on in flags.items() if on}}


def _may_be_offered(block: Block, settings: Settings) -> bool:
    """A ruler can hold any note, even a deleted one, and a chat mustn't give those away."""
    if block.origin == "memory":
        return block.text.startswith(_RECALLED) and settings.policy == "notes"
    return block.kind in ("tools", "example") or block.origin == "summary"


class Tables:
    """Gathers the models, blocks and parts that a file refers to."""

    def __init__(self) -> None:
        self.blocks: dict[Block, int] = {}
        self.models: dict[ModelInfo, int] = {}
        self.parts: list[str] = []
        self._pieces: dict[int, dict[int, bytes]] = {}
        self._by_value: dict[tuple[int, Part], int] = {}
        self._by_identity: dict[tuple[int, int], int] = {}  # hashing a part reads all its tokens

    def file(self, top: dict[str, Any], **more: list[str]) -> bytes:
        """One JSON object: the top's keys, the tables, and more lists of items already in JSON."""
        lists = {
            "models": [dump(self.described(model)) for model in self.models],
            "blocks": [dump(_block(block)) for block in self.blocks],
            "parts": self.parts,
            **more,
        }
        rows = (f'"{name}":[\n' + ",\n".join(items) + "]" for name, items in lists.items())
        return (",\n".join([dump(top)[:-1], *rows]) + "}\n").encode("utf-8", "replace")

    def block(self, block: Block) -> int:
        return _index(self.blocks, block)

    def model(self, info: ModelInfo) -> int:
        index = _index(self.models, info)
        self._pieces.setdefault(index, {})
        return index

    def described(self, info: ModelInfo) -> dict[str, Any]:
        pieces = sorted(self._pieces[self.models[info]].items())
        shape = info.shape and {
            "layers": info.shape.layers,
            "heads": info.shape.heads,
            "head_size": info.shape.head_size,
            "value_bytes": info.shape.value_bytes,
        }
        return {
            "name": info.name,
            "quantization": info.quantization,
            "fingerprint": info.fingerprint,
            "backend": info.backend,
            "trained_context": info.trained_context,
            "shape": shape,
            "cache_note": info.cache_note,
            "warnings": info.warnings,
            "native_tools": info.native_tools,
            "pieces": {id: piece.decode("latin-1") for id, piece in pieces},
        }

    def part(self, model: int, part: Part) -> int:
        if (model, id(part)) not in self._by_identity:
            index = self._by_identity[model, id(part)] = _index(self._by_value, (model, part))
            if index == len(self.parts):
                self._pieces[model].update(zip(part.ids, part.pieces, strict=True))
                record = {
                    "model": model,
                    "block": self.block(part.block),
                    "ids": part.ids,
                    "head": part.head,
                    "tail": part.tail,
                    "opener": part.opener,
                    "body": None if part.body == part.block.text else part.body,
                    "closer": part.closer,
                    "note": part.note,
                }
                self.parts.append(dump(record))
        return self._by_identity[model, id(part)]

    def settings(self, settings: Settings) -> dict[str, Any]:
        return {
            "budget": settings.budget,
            "reserve": settings.reserve,
            "max_tokens": settings.max_tokens,
            "system": self.block(settings.system) if settings.system else None,
            "history": settings.history,
            "sampling": {
                "temperature": settings.sampling.temperature,
                "top_k": settings.sampling.top_k,
                "top_p": settings.sampling.top_p,
                "seed": settings.sampling.seed,
            },
            "cache": settings.cache,
            "date": settings.date,
            "policy": settings.policy,
            "tools": settings.tools,
            "think": settings.think,
            "keep_reasoning": settings.keep_reasoning,
            "memory": settings.memory,
        }

    def token_counts(self, document: Document) -> dict[str, Any] | None:
        if document.model is None:
            return None
        token_counts = document.token_counts
        shown = [*self.blocks, *map(without_reasoning, self.blocks)]
        shown += [
            block for block in token_counts.parts if _may_be_offered(block, document.settings)
        ]
        measured = [
            token_counts.parts[block]
            for block in dict.fromkeys(shown)
            if block in token_counts.parts
        ]
        return self.measured(document.model, token_counts.frame, measured)

    def measured(self, info: ModelInfo, frame: Frame, parts: Iterable[Part]) -> dict[str, Any]:
        model = self.model(info)
        return {
            "model": model,
            "opening": self.part(model, frame.opening),
            "added": self.part(model, frame.added) if frame.added else None,
            "parts": [self.part(model, part) for part in parts],
        }

    def node(self, node: Node) -> str:
        parent = None if node.parent == ROOT else node.parent
        mark = {"mark": node.mark} if node.mark else {}
        record = dump({"parent": parent, "block": self.block(node.block), **mark})
        return f'{record[:-1]},"call":{self.call(node.call)}}}' if node.call else record

    def _extra(self, extra: Extra) -> dict[str, Any]:
        noted = {"author": extra.author, "created": extra.created} if extra.author else {}
        scored = {} if extra.score is None else {"score": extra.score}
        return {"source": spell(extra.source), "block": self.block(extra.block), **noted, **scored}

    def call(self, call: Call) -> str:
        if call not in _written_steps:
            pieces = {c.id: c.piece for step in call.steps for c in (step.chosen, *step.top)}
            _written_steps[call] = dump([_step(step) for step in call.steps]), pieces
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
            "cache": {
                "reused": call.cache.reused,
                "computed": call.cache.computed,
                "generated": call.cache.generated,
                "shifted": call.cache.shifted,
                "cannot_shift": call.cache.cannot_shift,
            },
            "stop": call.stop,
            "tool": call.tool,
            "read_seconds": call.read_seconds,
            "write_seconds": call.write_seconds,
        }
        before = ",".join(map(self.call, call.before))
        return f'{dump(record)[:-1]},"before":[{before}],"steps":{steps}}}'
