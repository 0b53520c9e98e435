"""willviz explain"""

from typing import Any, NamedTuple

import click

from willviz.cli import engine_work, expect_options, explain_reply, model_jobs, options, terminal
from willviz.cli.narration import describe_sampling
from willviz.cli.terminal import paint, show, wrapped
from willviz.core.calls import Call
from willviz.core.prompt.source import Source
from willviz.core.units import odds
from willviz.why import verdict_text
from willviz.why.findings import Score, Stem, Verdict, Working
from willviz.why.probes import Case
from willviz.worker.jobs import Emit


class _Explained(NamedTuple):
    call: Call
    verdict: Verdict
    sources: list[Source]  # of the blocks that `inspect` lists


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
        explain_reply.run(given.pop("file"), options.Options(**given), as_json)
        return
    inputs, fact, stem = expect_options.read(**given)
    with terminal.Status() as status:
        call, verdict, sources = model_jobs.run(
            _investigate, inputs, fact, stem, on_news=status.set
        )
    if as_json:
        terminal.show_json(_record(call, verdict, sources))
    else:
        _show(call, verdict)


def _investigate(
    emit: Emit, inputs: engine_work.JobInput, fact: str, given: str | None
) -> _Explained:
    from willviz.why.stems import stem_for
    from willviz.why.verdict import judge

    with explain_reply.answered(emit, inputs) as (engine, history, call, sources):
        case = Case(fact, history, call.prompt, call.settings, inputs.extra_inputs.notes)
        stem = stem_for(engine, case, (call.reply,)) if given is None else Stem(given, "given")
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
            explain_reply.unlisted(c.source) for c in verdict.copies if c.source not in blocks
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
    show(paint(verdict_text.title(verdict), bold=True))
    show(wrapped(verdict_text.sentence(verdict)), end="\n\n")
    show(wrapped(f"The reply: “{verdict.reply}”"))
    if verdict.other_reply is not None:
        show(wrapped(f"{verdict_text.other_answer(verdict)}: “{verdict.other_reply}”"))
    stem = verdict.stem.text
    after = f"after “{stem}”" if stem else "as the reply's first words"
    show("\n", wrapped(f"Probability of “{verdict.fact}” {after}:"))
    for name, score in verdict_text.evidence(verdict):
        show(f"  {name:<11}", terminal.bar(score.p), f" {odds(score.p)}, rank {score.rank:,}")
    how = describe_sampling(call.settings)
    terminal.tell(f"[{call.model.name} · budget {call.settings.budget:,} · {how}]")
