"""willviz explain"""

import textwrap
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import click

from willviz.cli import engine_work, expect_options, model_jobs, terminal
from willviz.cli.terminal import paint, show
from willviz.core.calls import Call, Ended, advance
from willviz.core.prompt.fitter import fit
from willviz.core.prompt.source import SUMMARY, Added, Source
from willviz.core.request import TurnRequest
from willviz.core.settings import DEFAULT_BUDGET
from willviz.core.units import odds
from willviz.why import verdict_text
from willviz.why.findings import Score, Stem, Verdict, Working
from willviz.why.probes import Case
from willviz.worker.jobs import Emit

_BAR = 20  # characters


class _Explained(NamedTuple):
    call: Call
    verdict: Verdict
    sources: list[Source]  # of the blocks that `inspect` lists


@click.command()
@expect_options.arguments
def explain(as_json: bool, **given: Any) -> None:
    """Say why the answer to FILE's last message has TEXT, or lacks it.

    The fact is put back, or every copy is taken out, and its odds are measured again.
    """
    order, fact, stem = expect_options.read(**given)
    with terminal.Status() as status:
        call, verdict, sources = model_jobs.run(_investigate, order, fact, stem, on_news=status.set)
    if as_json:
        terminal.show_json(_record(call, verdict, sources))
    else:
        _show(call, verdict)


def _investigate(emit: Emit, order: engine_work.Order, fact: str, given: str | None) -> _Explained:
    from willviz.chat.turn import take_turn
    from willviz.engine.llama import model as llama
    from willviz.why import counterfactuals
    from willviz.why.verdict import judge

    settings, history, call = order.settings, order.history, None
    # A cache of the window's size, so that a fact can be put back beyond a small budget.
    with llama.load(order.model, max(settings.budget, DEFAULT_BUDGET), order.template) as engine:
        emit(engine_work.Warned(engine.info.warnings))
        emit("Asking the question…")
        extra_inputs = replace(order.extra_inputs, native_tools=engine.info.native_tools)
        tokenize_blocks = partial(
            engine.template.tokenize_blocks, day=settings.date, thinking=settings.think
        )
        inspected = fit(history, settings, tokenize_blocks, extra_inputs)
        sources = sorted({*inspected.parts, *inspected.extra, *range(len(history))})
        question = TurnRequest(history, settings, extra_inputs=extra_inputs)
        for event in take_turn(engine, question, remember=lambda _: None):
            call = advance(call, event)
            if isinstance(event, Ended) and event.result:
                history += (call.block, event.result)
        assert call is not None
        case = Case(fact, history, call.prompt, call.settings, extra_inputs.notes)
        stem = (
            counterfactuals.stem_for(engine, case, (call.reply,))
            if given is None
            else Stem(given, "given")
        )
        for finding in judge(engine, case, call, stem):
            if isinstance(finding, Working):
                emit(f"{finding.doing}…")
    assert isinstance(finding, Verdict)
    return _Explained(call, finding, sources)


def _record(call: Call, verdict: Verdict, sources: list[Source]) -> dict[str, Any]:
    blocks = {source: at for at, source in enumerate(sources)}
    return {
        "verdict": verdict.outcome,
        "sentence": verdict_text.sentence(verdict),
        "reply": verdict.reply,
        "expect": verdict.fact,
        "stem": verdict.stem.text,
        "p_sent": verdict.sent.p,
        "p_restored": verdict.restored.p,
        "p_removed": verdict.removed.p,
        "p_repeated": verdict.repeated.p if verdict.repeated else None,
        "rank": verdict.sent.rank,
        "tokens": _tokens(verdict.sent),
        "other_reply": verdict.other_reply,
        "copies": [
            {"block": blocks[c.source], "dropped": c.fate != "sent", "fate": c.fate, "echo": c.echo}
            for c in verdict.copies
            if c.source in blocks
        ],
        "other_copies": [
            "summary" if c.source == SUMMARY else "note" if isinstance(c.source, Added) else "tool"
            for c in verdict.copies
            if c.source not in blocks
        ],
        "model": call.model.name,
        "seed": call.settings.sampling.seed,
    }


def _tokens(score: Score) -> list[dict[str, Any]]:
    return [
        {"id": t.id, "text": t.piece.decode("utf-8", "backslashreplace"), "p": t.p, "rank": t.rank}
        for t in score.tokens
    ]


def _show(call: Call, verdict: Verdict) -> None:
    def wrapped(text: str) -> str:
        return textwrap.fill(terminal.harmless(text), terminal.width())

    show(paint(verdict_text.title(verdict), bold=True))
    show(wrapped(verdict_text.sentence(verdict)), end="\n\n")
    show(wrapped(f"The reply: “{verdict.reply}”"))
    if verdict.other_reply is not None:
        show(wrapped(f"{verdict_text.other_answer(verdict)}: “{verdict.other_reply}”"))
    stem = verdict.stem.text
    after = f"after “{stem}”" if stem else "as the reply's first words"
    show("\n", wrapped(f"Odds of “{verdict.fact}” {after}:"))
    for name, score in verdict_text.evidence(verdict):
        filled = round(score.p * _BAR)
        bar = paint("█" * filled, "green"), paint("░" * (_BAR - filled), dim=True)
        show(f"  {name:<11}", *bar, f" {odds(score.p)}, rank {score.rank:,}")
    sampling = call.settings.sampling
    how = sampling.describe() + ("" if sampling.greedy else f", seed {sampling.seed}")
    terminal.tell(f"[{call.model.name} · budget {call.settings.budget:,} · {how}]")
