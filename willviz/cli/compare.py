"""willviz compare"""

import textwrap
from typing import Any

import click

from willviz.cli import options, terminal
from willviz.cli.narration import describe_sampling
from willviz.cli.terminal import paint, show
from willviz.core.units import duration, percent, plural
from willviz.session.results import Comparison


@click.command()
@options.for_a_fact(required=True)
def compare(expect: str, stem: str | None, as_json: bool, **given: Any) -> None:
    """Ask FILE's last question under each overflow policy.

    Shows each answer, the expected text's probability, and the turn's cost from an empty cache.
    --policy and --cache change nothing here.
    """
    compared = options.session_for(**given).compare(expect, stem)
    if as_json:
        terminal.show_json(compared.to_dict())
    else:
        _show(compared)


def _show(compared: Comparison) -> None:
    model, policies, outcomes = compared.model, compared.experiment, compared.outcomes
    settings, stem = policies.subject.request.settings, outcomes[0].stem
    after = f"after “{stem}”" if stem else "as the answer's first words"
    show(paint(f"Probability of “{policies.subject.fact}” {after}", bold=True), end="\n\n")
    for outcome in outcomes:
        name = paint(f"{outcome.policy:<9}", bold=True)
        if outcome.p is None:
            show(name, paint("no answer", "red"))
            _indented(outcome.refusal)
            continue
        read = plural(outcome.tokens_read, "token")
        facts = [
            f"{percent(outcome.p):>6}",
            "recalled" if outcome.recalled else "missed",
            f"{read} in {outcome.calls} calls" if outcome.calls > 1 else read,
            duration(outcome.seconds),
        ]
        show(name, terminal.bar(outcome.p), " ", " · ".join(facts))
        _indented(f"“{outcome.reply}”")
    show(textwrap.fill(policies.finding(outcomes), terminal.width()))
    how = describe_sampling(settings)
    terminal.tell(f"[{model} · budget {settings.budget:,} · {how} · one trial a policy]")


def _indented(text: str) -> None:
    lines = textwrap.wrap(terminal.harmless(text), terminal.width() - 9, max_lines=3)
    show(textwrap.indent("\n".join(lines), " " * 9), end="\n\n")
