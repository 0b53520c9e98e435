"""Owns the engine's process, and matches each of its answers to the request that it is for."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any

from willviz.core.calls import Began, Call, Event, advance
from willviz.core.errors import Refusal
from willviz.session.counting import BlockCounter
from willviz.session.engine_state import EngineState
from willviz.session.operation import Crashed, Operation, OrderKind, ignore
from willviz.storage.models.catalog import NotDownloaded
from willviz.worker import protocol as m
from willviz.worker.engine_build import NoEngine
from willviz.worker.engine_start import Opener, open_llama, serve
from willviz.worker.mailbox import Post
from willviz.worker.process import Child, Deliver, Died, Link, Unsent


class Connection:
    """Every method, and every callback, belongs to the thread that `post` leads to."""

    def __init__(self, post: Post, opener: Opener = open_llama) -> None:
        self.opener = opener
        self.connect: Callable[[m.Setup, Deliver], Link] = self.spawn  # or a recording's stand-in
        self.changed: Callable[[], None] = ignore  # `engine` is new
        self.crashed: Callable[[Crashed], None] = ignore
        self.engine = EngineState(m.Setup(""))
        self.counter = BlockCounter(self.submit)
        self._post = post
        self._link: Link | None = None
        self._ids = count(m.LOADING + 1)
        self._running: dict[int | None, Operation[Any]] = {}
        self._latest: dict[type, Operation[Any]] = {}

    @property
    def pid(self) -> int | None:
        return self._link.pid if self._link else None

    def spawn(self, setup: m.Setup, deliver: Deliver) -> Link:
        return Child(serve, (self.opener, setup), deliver)

    def start(self, setup: m.Setup, crashes: int = 0) -> Operation[m.Setup]:
        """Ends any process, and loads the model in a new one. Orders needn't wait for that."""
        self.stop()
        loading = Operation(m.LOADING, setup, ignore)
        self._running[m.LOADING] = self._latest[m.Setup] = loading
        self._link = self.connect(
            setup, lambda message: self._post(partial(self._receive, loading, message))
        )
        self._become(EngineState(setup, started=True, crashes=crashes))
        return loading

    def ensure(self, setup: m.Setup) -> Operation[m.Setup]:
        """The loading of an engine with this setup, which is started unless it is there already."""
        now, loading = self.engine, self.latest(m.Setup)
        setup = replace(setup, gpu=setup.gpu and now.setup.gpu)
        is_there = loading and loading.order == setup and now.status in ("loading", "ready")
        return loading if loading and is_there else self.start(setup)

    def stop(self, wait: bool = False) -> None:
        """Ends the process, which frees its memory. With `wait`, it has let go of its file too."""
        link, self._link = self._link, None
        if link and wait:
            link.close()
        elif link:
            link.kill()
        for operation in self._running.values():
            operation.running = False
        self._running, self._latest = {}, {}
        self.engine, self.counter = EngineState(self.engine.setup), BlockCounter(self.submit)

    def submit(
        self,
        order: OrderKind,
        hear: Callable[[Any], object] = ignore,
        ended: Callable[[Refusal | None], object] = ignore,
    ) -> Operation[OrderKind]:
        assert self._link, "no engine has been started"
        operation = Operation(next(self._ids), order, self._link.send, hear, ended)
        self._running[operation.id] = self._latest[type(order)] = operation
        if self.engine.problem:  # its process has gone, and would never answer
            failure = m.Done(operation.id, Refusal(self.engine.problem))
            self._post(partial(self._receive, self._latest[m.Setup], failure))
        else:
            self._link.send(m.Request(operation.id, order))
        return operation

    def latest(self, kind: type[OrderKind]) -> Operation[OrderKind] | None:
        """The last order of a kind that this process was given, whether or not it has ended."""
        return self._latest.get(kind)

    def owes(self, *kinds: type[m.Order]) -> bool:
        return any(isinstance(operation.order, kinds) for operation in self._running.values())

    def counter_for(self, subject: object, day: str) -> BlockCounter:
        """The counts start afresh for another subject, such as a chat, so that they stay few."""
        if (subject, day) != (self.counter.subject, self.counter.day):
            self.counter.cancel()
            self.counter = BlockCounter(self.submit, subject, day)
        return self.counter

    def prime(self, call: Call | None) -> None:
        """Puts the cache back as a call left it."""
        ids = call.ids[: self.engine.holding(call).cells] if call else ()
        self.submit(m.Prime(ids), ended=lambda _: self._become(self.engine.holding(call)))

    def _become(self, engine: EngineState) -> None:
        self.engine = engine
        self.changed()

    def _receive(self, loading: Operation[m.Setup], message: object) -> None:
        if loading is not self.latest(m.Setup):
            return  # it is from a process that has been replaced
        match message:
            case m.News(id, value) if operation := self._running.get(id):
                operation.has_news = True
                self._follow(operation.order, value)
                operation.hear(value)
            case m.Done(id, refusal) | Unsent(m.Request(id), refusal) if id in self._running:
                self._end(self._running.pop(id), refusal)
            case Died() if self.engine.status in ("loading", "ready"):
                self._lose_the_process(Crashed(str(message)))

    def _follow(self, order: m.Order, news: object) -> None:
        """Even a call that nobody wants any more changes the cache."""
        engine = self.engine
        if isinstance(news, m.Loaded):
            loaded = replace(engine, info=news.info, context=news.context, calls=news.calls)
            self._become(replace(loaded, status="ready"))
        elif isinstance(order, m.Ask | m.ReadAhead) and isinstance(news, Event):
            call = advance(engine.last, news)
            call = call.sharing(self.counter.counts) if isinstance(news, Began) else call
            self._become(replace(engine.holding(call, isinstance(order, m.ReadAhead)), crashes=0))

    def _end(self, operation: Operation[Any], refusal: Refusal | None) -> None:
        operation.running, operation.refusal = False, refusal
        engine = self.engine
        match operation.order:
            case m.Setup() if refusal:
                is_missing = isinstance(refusal, NotDownloaded | NoEngine)
                status: Any = "missing" if is_missing else "failed"
                self._become(replace(engine, status=status, problem=str(refusal)))
                self._end_all(refusal)
            case m.Wipe():
                self._become(replace(engine.holding(None), wiped=True))
            case m.Conduct():
                self._become(engine.holding(None))
            case m.Ask() | m.ReadAhead() if refusal and operation.has_news:
                self._become(engine.holding(None))
        operation.ended(refusal)

    def _lose_the_process(self, crash: Crashed) -> None:
        before = self.engine
        # An accelerator's driver is the likeliest cause, so the next process does without it.
        on_cpu = before.info is not None and before.info.backend.startswith("CPU")
        setup = replace(before.setup, gpu=before.setup.gpu and on_cpu)
        self.engine = EngineState(
            setup, started=True, status="failed", problem=str(crash), crashes=before.crashes + 1
        )
        self._end_all(crash)
        self.crashed(crash)

    def _end_all(self, refusal: Refusal) -> None:
        owed, self._running = self._running, {}
        for operation in owed.values():
            operation.running, operation.refusal = False, refusal
            operation.ended(refusal)
