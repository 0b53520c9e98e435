"""A turn's request holds all that the engine is told: the history, the settings and extras."""

from dataclasses import dataclass, field, replace
from typing import Any

from willviz.core.blocks import Block
from willviz.core.calls import Cause, Step
from willviz.core.prompt.extras import ExtraInputs
from willviz.core.reading_plan import ReadingPlan
from willviz.core.settings import Settings


@dataclass(frozen=True)
class TurnRequest:
    history: tuple[Block, ...]
    settings: Settings
    cause: Cause = "send"
    inherited: tuple[Step, ...] = ()  # the start of another reply, to go on from
    forced: int | None = None  # the token to write next, whatever its probability
    extra_inputs: ExtraInputs = field(default_factory=ExtraInputs)
    start: str = ""  # the reply's first words, written for the model
    dry: bool = False  # a measurement: it ends at a tool call, which isn't run
    continues: bool = False  # `start` is another app's, so the reply's limits come on top of it
    plan: ReadingPlan | None = None  # set where the same request must get the same reply

    def with_summary(self, covers: int, summary: Block) -> "TurnRequest":
        """The same request, with a summary of history[:covers] to hand."""
        summaries = {**self.extra_inputs.summaries, covers: summary}
        return replace(self, extra_inputs=replace(self.extra_inputs, summaries=summaries))

    def with_settings(self, **changes: Any) -> "TurnRequest":
        return replace(self, settings=replace(self.settings, **changes))
