"""Waits for the engine, so that an interrupt stops the call and leaves the session usable."""

import signal
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from threading import current_thread, main_thread
from typing import Any

from willviz.core.blocks import Block
from willviz.core.conversation.document import Document
from willviz.core.errors import Refusal
from willviz.core.model import ModelInfo
from willviz.core.pace import Pace
from willviz.core.prompt.fitter import TooLong
from willviz.core.settings import DEFAULT_BUDGET
from willviz.session.connection import Connection
from willviz.session.engine_wait import wait_for_engine
from willviz.session.files import locate, remarks
from willviz.session.operation import Crashed, Operation
from willviz.session.options import Options
from willviz.session.status import Status
from willviz.worker import protocol as m
from willviz.worker.engine_start import Opener
from willviz.worker.mailbox import Mailbox, Post


@contextmanager
def _noting_interrupts(interrupts: list[None]) -> Iterator[None]:
    """The first can't break into a message that is half handled. A second one means "now"."""

    def note(*_: object) -> None:
        if interrupts:
            raise KeyboardInterrupt
        interrupts.append(None)

    usual = signal.getsignal(signal.SIGINT)
    if current_thread() is not main_thread() or usual is not signal.default_int_handler:
        yield
        return
    signal.signal(signal.SIGINT, note)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)


class BlockingConnection(Connection):
    def __init__(self, post: Post | None, opener: Opener) -> None:
        self.mailbox, self.status = Mailbox(), Status()
        super().__init__(post or self.mailbox.post, opener)
        self._open_turn: Generator[None, None, None] | None = None

    def cancel(self) -> None:
        """Ends the reply that is being written, and keeps it. `watch` may call this."""
        if turn := self.latest(m.Ask):
            turn.stop()

    def wait_until(self, condition: Callable[[], bool]) -> None:
        """An interrupt ends the engine's process, which the next call starts again."""
        try:
            with self.status:
                while not condition():
                    self.mailbox.run_next()
        except BaseException:
            self.stop(wait=True)
            raise

    def _wait(self, operation: Operation[Any]) -> None:
        self.wait_until(lambda: not operation.running)
        self._raise(operation.refusal)

    def _raise(self, refusal: Refusal | None) -> None:
        """Whatever goes wrong with a model, the refusal names it."""
        name = Path(self.engine.setup.model).name
        if isinstance(refusal, Crashed):
            raise Refusal(f"{name}: {refusal} The file may be damaged, or too large.")
        if refusal and not (isinstance(refusal, TooLong) or name in str(refusal)):
            raise Refusal(f"{name}: {refusal}") from refusal
        if refusal:
            raise refusal

    def _news_of(self, order: m.Order) -> list[Any]:
        """Waits for an order's results. News in words is its progress."""
        news: list[Any] = []

        def hear(value: object) -> None:
            self.status.set(value) if isinstance(value, str) else news.append(value)

        self._wait(self.submit(order, hear))
        return news

    def _steps(
        self, turn: Operation[m.Ask], keep: Callable[[], None]
    ) -> Generator[None, None, None]:
        """Yields after each message of a turn. However the turn ends, `keep` is called."""
        self._open_turn = self._following(turn, keep)
        return self._open_turn

    def _end_any_turn(self) -> None:
        """A stream that was left half read is stopped before anything else is done."""
        if self._open_turn:
            self._open_turn.close()

    def _following(
        self, turn: Operation[m.Ask], keep: Callable[[], None]
    ) -> Generator[None, None, None]:
        interrupts: list[None] = []
        try:
            with self.status:
                while turn.running and not interrupts:
                    with _noting_interrupts(interrupts):
                        self.mailbox.run_next()
                    yield
        finally:
            turn.stop()  # between two tokens
            self.wait_until(lambda: not turn.running)
            keep()
        if interrupts:
            raise KeyboardInterrupt
        self._raise(turn.refusal)

    def _need_model(self, options: Options, budget: int, says_whose: bool = False) -> ModelInfo:
        """The cache is never smaller than the window's, so a turn can be put back past a cut."""
        return self._load(options, max(budget, DEFAULT_BUDGET), says_whose)

    def _need_tokenizer(self, options: Options, says_whose: bool) -> ModelInfo:
        return self._load(options, 0, says_whose)

    def _load(self, options: Options, context: int, says_whose: bool) -> ModelInfo:
        self._end_any_turn()
        path, now = locate(options.model), self.engine
        wait_for_engine()
        setup = m.Setup(str(path), context, options.template_source())
        setup = replace(setup, device=options.device, threads=options.threads)
        if not context and now.status == "ready" and now.setup.model == setup.model:
            setup = replace(setup, context=now.setup.context)  # the model has its tokenizer
        self.mailbox.run_waiting()  # the process may have died since the last call
        if (loading := self.ensure(setup)).running:
            self.status.set(f"Loading {path.name}")
            self._wait(loading)
            for warning in self.engine.info.warnings if self.engine.info else ():
                remarks.warning(warning)
            if says_whose:
                remarks.info(
                    f"Counts use this model's tokenizer ({path.name}); other models' differ."
                )
        assert self.engine.info
        return self.engine.info

    def _counted(self, document: Document, blocks: Iterable[Block]) -> Document:
        """With the loaded model's counts, which cover at least these blocks."""
        counter = self.counter_for(self, document.settings.date)
        # The empty message is always counted, which brings the template's own markers too.
        owed, pace = counter.count([Block("user", ""), *blocks], on_all_cores=True), Pace()

        def is_counted() -> bool:
            done = sum(not operation.running for operation in owed)
            if 0 < done < len(owed):
                left = pace.left("counting", done / len(owed), time.monotonic())
                self.status.set(f"Counting tokens: {done / len(owed):.0%} {left}")
            return done == len(owed) or any(operation.refusal for operation in owed)

        try:
            self.wait_until(is_counted)
            for operation in owed:
                self._raise(operation.refusal)
        except Refusal:
            self.counter_for(None, "")  # or the block would pass for counted the next time
            raise
        model = self.engine.info
        if model and not self.engine.context:  # only a call's record knows the model's cache
            writers = (node.call.model for node in document.chat.nodes if node.call)
            model = next((each for each in writers if each.fingerprint == model.fingerprint), model)
        return replace(document, token_counts=counter.counts, model=model)
