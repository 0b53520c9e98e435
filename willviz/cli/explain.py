"""willviz explain"""

from typing import Any

import click

from willviz.cli import engine_work, expect_options, model_jobs, options, terminal
from willviz.cli.narration import describe_sampling
from willviz.cli.terminal import paint, show, wrapped
from willviz.core.blocks import Block
from willviz.core.calls import Call, Ended, advance
from willviz.core.prompt.source import Source
from willviz.core.request import TurnRequest
from willviz.core.settings import DEFAULT_BUDGET
from willviz.core.units import odds
from willviz.why.findings import Stem, Verdict
from willviz.why.probes import FindVerdict
from willviz.why.record import record
from willviz.why.report import dependent_words, report
from willviz.worker.jobs import Emit


@click.command()
@expect_options.optional_arguments
def explain(as_json: bool, **given: Any) -> None:
    """Say what the answer to FILE's last message rests on.

    Exchanges are taken out, or put back if they weren't sent, and the answer is scored again.
    With --expect, say why the answer has TEXT, or lacks it.
    """
    if given["expect"] is None:
        del given["expect"]
        if given.pop("stem") is not None:
            raise click.UsageError("--stem needs --expect.")
        inputs, held = expect_options.read_chat(given.pop("file"), options.Options(**given))
        fact, stem = "", None
    else:
        (inputs, fact, stem), held = expect_options.read(**given), None
    with terminal.Status() as status:
        verdict, call, history, sources = model_jobs.run(
            _investigate, inputs, fact, stem, on_news=status.set
        )
    imported = held.text if held and held.origin == "imported" else None
    if as_json:
        terminal.show_json(record(verdict, call, sources, imported))
    else:
        _show(verdict, call, history, imported is not None)


def _investigate(
    emit: Emit, inputs: engine_work.JobInput, fact: str, given: str | None
) -> tuple[Verdict, Call, tuple[Block, ...], list[Source]]:
    """The verdict, the answer, all that precedes it, and the sources of inspect's blocks."""
    from willviz.chat.turn import take_turn
    from willviz.why.investigate import find_verdict

    settings, history, call = inputs.settings, inputs.history, None
    # A cache of the window's size, so that a fact can be put back beyond a small budget.
    with engine_work.loaded(emit, inputs, max(settings.budget, DEFAULT_BUDGET)) as engine:
        emit("Asking the question…")
        inspected = engine_work.next_prompt(engine.template, inputs)
        sources = sorted({*inspected.parts, *inspected.extra, *range(len(history))})
        request = TurnRequest(history, settings, extra_inputs=inputs.extra_inputs)
        for event in take_turn(engine, request, remember=lambda _: None):
            call = advance(call, event)
            if isinstance(event, Ended) and event.result:
                history += (call.block, event.result)
        assert call is not None
        stem = None if given is None else Stem(fact, given)
        probe = FindVerdict(history, call, inputs.extra_inputs.notes, fact, stem)
        for verdict in find_verdict(engine, probe):
            if verdict.progress:
                emit(f"{verdict.progress.doing}…")
    return verdict, call, history, sources


def _show(verdict: Verdict, call: Call, history: tuple[Block, ...], imported: bool) -> None:
    shown = report(verdict, call, history, imported)
    show(paint(shown.title, bold=True))
    show(wrapped(f"{shown.sentence} {shown.whose}".strip()), end="\n\n")
    show(wrapped(f"The reply: “{verdict.reply}”"))
    if shown.other:
        change, reply = shown.other
        show(wrapped(f"{change}: “{reply}”"))
    if words := dependent_words(verdict, call):
        show(wrapped(f"The reply's words that depend on it: {', '.join(words)}"))
    if shown.measured:
        show("\n", wrapped(f"{shown.measured}:"))
    for label, score in verdict.proof.items():
        figure = f"{odds(score.p)}, rank {score.rank:,}" if score.tokens else odds(score.p)
        show(f"  {label:<11}", terminal.bar(score.p), f" {figure}")
    how = describe_sampling(call.settings)
    terminal.tell(f"[{call.model.name} · budget {call.settings.budget:,} · {how}]")
