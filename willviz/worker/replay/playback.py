"""Stands in for the engine's process, and answers from a recording."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from queue import SimpleQueue
from threading import Event, Thread
from typing import Any

from willviz.core.blocks import Block
from willviz.core.calls import Began, Call, Read, Wrote, advance
from willviz.core.errors import Refusal
from willviz.core.prompt.prompt import Prompt
from willviz.core.prompt.source import Added, Section, Source
from willviz.core.request import TurnRequest
from willviz.why.findings import Failed, Kept, Point, Ranking
from willviz.why.probes import Probe, RankBlocks, ScoreCut, ScorePrompt
from willviz.worker import protocol as m
from willviz.worker.process import Deliver, Died, Link, Unsent, as_refusal
from willviz.worker.replay.keys import cache_key
from willviz.worker.replay.recording import (
    ModelRecording,
    RecordedAnswer,
    cached_ids_after,
    history_length,
)

NOT_RECORDED = "That isn't part of this recording: it takes the live model."
# A key is a hash, so only playing can show that what is kept under it belongs to another chat.
_MISPLACED = "The recording is damaged (an answer doesn't match its question)."

# A recording is shown at a pace that an eye can follow. Its figures keep the times it really took.
_SECONDS_TO_READ, _SECONDS_A_TOKEN, _SECONDS_A_FINDING = 0.25, 0.025, 0.05


def _as_asked(call: Call, turn: TurnRequest) -> Call:
    """With what made no difference to the reply: the cause, the exact budget, the notes' ages."""
    ages: dict[Source, float] = {
        Added(Section.NOTE, place): note.created
        for place, note in enumerate(turn.extra_inputs.notes)
    }
    extras = tuple(e._replace(created=ages.get(e.source, e.created)) for e in call.prompt.extras)
    prompt = replace(call.prompt, extras=extras)
    settings = replace(turn.settings, sampling=call.settings.sampling)
    return replace(call, cause=turn.cause, settings=settings, prompt=prompt)


def _length(prompt: Prompt) -> int:
    return history_length(source for source, _ in prompt.stack[:-1])


def _recorded_answer(
    recorded: ModelRecording, turn: TurnRequest, cached_ids: tuple[int, ...]
) -> RecordedAnswer | None:
    answers, cache = recorded.answers_to(turn), cache_key(cached_ids)
    if answer := min(answers, key=lambda answer: answer.cache_key != cache, default=None):
        reply = next(each.call for each in answer.calls if each.call.cause != "summary")
        if _length(reply.prompt) != len(turn.history):
            raise Refusal(_MISPLACED)
    return answer


def _misplaced(finding: Kept | None, probe: Probe | None) -> bool:
    """Whether a finding refers to blocks that its probe's chat doesn't have."""
    match finding, probe:
        case Point(call=Call() as call), ScoreCut(request=turn):
            return _length(call.prompt) != len(turn.history)
        case Point(call=Call() as call), ScorePrompt(call=asked):
            return _length(call.prompt) != _length(asked.prompt)
        case Ranking(losses), RankBlocks(call=call):
            return any(s not in call.prompt.parts for loss in losses for s in loss.sources)
    return False


class Replay:
    """With a live engine `behind` it, whatever wasn't recorded is passed on to that."""

    def __init__(
        self,
        recorded: ModelRecording,
        context: int,
        deliver: Deliver,
        hurried: Event,
        behind: Callable[[Deliver], Link] | None = None,
        caches: Path | None = None,
    ) -> None:
        self._recorded, self._deliver, self._hurried, self._caches = (
            recorded,
            deliver,
            hurried,
            caches,
        )
        self._work: SimpleQueue[object] = SimpleQueue()
        self._cached_ids: tuple[int, ...] = ()
        self._wanted: int | None = None
        self._passed: int | None = None  # the request that the live engine is answering
        self._probe = ""
        self._draft: m.Measure | None = None
        self._passed_blocks: set[Block] = set()  # that it has yet to measure
        deliver(m.Loaded(recorded.info, min(context, recorded.info.trained_context or context)))
        self._engine = behind(self._work.put) if behind else None
        self._behind = self._engine  # None once it has died
        self.pid = self._engine.pid if self._engine else None
        self._thread = Thread(target=self._run, daemon=True)
        self._thread.start()

    def send(self, message: object) -> None:
        if isinstance(message, m.Ask | m.Halt):
            self._wanted = message.request if isinstance(message, m.Ask) else None
        self._work.put(message)

    def kill(self) -> None:
        self._wanted = None
        self._work.put(None)
        if self._engine:
            self._engine.kill()

    def close(self) -> None:
        self.kill()
        self._thread.join()
        if self._engine:
            self._engine.close()

    def _run(self) -> None:
        while (message := self._work.get()) is not None:
            try:
                self._handle(message)
            except Exception as error:  # a recording may come from anybody
                self._deliver(m.Refused(self._wanted, as_refusal(error)))

    def _pass_on(self, message: object) -> bool:
        if self._behind:
            self._behind.send(message)
        return self._behind is not None

    def _handle(self, message: Any) -> None:
        match message:
            case m.Ask():
                self._ask(message)
            case m.Halt():
                self._pass_on(message)
            case m.Measure():
                self._measure(message)
            case m.Investigate():
                self._investigate(message)
            case m.Wipe():
                self._set_cache(())
                self._deliver(m.Wiped())
            case m.Prime(number, ids):
                self._set_cache(ids)
                self._deliver(m.Primed(number))
            case m.SaveCache():
                self._deliver(m.CacheSaved())
            # The rest is news from the live engine.
            case m.Happened(request) | m.Remembered(request) | m.Refused(int(request)):
                if request == self._passed:
                    self._deliver(message)
            case m.Measured(purpose="draft") if self._draft is None:
                pass  # a later draft has been answered from the recording
            case m.Measured(_, parts):
                self._passed_blocks -= {part.block for part in parts if message.purpose == "more"}
                self._deliver(message)
            case m.Found() | Unsent():
                self._deliver(message)
            case Died() | m.LoadFailed() if self._behind:
                self._answer_what_is_owed()

    def _set_cache(self, ids: tuple[int, ...]) -> None:
        """The live engine's cache is kept as the recording's was, ready for any other request."""
        self._cached_ids, self._passed = ids, None
        self._pass_on(m.Prime(0, ids, self._caches))

    def _answer_to(self, turn: TurnRequest) -> RecordedAnswer | None:
        return _recorded_answer(self._recorded, turn, self._cached_ids)

    def _ask(self, ask: m.Ask) -> None:
        if answer := self._answer_to(ask.turn):
            self._pass_on(m.Halt())
            self._play(ask.request, ask.turn, answer)
        elif self._pass_on(ask):
            self._passed = ask.request
        else:
            self._deliver(m.Refused(ask.request, m.NotRecorded(NOT_RECORDED)))

    def _play(self, request: int, turn: TurnRequest, answer: RecordedAnswer) -> None:
        call: Call | None = None
        reads = sum(len(each.reads) for each in answer.calls)
        for event in (event for each in answer.calls for event in each.events()):
            if isinstance(event, str):
                self._deliver(m.Remembered(request, event))
                continue
            if isinstance(event, Began) and event.call.cause != "summary":
                event = Began(_as_asked(event.call, turn))
            elif isinstance(event, Read | Wrote) and self._wanted == request:
                read = isinstance(event, Read)
                self._hurried.wait(_SECONDS_TO_READ / reads if read else _SECONDS_A_TOKEN)
            call = advance(call, event)
            self._deliver(m.Happened(request, event))
        self._set_cache(cached_ids_after(call))

    def _measure(self, order: m.Measure) -> None:
        token_counts = self._recorded.token_counts
        unknown = tuple(block for block in order.blocks if block not in token_counts.parts)
        if unknown and order.purpose == "draft" and self._pass_on(order):
            self._draft = order
            return
        if order.purpose == "draft":
            self._draft = None
        blocks = order.blocks
        if unknown and self._pass_on(m.Measure(unknown, order.day, "more")):
            self._passed_blocks.update(unknown)
            blocks = tuple(block for block in blocks if block in token_counts.parts)
        parts = tuple(map(token_counts.part, blocks))
        self._deliver(m.Measured(token_counts.frame, parts, order.purpose))

    def _investigate(self, order: m.Investigate) -> None:
        kept = self._recorded.finding(order.key, order.probe) if order.probe else None
        finding = Failed(_MISPLACED) if _misplaced(kept, order.probe) else kept
        passed = self._pass_on(m.Investigate() if finding else order)
        self._probe = order.key if passed and not finding else ""
        if order.probe and (finding or not passed):
            self._hurried.wait(_SECONDS_A_FINDING)
            self._deliver(m.Found(order.key, finding or Failed(NOT_RECORDED)))

    def _answer_what_is_owed(self) -> None:
        """Without the live engine, whatever it still owed is answered here."""
        self._behind = None
        stopped = "The live model has stopped. The recorded steps carry on."
        if self._passed is not None and self._passed == self._wanted:
            self._deliver(m.Refused(self._passed, Refusal(stopped)))
        if self._probe:
            self._deliver(m.Found(self._probe, Failed(stopped)))
        if self._passed_blocks:
            self._measure(m.Measure(tuple(self._passed_blocks), "", "more"))
        if self._draft:
            self._measure(self._draft)
