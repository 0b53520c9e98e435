"""The jobs that load llama.cpp. They run in a child process, because a bad file can abort it."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

from willviz.core.blocks import Block
from willviz.core.calls import Call, Cause, Ended, advance
from willviz.core.conversation.document import Document
from willviz.core.errors import Refusal
from willviz.core.model import ModelInfo
from willviz.core.notes import Note
from willviz.core.prompt.extras import ExtraInputs, summary_block, tool_extras
from willviz.core.prompt.fitter import TooLong, fit
from willviz.core.prompt.prompt import Prompt
from willviz.core.prompt.token_counts import TokenCounts
from willviz.core.reasoning import without_reasoning
from willviz.core.settings import Settings
from willviz.worker.jobs import Emit

if TYPE_CHECKING:
    from willviz.engine.template.chat_template import Template

_LEAST_CONTEXT = 256  # llama.cpp makes no smaller cache


class Doorbell(Protocol):
    def poll(self) -> bool:
        """Whether the parent has asked for the reply to stop."""


@dataclass(frozen=True)
class Order:
    """A chat as flat values: one that crosses to the child needs no tree and no recordings."""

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
    ) -> "Order":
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


class Made(NamedTuple):
    """One of a turn's calls."""

    call: Call
    history: tuple[Block, ...]  # what its prompt was cut from, as it would be sent
    result: Block | None


class Outcome(NamedTuple):
    made: list[Made]
    token_counts: TokenCounts
    refusal: Refusal | None  # why the turn ended early, such as a tool's result that doesn't fit


@dataclass(frozen=True)
class Warned:
    warnings: tuple[str, ...]


def inspect(emit: Emit, order: Order) -> tuple[Prompt, TokenCounts]:
    """The next prompt, and a ruler with the blocks that it leaves out."""
    from willviz.engine.llama import model as llama

    with llama.load_template(order.model, order.template) as (template, warnings):
        emit(Warned(warnings))
        settings = order.settings
        extra_inputs = replace(order.extra_inputs, native_tools=template.native_calls is not None)
        tokenize_blocks = partial(
            template.tokenize_blocks, day=settings.date, thinking=settings.think
        )
        prompt = fit(order.history, settings, tokenize_blocks, extra_inputs)
        dropped = _dropped(prompt, as_sent(order.history, settings))
        return prompt, _ruler(template, dropped, settings.date)


def count(emit: Emit, order: Order) -> tuple[ModelInfo, TokenCounts]:
    from willviz.engine.llama import model as llama

    with llama.load(order.model, _LEAST_CONTEXT, order.template, gpu=False) as engine:
        emit(Warned(engine.info.warnings))
        return engine.info, _ruler(engine.template, order.others, order.settings.date)


def answer(emit: Emit, order: Order, cause: Cause, stop: Doorbell) -> Outcome:
    """Emits each event of the turn. The ruler has the others, and each block that a call met."""
    from willviz.chat.turn import take_turn
    from willviz.core.request import TurnRequest
    from willviz.engine.llama import model as llama

    settings, history = order.settings, as_sent(order.history, order.settings)
    question = TurnRequest(
        order.history, settings, cause, extra_inputs=order.extra_inputs, start=order.start
    )
    made: list[Made] = []
    call, refusal, blocks = None, None, list(order.others)
    with llama.load(order.model, max(settings.budget, _LEAST_CONTEXT), order.template) as engine:
        emit(Warned(engine.info.warnings))
        try:
            for event in take_turn(engine, question, stop.poll):
                emit(event)
                call = advance(call, event)
                if isinstance(event, Ended):
                    made.append(
                        Made(call, () if call.cause == "summary" else history, event.result)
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
        return Outcome(made, _ruler(engine.template, blocks, settings.date), refusal)


def as_sent(history: tuple[Block, ...], settings: Settings) -> tuple[Block, ...]:
    """For counting a dropped block at what it would have cost."""
    return history if settings.keep_reasoning else tuple(map(without_reasoning, history))


def _dropped(prompt: Prompt, history: tuple[Block, ...]) -> list[Block]:
    offered = [*enumerate(history), *((extra.source, extra.block) for extra in prompt.extras)]
    return [block for source, block in offered if source not in prompt.parts]


def _ruler(template: "Template", blocks: Iterable[Block], day: str) -> TokenCounts:
    from willviz.engine.template.measure import measure, measure_frame

    parts = measure(template, list(dict.fromkeys(blocks)), day)
    return TokenCounts(measure_frame(template, day)).including(parts)
