"""Follows one turn's events, and gathers its calls."""

from collections.abc import Callable
from typing import NamedTuple

from willviz.core.blocks import Block
from willviz.core.calls import Call, Ended, Event, advance
from willviz.core.conversation.chat import Chat
from willviz.core.conversation.document import Document
from willviz.core.prompt.extras import ExtraInputs, document_extras, summary_block, tool_extras
from willviz.core.prompt.prompt import Prompt
from willviz.core.prompt.source import Source
from willviz.core.reasoning import may_open, without_reasoning
from willviz.core.request import TurnRequest
from willviz.core.settings import Settings
from willviz.why.findings import Verdict
from willviz.worker.protocol import Remembered


def as_sent(history: tuple[Block, ...], settings: Settings) -> tuple[Block, ...]:
    """The history as it would be sent, so that a dropped block is counted at that size."""
    return history if settings.keep_reasoning else tuple(map(without_reasoning, history))


def dropped(prompt: Prompt, history: tuple[Block, ...]) -> list[Block]:
    offered = [*enumerate(history), *((extra.source, extra.block) for extra in prompt.extras)]
    return [block for source, block in offered if source not in prompt.parts]


def showable(document: Document) -> list[Block]:
    """Every block that a saved chat needs the size of, to be dragged with no model."""
    nodes, settings = document.chat.nodes, document.settings
    blocks = [form for node in nodes for form in (node.block, without_reasoning(node.block))]
    blocks += [extra.block for node in nodes if node.call for extra in node.call.prompt.extras]
    blocks += [extra.block for extra in tool_extras(settings, ExtraInputs())]
    blocks += [extra.block for extra in document_extras(settings.attachment)]
    blocks += [summary_block("")] if settings.policy == "summary" else []
    return [*blocks, settings.system] if settings.system else blocks


def answer_of(call: Call) -> str:
    """What a user would see of a call, as far as later tokens can't change it.

    That is no summary, no scratchpad and no call to a tool.
    """
    # Words can still turn out to be a scratchpad's tag, or the way into a tool call.
    unsure = call.stop is None and (call.settings.tools or may_open(call.block.text))
    if unsure or call.cause == "summary" or call.stop == "tool_call":
        return ""
    if call.settings.tools and call.stop == "stopped":
        return call.reply.partition("<tool_call")[0]
    return call.reply


def progress_of(call: Call) -> str:
    if call.reading or not call.steps:
        return f"Reading the prompt: {call.cache.cells:,} of {call.to_read:,} tokens"
    return f"Writing token {len(call.steps):,}"


class TurnCall(NamedTuple):
    call: Call
    history: tuple[Block, ...]  # what its prompt was cut from, as it would be sent


class ExplainedCall(NamedTuple):
    verdict: Verdict
    call: Call
    history: tuple[Block, ...]  # all that comes before its reply
    sources: list[Source]  # of the blocks that `inspect` lists


class TurnInProgress:
    def __init__(
        self,
        chat: Chat,
        request: TurnRequest,
        remember: Callable[[str], None],
        watch: Callable[[Call, Event], object],
    ) -> None:
        self.chat = chat
        self.call: Call | None = None
        self.calls: list[TurnCall] = []  # those that have ended
        self._history = as_sent(request.history, request.settings)
        self._remember, self._watch = remember, watch

    def hear(self, news: Event | Remembered) -> None:
        if isinstance(news, Remembered):
            self._remember(news.note)
            return
        self.call = call = advance(self.call, news)
        if isinstance(news, Ended):
            self.calls.append(TurnCall(call, () if call.cause == "summary" else self._history))
            self._history += (call.block, news.result) if news.result else ()
            self.chat = self.chat.answered(call, news.result)
        self._watch(call, news)

    def blocks_to_count(self) -> list[Block]:
        return [block for call, history in self.calls for block in dropped(call.prompt, history)]
