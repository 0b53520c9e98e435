"""The jobs that load llama.cpp. They run in a child process, because a bad file can abort it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from willviz.core.blocks import Block
from willviz.core.calls import Call, Cause, Ended, advance
from willviz.core.conversation.document import Document
from willviz.core.errors import Refusal
from willviz.core.model import ModelInfo
from willviz.core.notes import Note
from willviz.core.prompt.extras import ExtraInputs, summary_block, tool_extras
from willviz.core.prompt.fitter import TooLong, fit
from willviz.core.prompt.prompt import Prompt
from willviz.core.prompt.token_counts import TokenCounts, measure, measure_frame
from willviz.core.reasoning import without_reasoning
from willviz.core.settings import Settings
from willviz.worker.jobs import Emit, asked_to_stop

if TYPE_CHECKING:
    from willviz.engine.interface import Engine
    from willviz.engine.template.chat_template import Template

_LEAST_CONTEXT = 256  # llama.cpp makes no smaller cache


@dataclass(frozen=True)
class JobInput:
    """What a job is given: the model, and a chat without its branches or its recorded calls."""

    model: Path
    template: str | None
    settings: Settings
    history: tuple[Block, ...]
    others: tuple[Block, ...] = ()  # blocks to measure besides
    extra_inputs: ExtraInputs = field(default_factory=ExtraInputs)
    start: str = ""  # the reply's first words

    @classmethod
    def of(
        cls,
        document: Document,
        model: Path,
        template: str | None,
        whole: bool,
        notes: tuple[Note, ...] = (),
    ) -> "JobInput":
        """With `whole`, every block that the document can show is measured."""
        chat, others = document.chat, _showable(document) if whole else ()
        return cls(
            model, template, document.settings, chat.history, others, chat.extra_inputs(notes)
        )


def _showable(document: Document) -> tuple[Block, ...]:
    nodes, settings = document.chat.nodes, document.settings
    blocks = [form for node in nodes for form in (node.block, without_reasoning(node.block))]
    blocks += [extra.block for node in nodes if node.call for extra in node.call.prompt.extras]
    blocks += [extra.block for extra in tool_extras(settings, ExtraInputs())]
    blocks += [summary_block("")] if settings.policy == "summary" else []
    blocks += [settings.system] if settings.system else []
    return tuple(dict.fromkeys(blocks))


class TurnCall(NamedTuple):
    """One of a turn's calls."""

    call: Call
    history: tuple[Block, ...]  # what its prompt was cut from, as it would be sent
    result: Block | None


class Outcome(NamedTuple):
    made: list[TurnCall]
    token_counts: TokenCounts
    refusal: Refusal | None  # why the turn ended early, such as a tool's result that doesn't fit


@dataclass(frozen=True)
class ModelWarnings:
    warnings: tuple[str, ...]


@contextmanager
def loaded(emit: Emit, inputs: JobInput, context: int, gpu: bool = True) -> Iterator["Engine"]:
    """Loads the model with a context window of this size, and emits its warnings."""
    from willviz.engine.llama import model as llama

    with llama.load(inputs.model, context, inputs.template, gpu=gpu) as engine:
        emit(ModelWarnings(engine.info.warnings))
        yield engine


def next_prompt(template: "Template", inputs: JobInput) -> Prompt:
    settings = inputs.settings
    extra_inputs = replace(inputs.extra_inputs, native_tools=template.native_calls is not None)
    tokenize = partial(template.tokenize_blocks, day=settings.date, thinking=settings.think)
    return fit(inputs.history, settings, tokenize, extra_inputs)


def inspect(emit: Emit, inputs: JobInput) -> tuple[Prompt, TokenCounts]:
    """The next prompt, and the token counts of the blocks that it leaves out."""
    from willviz.engine.llama import model as llama

    with llama.load_template(inputs.model, inputs.template) as (template, warnings):
        emit(ModelWarnings(warnings))
        prompt = next_prompt(template, inputs)
        dropped = _dropped(prompt, as_sent(inputs.history, inputs.settings))
        return prompt, _token_counts(template, dropped, inputs.settings.date)


def count(emit: Emit, inputs: JobInput) -> tuple[ModelInfo, TokenCounts]:
    with loaded(emit, inputs, _LEAST_CONTEXT, gpu=False) as engine:
        return engine.info, _token_counts(engine.template, inputs.others, inputs.settings.date)


def answer(emit: Emit, inputs: JobInput, cause: Cause) -> Outcome:
    """Emits each event of the turn. The token counts cover `others` and every call's blocks."""
    from willviz.chat.turn import take_turn
    from willviz.core.request import TurnRequest

    settings, history = inputs.settings, as_sent(inputs.history, inputs.settings)
    question = TurnRequest(
        inputs.history, settings, cause, extra_inputs=inputs.extra_inputs, start=inputs.start
    )
    made: list[TurnCall] = []
    call, refusal, blocks = None, None, list(inputs.others)
    with loaded(emit, inputs, max(settings.budget, _LEAST_CONTEXT)) as engine:
        try:
            for event in take_turn(engine, question, asked_to_stop):
                emit(event)
                call = advance(call, event)
                if isinstance(event, Ended):
                    made.append(
                        TurnCall(call, () if call.cause == "summary" else history, event.result)
                    )
                    history += (call.block, event.result) if event.result else ()
        except TooLong as too_long:
            if not made:
                raise
            refusal = too_long
        for call, given, result in made:
            blocks += _dropped(call.prompt, given)
            blocks += [extra.block for extra in call.prompt.extras]
            blocks += [call.block, without_reasoning(call.block), *([result] if result else [])]
        return Outcome(made, _token_counts(engine.template, blocks, settings.date), refusal)


def as_sent(history: tuple[Block, ...], settings: Settings) -> tuple[Block, ...]:
    """The history as it would be sent, so that a dropped block is counted at that size."""
    return history if settings.keep_reasoning else tuple(map(without_reasoning, history))


def _dropped(prompt: Prompt, history: tuple[Block, ...]) -> list[Block]:
    offered = [*enumerate(history), *((extra.source, extra.block) for extra in prompt.extras)]
    return [block for source, block in offered if source not in prompt.parts]


def _token_counts(template: "Template", blocks: Iterable[Block], day: str) -> TokenCounts:
    parts = measure(template.tokenize_blocks, list(dict.fromkeys(blocks)), day)
    return TokenCounts(measure_frame(template.tokenize_blocks, day)).including(parts)
