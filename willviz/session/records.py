"""Prompts, calls and logs as JSON. Scripts rely on these fields: add to them, never rename."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from willviz.core.blocks import Block
from willviz.core.calls import Call, Choice, whole_characters
from willviz.core.conversation.costs import Prices, costs, total
from willviz.core.conversation.log import ContextEdit, Log
from willviz.core.conversation.shares import shares
from willviz.core.prompt.prompt import Extra, Part, Prompt
from willviz.core.prompt.source import Source
from willviz.core.prompt.token_counts import TokenCounts
from willviz.core.settings import Settings
from willviz.storage.notes.backup import iso
from willviz.why.filling import fault_of, growth_at, sizes_around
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
        ListedBlock(
            s,
            token_counts.part_among(history, s)
            if isinstance(s, int)
            else token_counts.parts[block],
            True,
        )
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


def log_record(
    log: Log, lost: dict[ContextEdit, tuple[Detail, ...] | None], prices: Prices | None
) -> dict[str, object]:
    misses, filled = set(log.cache_misses), shares(log)
    calls: list[dict[str, object]] = [
        {
            "prompt_tokens": call.prompt_tokens,
            "cached_tokens": call.own_cached,
            "cache_miss": number in misses,
            "by_kind": filled[number].by_kind,
            "by_tool": filled[number].by_tool,
            "growth": growth_at(log, number),
            "fault": call.fault or None,
            "note": fault_of(call) or None,
        }
        for number, call in enumerate(log.calls)
    ]
    each = costs(log, prices) if prices else []
    for call, cost in zip(calls, each, strict=False):
        call["cost"] = cost.paid
    whole = total(each)
    return {
        "recorded_by": log.app,
        "shares": "counted" if log.counted else "apportioned",
        "calls": calls,
        "cost": prices
        and {
            "total": whole.paid,
            "resent": whole.resent,
            "without_cache": whole.without_cache,
            "cache_saved": whole.saved,
        },
        "compactions": [
            {
                "before_call": edit.before_call,
                "summary": log.summary_text(edit),
                "removed_blocks": len(edit.removed),
                "lost": None
                if details is None
                else [{"kind": d.kind, "text": d.text} for d in details],
                **dict(
                    zip(("tokens_before", "tokens_after"), sizes_around(log, edit), strict=True)
                ),
            }
            for edit, details in lost.items()
        ],
        "removals": [
            {"before_call": e.before_call, "kind": e.kind, "removed_blocks": len(e.removed)}
            for e in log.edits
            if e.removed and not e.is_compaction
        ],
    }
