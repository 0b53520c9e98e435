"""Prompts, calls and logs as JSON. Scripts rely on these fields: add to them, never rename."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from willviz.core.blocks import Block
from willviz.core.calls import Call, Choice, whole_characters
from willviz.core.conversation.log import ContextEdit, Log
from willviz.core.prompt.prompt import Extra, Part, Prompt
from willviz.core.prompt.source import Source
from willviz.core.prompt.token_counts import TokenCounts
from willviz.core.settings import Settings
from willviz.storage.notes.backup import iso
from willviz.why.losses import Detail


class ListedBlock(NamedTuple):
    source: Source
    part: Part
    dropped: bool


def listed_blocks(
    prompt: Prompt, history: Sequence[Block], token_counts: TokenCounts
) -> list[ListedBlock]:
    """Every block in order, sent or not, ending in the open assistant block."""
    sent = [ListedBlock(source, part, False) for source, part in prompt.stack]
    offered = [*enumerate(history), *((extra.source, extra.block) for extra in prompt.extras)]
    dropped = [
        ListedBlock(s, token_counts.parts[block], True)
        for s, block in offered
        if s not in prompt.parts
    ]
    return sorted(sent + dropped, key=lambda row: row.source)


def prompt_record(prompt: Prompt, settings: Settings, blocks: list[ListedBlock]) -> dict[str, Any]:
    return {
        "budget": settings.budget,
        "reserve": settings.reserve,
        "text": prompt.text,
        "token_ids": list(prompt.ids),
        "summary_due": prompt.summary_due,
        "blocks": [_block(prompt, row) for row in blocks],
    }


def _block(prompt: Prompt, row: ListedBlock) -> dict[str, Any]:
    source, part, dropped = row
    extra = prompt.extra.get(source, Extra(source, part.block))
    return {
        "role": part.block.role,
        "origin": part.block.origin,
        "kind": part.block.kind,
        "name": part.block.name,
        "text": part.block.text,
        "tokens": part.tokens,
        "marker_tokens": part.markers,
        "dropped": dropped,
        "why": prompt.why_unsent(source) if dropped else None,
        "mark": prompt.mark.get(source),
        "note": part.note,
        "score": extra.score,
        "author": extra.author or None,
        "created": iso(extra.created) if extra.author else None,
    }


def call_record(call: Call, blocks: list[ListedBlock]) -> dict[str, Any]:
    texts = whole_characters([step.chosen.piece for step in call.steps])
    shape, cache = call.model.shape, call.cache
    return {
        "model": call.model.name,
        "cause": call.cause,
        "seed": call.settings.sampling.seed,
        "prompt": prompt_record(call.prompt, call.settings, blocks),
        "steps": [
            {
                **_choice(step.chosen),
                "text": text,
                "forced": step.forced,
                "constrained": step.constrained,
                "top": [_choice(c) for c in step.top],
            }
            for step, text in zip(call.steps, texts, strict=True)
        ],
        "cache": {
            "reused": cache.reused,
            "computed": cache.computed,
            "generated": cache.generated,
            "shifted": cache.shifted,
            "cannot_shift": cache.cannot_shift,
            "bytes_per_token": shape.bytes_per_token if shape else None,
        },
        "stop": call.stop,
        "tool": call.tool or None,
    }


def _choice(choice: Choice) -> dict[str, Any]:
    text = choice.piece.decode("utf-8", "backslashreplace")
    return {"id": choice.id, "text": text, "p": choice.p}


def log_record(log: Log, lost: dict[ContextEdit, tuple[Detail, ...] | None]) -> dict[str, object]:
    misses = set(log.cache_misses)
    return {
        "recorded_by": log.app,
        "calls": [
            {"prompt_tokens": prompt, "cached_tokens": cached, "cache_miss": number in misses}
            for number, (_, prompt, cached, *_) in enumerate(log.calls)
        ],
        "compactions": [
            {
                "before_call": edit.before_call,
                "summary": log.summary_text(edit),
                "removed_blocks": len(edit.removed),
                "lost": details and [{"kind": d.kind, "text": d.text} for d in details],
            }
            for edit, details in lost.items()
        ],
        "removals": [
            {"before_call": e.before_call, "kind": e.kind, "removed_blocks": len(e.removed)}
            for e in log.edits
            if e.removed and not e.is_compaction
        ],
    }
