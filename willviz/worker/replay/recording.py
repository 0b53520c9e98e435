"""A recording: what the engine answered, kept under keys that stand for what it was asked."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from willviz.core.blocks import Block
from willviz.core.calls import Began, Call, Ended, Event, Read, Wrote
from willviz.core.model import Fingerprint, ModelInfo
from willviz.core.prompt.prompt import Part
from willviz.core.prompt.source import Source
from willviz.core.prompt.token_counts import Frame, TokenCounts
from willviz.core.request import TurnRequest
from willviz.why.findings import Attention, Kept
from willviz.why.probes import Probe
from willviz.worker.replay.keys import as_keyed, request_key


def cached_ids_after(call: Call | None) -> tuple[int, ...]:
    """The token in each cell that a call left in the cache."""
    emptied = call is None or (call.stop and call.settings.cache == "discard")
    return () if emptied or call is None else call.ids[: call.cache.cells]


def history_length(sources: Iterable[Source]) -> int:
    """How many blocks a chat had, given a prompt's sources. The newest block is always sent."""
    return max([-1, *(source for source in sources if isinstance(source, int))]) + 1


@dataclass(frozen=True)
class PlayableCall:
    """A finished call, and the rest of what its events told."""

    call: Call
    reads: tuple[int, ...]  # the cells computed after each chunk of the prompt
    notes: tuple[str, ...] = ()  # that its tool saved
    result: Block | None = None  # of its tool

    def events(self) -> Iterator[Event | str]:
        """A text is a note that the model saved."""
        call = self.call
        assert call.stop is not None
        steps, cache = call.steps[: call.inherited], replace(call.cache, computed=0, generated=0)
        unfinished = replace(call, stop=None, read_seconds=0.0, write_seconds=0.0, tool="")
        yield Began(replace(unfinished, steps=steps, cache=cache))
        yield from map(Read, self.reads)
        yield from map(Wrote, call.steps[call.inherited :])
        yield from self.notes
        yield Ended(call.stop, call.read_seconds, call.write_seconds, self.result)


@dataclass(frozen=True)
class RecordedAnswer:
    """One request's answer. The same request is read differently from a warm cache."""

    request_key: str
    cache_key: str
    calls: tuple[PlayableCall, ...]

    def fits(self, budget: int) -> bool:
        """Whether the reply would have been the same under this budget."""
        call = self.calls[-1].call
        tokens = call.prompt.tokens + len(call.steps)
        return budget == call.settings.budget or (call.stop != "budget" and tokens <= budget)


@dataclass(frozen=True)
class OlderKeys:
    """How to look things up in an older file. Its reader hands this over, since keys are hashes."""

    request_key: Callable[[TurnRequest, Sequence[Source]], str]
    finding_for: Callable[[Mapping[str, Kept], Probe, ModelInfo], Kept | None]


@dataclass(frozen=True)
class ModelRecording:
    """All that one model did."""

    role: str  # the name by which a lesson switched to it; empty for the model in use
    info: ModelInfo
    frame: Frame
    parts: tuple[Part, ...] = ()
    answers: tuple[RecordedAnswer, ...] = ()
    findings: Mapping[str, Kept] = field(default_factory=dict)
    older: OlderKeys | None = None
    attention: Mapping[str, Attention] = field(default_factory=dict)  # a saved chat keeps none
    fingerprints: Mapping[str, Fingerprint] = field(default_factory=dict)

    @cached_property
    def token_counts(self) -> TokenCounts:
        return TokenCounts(self.frame).including(self.parts)

    def answers_to(self, request: TurnRequest) -> list[RecordedAnswer]:
        asked = as_keyed(request, self.token_counts)
        keys = (request_key(*asked), self.older and self.older.request_key(*asked))
        answers = (answer for answer in self.answers if answer.request_key in keys)
        return [answer for answer in answers if answer.fits(request.settings.budget)]

    def finding(self, key: str, probe: Probe) -> Kept | Attention | None:
        if key in self.attention:
            return self.attention[key]
        if key in self.findings or self.older is None:
            return self.findings.get(key)
        return self.older.finding_for(self.findings, probe, self.info)


@dataclass(frozen=True)
class Recording:
    made: str  # the day, and the kind of machine
    models: tuple[ModelRecording, ...]

    def for_role(self, role: str) -> ModelRecording | None:
        return next((model for model in self.models if model.role == role), None)

    def including(self, other: "Recording") -> "Recording":
        """What another model did in the same role is left out."""
        models = {model.role: model for model in self.models}
        for new in other.models:
            old = models.setdefault(new.role, new)
            if old is not new and old.info.fingerprint == new.info.fingerprint:
                models[new.role] = replace(
                    old,
                    parts=old.parts + new.parts,
                    answers=old.answers + new.answers,
                    findings={**new.findings, **old.findings},
                    older=old.older or new.older,
                    attention={**new.attention, **old.attention},
                    fingerprints={**new.fingerprints, **old.fingerprints},
                )
        return replace(self, models=tuple(models.values()))
