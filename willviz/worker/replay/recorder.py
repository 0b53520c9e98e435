"""Listens to what passes between the window and the engine, and makes a recording of it."""

import platform
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import date
from threading import Lock
from typing import Any

from willviz.core.blocks import Block
from willviz.core.calls import Call, Ended, Read, advance
from willviz.core.model import Fingerprint, ModelInfo
from willviz.core.prompt.prompt import Part
from willviz.core.prompt.token_counts import Frame, TokenCounts
from willviz.core.request import TurnRequest
from willviz.why.findings import Attention, Kept, is_whole
from willviz.worker import protocol as m
from willviz.worker.process import Deliver, Link
from willviz.worker.replay.keys import as_keyed, cache_key, request_key
from willviz.worker.replay.recording import (
    ModelRecording,
    PlayableCall,
    RecordedAnswer,
    Recording,
    cached_ids_after,
)


@dataclass
class _Answer:
    request: TurnRequest
    cache: str
    calls: list[PlayableCall] = field(default_factory=list)
    reads: tuple[int, ...] = ()  # of the call under way, as are the notes
    notes: tuple[str, ...] = ()

    @property
    def whole(self) -> bool:
        last = self.calls[-1].call if self.calls else None
        return bool(last and last.cause != "summary" and last.stop not in ("stopped", "tool_call"))


@dataclass
class _Log:
    info: ModelInfo | None = None
    frame: Frame = field(default_factory=Frame)
    parts: dict[Block, Part] = field(default_factory=dict)
    answers: list[_Answer] = field(default_factory=list)
    findings: dict[str, Kept] = field(default_factory=dict)
    attention: dict[str, Attention] = field(default_factory=dict)
    fingerprints: dict[str, Fingerprint] = field(default_factory=dict)


class _Tap:
    def __init__(self, log: _Log, connect: Callable[[Deliver], Link], deliver: Deliver) -> None:
        self._log, self._deliver, self._lock = log, deliver, Lock()
        self._asked: dict[int | None, _Answer | m.Order] = {}
        self._call: Call | None = None
        self._cached_ids: tuple[int, ...] = ()
        self._link = connect(self._hear)
        self.pid, self.kill, self.close = self._link.pid, self._link.kill, self._link.close

    def send(self, message: object) -> None:
        with self._lock:
            match message:
                case m.Request(id, m.Ask(turn)):
                    self._asked[id] = answer = _Answer(turn, cache_key(self._cached_ids))
                    self._log.answers.append(answer)
                case m.Request(_, m.Prime(ids)):
                    self._cached_ids = ids
                case m.Request(id, order):
                    self._asked[id] = order
        self._link.send(message)

    def _hear(self, message: object) -> None:
        with self._lock:
            if isinstance(message, m.News):
                self._record(self._asked.get(message.id), message.value)
            elif isinstance(message, m.Done) and self._asked.pop(message.id, None) == m.Wipe():
                self._cached_ids = ()
        self._deliver(message)

    def _record(self, asked: "_Answer | m.Order | None", news: Any) -> None:
        log = self._log
        match asked, news:
            case _, m.Loaded(info):
                log.info = info
            case _, m.Counted(frame, parts):
                log.frame = frame
                log.parts |= {part.block: part for part in parts}
            case m.Investigate(key), _ if isinstance(news, Kept) and is_whole(news):
                log.findings[key] = news
            case m.Investigate(key), Attention():
                log.attention[key] = news
            case m.TakeFingerprint(key), Fingerprint():
                log.fingerprints[key] = news
            case _Answer() as answer, m.Remembered(note):
                answer.notes += (note,)
            case _Answer() as answer, _:
                self._call = advance(self._call, news)
                if isinstance(news, Read):
                    answer.reads += (news.computed,)
                elif isinstance(news, Ended):
                    answer.calls.append(
                        PlayableCall(self._call, answer.reads, answer.notes, news.result)
                    )
                    answer.reads, answer.notes = (), ()
                    self._cached_ids = cached_ids_after(self._call)


class Recorder:
    def __init__(self) -> None:
        self._logs: dict[str, _Log] = {}

    def tap(self, role: str, connect: Callable[[Deliver], Link], deliver: Deliver) -> Link:
        return _Tap(self._logs.setdefault(role, _Log()), connect, deliver)

    def recording(self) -> Recording:
        models = []
        for role, log in self._logs.items():
            parts = tuple(log.parts.values())
            token_counts = TokenCounts(log.frame).including(parts)
            answers: dict[tuple[str, str], RecordedAnswer] = {}
            for answer in (answer for answer in log.answers if answer.whole):
                key = request_key(*as_keyed(answer.request, token_counts)), answer.cache
                answers.setdefault(key, RecordedAnswer(*key, tuple(answer.calls)))
            if log.info:
                kept = tuple(answers.values())
                model = ModelRecording(role, log.info, log.frame, parts, kept, log.findings)
                models.append(
                    replace(model, attention=log.attention, fingerprints=log.fingerprints)
                )
        machine = f"{platform.system()} {platform.machine()}"
        return Recording(f"{date.today().isoformat()}, {machine}", tuple(models))
