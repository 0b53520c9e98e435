"""Asks one question many times: the probabilities stay the same, and only sampling varies."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from willviz.core.language import sentences, tr, tr_as, tr_count
from willviz.core.prompt.source import SUMMARY
from willviz.core.settings import Sampling
from willviz.engine.interface import Engine
from willviz.experiments.experiment import Subject, TellNews, about, ask, fill_cache, prompt_for
from willviz.why.facts import mentions


@dataclass(frozen=True)
class Repeat:
    temperature: float  # 0 is greedy
    seed: int | None
    reply: str
    recalled: bool | None  # the reply holds the fact; None if no fact was named


def tally(results: Sequence[Repeat], greedy: bool) -> list[tuple[str, int]]:
    """Each different answer with its count, the commonest first."""
    replies = (result.reply for result in results if (result.seed is None) == greedy)
    return Counter(replies).most_common()


@dataclass(frozen=True)
class Repeats:
    subject: Subject
    times: int = 12  # greedily, and as many again with sampling
    temperature: float = 0.8

    @property
    def context(self) -> int:
        return self.subject.request.settings.budget

    @property
    def trials(self) -> int:
        return 2 * self.times

    def run(self, engine: Engine, tell: TellNews) -> Iterator[Repeat]:
        request, fact = self.subject.request.with_settings(cache="reuse"), self.subject.fact
        if prompt_for(engine, request).summary_due:
            # A summary written afresh for each trial would make each a different question.
            once = request.with_settings(sampling=Sampling())
            prompt = ask(engine, once, about(tr("The chat"), tell)).call.prompt
            summaries = {prompt.covers: prompt.extra[SUMMARY].block}
            inputs = replace(request.extra_inputs, summaries=summaries)
            request = replace(request, extra_inputs=inputs)
        ids = prompt_for(engine, request).ids
        for seed in range(1, self.times + 1):
            seeded = replace(request.settings.sampling, temperature=self.temperature, seed=seed)
            for name, sampling in (
                (tr_as("sampling", "Greedy"), Sampling()),
                (tr("Seed {seed}", seed=seed), seeded),
            ):
                # Every trial starts from the same cells, so not even the rounding differs.
                fill_cache(engine, ids[:-1], about(tr("The chat"), tell))
                trial = request.with_settings(sampling=sampling)
                reply = ask(engine, trial, about(name, tell)).reply
                recalled = bool(mentions(reply, fact)) if fact.strip() else None
                yield Repeat(sampling.temperature, sampling.seed, reply, recalled)

    def finding(self, results: Sequence[Repeat]) -> str:
        greedy = [result for result in results if result.seed is None]
        sampled = [result for result in results if result.seed is not None]
        if not (greedy and sampled):
            return ""
        said = [_of_greedy(greedy), _of_sampled(sampled, self.temperature)]
        if self.subject.fact.strip():
            said.append(
                tr(
                    "“{fact}” was in {greedy} of the greedy answers, and {sampled} of the sampled.",
                    fact=self.subject.fact,
                    greedy=sum(bool(result.recalled) for result in greedy),
                    sampled=sum(bool(result.recalled) for result in sampled),
                )
            )
        return sentences(*said)


def _of_greedy(results: Sequence[Repeat]) -> str:
    return tr_count(
        "Greedy gave {answers} in {count:,} trial.",
        "Greedy gave {answers} in {count:,} trials.",
        len(results),
        answers=_different(results),
    )


def _of_sampled(results: Sequence[Repeat], temperature: float) -> str:
    return tr_count(
        "At temperature {temperature:g}, {count:,} seed gave {answers}.",
        "At temperature {temperature:g}, {count:,} seeds gave {answers}.",
        len(results),
        temperature=temperature,
        answers=_different(results),
    )


def _different(results: Sequence[Repeat]) -> str:
    count = len({result.reply for result in results})
    return tr_count("one answer", "{count} different answers", count)
