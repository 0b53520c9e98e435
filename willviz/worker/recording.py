"""A recording: what the engine's process answered, by what it was asked."""

import hashlib
import json
import lzma
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from pathlib import Path
from typing import Any

from willviz.core.calls import Call, Event, advance
from willviz.core.errors import Refusal
from willviz.core.findings import Blame, Point, Stem, Verdict
from willviz.core.fitting import Cuts
from willviz.core.model import ModelInfo
from willviz.core.prompt import Part
from willviz.core.question import Question
from willviz.core.ruler import Frame, Ruler
from willviz.storage.files import explained, write_atomically
from willviz.storage.packing import pack, unpack

VERSION = 1
_FORMAT = "willviz-recording"
_LARGEST = 200_000_000  # bytes, unpacked

Kept = Stem | Point | Verdict | Blame  # attention is too large to keep


def digest(value: object) -> str:
    return hashlib.blake2b(json.dumps(pack(value)).encode(), digest_size=10).hexdigest()


def held_after(call: Call | None) -> tuple[int, ...]:
    """The token in each cell that a call left in the cache."""
    emptied = call is None or (call.stop and call.settings.cache == "discard")
    return () if emptied or call is None else call.ids[: call.cache.cells]


def question_key(question: Question, ruler: Ruler) -> str:
    """The same for every budget that sends the same blocks, unless the budget steers the reply."""
    settings, material = question.settings, question.material
    prompt, refusal = Cuts(question.history, settings, ruler.lay_out, material).at(settings.budget)
    exact = settings.budget if refusal or prompt.covers or settings.tools or settings.think else 0
    plain = replace(
        question,
        cause="send",
        settings=replace(settings, budget=exact, date=""),
        material=replace(material, notes=tuple(replace(n, created=0) for n in material.notes)),
    )
    return digest((plain, tuple(prompt.parts)))


@dataclass(frozen=True)
class Take:
    """One request's answer. The same question is read differently from a warm cache."""

    question: str
    cache: str
    events: tuple[Event | str, ...]  # a text is a note that the model saved

    def fits(self, budget: int) -> bool:
        """Whether the reply would have been the same under this budget."""
        call = reduce(advance, (e for e in self.events if not isinstance(e, str)), None)
        assert call is not None
        return budget == call.settings.budget or (call.stop != "budget" and len(call.ids) <= budget)


@dataclass(frozen=True)
class Reel:
    """All that one model did."""

    role: str  # the name by which a lesson switched to it; empty for the model in use
    info: ModelInfo
    frame: Frame
    parts: tuple[Part, ...] = ()
    takes: tuple[Take, ...] = ()
    findings: Mapping[str, Kept] = field(default_factory=dict)

    @cached_property
    def ruler(self) -> Ruler:
        return Ruler(self.frame).including(self.parts)

    def take(self, question: Question, held: Sequence[int]) -> Take | None:
        key, cache = question_key(question, self.ruler), digest(tuple(held))
        budget = question.settings.budget
        takes = [take for take in self.takes if take.question == key and take.fits(budget)]
        return min(takes, key=lambda take: take.cache != cache, default=None)


@dataclass(frozen=True)
class Recording:
    made: str  # the day, and the kind of machine
    reels: tuple[Reel, ...]

    def reel(self, role: str) -> Reel | None:
        return next((reel for reel in self.reels if reel.role == role), None)

    def including(self, other: "Recording") -> "Recording":
        """What another model did in the same role is left out."""
        reels = {reel.role: reel for reel in self.reels}
        for new in other.reels:
            old = reels.setdefault(new.role, new)
            if old is not new and old.info.fingerprint == new.info.fingerprint:
                reels[new.role] = replace(
                    old,
                    parts=old.parts + new.parts,
                    takes=old.takes + new.takes,
                    findings={**new.findings, **old.findings},
                )
        return replace(self, reels=tuple(reels.values()))


def save(recording: Recording, path: Path) -> None:
    file = {"format": _FORMAT, "version": VERSION, "recording": pack(recording)}
    with explained("write", path):
        path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, lzma.compress(json.dumps(file, separators=(",", ":")).encode()))


def _labelled(record: Any) -> Any:
    return replace(record, recorded=True) if isinstance(record, ModelInfo) else record


def load(path: Path) -> Recording:
    """Every model in it says that it is recorded, whatever the file says."""
    with explained("open the recording", path):
        data = path.read_bytes()
    try:
        file = json.loads(lzma.LZMADecompressor().decompress(data, _LARGEST))
        if file["format"] != _FORMAT:
            raise ValueError("it is another kind of file")
        if file["version"] > VERSION:
            raise Refusal(f"{path.name} was recorded by a newer willviz.")
        recording: Recording = unpack(file["recording"], Recording, _labelled)
        if not all(reel.ruler.parts for reel in recording.reels) or not recording.reel(""):
            raise ValueError("it is empty")
    except (lzma.LZMAError, ValueError, KeyError, TypeError, AttributeError, RecursionError) as e:
        raise Refusal(f"The recording {path.name} is damaged ({e}).") from e
    return recording
