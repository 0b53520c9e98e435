"""Policies compared: one chat and question under every way of handling a full window."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import get_args

from willviz.core.calls import Call
from willviz.core.errors import Refusal
from willviz.core.language import Later, sentences, tr, tr_count
from willviz.core.request import TurnRequest
from willviz.core.settings import Policy
from willviz.core.units import percent
from willviz.engine.interface import Engine
from willviz.experiments.experiment import Subject, TellNews, about, ask, warm_up
from willviz.why.facts import checked, mentions
from willviz.why.probes import Case
from willviz.why.scores import score
from willviz.why.stems import stem_for

NAMES: dict[Policy, Later] = {
    "oldest": Later("Drop the oldest", "a policy"),
    "middle": Later("Drop the middle", "a policy"),
    "summary": Later("Sum up", "a policy"),
    "notes": Later("Store and recall", "a policy"),
    "stop": Later("Stop", "a policy"),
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
    refusal: str = ""  # in English, as files hold it

    @property
    def refused_because(self) -> str:
        if self.policy == "stop":
            return tr("The window is full, and the policy is to stop.")
        return tr("This policy couldn't make room in this budget.")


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
                asked = ask(engine, trial, about(NAMES[policy](), tell), policy != "oldest")
            except Refusal as refusal:
                if policy == "oldest":  # it needs the least, so no other would do better
                    raise
                yield PolicyTrial(policy, stem=stem or "", refusal=str(refusal))
                continue
            call, prompt = asked.call, asked.call.prompt
            calls = (*call.before, call)
            if stem is None:  # found once, so that every policy is scored on the same words
                tell(tr("Finding the words that lead up to the fact"))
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
        fact = self.subject.fact
        best = max(answered, key=lambda result: result.p or 0)
        worst = min(answered, key=lambda result: result.p or 0)
        high, low = percent(best.p or 0), percent(worst.p or 0)
        if len(results) == self.trials and not any(result.refusal for result in results):
            return tr(
                "All that is to be sent fits the budget, so no policy had anything to do: the"
                " probability of “{fact}” was {p}. A smaller budget would set them apart.",
                fact=fact,
                p=high,
            )
        found = tr_count(
            "“{fact}” was in {sent} of {count} prompt, and in {recalled} of the answers.",
            "“{fact}” was in {sent} of {count} prompts, and in {recalled} of the answers.",
            len(answered),
            fact=fact,
            sent=sum(result.sent for result in answered),
            recalled=sum(result.recalled for result in answered),
        )
        spread = tr("Its probability was {p}.", p=high)
        if answered[1:]:
            spread = tr("Its probability was {p} under each.", p=high)
        if high != low:
            spread = tr(
                "Its probability ran from {low} ({worst_policy}) to {high} ({best_policy}).",
                low=low,
                worst_policy=NAMES[worst.policy](),
                high=high,
                best_policy=NAMES[best.policy](),
            )
        return sentences(found, spread)


def _find_stem(engine: Engine, request: TurnRequest, fact: str, call: Call) -> str:
    saved = engine.save()  # finding it may take another prompt, and this one is still to be scored
    case = Case(
        fact, request.history, call.prompt, call.settings, request.extra_inputs.notes, literal=True
    )
    stem = stem_for(engine, case, (call.reply,))
    engine.restore(saved)
    return stem.text
