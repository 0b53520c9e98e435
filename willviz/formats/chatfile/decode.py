"""Reads a chat, and checks that every reference in it leads somewhere."""

import re
from dataclasses import replace
from datetime import date
from typing import TypeVar

from pydantic import ValidationError

from willviz.core.attachment import Attachment
from willviz.core.blocks import Block
from willviz.core.calls import CacheUse, Call, Choice, Step
from willviz.core.conversation.chat import ROOT, Chat, Node
from willviz.core.conversation.document import Document, Watched
from willviz.core.conversation.log import ContextEdit, Gap, Log
from willviz.core.conversation.original import Original
from willviz.core.conversation.recorded_call import RecordedCall, with_faults
from willviz.core.errors import Refusal
from willviz.core.language import Later, tr
from willviz.core.model import CacheShape, ModelInfo
from willviz.core.prompt.prompt import Extra, Part, Placed, Prompt, Withheld
from willviz.core.prompt.source import OPEN, SYSTEM, TEMPLATE, Added, Section
from willviz.core.prompt.source_names import read
from willviz.core.prompt.token_counts import Frame, TokenCounts
from willviz.core.settings import ClientRules, Sampling, Settings
from willviz.formats.chatfile import edits, findings, schema, version_2
from willviz.formats.signature import MARK
from willviz.storage.text import decode as decode_text
from willviz.why.findings import Kept, Point

T = TypeVar("T")
_VERSION = re.compile(r'(?<!\\)"version"\s*:\s*(\d{1,9})\b')
_MISSING = {
    "node": Later("node {number} is missing"),
    "model": Later("model {number} is missing"),
    "block": Later("block {number} is missing"),
    "part": Later("part {number} is missing"),
}


def decode(data: bytes, name: str) -> Document:
    try:
        text = decode_text(data)
        version = _VERSION.search(text)
        require(MARK.search(text) and version, tr("it doesn't state its format and version"))
        if version and int(version[1]) > schema.VERSION:
            raise Refusal(
                tr(
                    "{name} was saved by a newer willviz (format version {version}; this one reads"
                    " up to {newest}). Update willviz to open it.",
                    name=name,
                    version=version[1],
                    newest=schema.VERSION,
                )
            )
        file = schema.SavedChat.model_validate_json(text)
        document = _document(file)
        if version and int(version[1]) < 3:
            document = version_2.migrated(document)
        respelt = file.checksum not in (None, edits.checksum([m.pieces for m in file.models]))
        edited = file.edited or respelt or edits.text_differs_from_ids(document)
        return replace(document, edited=edited)
    except ValueError as error:
        raise Refusal(
            tr(
                "{name} is damaged and was left as it is ({reason}).",
                name=name,
                reason=cause(error),
            )
        ) from error


def cause(error: ValueError) -> str:
    """What is wrong with a file and, if its schema found it, where."""
    if not isinstance(error, ValidationError):
        return str(error)
    problem = error.errors()[0]
    where = ".".join(map(str, problem["loc"]))
    return f"{where}: {problem['msg']}" if where else problem["msg"]


def require(condition: object, problem: str) -> None:
    if not condition:
        raise ValueError(problem)


def _at(table: list[T], index: int, name: str) -> T:
    if index >= len(table):
        raise ValueError(_MISSING[name](number=index))
    return table[index]


def _document(file: schema.SavedChat) -> Document:
    tables = TableReader(file)
    nodes: list[Node] = []
    depths: list[int] = []
    for node in file.nodes:
        depths.append(0 if node.parent is None else _at(depths, node.parent, "node") + 1)
        call = tables.call(node.call, depths[-1]) if node.call else None
        require(not call or call.cause != "summary", tr("a summary stands in place of a reply"))
        parent = ROOT if node.parent is None else node.parent
        nodes.append(Node(parent, tables.block(node.block), call, node.mark))
    require(file.head is None or file.head < len(nodes), tr("the node in view is missing"))
    chat = Chat(tuple(nodes), ROOT if file.head is None else file.head)
    token_counts, model = TokenCounts(), None
    if saved := file.ruler:
        token_counts = TokenCounts(tables.frame(saved)).including(map(tables.part, saved.parts))
        model = tables.model(saved.model)
    settings = tables.settings(file.settings)
    found = {saved.key: _finding(saved, tables) for saved in file.findings}
    log = _log(file.log, tables) if file.log else None
    watched = Watched(**vars(file.watched)) if file.watched else None
    document = Document(
        chat, settings, token_counts, model, file.title, file.draft, log, found, watched
    )
    return replace(document, original=Original(True)) if file.imported_in_part else document


def _finding(saved: schema.SavedFinding, tables: "TableReader") -> Kept:
    finding = findings.decode(saved)
    if not (isinstance(finding, Point) and isinstance(saved, schema.SavedPoint) and saved.call):
        return finding
    # The newest block is always sent, so the prompt shows how long the chat was.
    places = [source for source, _ in saved.call.stack if isinstance(source, int)]
    require(places and saved.call.cause != "summary", tr("a point's answer is to no question"))
    return replace(finding, call=tables.call(saved.call, max(places) + 1))


def _log(saved: schema.SavedLog, tables: "TableReader") -> Log:
    written = dict(enumerate(saved.written))
    calls = [
        RecordedCall(*call, written.get(number), saved.faults.get(number, ""))
        for number, call in enumerate(saved.calls)
    ]
    changes = tuple(
        ContextEdit(e.kind, e.at, e.before_call, tuple(e.removed), e.summary, tuple(e.added))
        for e in saved.edits
    )
    named = (index for e in changes for index in (*e.removed, *e.added, e.summary or 0, e.at - 1))
    require(
        max((*named, *(call.asked - 1 for call in calls)), default=0) < len(saved.blocks)
        and all(edit.before_call <= len(calls) for edit in changes),
        tr("the log names a block or a call that it lacks"),
    )
    blocks = tuple(map(tables.block, saved.blocks))
    edited = {edit.before_call for edit in changes}
    return Log(
        saved.app,
        blocks,
        with_faults(calls, blocks, saved.context_window, edited),  # an older release marked none
        changes,
        saved.context_window,
        saved.starts_late,
        tuple(Gap(*gap) for gap in saved.gaps),
        saved.longest_result,
    )


def _model(model: schema.Model, recorded: bool) -> ModelInfo:
    fields = {key: value for key, value in model if key != "pieces"}
    shape = model.shape and CacheShape(**vars(model.shape))
    fields |= {"shape": shape, "warnings": tuple(model.warnings)}
    return ModelInfo(**fields, recorded=recorded)


class _Pieces(dict[int, bytes]):
    def __missing__(self, id: int) -> bytes:
        raise ValueError(tr("token {id} has no text", id=id))


class TableReader:
    """A file's models, blocks and parts, and the values that refer to them."""

    def __init__(self, file: schema.Tables, recorded: bool = False) -> None:
        self._blocks = [Block(**vars(block)) for block in file.blocks]
        self._models = [_model(model, recorded) for model in file.models]
        self._pieces = [
            _Pieces({id: text.encode("latin-1") for id, text in model.pieces.items()})
            for model in file.models
        ]
        self._parts = [self._part(part) for part in file.parts]
        self._attachments: dict[Attachment, Attachment] = {}

    def model(self, index: int) -> ModelInfo:
        return _at(self._models, index, "model")

    def block(self, index: int) -> Block:
        return _at(self._blocks, index, "block")

    def part(self, index: int) -> Part:
        return _at(self._parts, index, "part")

    def frame(self, saved: schema.Ruler) -> Frame:
        added = None if saved.added is None else self.part(saved.added)
        return Frame(self.part(saved.opening), added)

    def _part(self, part: schema.SavedPart) -> Part:
        block, pieces = self.block(part.block), _at(self._pieces, part.model, "model")
        require(part.head + part.tail <= len(part.ids), tr("a block has more markers than tokens"))
        return Part(
            block,
            tuple(part.ids),
            tuple(pieces[id] for id in part.ids),
            part.head,
            part.tail,
            part.opener,
            block.text if part.body is None else part.body,
            part.closer,
            part.note,
        )

    def settings(self, saved: schema.SavedSettings) -> Settings:
        if saved.date:
            date.fromisoformat(saved.date)
        system = None if saved.system is None else self.block(saved.system)
        sampling = Sampling(**vars(saved.sampling))
        rules = None
        if c := saved.client:
            tools, stop = tuple(c.tools), tuple(c.stop)
            rules = ClientRules(
                tools, c.tool_choice, c.response_schema, c.strict, stop, c.after_others
            )
        plain, attached = Settings(**vars(saved)), self._attachment(saved.attachment)
        return replace(plain, system=system, sampling=sampling, client=rules, attachment=attached)

    def _attachment(self, saved: schema.SavedAttachment | None) -> Attachment | None:
        """All of a file's calls share one value, so that it is split and indexed only once."""
        if saved is None:
            return None
        block = self.block(saved.block)
        attachment = Attachment(block.name, block.text, saved.in_passages)
        return self._attachments.setdefault(attachment, attachment)

    def _prompt(self, call: schema.SavedCall, depth: int) -> Prompt:
        stack = tuple(Placed(read(s), self.part(part)) for s, part in call.stack)
        extras = tuple(
            Extra(read(e.source), self.block(e.block), e.author, e.created, e.score)
            for e in call.extras
        )
        withheld = tuple(Withheld(read(s), request, by) for s, request, by in call.withheld)
        marks, attached = tuple(call.marks), self._attachment(call.settings.attachment)
        prompt = Prompt(stack, call.why, extras, marks, call.covers, None, withheld, attached)
        gone = [each.source for each in withheld]
        require(
            all(s < depth - 1 if isinstance(s, int) else s in prompt.extra for s in gone),
            tr("a prompt lacks a block that its chat doesn't have"),
        )
        sources = [source for source, _ in stack]
        require(sources[-1] == OPEN, tr("a prompt has no open block"))
        require(
            len(set(sources)) == len(sources) and len(prompt.extra) == len(extras),
            tr("a prompt holds a block twice"),
        )
        require(
            all(
                isinstance(s, int) or s in (TEMPLATE, SYSTEM, OPEN) or s in prompt.extra
                for s in sources
            ),
            tr("a prompt holds an extra that it doesn't list"),
        )
        recalled = [
            s.number for s in prompt.extra if isinstance(s, Added) and s.section == Section.RECALLED
        ]
        require(
            all(s < depth for s in (*sources[:-1], *prompt.mark, *recalled, call.covers - 1)),
            tr("a prompt holds a block from its future"),
        )
        return prompt

    def call(self, call: schema.SavedCall, depth: int) -> Call:
        """`depth` is how many blocks the history had."""
        pieces = _at(self._pieces, call.model, "model")

        def choice(saved: schema.SavedChoice) -> Choice:
            return Choice(saved[0], pieces[saved[0]], saved[1], saved[2])

        def step(saved: schema.SavedStep) -> Step:
            top = tuple(map(choice, saved.top))
            return Step(choice(saved.chosen), top, saved.forced, saved.ends, saved.constrained)

        require(
            all(other.cause == "summary" and not other.before for other in call.before),
            tr("a call that wrote no summary is listed as one"),
        )
        restored = Call(
            self._models[call.model],
            self.settings(call.settings),
            self._prompt(call, depth),
            call.cause,
            tuple(map(step, call.steps)),
            call.inherited,
            CacheUse(**vars(call.cache)),
            call.stop,
            call.read_seconds,
            call.write_seconds,
            tuple(self.call(other, 1) for other in call.before),  # each has one request
            call.tool,
        )
        tokens = restored.prompt.tokens + len(call.steps)
        require(restored.cache.cells <= tokens, tr("a call has more cache cells than tokens"))
        require(
            call.cache.shifted <= call.cache.reused, tr("a call shifted more cells than it kept")
        )
        require(call.inherited <= len(call.steps), tr("a call has too few steps"))
        return restored
