"""The state of “Why?”: what the user wants measured, and the findings so far.

A finding's key covers all of its inputs. Recordings store findings by these keys, so changing how
one is made changes their format. A key holds only plain values, never one of the code's classes.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import TypeVar

from willviz.core.blocks import Block
from willviz.core.calls import Call
from willviz.core.conversation.document import Watched
from willviz.core.model import ModelInfo
from willviz.core.prompt.fitter import PromptFitter
from willviz.core.prompt.prompt import Prompt
from willviz.core.prompt.source import OPEN, TEMPLATE
from willviz.core.settings import Settings
from willviz.why.facts import LONGEST
from willviz.why.findings import FROM_A_NOTE, Attention, Failed, Finding, Point, Proof, Stem
from willviz.worker.replay import keys_v1
from willviz.worker.replay.keys_v1 import Printed, digest, number

T = TypeVar("T")

_MOST_FINDINGS = 2000
_MOST_ATTENTION = 8  # each is megabytes


@lru_cache(maxsize=4)
def question_key(fitter: PromptFitter, model: ModelInfo | None) -> str:
    said = [(block.role, block.text) for block in fitter.history]
    return digest(model.fingerprint if model else "", said)


@lru_cache(maxsize=16)
def reply_key(call: Call) -> str:
    prompt = call.prompt
    marks = tuple((place, mark) for place, mark in prompt.marks)
    sent = (prompt_key(prompt), prompt.why, marks, call.cache.shifted > 0)
    written = (call.settings.sampling.greedy, call.stop, [step.forced for step in call.steps])
    return digest(call.model.fingerprint, call.ids, sent, written)


def answer_key(block: Block, call: Call | None) -> str:
    return reply_key(call) if call else digest(block.text, block.origin)


def prompt_key(prompt: Prompt) -> str:
    sent = [(number(s), part.block.text) for s, part in prompt.stack if s not in (TEMPLATE, OPEN)]
    return digest(sent, prompt.covers)


def prepared_key(question: str, prompt: Prompt, settings: Settings, start: str) -> str:
    """No file holds one of these."""
    reply = (settings.max_tokens, settings.think, repr(settings.sampling), start)
    return f"prepared {digest(question, prompt_key(prompt), reply)}"


@dataclass(frozen=True, eq=False)
class WhyState:
    fact: str = ""  # the watched one
    guessed_for: str = ""  # the question that it was guessed from, unless the user chose it
    stem: str | None = None  # the user's own, in place of the one that is found
    from_a_note: bool = False  # only a note that the chat never sent holds it
    paused: bool = False  # the recall curve is left as it is
    suspended: bool = False  # nothing is measured, while an experiment has the cores
    literal: bool = False  # as in a lesson: the fact has no other forms, and no corrections
    explaining: str = ""  # the key of the reply whose verdict is on show
    about_fact: bool = False  # that verdict is on the watched fact, not on the reply as a whole
    awaited: int | None = None  # the request whose reply is to be explained
    finding_causes: str = ""  # the key of the reply whose causes are on show
    causes_stopped: bool = False
    attending: bool = False
    head: tuple[int, int] | None = None  # a layer and a head; None is the mean of all
    hide_first: bool = False
    findings: Mapping[str, Finding] = field(default_factory=dict)

    @property
    def watched(self) -> Watched | None:
        """What a saved chat keeps of the watched fact."""
        if not self.fact or self.from_a_note:
            return None
        return Watched(self.fact, self.stem, self.guessed_for, self.paused)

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

    def stem_key(self, question: str) -> str:
        return self._marked(digest("stem", question, self.fact))

    def _marked(self, key: str) -> str:
        return FROM_A_NOTE + key if self.from_a_note else key

    def stem_of(self, question: str) -> Stem | None:
        if self.stem is not None:
            return Stem(self.stem, "given")
        return self.found(self.stem_key(question), Stem)

    def key(self, kind: str, question: str, subject: str) -> str:
        """Returns the key of a finding about the watched fact. It is empty without a stem."""
        stem = self.stem_of(question)
        if stem is None:
            return ""
        return self._marked(
            f"{kind} {subject} {digest(question, stem.form or self.fact, stem.text)}"
        )

    def watching(
        self, proof: Proof, question: str, guessed_for: str, from_a_note: bool
    ) -> "WhyState":
        """Watches the word that depends on a reply's cause, unless the user chose a fact."""
        if (self.fact and not self.guessed_for) or not 0 < len(proof.word.strip()) <= LONGEST:
            return self
        why = replace(
            self, fact=proof.word, stem=None, guessed_for=guessed_for, from_a_note=from_a_note
        )
        stem = Stem(proof.stem.rstrip(" "), "answer")
        return why if why.stem_of(question) else why.including(why.stem_key(question), stem)

    def point_key(self, question: str, prompt: str, settings: Settings) -> str:
        """The key covers the settings, because a point also holds a generated answer."""
        sampling = "" if settings.sampling.greedy else Printed(keys_v1.sampling(settings.sampling))
        return self.key(
            "point", question, digest(prompt, settings.max_tokens, settings.think, sampling)
        )

    def point(self, question: str, prompt: Prompt, settings: Settings) -> Point | None:
        return self.found(self.point_key(question, prompt_key(prompt), settings), Point)
