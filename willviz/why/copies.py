"""Where a fact stands in a prompt, and the same prompt with it taken out or put back."""

from collections.abc import Sequence
from dataclasses import replace

from willviz.core.blocks import Block, exchange_starts
from willviz.core.notes import Note
from willviz.core.prompt.extras import note_block
from willviz.core.prompt.prompt import Prompt
from willviz.core.prompt.source import OPEN, SUMMARY, TEMPLATE, Added, Section, Source, section_of
from willviz.why.facts import Finder, without
from willviz.why.findings import Copy, Fate

Blocks = list[tuple[Source, Block]]  # with their sources, ready to be tokenized


def blocks_of(prompt: Prompt) -> Blocks:
    sent = ((s, part.block) for s, part in prompt.stack if s not in (TEMPLATE, OPEN))
    return sorted(sent, key=lambda placed: placed[0])


def offered(prompt: Prompt, history: Sequence[Block], notes: Sequence[Note]) -> dict[Source, Block]:
    """Every block that was, or could have been, in the prompt."""
    stored: dict[Source, Block] = {
        Added(Section.NOTE, index): note_block(note)
        for index, note in enumerate(notes)
        if note.text
    }
    if (attachment := prompt.attachment) and attachment.in_passages:
        stored |= {Added(Section.PASSAGE, at): text for at, text in enumerate(attachment.passages)}
    extras = {extra.source: extra.block for extra in prompt.extras}
    sent = {source: part.block for source, part in prompt.stack if source != OPEN}
    return stored | extras | sent | dict(enumerate(history))


def copies_of(
    fact: str, prompt: Prompt, history: Sequence[Block], notes: Sequence[Note], find: Finder
) -> tuple[Copy, ...]:
    """One entry for each block that holds the fact, in the chat's order."""

    def fate(source: Source) -> Fate:
        if source in prompt.parts:
            return "sent" if find(prompt.parts[source].block.text, fact) else "reasoning"
        return why_unsent(source, prompt)

    return tuple(
        Copy(source, fate(source), isinstance(source, int) and block.role == "assistant")
        for source, block in sorted(offered(prompt, history, notes).items(), key=lambda b: b[0])
        if find(block.text, fact)
    )


def why_unsent(source: Source, prompt: Prompt) -> Fate:
    if source in prompt.dropped_by_app:
        return "dropped_by_app"
    if isinstance(source, Added):
        if source in prompt.extra:
            return "cut"
        return "not_retrieved" if source.section == Section.PASSAGE else "unused_note"
    if prompt.mark.get(source) == "left_out":
        return "left_out"
    if prompt.why == "history_off":
        return "history_off"
    return "summed_up" if source < prompt.covers and SUMMARY in prompt.parts else "cut"


def exchanges(history: Sequence[Block]) -> list[range]:
    starts = exchange_starts(history)
    return list(map(range, starts, [*starts[1:], len(history)]))


def removed(blocks: Blocks, fact: str, find: Finder) -> Blocks:
    """With no copy left. The question loses only the words, or nothing would be asked."""
    question = max((s for s, block in blocks if block.role == "user"), default=OPEN)
    kept = []
    for source, block in blocks:
        text = without(block.text, fact, source != question, find)
        if text == block.text:
            kept.append((source, block))
        elif text or block.role != "system":  # an emptied turn stays, so that roles still alternate
            kept.append((source, replace(block, text=text or "…")))
    return kept


def restored(
    prompt: Prompt, history: Sequence[Block], notes: Sequence[Note], copy: Copy
) -> tuple[Blocks, set[Source]]:
    """With the copy's exchange, or its note, back in its place; and the sources put back."""
    everything = offered(prompt, history, notes)
    spans = (span for span in exchanges(history) if copy.source in span)
    back: set[Source] = set(next(spans, [copy.source]))
    blocks = dict(blocks_of(prompt)) | {source: everything[source] for source in back}
    return sorted(blocks.items(), key=lambda placed: placed[0]), back


def repeated(blocks: Blocks, again: str) -> Blocks:
    """With the sentence that told the fact said again at the start of the question."""
    question = max((s for s, block in blocks if block.role == "user"), default=OPEN)
    return [
        (source, replace(block, text=f"{again} {block.text}") if source == question else block)
        for source, block in blocks
    ]


def suspects(prompt: Prompt, history: Sequence[Block]) -> list[tuple[Source, ...]]:
    """What a reply could owe something to: each earlier exchange and extra, newest first."""
    sent = [source for source, _ in blocks_of(prompt)]
    spans = exchanges(history)
    groups: list[tuple[Source, ...]] = [
        tuple(s for s in span if s in prompt.parts) for span in spans[:-1]
    ]
    groups.append(tuple(s for s in sent if prompt.parts[s].block.kind in ("tools", "example")))
    before = spans[0].start if spans else 0
    alone = (s for s in sent if s < before and section_of(s) != Section.EXAMPLE)
    groups += [(s,) for s in alone if prompt.parts[s].block.kind != "tools"]
    # The newest exchange's question has to stay, but a tool's result needn't.
    groups.append(tuple(s for s in spans[-1] if history[s].role != "user") if spans else ())
    return sorted(filter(None, groups), reverse=True)
