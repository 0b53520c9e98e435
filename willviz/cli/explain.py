"""willviz explain"""

from typing import Any

import click

from willviz.cli import options, terminal
from willviz.cli.narration import describe_sampling
from willviz.cli.terminal import paint, show, wrapped
from willviz.core.units import odds
from willviz.session.results import Explained
from willviz.why.elsewhere import qualified
from willviz.why.report import dependent_words, report


@click.command()
@options.for_a_fact(required=False)
def explain(expect: str | None, stem: str | None, as_json: bool, **given: Any) -> None:
    """Say what the answer to FILE's last message rests on.

    Exchanges are taken out, or put back if they weren't sent, and the answer is scored again.
    With --expect, say why the answer has TEXT, or lacks it.
    """
    if expect is None and stem is not None:
        raise click.UsageError("--stem needs --expect.")
    explained = options.session_for(**given).explain(expect, stem)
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
    how = describe_sampling(call.settings)
    terminal.tell(f"[{call.model.name} · budget {call.settings.budget:,} · {how}]")
