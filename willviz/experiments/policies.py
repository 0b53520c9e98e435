"""Policies compared: one chat and question under every way of handling a full window."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import get_args

from willviz.core.calls import Call
from willviz.core.errors import Refusal
from willviz.core.request import TurnRequest
from willviz.core.settings import Policy
from willviz.core.units import percent, plural
from willviz.engine.interface import Engine
from willviz.experiments.experiment import Subject, TellNews, about, ask, warm_up
from willviz.why.facts import checked, mentions
from willviz.why.probes import Case
from willviz.why.scores import score
from willviz.why.stems import stem_for

NAMES: dict[Policy, str] = {
    "oldest": "Drop the oldest",
    "middle": "Drop the middle",
    "summary": "Sum up",
    "notes": "Store and recall",
    "stop": "Stop",
}
_SCORING_ROOM = 256  # tokens, for the stem and the fact after a prompt that fills its budget


@dataclass(frozen=True)
class PolicyTrial:
    policy: Policy
    p: float | None = None  # of the fact after the stem; None if the policy refused
    reply: str = ""
    recalled: bool = False  # the reply holds the fact
    sent: bool = False  # the prompt does
    tokens: int = 0  # of the prompt that was answered
    tokens_read: int = 0  # of every prompt, a summary's too
    calls: int = 0
    seconds: float = 0.0  # for the whole turn, from an empty cache
    dropped: int = 0  # blocks of the chat
    stem: str = ""
    refusal: str = ""


@dataclass(frozen=True)
class Policies:
    subject: Subject

    @property
    def context(self) -> int:
        return self.subject.request.settings.budget + _SCORING_ROOM

    @property
    def trials(self) -> int:
        return len(NAMES)

    def run(self, engine: Engine, tell: TellNews) -> Iterator[PolicyTrial]:
        request, fact = self.subject.request, checked(self.subject.fact)
        warm_up(engine)
        stem = self.subject.stem
        for policy in get_args(Policy):
            trial = request.with_settings(policy=policy, cache="reuse")
            engine.keep(0)
            try:
                asked = ask(engine, trial, about(NAMES[policy], tell))
            except Refusal as refusal:
                if policy == "oldest":  # it needs the least, so no other would do better
                    raise
                yield PolicyTrial(policy, stem=stem or "", refusal=str(refusal))
                continue
            call, prompt = asked.call, asked.call.prompt
            calls = (*call.before, call)
            if stem is None:  # found once, so that every policy is scored on the same words
                tell("Finding the words that lead up to the fact")
                stem = _find_stem(engine, request, fact, call)
            yield PolicyTrial(
                policy,
                score(engine, prompt, stem, fact).p,
                asked.reply,
                bool(mentions(call.reply, fact)),
                any(mentions(part.block.text, fact) for _, part in prompt.stack),
                prompt.tokens,
                sum(each.prompt.tokens for each in calls),
                len(calls),
                asked.seconds,
                sum(source not in prompt.parts for source in range(len(request.history))),
                stem,
            )

    def finding(self, results: Sequence[PolicyTrial]) -> str:
        answered = [result for result in results if result.p is not None]
        if not answered:
            return ""
        fact = f"“{self.subject.fact}”"
        best = max(answered, key=lambda result: result.p or 0)
        worst = min(answered, key=lambda result: result.p or 0)
        high, low = percent(best.p or 0), percent(worst.p or 0)
        if len(results) == self.trials and not any(result.refusal for result in results):
            return (
                "All that is to be sent fits the budget, so no policy had anything to do: the"
                f" probability of {fact} was {high}. A smaller budget would set them apart."
            )
        sent = sum(result.sent for result in answered)
        recalled = sum(result.recalled for result in answered)
        spread = f"Its probability was {high}."
        if answered[1:]:
            spread = f"Its probability was {high} under each."
        if high != low:
            spread = (
                f"Its probability ran from {low} ({NAMES[worst.policy].lower()}) to {high}"
                f" ({NAMES[best.policy].lower()})."
            )
        return (
            f"{fact} was in {sent} of {plural(len(answered), 'prompt')}, and in {recalled} of the"
            f" answers. {spread}"
        )


def _find_stem(engine: Engine, request: TurnRequest, fact: str, call: Call) -> str:
    saved = engine.save()  # finding it may take another prompt, and this one is still to be scored
    case = Case(
        fact, request.history, call.prompt, call.settings, request.extra_inputs.notes, literal=True
    )
    stem = stem_for(engine, case, (call.reply,))
    engine.restore(saved)
    return stem.text
