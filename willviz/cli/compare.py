"""willviz compare"""

import secrets
import textwrap
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

import click

from willviz.cli import engine_work, expect_options, model_jobs, terminal
from willviz.cli.narration import describe_sampling
from willviz.cli.terminal import paint, show
from willviz.core.units import duration, percent, plural
from willviz.worker.jobs import Emit, sparingly

if TYPE_CHECKING:
    from willviz.experiments.policies import Outcome, Policies


@click.command()
@expect_options.arguments
def compare(as_json: bool, **given: Any) -> None:
    """Ask FILE's last question under each overflow policy.

    Shows each answer, the expected text's probability, and the turn's cost from an empty cache.
    --policy and --cache change nothing here.
    """
    from willviz.core.request import TurnRequest
    from willviz.experiments.experiment import Subject
    from willviz.experiments.policies import Policies

    inputs, fact, stem = expect_options.read(**given)
    settings = inputs.settings
    if settings.sampling.seed is None and not settings.sampling.greedy:
        # Every policy rolls the same dice, or luck would pass for a difference between them.
        sampling = replace(settings.sampling, seed=secrets.randbits(31))
        settings = replace(settings, sampling=sampling)
    question = TurnRequest(inputs.history, settings, extra_inputs=inputs.extra_inputs)
    policies = Policies(Subject(question, fact, stem))
    with terminal.Status() as status:
        name, outcomes = model_jobs.run(_run_policies, inputs, policies, on_news=status.set)
    if not as_json:
        _show(name, policies, outcomes)
        return
    terminal.show_json(
        {
            "model": name,
            "budget": settings.budget,
            "seed": settings.sampling.seed,
            "expect": fact,
            "stem": outcomes[0].stem,
            "policies": [_record(outcome) for outcome in outcomes],
        }
    )


def _run_policies(
    emit: Emit, inputs: engine_work.JobInput, policies: "Policies"
) -> tuple[str, list["Outcome"]]:
    with engine_work.loaded(emit, inputs, policies.context) as engine:
        return engine.info.name, list(policies.run(engine, sparingly(emit)))


def _record(outcome: "Outcome") -> dict[str, Any]:
    record = {name: value for name, value in asdict(outcome).items() if name != "stem"}
    return record | {"refusal": outcome.refusal or None}


def _show(model: str, policies: "Policies", outcomes: list["Outcome"]) -> None:
    settings, stem = policies.subject.request.settings, outcomes[0].stem
    after = f"after “{stem}”" if stem else "as the answer's first words"
    show(paint(f"Probability of “{policies.subject.fact}” {after}", bold=True), end="\n\n")
    for outcome in outcomes:
        name = paint(f"{outcome.policy:<9}", bold=True)
        if outcome.p is None:
            show(name, paint("no answer", "red"))
            _indented(outcome.refusal)
            continue
        facts = [
            f"{percent(outcome.p):>6}",
            "recalled" if outcome.recalled else "missed",
            plural(outcome.tokens_read, "token")
            + f" in {outcome.calls} calls" * (outcome.calls > 1),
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
