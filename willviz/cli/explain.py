"""willviz explain"""

from collections.abc import Sequence
from typing import Any

import click

from willviz.cli import options, terminal
from willviz.cli.narration import describe_sampling
from willviz.cli.terminal import paint, show, wrapped
from willviz.core.blocks import Block
from willviz.core.calls import Call
from willviz.core.units import odds, plural
from willviz.session.results import Explained
from willviz.why.elsewhere import qualified
from willviz.why.report import dependent_words, report
from willviz.why.two_models import contrast, dropped_turns, tokens_used


@click.command()
@options.for_a_fact(required=False, two_models=True)
def explain(
    expect: str | None, stem: str | None, models: tuple[str, ...], as_json: bool, **given: Any
) -> None:
    """Say what the answer to FILE's last message rests on.

    Exchanges are taken out, or put back if they weren't sent, and the answer is scored again.
    With --expect, say why the answer has TEXT, or lacks it. Give --model twice to ask a second
    model the same question, under the same budget.
    """
    if expect is None and stem is not None:
        raise click.UsageError("--stem needs --expect.")
    if len(models) > 2:
        raise click.UsageError("--model can be given twice at most.")
    model, other, *_ = (*models, None, None)
    explained = options.session_for(model=model, **given).explain(expect, stem, other_model=other)
    if as_json:
        terminal.show_json(explained.to_dict())
    else:
        _show(explained)


def _show(explained: Explained) -> None:
    verdict, call, history, _ = explained.found
    shown = report(verdict, call, history, explained.imported is not None)
    if explained.elsewhere:
        shown = qualified(shown, verdict.fact, explained.elsewhere)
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
    if shown.legend:
        show(wrapped(shown.legend))
    if explained.other:
        _show_both(call, explained.other, history)
    how = describe_sampling(call.settings)
    terminal.tell(f"[{call.model.name} · budget {call.settings.budget:,} · {how}]")


def _show_both(first: Call, second: Call, history: Sequence[Block]) -> None:
    for call in (first, second):
        dropped = plural(dropped_turns(call, history), "turn")
        show("\n", paint(call.model.name, bold=True), f" · {tokens_used(call)} · {dropped} dropped")
        show(wrapped(f"“{call.reply}”"))
    show("\n", wrapped(contrast(first, second, history)))
