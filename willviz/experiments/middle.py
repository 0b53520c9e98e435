"""Lost in the middle: the same facts at five depths of the same small talk."""

import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from willviz.core.blocks import Block
from willviz.core.errors import Refusal
from willviz.core.language import Later, sentences, tr, tr_count
from willviz.core.prompt.fitter import most_that_fit
from willviz.core.prompt.prompt import Prompt
from willviz.core.units import percent
from willviz.engine.interface import Engine
from willviz.experiments.experiment import TellNews, about, fill_cache, require_room, small_talk
from willviz.why.scores import score

DEPTHS = (0.0, 0.25, 0.5, 0.75, 1.0)  # the share of the small talk that comes before the fact
_ANSWER_ROOM = 64


class Fact(NamedTuple):
    """None is in the prepared turns, and the model's reply to one never repeats it."""

    name: Later
    text: str

    @property
    def about(self) -> str:
        """As the model reads it, and as a result holds it."""
        return self.name.message

    @property
    def told(self) -> tuple[Block, Block]:
        return Block("user", f"My {self.about} is {self.text}."), Block("assistant", "Got it.")

    @property
    def question(self) -> Block:
        return Block("user", f"What is my {self.about}?")

    @property
    def stem(self) -> str:
        return f"Your {self.about} is"


FACTS = (
    Fact(Later("door code"), "4817"),
    Fact(Later("cat's name"), "Miso"),
    Fact(Later("home town"), "Tromsø"),
    Fact(Later("password"), "walnut"),
    Fact(Later("locker number"), "362"),
    Fact(Later("sister's name"), "Odile"),
    Fact(Later("favourite instrument"), "the oboe"),
    Fact(Later("seat number"), "29C"),
)
NAMES = {fact.about: fact.name for fact in FACTS}


@dataclass(frozen=True)
class Placement:
    fact: str
    depth: float | None  # one of DEPTHS, or None where the fact was never told
    p: float  # of the fact after its stem
    position: int | None  # the token at which its block begins
    tokens: int


class TrialSpread(NamedTuple):
    mean: float
    error: float  # the mean's standard error; 0 for a single trial


def spread(results: Sequence[Placement], depth: float | None) -> TrialSpread | None:
    ps = [result.p for result in results if result.depth == depth]
    if not ps:
        return None
    error = statistics.stdev(ps) / len(ps) ** 0.5 if len(ps) > 1 else 0.0
    return TrialSpread(statistics.fmean(ps), error)


@dataclass(frozen=True)
class Middle:
    tokens: int = 1024  # the most that a prompt takes
    facts: int = 4
    day: str = ""

    @property
    def context(self) -> int:
        return self.tokens + _ANSWER_ROOM

    @property
    def trials(self) -> int:
        return len(FACTS[: self.facts]) * (len(DEPTHS) + 1)

    def run(self, engine: Engine, tell: TellNews) -> Iterator[Placement]:
        require_room(engine, self.tokens)
        facts, room = FACTS[: self.facts], min(self.tokens, engine.context - _ANSWER_ROOM)

        def fits(exchanges: int) -> bool:
            return all(self._prompt(engine, f, exchanges, 0).tokens <= room for f in facts)

        exchanges = most_that_fit(room, fits)
        if exchanges < len(DEPTHS) - 1:
            raise Refusal(
                tr("{tokens:,} tokens are too few to put a fact at five depths.", tokens=room)
            )
        # The deepest first: what comes before each depth is then in the cache already.
        for depth in (None, *reversed(DEPTHS)):
            before = None if depth is None else round(depth * exchanges)
            for fact in facts:
                prompt = self._prompt(engine, fact, exchanges, before)
                fill_cache(engine, prompt.ids[:-1], about(_placed(fact, depth), tell))
                p = score(engine, prompt, fact.stem, fact.text).p
                position = None if before is None else prompt.starts[2 * before]
                yield Placement(fact.about, depth, p, position, prompt.tokens)

    def _prompt(self, engine: Engine, fact: Fact, exchanges: int, before: int | None) -> Prompt:
        blocks = [*small_talk(exchanges), fact.question]
        if before is not None:
            blocks[2 * before : 2 * before] = fact.told
        return Prompt(engine.template.tokenize_blocks(list(enumerate(blocks)), self.day))

    def finding(self, results: Sequence[Placement]) -> str:
        spreads = [found for depth in DEPTHS if (found := spread(results, depth))]
        never = spread(results, None)
        if len(results) < self.trials or never is None:
            return ""
        first, *between, last = spreads
        low = min(between)
        if low.mean >= min(first.mean, last.mean):
            shape = tr("No U here: the middle is not below both ends.")
        elif self.facts > 1 and all(low.mean + low.error < e.mean - e.error for e in (first, last)):
            shape = tr("A U: the middle is below both ends, by more than the error bars.")
        elif self.facts > 1:
            shape = tr("No clear U: the middle dips, but within the error bars.")
        else:
            shape = tr("No clear U: the middle dips, but one fact can't tell that from chance.")
        figures = tr_count(
            "Over {count:,} fact, the mean probability was {start} at the start, {lowest} at the"
            " lowest in between, and {end} at the end; never told, {never}.",
            "Over {count:,} facts, the mean probability was {start} at the start, {lowest} at the"
            " lowest in between, and {end} at the end; never told, {never}.",
            self.facts,
            start=percent(first.mean),
            lowest=percent(low.mean),
            end=percent(last.mean),
            never=percent(never.mean),
        )
        return sentences(shape, figures)


def _placed(fact: Fact, depth: float | None) -> str:
    if depth is None:
        return tr("The fact “{name}”, never told", name=fact.name())
    return tr("The fact “{name}”, {depth:.0%} of the way in", name=fact.name(), depth=depth)
