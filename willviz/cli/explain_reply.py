"""willviz explain, without --expect"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from willviz.cli import engine_work, expect_options, model_jobs, options, terminal
from willviz.cli.narration import describe_sampling
from willviz.cli.terminal import paint, show, wrapped
from willviz.core.blocks import Block
from willviz.core.calls import Call, Ended, advance
from willviz.core.prompt.source import SUMMARY, Added, Source
from willviz.core.request import TurnRequest
from willviz.core.settings import DEFAULT_BUDGET
from willviz.core.units import odds
from willviz.why import verdict_text
from willviz.why.dependence import words_of
from willviz.why.findings import Explanation
from willviz.why.probes import ExplainReply
from willviz.worker.jobs import Emit

if TYPE_CHECKING:
    from willviz.engine.interface import Engine


def run(file: Path, chosen: options.Options, as_json: bool) -> None:
    inputs, held = expect_options.read_chat(file, chosen)
    with terminal.Status() as status:
        call, found, sources = model_jobs.run(_explain, inputs, on_news=status.set)
    imported = held.text if held and held.origin == "imported" else None
    whose = f"This explains {call.model.name}'s own answer, not the reply that was imported."
    said = " ".join([verdict_text.sentence(found), *([] if imported is None else [whose])])
    if as_json:
        terminal.show_json(_record(call, found, sources, said) | {"imported_reply": imported})
    else:
        _show(call, found, said)


@contextmanager
def answered(
    emit: Emit, inputs: engine_work.JobInput
) -> Iterator[tuple["Engine", tuple[Block, ...], Call, list[Source]]]:
    """The engine, all that precedes the answer, the answer, and the sources of inspect's blocks."""
    from willviz.chat.turn import take_turn

    settings, history, call = inputs.settings, inputs.history, None
    # A cache of the window's size, so that a fact can be put back beyond a small budget.
    with engine_work.loaded(emit, inputs, max(settings.budget, DEFAULT_BUDGET)) as engine:
        emit("Asking the question…")
        inspected = engine_work.next_prompt(engine.template, inputs)
        sources = sorted({*inspected.parts, *inspected.extra, *range(len(history))})
        request = TurnRequest(history, settings, extra_inputs=inputs.extra_inputs)
        for event in take_turn(engine, request, remember=lambda _: None):
            call = advance(call, event)
            if isinstance(event, Ended) and event.result:
                history += (call.block, event.result)
        assert call is not None
        yield engine, history, call, sources


def unlisted(source: Source) -> str:
    """What a block is that inspect doesn't list."""
    return "summary" if source == SUMMARY else "note" if isinstance(source, Added) else "tool"


def _explain(emit: Emit, inputs: engine_work.JobInput) -> tuple[Call, Explanation, list[Source]]:
    from willviz.why.explanation import explain

    with answered(emit, inputs) as (engine, history, call, sources):
        for found in explain(engine, ExplainReply(history, call, inputs.extra_inputs.notes)):
            if found.progress:
                emit(f"{found.progress.doing}…")
    return call, found, sources


def _dependent_words(call: Call, found: Explanation) -> list[str]:
    return [word.text for word in words_of(call.steps) if word.steps.start in found.dependent]


def _record(call: Call, found: Explanation, sources: list[Source], said: str) -> dict[str, Any]:
    blocks, proof = {source: at for at, source in enumerate(sources)}, found.proof
    return {
        "verdict": found.outcome,
        "sentence": said,
        "reply": found.reply,
        "other_reply": found.other_reply,
        "because": [blocks[source] for source in found.because if source in blocks],
        "other_causes": list(dict.fromkeys(unlisted(s) for s in found.because if s not in blocks)),
        "quote": found.quote.text if found.quote else None,
        "dependent_words": _dependent_words(call, found),
        "word": proof.word if proof else None,
        "stem": proof.stem if proof else None,
        "p_sent": proof.sent if proof else None,
        "p_changed": proof.changed if proof else None,
        "untried": found.untried,
        "prompt_tokens": call.prompt.tokens,
        "tokens_read": found.tokens_read,
        "model": call.model.name,
        "seed": call.settings.sampling.seed,
    }


def _show(call: Call, found: Explanation, said: str) -> None:
    show(paint(verdict_text.title(found), bold=True))
    show(wrapped(said), end="\n\n")
    show(wrapped(f"The reply: “{found.reply}”"))
    if found.other_reply is not None:
        show(wrapped(f"{verdict_text.other_answer(found)}: “{found.other_reply}”"))
    if words := _dependent_words(call, found):
        show(wrapped(f"The reply's words that depend on it: {', '.join(words)}"))
    if proof := found.proof:
        after = f"after “{proof.stem}”" if proof.stem else "as the first word"
        show("\n", wrapped(f"Probability of “{proof.word}” {after}:"))
        changed = "Taken out" if found.outcome == "rests_on_chat" else "Put back"
        for name, p in (("As sent", proof.sent), (changed, proof.changed)):
            show(f"  {name:<11}", terminal.bar(p), f" {odds(p)}")
    how = describe_sampling(call.settings)
    terminal.tell(f"[{call.model.name} · budget {call.settings.budget:,} · {how}]")
