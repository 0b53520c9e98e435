"""Stands in for the engine's process, and answers from a recording."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from queue import SimpleQueue
from threading import Event, Thread

from willviz.core.calls import Began, Call, Read, Wrote, advance
from willviz.core.errors import Refusal
from willviz.core.language import Later, tr
from willviz.core.prompt.prompt import Prompt
from willviz.core.prompt.source import Added, Section, Source
from willviz.core.request import TurnRequest
from willviz.why.findings import Attention, Kept, Point, Ranking
from willviz.why.probes import Attend, Probe, RankBlocks, ScoreCut, ScorePrompt
from willviz.worker import protocol as m
from willviz.worker.process import Deliver, Died, Link, Unsent, as_refusal
from willviz.worker.replay.keys import cache_key
from willviz.worker.replay.recording import (
    ModelRecording,
    RecordedAnswer,
    cached_ids_after,
    history_length,
)

NOT_RECORDED = Later("That isn't part of this recording: it takes the live model.")
# A key is a hash, so only playing can show that what is kept under it belongs to another chat.
_MISPLACED = Later("The recording is damaged (an answer doesn't match its question).")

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
            raise Refusal(_MISPLACED())
    return answer


def _misplaced(finding: Kept | Attention | None, probe: Probe | None) -> bool:
    """Whether a finding refers to blocks or tokens that its probe's chat doesn't have."""
    match finding, probe:
        case Point(call=Call() as call), ScoreCut(request=turn):
            return _length(call.prompt) != len(turn.history)
        case Point(call=Call() as call), ScorePrompt(call=asked):
            return _length(call.prompt) != _length(asked.prompt)
        case Ranking(losses), RankBlocks(call=call):
            return any(s not in call.prompt.parts for loss in losses for s in loss.sources)
        case Attention(weights), Attend(ids):
            return bool(weights.shape[2] != len(ids))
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
        self._cancelled: set[int | None] = set()
        self._passed: dict[int | None, m.Order] = {}  # what the live engine has yet to answer
        self._outdated: set[int | None] = set()  # its turns whose cache has since been replaced
        loaded = m.Loaded(recorded.info, min(context, recorded.info.trained_context or context))
        deliver(m.News(m.LOADING, loaded))
        deliver(m.Done(m.LOADING))
        self._engine = behind(self._work.put) if behind else None
        self._behind = self._engine  # None once it has died
        self.pid = self._engine.pid if self._engine else None
        self._thread = Thread(target=self._run, daemon=True)
        self._killed = False
        self._thread.start()

    def send(self, message: object) -> None:
        if isinstance(message, m.Cancel):
            self._cancelled.add(message.id)
        self._work.put(message)

    def kill(self) -> None:
        self._killed = True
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
            match message:
                case m.Request():
                    self._answer(message)
                case m.Cancel(id) if id in self._passed and self._behind:
                    self._behind.send(message)
                # The rest is from the live engine.
                case m.News(id) if id in self._passed and id not in self._outdated:
                    self._deliver(message)
                case m.Done(id) | Unsent(m.Request(id)) if id in self._passed:
                    del self._passed[id]
                    self._deliver(message)
                case Died() | m.Done(m.LOADING, Refusal()) if self._behind:
                    self._answer_what_is_owed()

    def _answer(self, request: m.Request) -> None:
        id, refusal = request.id, None
        try:
            match request.order:
                case m.Ask() as ask:
                    self._ask(id, ask)
                case m.Count() as count:
                    self._count(id, count)
                case m.Investigate() as investigation:
                    self._investigate(id, investigation)
                case m.TakeFingerprint() as taking:
                    self._fingerprint(id, taking)
                case m.Wipe():
                    self._set_cache(())
                case m.Prime(ids):
                    self._set_cache(ids)
        except Exception as error:  # a recording may come from anybody
            refusal = as_refusal(error)
        if id not in self._passed:
            self._deliver(m.Done(id, refusal))

    def _pass_on(self, id: int | None, order: m.Order) -> bool:
        if self._behind:
            self._behind.send(m.Request(id, order))
            if id is not None:
                self._passed[id] = order
        return self._behind is not None

    def _set_cache(self, ids: tuple[int, ...]) -> None:
        """The live engine's cache is kept as the recording's was, ready for any other request."""
        self._cached_ids = ids
        self._outdated = {id for id, order in self._passed.items() if isinstance(order, m.Ask)}
        self._pass_on(None, m.Prime(ids, self._caches))

    def _answer_to(self, turn: TurnRequest) -> RecordedAnswer | None:
        return _recorded_answer(self._recorded, turn, self._cached_ids)

    def _ask(self, id: int | None, ask: m.Ask) -> None:
        if not (answer := self._answer_to(ask.turn)):
            if not self._pass_on(id, ask):
                raise m.NotRecorded(NOT_RECORDED())
            return
        call: Call | None = None
        reads = sum(len(each.reads) for each in answer.calls)
        for event in (event for each in answer.calls for event in each.events()):
            if isinstance(event, str):
                self._deliver(m.News(id, m.Remembered(event)))
                continue
            if isinstance(event, Began) and event.call.cause != "summary":
                event = Began(_as_asked(event.call, ask.turn))
            elif isinstance(event, Read | Wrote) and not (id in self._cancelled or self._killed):
                read = isinstance(event, Read)
                self._hurried.wait(_SECONDS_TO_READ / reads if read else _SECONDS_A_TOKEN)
            call = advance(call, event)
            self._deliver(m.News(id, event))
        self._set_cache(cached_ids_after(call))

    def _count(self, id: int | None, order: m.Count) -> None:
        """Without a live engine, a block that the recording lacks has no tokens."""
        counts, blocks = self._recorded.token_counts, order.blocks
        unknown = tuple(block for block in blocks if block not in counts.parts)
        if unknown and self._pass_on(id, m.Count(unknown, order.day)):
            blocks = tuple(block for block in blocks if block in counts.parts)
        if blocks:
            self._deliver(m.News(id, m.Counted(counts.frame, tuple(map(counts.part, blocks)))))

    def _investigate(self, id: int | None, order: m.Investigate) -> None:
        kept = self._recorded.finding(order.key, order.probe) if order.probe else None
        if kept is None and order.probe and self._pass_on(id, order):
            return
        self._pass_on(None, m.Investigate())
        if order.probe:
            self._hurried.wait(_SECONDS_A_FINDING)
            if kept is None or _misplaced(kept, order.probe):
                raise Refusal(_MISPLACED() if kept else NOT_RECORDED())
            self._deliver(m.News(id, kept))

    def _fingerprint(self, id: int | None, order: m.TakeFingerprint) -> None:
        if kept := self._recorded.fingerprints.get(order.key):
            self._deliver(m.News(id, kept))
        elif not self._pass_on(id, order):
            raise m.NotRecorded(NOT_RECORDED())

    def _answer_what_is_owed(self) -> None:
        """Without the live engine, whatever it still owed is answered here."""
        owed, self._passed, self._behind = self._passed, {}, None
        stopped = Refusal(tr("The live model has stopped. The recorded steps carry on."))
        for id, order in owed.items():
            if isinstance(order, m.Count):
                self._answer(m.Request(id, order))
            else:
                self._deliver(m.Done(id, stopped))
