"""The jobs that load llama.cpp. They run in a child process, because a bad file can abort it."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from willviz.core.blocks import Block
from willviz.core.calls import Call, Cause, advance
from willviz.core.document import Document
from willviz.core.fitting import fit
from willviz.core.model import ModelInfo
from willviz.core.prompt import Prompt
from willviz.core.ruler import Ruler
from willviz.core.settings import Settings
from willviz.worker.jobs import Emit

if TYPE_CHECKING:
    from willviz.engine.template import Template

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

    @classmethod
    def of(cls, document: Document, model: Path, template: str | None, whole: bool) -> "Order":
        """With `whole`, every block of the tree is measured."""
        chat, settings = document.chat, document.settings
        others = [node.block for node in chat.nodes] if whole else []
        others += [settings.system] if whole and settings.system else []
        return cls(model, template, settings, chat.history, tuple(others))


@dataclass(frozen=True)
class Warned:
    warnings: tuple[str, ...]


def inspect(emit: Emit, order: Order) -> tuple[Prompt, Ruler]:
    """The next prompt, and a ruler with the blocks that it leaves out."""
    from willviz.engine import llama

    with llama.load_template(order.model, order.template) as (template, warnings):
        emit(Warned(warnings))
        day = order.settings.date
        prompt = fit(order.history, order.settings, lambda blocks: template.lay_out(blocks, day))
        return prompt, _ruler(template, _dropped(order, prompt), day)


def count(emit: Emit, order: Order) -> tuple[ModelInfo, Ruler]:
    from willviz.engine import llama

    with llama.load(order.model, _LEAST_CONTEXT, order.template, gpu=False) as engine:
        emit(Warned(engine.info.warnings))
        return engine.info, _ruler(engine.template, order.others, order.settings.date)


def answer(emit: Emit, order: Order, cause: Cause, stop: Doorbell) -> tuple[Call, Ruler]:
    """Emits each event of the turn. The ruler has the dropped blocks, the others and the reply."""
    from willviz.chat.turn import Question, take_turn
    from willviz.engine import llama

    settings, call = order.settings, None
    with llama.load(order.model, max(settings.budget, _LEAST_CONTEXT), order.template) as engine:
        emit(Warned(engine.info.warnings))
        for event in take_turn(engine, Question(order.history, settings, cause), stop.poll):
            emit(event)
            call = advance(call, event)
        assert call is not None
        blocks = [*_dropped(order, call.prompt), *order.others, reply_block(call)]
        return call, _ruler(engine.template, blocks, settings.date)


def reply_block(call: Call) -> Block:
    return Block("assistant", call.reply, "generated")


def _dropped(order: Order, prompt: Prompt) -> list[Block]:
    return [block for source, block in enumerate(order.history) if source not in prompt.parts]


def _ruler(template: "Template", blocks: Iterable[Block], day: str) -> Ruler:
    from willviz.chat.measuring import measure, measure_frame

    parts = measure(template, list(dict.fromkeys(blocks)), day)
    return Ruler(measure_frame(template, day)).including(parts)
