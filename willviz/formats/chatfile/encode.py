"""Writes a chat. Blocks, parts and models are stored once, and referred to by index.

The keys come from the schema, so renaming a field in the code can't alter the file.
"""

import json
from collections.abc import Iterable
from functools import cache
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from willviz.core.blocks import Block
from willviz.core.calls import Call, Step
from willviz.core.conversation.chat import ROOT, Node
from willviz.core.conversation.document import Document
from willviz.core.conversation.log import Log
from willviz.core.model import ModelInfo
from willviz.core.prompt.extras import recalled_extra
from willviz.core.prompt.prompt import Extra, Part
from willviz.core.prompt.source_names import spell
from willviz.core.prompt.token_counts import Frame
from willviz.core.reasoning import without_reasoning
from willviz.core.settings import Settings
from willviz.formats.chatfile import findings, schema
from willviz.formats.chatfile.edits import checksum
from willviz.privacy.unsent import storable
from willviz.why.findings import Kept, Point

T = TypeVar("T")
_RECALLED = recalled_extra(0, "", 0).block.text

dump = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
# Steps are most of a file and never change, so an autosave needn't write them out afresh.
_written_steps: WeakKeyDictionary[Call, tuple[str, dict[int, bytes]]] = WeakKeyDictionary()


def encode(document: Document) -> bytes:
    tables, chat = TableWriter(), document.chat
    nodes = [tables.node(node) for node in chat.nodes]
    found = [tables.finding(key, each) for key, each in storable(document).items()]
    settings, token_counts = tables.settings(document.settings), tables.token_counts(document)
    top = {
        "format": schema.FORMAT,
        "version": _version(document, bool(found), tables),
        "title": document.title,
        **({"draft": document.draft} if document.draft else {}),
        **({"edited": True} if document.edited else {}),
        "head": None if chat.head == ROOT else chat.head,
        "settings": settings,
        "ruler": token_counts,
    }
    if document.watched:
        top["watched"] = _record(schema.SavedWatched, document.watched)
    if document.log:
        top["log"] = _log(document.log, tables)
    if document.original and document.original.has_more:
        top["imported_in_part"] = True
    top["checksum"] = checksum([tables.described(model)["pieces"] for model in tables.models])
    return tables.file(top, nodes=nodes, **({"findings": found} if found else {}))


def _log(log: Log, tables: "TableWriter") -> dict[str, Any]:
    return _record(
        schema.SavedLog,
        log,
        blocks=[*map(tables.block, log.blocks)],
        calls=[call[:3] for call in log.calls],
        edits=[_record(schema.SavedContextEdit, edit) for edit in log.edits],
        written=[call.written_tokens for call in log.calls],
        faults={number: call.fault for number, call in enumerate(log.calls) if call.fault},
    )


def _version(document: Document, has_findings: bool, tables: "TableWriter") -> int:
    """The oldest that holds the chat, so that as many releases as possible can open it."""
    if has_findings or (document.watched and document.watched.guessed_for):
        return schema.VERSION
    calls = [node.call for node in document.chat.nodes if node.call]
    settings = [document.settings, *(call.settings for call in calls)]
    if any(each.attachment for each in settings):
        return schema.VERSION
    clients = (each.client for each in settings)
    if any(call.prompt.withheld for call in calls) or any(c and c.after_others for c in clients):
        return schema.VERSION
    eight_bit = any(model.shape and model.shape.key_type != "F16" for model in tables.models)
    return 2 if document.log or eight_bit else 1


def _index(table: dict[T, int], item: T) -> int:
    return table.setdefault(item, len(table))


@cache
def _keys(kind: type[schema.Record]) -> tuple[str, ...]:
    return tuple(kind.model_fields)


def _record(kind: type[schema.Record], value: object, **given: object) -> dict[str, Any]:
    """The schema's keys in order. Each holds what is given, or the value's field of that name."""
    return {key: given[key] if key in given else getattr(value, key) for key in _keys(kind)}


def _step(step: Step) -> dict[str, Any]:
    chosen, *top = ((c.id, c.p, c.chance) for c in (step.chosen, *step.top))
    flags = {"forced": step.forced, "ends": step.ends, "constrained": step.constrained}
    return {"chosen": chosen, "top": top, **{name: True for name, on in flags.items() if on}}


def _may_be_offered(block: Block, settings: Settings) -> bool:
    """Token counts can cover any note, even a deleted one, which a chat file must not reveal."""
    if block.origin == "memory":
        return block.text.startswith(_RECALLED) and settings.policy == "notes"
    return block.kind in ("tools", "example") or block.origin == "summary"


class TableWriter:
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
            "blocks": [dump(_record(schema.SavedBlock, block)) for block in self.blocks],
            "parts": self.parts,
            **more,
        }
        pieces = [dump(top)[:-1]]
        for name, items in lists.items():
            pieces += [f',\n"{name}":[\n', *items[:1], *(f",\n{item}" for item in items[1:]), "]"]
        # Joining bytes lets the window's thread run, and joining or encoding a long text doesn't.
        return b"".join([piece.encode("utf-8", "replace") for piece in (*pieces, "}\n")])

    def block(self, block: Block) -> int:
        return _index(self.blocks, block)

    def model(self, info: ModelInfo) -> int:
        index = _index(self.models, info)
        self._pieces.setdefault(index, {})
        return index

    def described(self, info: ModelInfo) -> dict[str, Any]:
        known = sorted(self._pieces[self.models[info]].items())
        pieces = {id: piece.decode("latin-1") for id, piece in known}
        shape = info.shape and _record(schema.Shape, info.shape)
        return _record(schema.Model, info, shape=shape, pieces=pieces)

    def part(self, model: int, part: Part) -> int:
        if (model, id(part)) not in self._by_identity:
            index = self._by_identity[model, id(part)] = _index(self._by_value, (model, part))
            if index == len(self.parts):
                self._pieces[model].update(zip(part.ids, part.pieces, strict=True))
                block = self.block(part.block)
                body = None if part.body == part.block.text else part.body
                record = _record(schema.SavedPart, part, model=model, block=block, body=body)
                self.parts.append(dump(record))
        return self._by_identity[model, id(part)]

    def settings(self, settings: Settings) -> dict[str, Any]:
        system = self.block(settings.system) if settings.system else None
        sampling = _record(schema.SavedSampling, settings.sampling)
        record = _record(schema.SavedSettings, settings, system=system, sampling=sampling)
        if rules := record.pop("client"):
            record["client"] = _record(schema.Client, rules, response_schema=rules.schema)
            if not rules.after_others:  # older versions don't have it
                del record["client"]["after_others"]
        if attached := record.pop("attachment"):
            block = self.block(attached.block)
            record["attachment"] = _record(schema.SavedAttachment, attached, block=block)
        return record

    def token_counts(self, document: Document) -> dict[str, Any] | None:
        if document.model is None:
            return None
        parts = document.token_counts.parts
        shown = [*self.blocks, *map(without_reasoning, self.blocks)]
        shown += [block for block in parts if _may_be_offered(block, document.settings)]
        measured = [parts[block] for block in dict.fromkeys(shown) if block in parts]
        return self.measured(document.model, document.token_counts.frame, measured)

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

    def finding(self, key: str, finding: Kept) -> str:
        record = {"key": key, **findings.encode(finding)}
        if not (isinstance(finding, Point) and finding.call):
            return dump(record)
        del record["call"]
        return f'{dump(record)[:-1]},"call":{self.call(finding.call)}}}'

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
            "cache": _record(schema.Cache, call.cache),
            "stop": call.stop,
            "tool": call.tool,
            "read_seconds": call.read_seconds,
            "write_seconds": call.write_seconds,
        }
        if withheld := call.prompt.withheld:
            record["withheld"] = [(spell(source), *rest) for source, *rest in withheld]
        before = ",".join(map(self.call, call.before))
        return f'{dump(record)[:-1]},"before":[{before}],"steps":{steps}}}'
