"""Prints a turn: the answer to standard output, and reasoning and tool use to standard error."""

from willviz.cli import terminal
from willviz.core.calls import Began, Call, Ended, Event
from willviz.core.errors import Refusal
from willviz.core.reasoning import has_closed, reasoning_in
from willviz.core.settings import Settings
from willviz.session.session import Session
from willviz.session.turns import answer_of, progress_of


def describe_sampling(settings: Settings) -> str:
    sampling = settings.sampling
    return (
        sampling.describe() if sampling.greedy else f"{sampling.describe()}, seed {sampling.seed}"
    )


class Narration:
    """Prints each call as its tokens arrive. If nobody reads them, it stops the turn."""

    def __init__(self, session: Session, quiet: bool) -> None:
        self._session, self._quiet = session, quiet
        self._written, self._told_reasoning, self._mid_line = 0, False, False
        self.unheard: Exception | None = None  # why the output couldn't be written

    def follow(self, call: Call, event: Event) -> None:
        if isinstance(event, Began):
            self._written, self._told_reasoning = 0, False
        if not (self._quiet or call.reading):
            self._print(call, event)
        if not self._written and call.stop is None:
            self._session.status.set(progress_of(call))

    def _print(self, call: Call, event: Event) -> None:
        text = call.block.text
        if not self._told_reasoning and (has_closed(text) or call.stop):
            self._told_reasoning = True
            if reasoning := reasoning_in(text):
                self._tell(f"Reasoning: {reasoning}")
        if new := answer_of(call)[self._written :]:
            self._written += len(new)
            self._write(new)
        if call.stop and call.cause == "summary":
            self._tell(f"Summary of dropped turns: {call.reply.strip()}")
        if isinstance(event, Ended) and (result := event.result):
            self._tell(f"Tool call: {call.reply.strip()}")
            self._tell(f"Tool result: {result.text}")
            if result.name == "remember" and not result.text.startswith("Error:"):
                self._tell("Memory updated")

    def end_line(self) -> None:
        if self._mid_line:
            self._write("\n")

    def _write(self, text: str) -> None:
        self._session.status.clear()
        self._mid_line = not text.endswith("\n")
        try:
            terminal.show(text, end="")
        except (terminal.PipeClosed, Refusal) as why:
            self.unheard = self.unheard or why
            self._session.cancel()

    def _tell(self, remark: str) -> None:
        self._session.status.clear()
        terminal.tell(remark)
