"""Has the model summarise the turns that no longer fit. That takes calls, and loses detail."""

from collections.abc import Generator
from dataclasses import replace
from functools import partial

from willviz.chat.call import Stopped, make_call
from willviz.chat.steering import Steering
from willviz.core.blocks import Block
from willviz.core.calls import Call, Event, advance
from willviz.core.errors import Refusal
from willviz.core.language import tr
from willviz.core.prompt.extras import summary_block, transcript
from willviz.core.prompt.fitter import PromptFitter, most_that_fit, summary_room
from willviz.core.prompt.prompt import Prompt
from willviz.core.request import TurnRequest
from willviz.core.settings import Settings
from willviz.engine.interface import Engine

_SYSTEM = Block("system", "You write short, factual summaries.", "summary")
_INSTRUCTION = (
    "Summarize this conversation in two or three sentences."
    " Keep every name, number and fact that the user gave."
)
_MOST_CHARACTERS_A_TOKEN = 12


def summarise(
    engine: Engine, request: TurnRequest, covers: int, stopped: Stopped
) -> Generator[Event, None, tuple[Block | None, tuple[Call, ...]]]:
    """A summary of history[:covers], or None if stopped, and the calls that wrote it.

    It goes on from the latest summary there is, a budget's worth of text at a time.
    """
    history, settings, extra_inputs = request.history, request.settings, request.extra_inputs
    # One that was written for a much larger budget would leave no room for what it must take in.
    usable = (
        source
        for source, block in sorted(extra_inputs.summaries.items(), reverse=True)
        if source < covers and len(engine.vocabulary.encode(block.text)) <= settings.budget // 3
    )
    done = next(usable, 0)
    summary = extra_inputs.summaries.get(done)
    text = transcript(history, range(done, covers), extra_inputs.marks_for(len(history)))
    room = summary_room(settings.budget)
    own = Settings(settings.budget, reserve=room, max_tokens=room, system=_SYSTEM)
    own = replace(own, sampling=settings.sampling, cache=settings.cache, date=settings.date)
    calls: list[Call] = []
    while text:
        prompt, text = _next_prompt(engine, own, summary, text)
        call = Call(engine.info, own, prompt, "summary")
        call, ended = yield from make_call(engine, call, Steering(engine, call), stopped)
        yield ended
        calls.append(advance(call, ended))
        if ended.stop == "stopped":
            return None, tuple(calls)
        if written := call.reply.strip():
            summary = summary_block(written)
    return summary or summary_block(""), tuple(calls)


def _next_prompt(
    engine: Engine, settings: Settings, summary: Block | None, text: str
) -> tuple[Prompt, str]:
    """A prompt with as much of the text as fits, in whole lines if it can, and what is left."""
    tokenize_blocks = partial(engine.template.tokenize_blocks, day=settings.date)

    def fitter(characters: int) -> PromptFitter:
        lines = [summary.text if summary else "", text[:characters], "", _INSTRUCTION]
        message = replace(_SYSTEM, role="user", text="\n".join(lines).strip())
        return PromptFitter([message], settings, tokenize_blocks)

    limit = min(len(text), settings.budget * _MOST_CHARACTERS_A_TOKEN)
    taken = most_that_fit(limit, lambda n: fitter(n).needs(1) <= settings.budget)
    if not taken:
        raise Refusal(
            tr("A budget of {budget:,} is too small to write a summary in.", budget=settings.budget)
        )
    line_end = text.rfind("\n", 0, taken + 1)
    if taken < len(text) and line_end > 0 and fitter(line_end).needs(1) <= settings.budget:
        taken = line_end
    return fitter(taken).at(settings.budget)[0], text[taken:].lstrip("\n")
