"""willviz explain"""

import textwrap
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import click

from willviz.cli import expecting, running, terminal, work
from willviz.cli.terminal import paint, show
from willviz.core import verdicts
from willviz.core.calls import Call, Ended, advance
from willviz.core.findings import Score, Stem, Verdict, Working
from willviz.core.fitting import fit
from willviz.core.probes import Case
from willviz.core.prompt import SUMMARY
from willviz.core.question import Question
from willviz.core.settings import DEFAULT_BUDGET
from willviz.core.units import odds
from willviz.worker.jobs import Emit

_BAR = 20  # characters


class _Explained(NamedTuple):
    call: Call
    verdict: Verdict
    sources: list[int]  # of the blocks that `inspect` lists


@click.command()
@expecting.arguments
def explain(as_json: bool, **given: Any) -> None:
    """Say why the answer to FILE's last message has TEXT, or lacks it.

    The fact is put back, or every copy is taken out, and its odds are measured again.
    """
    order, fact, stem = expecting.read(**given)
    with terminal.Status() as status:
        call, verdict, sources = running.run(_investigate, order, fact, stem, on_news=status.set)
    if as_json:
        terminal.show_json(_record(call, verdict, sources))
    else:
        _show(call, verdict)


def _investigate(emit: Emit, order: work.Order, fact: str, given: str | None) -> _Explained:
    from willviz.chat import trials
    from willviz.chat.turn import take_turn
    from willviz.chat.verdict import judge
    from willviz.engine import llama

    settings, history, call = order.settings, order.history, None
    # A cache of the window's size, so that a fact can be put back beyond a small budget.
    with llama.load(order.model, max(settings.budget, DEFAULT_BUDGET), order.template) as engine:
        emit(work.Warned(engine.info.warnings))
        emit("Asking the question…")
        material = replace(order.material, native_tools=engine.info.native_tools)
        lay_out = partial(engine.template.lay_out, day=settings.date, thinking=settings.think)
        inspected = fit(history, settings, lay_out, material)
        sources = sorted({*inspected.parts, *inspected.extra, *range(len(history))})
        question = Question(history, settings, material=material)
        for event in take_turn(engine, question, remember=lambda _: None):
            call = advance(call, event)
            if isinstance(event, Ended) and event.result:
                history += (call.block, event.result)
        assert call is not None
        case = Case(fact, history, call.prompt, call.settings, material.notes)
        stem = (
            trials.stem_for(engine, case, (call.reply,)) if given is None else Stem(given, "given")
        )
        for finding in judge(engine, case, call, stem):
            if isinstance(finding, Working):
                emit(f"{finding.doing}…")
    assert isinstance(finding, Verdict)
    return _Explained(call, finding, sources)


def _record(call: Call, verdict: Verdict, sources: list[int]) -> dict[str, Any]:
    blocks = {source: at for at, source in enumerate(sources)}
    return {
        "verdict": verdict.outcome,
        "sentence": verdicts.sentence(verdict),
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
            "summary" if c.source == SUMMARY else "note" if c.source < 0 else "tool"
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

    show(paint(verdicts.title(verdict), bold=True))
    show(wrapped(verdicts.sentence(verdict)), end="\n\n")
    show(wrapped(f"The reply: “{verdict.reply}”"))
    if verdict.other_reply is not None:
        show(wrapped(f"{verdicts.other_answer(verdict)}: “{verdict.other_reply}”"))
    stem = verdict.stem.text
    after = f"after “{stem}”" if stem else "as the reply's first words"
    show("\n", wrapped(f"Odds of “{verdict.fact}” {after}:"))
    for name, score in verdicts.evidence(verdict):
        filled = round(score.p * _BAR)
        bar = paint("█" * filled, "green"), paint("░" * (_BAR - filled), dim=True)
        show(f"  {name:<11}", *bar, f" {odds(score.p)}, rank {score.rank:,}")
    sampling = call.settings.sampling
    how = sampling.describe() + ("" if sampling.greedy else f", seed {sampling.seed}")
    terminal.tell(f"[{call.model.name} · budget {call.settings.budget:,} · {how}]")
