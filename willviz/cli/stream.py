"""Streams a turn to the terminal. Ctrl+C or a closed pipe stops it between two tokens."""

import signal
from contextlib import ExitStack

from willviz.cli import engine_work, model_jobs, terminal
from willviz.cli.narration import Narration
from willviz.core.calls import Began, Call, Cause, Ended, Event, Read, Wrote, advance
from willviz.core.errors import Refusal


class Stream:
    """One turn. A stopped reply is still a whole recording, which can be printed and saved."""

    def __init__(self, quiet: bool) -> None:
        self._quiet = quiet
        self._status = terminal.Status()
        self._narration = Narration(self._write, self._status)
        self._call: Call | None = None
        self._mid_line = False
        self.cut_short: BaseException | None = None  # for the caller to raise once it has saved

    def run(self, inputs: engine_work.JobInput, cause: Cause) -> engine_work.Outcome:
        with self._status, ExitStack() as leaving:
            before = signal.signal(signal.SIGINT, self._interrupt)
            leaving.callback(signal.signal, signal.SIGINT, before)
            leaving.callback(self._end_line)
            return model_jobs.run(
                engine_work.answer,
                inputs,
                cause,
                on_news=self._on_event,
                stop=lambda: self.cut_short is not None,
            )

    def _interrupt(self, *_: object) -> None:
        # While the model loads there is nothing to keep, and a second Ctrl+C means "now".
        if self._call is None or self.cut_short:
            raise KeyboardInterrupt
        self._stop(KeyboardInterrupt())

    def _stop(self, why: BaseException) -> None:
        self.cut_short = self.cut_short or why

    def _on_event(self, event: Event) -> None:
        self._call = call = advance(self._call, event)
        if isinstance(event, Began | Read):
            self._status.set(f"Reading the prompt: {call.cache.cells:,} of {call.to_read:,} tokens")
        elif isinstance(event, Wrote) and self._quiet:
            self._status.set(f"Writing token {len(call.steps):,}")
        elif isinstance(event, Wrote):
            self._narration.follow(call)
        elif isinstance(event, Ended) and not self._quiet:
            self._narration.end(call, event.result)
            self._narration = Narration(self._write, self._status)

    def _end_line(self) -> None:
        if self._mid_line:
            self._write("\n")

    def _write(self, text: str) -> None:
        try:
            if text:
                self._mid_line = not text.endswith("\n")
                terminal.show(text, end="")
        except (terminal.PipeClosed, Refusal) as why:
            self._stop(why)
