"""Says whether two models' answers to one question were written from the same context."""

from collections.abc import Sequence
from typing import Any

from willviz.core.blocks import Block, exchange_starts
from willviz.core.calls import Call
from willviz.core.prompt.source import TEMPLATE
from willviz.core.units import plural
from willviz.why.keys import prompt_id


def tokens_used(call: Call) -> str:
    """By its own tokenizer and template, so two models' counts of one text differ."""
    return f"{plural(call.prompt.tokens, 'token')} in, {len(call.steps):,} out"


def dropped_turns(call: Call, history: Sequence[Block]) -> int:
    return sum(start not in call.prompt.parts for start in exchange_starts(history))


def contrast(first: Call, second: Call, history: Sequence[Block]) -> str:
    """Both calls must have had the same settings."""
    one, other = (dropped_turns(call, history) for call in (first, second))
    if one != other:
        return (
            f"The two weren't sent the same turns. Under a budget of {second.settings.budget:,},"
            f" {first.model.name} lost {one or 'none'} and {second.model.name} lost"
            f" {other or 'none'}. Each has its own tokenizer and template."
        )
    if prompt_id(first.prompt) != prompt_id(second.prompt):
        return (
            "The two were sent as many turns, but not the same blocks, so a difference between"
            " the answers may come from the context."
        )
    if _added_by_template(first) != _added_by_template(second):
        return (
            "Both were sent the same messages, but a template added a system prompt of its own,"
            " which may also change the answer."
        )
    if first.cache.shifted or first.cause == "forced":
        return "Both were sent the same messages."  # but more than the model differs
    if first.settings.sampling.greedy:
        return (
            "Both were sent the same messages, so any difference between the answers comes from"
            " the models."
        )
    return (
        "Both were sent the same messages, so any difference between the answers comes from the"
        " models, or from the random draw."
    )


def _added_by_template(call: Call) -> str:
    added = call.prompt.parts.get(TEMPLATE)
    return added.block.text if added else ""


def other_record(first: Call, second: Call, history: Sequence[Block]) -> dict[str, Any]:
    """The JSON field `other_model`. Outside scripts rely on its names."""
    return {
        "model": second.model.name,
        "reply": second.reply,
        **_counts(second, history),
        "first_model": _counts(first, history),
        "sentence": contrast(first, second, history),
    }


def _counts(call: Call, history: Sequence[Block]) -> dict[str, int]:
    return {
        "prompt_tokens": call.prompt.tokens,
        "reply_tokens": len(call.steps),
        "dropped_turns": dropped_turns(call, history),
    }
