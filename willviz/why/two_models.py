"""Says whether two models' answers to one question were written from the same context."""

from collections.abc import Sequence
from typing import Any

from willviz.core.blocks import Block, exchange_starts
from willviz.core.calls import Call
from willviz.core.conversation.chat import Chat
from willviz.core.language import Later, sentences, tr, tr_count
from willviz.core.prompt.source import TEMPLATE
from willviz.why.keys import prompt_id


def tokens_used(call: Call) -> str:
    """By its own tokenizer and template, so two models' counts of one text differ."""
    # Translators: the tokens of the prompt, and those of the reply.
    return tr_count(
        "{count:,} token in, {written:,} out",
        "{count:,} tokens in, {written:,} out",
        call.prompt.tokens,
        written=len(call.steps),
    )


def second_answer(chat: Chat) -> int | None:
    """The node of another model's answer to the latest question that has one."""
    for node in reversed(chat.path):
        if call := chat.nodes[node].call:
            for other in reversed(chat.siblings(node)):
                rival = chat.nodes[other].call
                if rival and rival.model.fingerprint != call.model.fingerprint:
                    return other
    return None


def dropped_turns(call: Call, history: Sequence[Block]) -> int:
    return sum(start not in call.prompt.parts for start in exchange_starts(history))


def contrast(first: Call, second: Call, history: Sequence[Block]) -> str:
    """Both calls must have had the same settings."""
    one, other = (dropped_turns(call, history) for call in (first, second))
    if one != other:
        return sentences(
            tr("The two weren't sent the same turns."),
            _lost(one, other)(
                budget=second.settings.budget,
                first_model=first.model.name,
                first_lost=one,
                second_model=second.model.name,
                second_lost=other,
            ),
            tr("Each has its own tokenizer and template."),
        )
    if prompt_id(first.prompt) != prompt_id(second.prompt):
        return tr(
            "The two were sent as many turns, but not the same blocks, so a difference between"
            " the answers may come from the context."
        )
    if _added_by_template(first) != _added_by_template(second):
        return tr(
            "Both were sent the same messages, but a template added a system prompt of its own,"
            " which may also change the answer."
        )
    if first.cache.shifted or first.cause == "forced":
        return tr("Both were sent the same messages.")  # but more than the model differs
    if first.settings.sampling.greedy:
        return tr(
            "Both were sent the same messages, so any difference between the answers comes from"
            " the models."
        )
    return tr(
        "Both were sent the same messages, so any difference between the answers comes from the"
        " models, or from the random draw."
    )


def _lost(one: int, other: int) -> Later:
    if not one:
        # Translators: what they lost is turns.
        return Later(
            "Under a budget of {budget:,}, {first_model} lost none and {second_model} lost"
            " {second_lost}."
        )
    if not other:
        # Translators: what they lost is turns.
        return Later(
            "Under a budget of {budget:,}, {first_model} lost {first_lost} and {second_model} lost"
            " none."
        )
    # Translators: what they lost is turns.
    return Later(
        "Under a budget of {budget:,}, {first_model} lost {first_lost} and {second_model} lost"
        " {second_lost}."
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
