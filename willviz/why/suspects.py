"""The parts of a chat that a reply could rest on: those that were sent, and those that weren't."""

from collections.abc import Iterable, Mapping, Sequence, Set
from typing import NamedTuple

from willviz.core.blocks import Block
from willviz.core.prompt.bm25 import TextIndex
from willviz.core.prompt.source import Added, Section, Source, section_of
from willviz.core.reasoning import without_reasoning
from willviz.why import copies
from willviz.why.facts import sentences
from willviz.why.forms import forms
from willviz.why.probes import FindVerdict

BlocksBySource = Mapping[Source, Block]

_ALWAYS = (Section.SYSTEM, Section.TOOLS, Section.EXAMPLE)
_NEWEST = (("user",), ("assistant", "tool"))  # what is attached to the question, and tools' results
_QUESTION_MARKS = ("?", "？", "؟")


class Suspects(NamedTuple):
    """Each suspect is an exchange, a note, a passage or the like. They are in the chat's order."""

    fixed: BlocksBySource  # the question, the system prompt and the tools
    sent: list[BlocksBySource]
    unsent: list[BlocksBySource]
    question: str


def find_suspects(probe: FindVerdict) -> Suspects:
    history, prompt = probe.history, probe.call.prompt
    blocks = dict(copies.blocks_of(prompt))
    *earlier, last = copies.exchanges(history) or [range(0)]
    asked = [s for s in last if history[s].role == "user" and history[s].kind != "attachment"]
    fixed = {s: b for s, b in blocks.items() if section_of(s) in _ALWAYS or s in (asked or last)}

    offered = copies.offered(prompt, history, probe.notes)
    groups: list[Sequence[Source]] = [
        [s] for s, block in offered.items() if isinstance(s, Added) or block.role == "system"
    ]
    groups += [[s for s in span if history[s].role != "system"] for span in earlier]
    groups += [[s for s in last if history[s].role in roles] for roles in _NEWEST]
    sent = ({s: blocks[s] for s in group if s in blocks and s not in fixed} for group in groups)

    def missing(group: Sequence[Source]) -> BlocksBySource:
        first = group[0] if group else 0
        if isinstance(first, Added):
            wanted = first.section in (Section.NOTE, Section.PASSAGE, Section.SYSTEM)
        else:
            wanted = Added(Section.RECALLED, first) not in blocks
        return {s: without_reasoning(offered[s]) for s in group if wanted and s not in blocks}

    return Suspects(
        fixed,
        sorted(filter(None, sent), key=min),
        sorted(filter(None, map(missing, groups)), key=min),
        " ".join(history[s].text for s in asked),
    )


def without(stack: BlocksBySource, sources: Set[Source]) -> BlocksBySource:
    return {source: block for source, block in stack.items() if source not in sources}


def merged(stacks: Iterable[BlocksBySource]) -> BlocksBySource:
    return {source: block for stack in stacks for source, block in stack.items()}


def holds(suspect: BlocksBySource, word: str) -> bool:
    return any(forms(block.text, word) for block in suspect.values())


def told(suspect: BlocksBySource) -> list[str]:
    """Its statements: what anyone but the model wrote in it, without the questions."""
    blocks = (b for b in suspect.values() if b.role != "assistant" and b.origin != "filler")
    kept = ((s for s in sentences(b.text) if not s.endswith(_QUESTION_MARKS)) for b in blocks)
    return list(filter(None, map(" ".join, kept)))


def likeliest_first(
    suspects: Sequence[BlocksBySource], question: str
) -> tuple[list[BlocksBySource], int]:
    """Ranks them by BM25 and by having a statement, then from both ends inwards.

    Also counts those at the front that have a statement or match well.
    """
    texts = tuple(" ".join(block.text for block in suspect.values()) for suspect in suspects)
    matches = dict(TextIndex(texts).rank(question))
    best, last = max(matches.values(), default=1.0), len(suspects) - 1
    scores = [matches.get(at, 0) / best + bool(told(each)) / 2 for at, each in enumerate(suspects)]
    order = sorted(range(len(suspects)), key=lambda at: (-scores[at], min(at, last - at)))
    return [suspects[at] for at in order], sum(score >= 1 / 2 for score in scores)
