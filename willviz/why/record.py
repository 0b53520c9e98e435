"""A verdict as JSON. Outside scripts rely on these fields: add to them, never rename."""

from collections.abc import Mapping, Sequence
from typing import Any

from willviz.core.blocks import Block
from willviz.core.calls import Call
from willviz.core.prompt.source import SUMMARY, Added, Section, Source, section_of
from willviz.why.app_drops import UNCHECKED_REQUESTS, app_drop, is_in_doubt
from willviz.why.findings import Outcome, Verdict
from willviz.why.headings import title
from willviz.why.reasons import sentence
from willviz.why.recall_questions import asks_to_recall
from willviz.why.report import dependent_words, whose


def record(
    verdict: Verdict,
    call: Call,
    sources: Sequence[Source],
    imported_reply: str | None,
    history: Sequence[Block],
) -> dict[str, Any]:
    """`sources` are those of the blocks that `inspect` lists, which the record indexes."""
    blocks = {source: at for at, source in enumerate(sources)}
    said = sentence(verdict)
    if drop := app_drop(verdict, call.prompt, history):
        said = f"{drop.heading} {drop.after(said)}"
    outcome = verdict.outcome
    if outcome == Outcome.OVERLOOKED:
        said = f"{title(verdict, history)} {said}"
    if is_in_doubt(verdict, call, history):
        said = f"{said} {UNCHECKED_REQUESTS}"
        if outcome == Outcome.INDEPENDENT and asks_to_recall(history[-1].text):
            outcome = Outcome.UNCLEAR
    if verdict.fact:
        own = _on_the_fact(verdict, blocks)
    else:
        own = _on_the_reply(verdict, call, blocks) | {"imported_reply": imported_reply}
        said = said if imported_reply is None else f"{said} {whose(call)}"
    return {
        "verdict": outcome.value,
        "sentence": said,
        "reply": verdict.reply,
        "other_reply": verdict.other_reply,
        **own,
        **(
            {"dropped_at_request": drop.request, "replaced_by": drop.replaced_by or None}
            if drop
            else {}
        ),
        "model": call.model.name,
        "seed": call.settings.sampling.seed,
    }


def _on_the_reply(verdict: Verdict, call: Call, blocks: Mapping[Source, int]) -> dict[str, Any]:
    sent, because = verdict.sent, verdict.because
    changed = verdict.repeated or verdict.removed or verdict.restored
    control = verdict.removed if verdict.passage else None
    return {
        "because": [blocks[source] for source in because if source in blocks],
        "other_causes": list(dict.fromkeys(_unlisted(s) for s in because if s not in blocks)),
        "quote": verdict.quote.text if verdict.quote else None,
        "dependent_words": dependent_words(verdict, call),
        "word": sent.word if sent else None,
        "stem": sent.stem if sent else None,
        "p_sent": sent.p if sent else None,
        "p_changed": changed.p if changed else None,
        "p_control": control.p if control else None,
        "quoted": list(dict.fromkeys(blocks[s] for s in verdict.quoted if s in blocks)),
        "untried": verdict.untried,
        "prompt_tokens": call.prompt.tokens,
        "tokens_read": verdict.tokens_read,
    }


def _on_the_fact(verdict: Verdict, blocks: Mapping[Source, int]) -> dict[str, Any]:
    sent = verdict.sent
    assert sent is not None
    return {
        "expect": verdict.fact,
        "stem": sent.stem,
        "p_sent": sent.p,
        "p_restored": (verdict.restored or sent).p,
        "p_removed": (verdict.removed or sent).p,
        "p_repeated": verdict.repeated.p if verdict.repeated else None,
        "rank": sent.rank,
        "tokens": [
            {
                "id": t.id,
                "text": t.piece.decode(errors="backslashreplace"),
                "p": t.p,
                "rank": t.rank,
            }
            for t in sent.tokens
        ],
        "copies": [
            {"block": blocks[c.source], "dropped": c.fate != "sent", "fate": c.fate, "echo": c.echo}
            for c in verdict.copies
            if c.source in blocks
        ],
        "other_copies": [_unlisted(c.source) for c in verdict.copies if c.source not in blocks],
    }


def _unlisted(source: Source) -> str:
    """What a block is that `inspect` doesn't list."""
    if section_of(source) == Section.PASSAGE:
        return "passage"
    return "summary" if source == SUMMARY else "note" if isinstance(source, Added) else "tool"
