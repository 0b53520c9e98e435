"""The parts of a chat that a reply could rest on: those that were sent, and those that weren't."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from willviz.core.blocks import Block
from willviz.core.prompt.bm25 import rank
from willviz.core.prompt.source import Added, Section, Source, section_of
from willviz.core.reasoning import without_reasoning
from willviz.why import copies
from willviz.why.ablation import Stack
from willviz.why.probes import ExplainReply

_ALWAYS = (Section.SYSTEM, Section.TOOLS, Section.EXAMPLE)
_QUESTION_MARKS = ("?", "？", "؟")


class Suspects(NamedTuple):
    """Each suspect is an exchange, a note, a summary or the like. They are in the chat's order."""

    fixed: Stack  # the question, the system prompt and the tools
    sent: list[Stack]
    unsent: list[Stack]
    question: str


def find_suspects(probe: ExplainReply) -> Suspects:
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

    def missing(group: Sequence[Source]) -> Stack:
        first = group[0] if group else 0
        if isinstance(first, Added):
            wanted = first.section == Section.NOTE
        else:
            wanted = Added(Section.RECALLED, first) not in blocks
        return {s: without_reasoning(offered[s]) for s in group if wanted and s not in blocks}

    return Suspects(
        fixed,
        sorted(filter(None, sent), key=min),
        sorted(filter(None, map(missing, groups)), key=min),
        " ".join(history[s].text for s in asked),
    )


_NEWEST = (("user",), ("assistant", "tool"))  # what is attached to the question, and tools' results


def texts(stack: Stack) -> Iterator[str]:
    return (block.text for block in stack.values())


def opening(suspect: Stack) -> Block:
    return suspect[min(suspect)]


def tells(suspect: Stack) -> bool:
    """Whether it begins by telling something, rather than by asking."""
    block = opening(suspect)
    return block.origin != "filler" and not block.text.rstrip().endswith(_QUESTION_MARKS)


def likeliest_first(suspects: Sequence[Stack], question: str) -> list[Stack]:
    """By BM25, then what was told before what was asked, then from both ends inwards."""
    scores = dict(rank(tuple(" ".join(texts(suspect)) for suspect in suspects), question))
    best = max(scores.values(), default=1.0)

    def likelihood(index: int) -> tuple[float, int]:
        score = scores.get(index, 0.0) / best + tells(suspects[index]) / 2
        return -score, min(index, len(suspects) - 1 - index)

    return [suspects[index] for index in sorted(range(len(suspects)), key=likelihood)]
