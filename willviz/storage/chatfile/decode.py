"""Reads a chat, and checks that every reference in it leads somewhere."""

import re
import stat
from datetime import date
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from willviz.core.blocks import Block
from willviz.core.calls import CacheUse, Call, Choice, Step
from willviz.core.chat import ROOT, Chat, Node
from willviz.core.document import Document
from willviz.core.errors import Refusal
from willviz.core.model import CacheShape, ModelInfo
from willviz.core.prompt import (
    EXAMPLES,
    OPEN,
    RECALLED,
    SYSTEM,
    TEMPLATE,
    Extra,
    Part,
    Placed,
    Prompt,
)
from willviz.core.ruler import Frame, Ruler
from willviz.core.settings import Sampling, Settings
from willviz.storage.chatfile import schema
from willviz.storage.chatfile.sources import read
from willviz.storage.files import explained

T = TypeVar("T")
_FORMAT = re.compile(rf'(?<!\\)"format"\s*:\s*"{schema.FORMAT}"')
_VERSION = re.compile(r'(?<!\\)"version"\s*:\s*(\d{1,9})\b')
_ENOUGH_TO_TELL = 4096


def _text(data: bytes, errors: str) -> str:
    """An editor may have saved the file again as UTF-16, or with a byte order mark."""
    return data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", errors)


def is_chat_file(path: Path) -> bool:
    """Whether a file says that it is a saved chat, whatever its name. Its keys may be sorted."""
    with explained("open", path):
        if not stat.S_ISREG(path.stat().st_mode):  # opening a pipe can wait for ever
            return False
        with path.open("rb") as file:
            start = file.read(_ENOUGH_TO_TELL)
    text = _text(start, "replace")
    return bool(_FORMAT.search(text) or re.match(r'\s*\{\s*"blocks"\s*:', text))


def decode(data: bytes, name: str) -> Document:
    try:
        text = _text(data, "strict")
        version = _VERSION.search(text)
        _require(_FORMAT.search(text) and version, "it doesn't state its format and version")
        if version and int(version[1]) > schema.VERSION:
            raise Refusal(
                f"{name} was saved by a newer willviz (format version {version[1]}; this one"
                f" reads up to {schema.VERSION}). Update willviz to open it."
            )
        return _Reader(schema.File.model_validate_json(text)).document()
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"]))
        cause = f"{where}: {problem['msg']}" if where else problem["msg"]
    except KeyError as error:
        cause = f"token {error} has no text"
    except ValueError as error:
        cause = str(error)
    raise Refusal(f"{name} is damaged and was left as it is ({cause}).")


def _require(condition: object, problem: str) -> None:
    if not condition:
        raise ValueError(problem)


def _at(table: list[T], index: int, what: str) -> T:
    _require(index < len(table), f"{what} {index} is missing")
    return table[index]


class _Reader:
    def __init__(self, file: schema.File) -> None:
        self._file = file
        self._blocks = [Block(**vars(block)) for block in file.blocks]
        self._models = [self._model(model) for model in file.models]
        self._pieces = [
            {id: text.encode("latin-1") for id, text in model.pieces.items()}
            for model in file.models
        ]
        self._parts = [self._part(part) for part in file.parts]

    def document(self) -> Document:
        file = self._file
        nodes: list[Node] = []
        depths: list[int] = []
        for node in file.nodes:
            depths.append(0 if node.parent is None else _at(depths, node.parent, "node") + 1)
            call = self._call(node.call, depths[-1]) if node.call else None
            _require(not call or call.cause != "summary", "a summary stands in place of a reply")
            parent = ROOT if node.parent is None else node.parent
            nodes.append(Node(parent, _at(self._blocks, node.block, "block"), call, node.mark))
        _require(file.head is None or file.head < len(nodes), "the node in view is missing")
        chat = Chat(tuple(nodes), ROOT if file.head is None else file.head)
        ruler, model = Ruler(), None
        if saved := file.ruler:
            added = None if saved.added is None else _at(self._parts, saved.added, "part")
            frame = Frame(_at(self._parts, saved.opening, "part"), added)
            ruler = Ruler(frame).including(_at(self._parts, i, "part") for i in saved.parts)
            model = _at(self._models, saved.model, "model")
        return Document(chat, self._settings(file.settings), ruler, model, file.title, file.draft)

    @staticmethod
    def _model(model: schema.Model) -> ModelInfo:
        shape = CacheShape(**vars(model.shape)) if model.shape else None
        plain = model.model_dump(exclude={"shape", "warnings", "pieces"})
        return ModelInfo(**plain, shape=shape, warnings=tuple(model.warnings))

    def _part(self, part: schema.Part) -> Part:
        block, pieces = (
            _at(self._blocks, part.block, "block"),
            _at(self._pieces, part.model, "model"),
        )
        _require(part.head + part.tail <= len(part.ids), "a block has more markers than tokens")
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

    def _settings(self, saved: schema.Settings) -> Settings:
        if saved.date:
            date.fromisoformat(saved.date)
        system = None if saved.system is None else _at(self._blocks, saved.system, "block")
        plain = saved.model_dump(exclude={"system", "sampling"})
        return Settings(**plain, system=system, sampling=Sampling(**vars(saved.sampling)))

    def _prompt(self, call: schema.Call, depth: int) -> Prompt:
        stack = tuple(Placed(read(s), _at(self._parts, part, "part")) for s, part in call.stack)
        extras = tuple(
            Extra(read(e.source), _at(self._blocks, e.block, "block"), e.author, e.created, e.score)
            for e in call.extras
        )
        prompt = Prompt(stack, call.why, extras, tuple(call.marks), call.covers)
        sources = [source for source, _ in stack]
        _require(sources[-1] == OPEN, "a prompt has no open block")
        _require(
            len(set(sources)) == len(sources) and len(prompt.extra) == len(extras),
            "a prompt holds a block twice",
        )
        _require(
            all(s >= 0 or s in (TEMPLATE, SYSTEM) or s in prompt.extra for s in sources),
            "a prompt holds an extra that it doesn't list",
        )
        recalled = [s - RECALLED for s in prompt.extra if RECALLED <= s < EXAMPLES]
        _require(
            all(s < depth for s in (*sources[:-1], *prompt.mark, *recalled, call.covers - 1)),
            "a prompt holds a block from its future",
        )
        return prompt

    def _call(self, call: schema.Call, depth: int) -> Call:
        pieces = _at(self._pieces, call.model, "model")

        def choice(saved: schema.Choice) -> Choice:
            return Choice(saved[0], pieces[saved[0]], saved[1], saved[2])

        def step(saved: schema.Step) -> Step:
            top = tuple(map(choice, saved.top))
            return Step(choice(saved.chosen), top, saved.forced, saved.ends, saved.constrained)

        _require(
            all(other.cause == "summary" and not other.before for other in call.before),
            "a call that wrote no summary is listed as one",
        )
        restored = Call(
            self._models[call.model],
            self._settings(call.settings),
            self._prompt(call, depth),
            call.cause,
            tuple(map(step, call.steps)),
            call.inherited,
            CacheUse(**vars(call.cache)),
            call.stop,
            call.read_seconds,
            call.write_seconds,
            tuple(self._call(other, 1) for other in call.before),  # each has one request
            call.tool,
        )
        tokens = restored.prompt.tokens + len(call.steps)
        _require(restored.cache.cells <= tokens, "a call has more cache cells than tokens")
        _require(call.cache.shifted <= call.cache.reused, "a call shifted more cells than it kept")
        _require(call.inherited <= len(call.steps), "a call has too few steps")
        return restored
