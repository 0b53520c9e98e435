"""The state of “Why?”: what the user wants measured, and the findings so far, by their keys."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Generic, NamedTuple, TypeVar

from willviz.core.blocks import Block
from willviz.core.caching import cached_on_first
from willviz.core.calls import Call
from willviz.core.conversation.document import Watched
from willviz.core.model import Fingerprint, ModelInfo
from willviz.core.prompt.fitter import PromptFitter
from willviz.why import keys
from willviz.why.facts import LONGEST
from willviz.why.findings import Attention, Failed, Finding, Score, Stem
from willviz.why.probes import FindVerdict, RankBlocks

P = TypeVar("P")
T = TypeVar("T")

_MOST_FINDINGS = 2000
_MOST_ATTENTION = 8  # each is megabytes


@cached_on_first
def question_key(fitter: PromptFitter, model: ModelInfo | None) -> str:
    return keys.question_id(fitter.history, model)


@dataclass(frozen=True, eq=False)
class WhyRequest(Generic[P]):
    """What the user asked about one reply. It is measured and shown while that reply is in view."""

    history: tuple[Block, ...]
    reply: Block
    call: Call | None
    probe: P | None = None  # None if no call wrote the reply, so that nothing can be measured
    key: str = ""  # of the probe's finding

    def is_about(self, history: tuple[Block, ...], reply: Block, call: Call | None) -> bool:
        if call and self.call:
            same = call.stop is not None and keys.reply_id(call) == keys.reply_id(self.call)
        else:
            same = call is self.call and reply == self.reply
        return same and history == self.history


class CurveStep(NamedTuple):
    """The fact's probability under the budgets from `low` to `high`."""

    low: int
    high: int
    p: float


@dataclass(frozen=True)
class OtherCurve:
    """The recall curve of a model that isn't loaded. Its budgets are in that model's tokens."""

    model: ModelInfo
    basis: object  # it is drawn only with a curve whose basis is equal
    stem: Stem
    steps: tuple[CurveStep, ...]


@dataclass(frozen=True, eq=False)
class WhyState:
    fact: str = ""  # the watched one
    guessed_for: str = ""  # the question that it was guessed from, unless the user chose it
    stem: str | None = None  # the user's own, in place of the one that is found
    from_a_note: bool = False  # only a note that the chat never sent holds it
    paused: bool = False  # the recall curve is left as it is
    whole_curve: bool = False  # every cut is measured, and not only those that decide its shape
    asked_points: frozenset[str] = frozenset()  # the keys of other cuts that the user asked for
    suspended: bool = False  # nothing is measured, while an experiment has the cores
    literal: bool = False  # as in a lesson: the fact has no other forms, and no corrections
    verdict: WhyRequest[FindVerdict] | None = None  # the one on show
    awaited: int | None = None  # the request whose reply is to be explained
    ranking: WhyRequest[RankBlocks] | None = None
    ranking_stopped: bool = False
    attending: bool = False
    head: tuple[int, int] | None = None  # a layer and a head; None is the mean of all
    hide_first: bool = False
    fingerprints: Mapping[str, Fingerprint] = field(default_factory=dict)  # that a lesson took
    file_read: float | None = None  # the share of the model's file, while one is being taken
    other_curve: OtherCurve | None = None  # it isn't saved
    findings: Mapping[str, Finding] = field(default_factory=dict)

    @property
    def watched(self) -> Watched | None:
        """What a saved chat keeps of the watched fact."""
        if not self.fact or self.from_a_note:
            return None
        return Watched(self.fact, self.stem, self.guessed_for, self.paused)

    @property
    def about_fact(self) -> bool:
        """Whether the verdict on show is on a named fact, not on the reply as a whole."""
        return bool(self.verdict and self.verdict.probe and self.verdict.probe.fact)

    @property
    def given_stem(self) -> Stem | None:
        return None if self.stem is None else Stem(self.fact, self.stem)

    def found(self, key: str, kind: type[T]) -> T | None:
        finding = self.findings.get(key)
        return finding if isinstance(finding, kind) else None

    def including(self, key: str, finding: Finding) -> "WhyState":
        findings = {**self.findings, key: finding}
        looks = [k for k, each in findings.items() if isinstance(each, Attention)]
        for old in (*looks[:-_MOST_ATTENTION], *list(findings)[:-_MOST_FINDINGS]):
            findings.pop(old, None)
        return replace(self, findings=findings)

    def retrying(self) -> "WhyState":
        kept = {k: each for k, each in self.findings.items() if not isinstance(each, Failed)}
        return replace(self, findings=kept)

    def marked(self, key: str) -> str:
        """A key of a finding about the watched fact, as the findings hold it."""
        return keys.FROM_A_NOTE + key if self.from_a_note else key

    def stem_key(self, question: str) -> str:
        return self.marked(keys.stem_key(question, self.fact))

    def stem_of(self, question: str) -> Stem | None:
        return self.given_stem or self.found(self.stem_key(question), Stem)

    def watching(
        self, proof: Score, question: str, guessed_for: str, from_a_note: bool
    ) -> "WhyState":
        """Watches the word that depends on a reply's cause, unless the user chose a fact."""
        if (self.fact and not self.guessed_for) or not 0 < len(proof.word.strip()) <= LONGEST:
            return self
        why = replace(
            self, fact=proof.word, stem=None, guessed_for=guessed_for, from_a_note=from_a_note
        )
        stem = Stem(proof.word, proof.stem.rstrip(" "), "answer")
        return why if why.stem_of(question) else why.including(why.stem_key(question), stem)
