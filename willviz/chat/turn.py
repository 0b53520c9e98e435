"""One turn of a chat. The model remembers nothing, so the whole stack is sent every time."""

import secrets
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial, reduce

from willviz.chat.call import Stopped, make_call
from willviz.chat.steering import Steering, grammar_for
from willviz.chat.summary import summarise
from willviz.chat.tools import toolbox
from willviz.core.blocks import Block, exchange_starts
from willviz.core.calls import Call, Event, advance
from willviz.core.errors import Refusal
from willviz.core.language import tr
from willviz.core.prompt.fitter import fit
from willviz.core.prompt.prompt import Prompt
from willviz.core.request import TurnRequest
from willviz.core.settings import Settings
from willviz.engine.interface import Engine

MOST_TOOL_ROUNDS = 3


def take_turn(
    engine: Engine,
    request: TurnRequest,
    stopped: Stopped = lambda: False,
    remember: Callable[[str], None] = toolbox.save_note,
) -> Iterator[Event]:
    """The events of each call in turn, from its Began to its Ended."""
    settings = _checked(engine, request.settings)
    if request.continues:
        settings = _with_room_for(engine, request.start, settings)
    request = replace(request, settings=settings)
    while True:
        # 1. Stack as many blocks as fit the budget, and turn them into token ids.
        prompt = build_prompt(engine, request)

        # 2. If dropped turns are to be summarised, the model has to write the summary first.
        before: tuple[Call, ...] = ()
        if prompt.summary_due:
            summary, before = yield from summarise(engine, request, prompt.covers, stopped)
            if summary is None:
                return
            request = request.with_summary(prompt.covers, summary)
            prompt = build_prompt(engine, request)

        # 3. The model reads it all, and writes.
        history, steps = request.history, request.inherited
        call = Call(engine.info, settings, prompt, request.cause, steps, len(steps), before=before)
        grammar = grammar_for(engine, settings, may_call=_tool_rounds(history) < MOST_TOOL_ROUNDS)
        steering = Steering(engine, call, request.start, request.forced, grammar, request.continues)
        call, ended = yield from make_call(engine, call, steering, stopped, request.plan)
        if ended.stop == "stopped" or not (grammar and grammar.begun(call.reply)):
            yield ended
            return

        # 4. It wrote a tool call. The result is one more block, and it reads everything again.
        if request.dry or grammar.client:  # another app runs its own tools
            yield replace(ended, stop="tool_call")
            return
        result = toolbox.run(grammar.parse(call.reply), remember)
        yield (ended := replace(ended, stop="tool_call", result=result))
        history += (advance(call, ended).block, result)
        request = TurnRequest(history, settings, request.cause, extra_inputs=request.extra_inputs)


def build_prompt(engine: Engine, request: TurnRequest) -> Prompt:
    """The blocks that fit the budget, written out by the chat template and tokenized."""
    settings = request.settings
    tokenize = partial(engine.template.tokenize_blocks, day=settings.date, thinking=settings.think)
    extra_inputs = replace(request.extra_inputs, native_tools=engine.info.native_tools)
    return fit(request.history, settings, tokenize, extra_inputs)


def dry_run(engine: Engine, request: TurnRequest) -> Call:
    """The finished call that would answer a request. No tool is run."""
    call = reduce(advance, take_turn(engine, replace(request, dry=True)), None)
    assert call is not None
    return call


def _checked(engine: Engine, settings: Settings) -> Settings:
    """With the seed that will be used, so that the call's record can repeat it."""
    settings.sampling.check()
    if settings.budget > engine.context:
        raise Refusal(
            tr(
                "A budget of {budget:,} is more than the {tokens:,} tokens that {model} can hold.",
                budget=settings.budget,
                tokens=engine.context,
                model=engine.info.name,
            )
        )
    if settings.sampling.seed is None and not settings.sampling.greedy:
        return replace(settings, sampling=replace(settings.sampling, seed=secrets.randbits(31)))
    return settings


def _with_room_for(engine: Engine, start: str, settings: Settings) -> Settings:
    given = len(engine.vocabulary.encode(start))
    return replace(
        settings, reserve=settings.reserve + given, max_tokens=settings.max_tokens + given
    )


def _tool_rounds(history: tuple[Block, ...]) -> int:
    start = max(exchange_starts(history), default=0)
    return sum(block.role == "tool" for block in history[start:])
