"""What the engine's process does for `Session.explain`."""

from collections.abc import Callable, Iterator

from willviz.chat.turn import build_prompt, take_turn
from willviz.core.calls import Call, Ended, advance
from willviz.core.request import TurnRequest
from willviz.engine.interface import Engine
from willviz.session.turns import ExplainedCall, progress_of
from willviz.why.findings import Stem
from willviz.why.investigate import find_verdict
from willviz.why.probes import FindVerdict


def answer_alone(
    request: TurnRequest, engine: Engine, tell: Callable[[str], None]
) -> Iterator[Call]:
    """The last call of a second model's turn. It saves no note."""
    call = None
    for event in take_turn(engine, request, remember=lambda _: None):
        tell(f"{engine.info.name}: {progress_of(call := advance(call, event))}")
    assert call is not None
    yield call


def answer_and_explain(
    request: TurnRequest, fact: str, stem: str | None, engine: Engine, tell: Callable[[str], None]
) -> Iterator[ExplainedCall]:
    """It saves nothing, not even a note that the model asks to keep."""
    inspected, history, call = build_prompt(engine, request), request.history, None
    sources = sorted({*inspected.parts, *inspected.extra, *range(len(history))})
    for event in take_turn(engine, request, remember=lambda _: None):
        tell(progress_of(call := advance(call, event)))
        if isinstance(event, Ended) and event.result:
            history += (call.block, event.result)
    assert call is not None
    given = None if stem is None else Stem(fact, stem)
    probe = FindVerdict(history, call, request.extra_inputs.notes, fact, given)
    for verdict in find_verdict(engine, probe):
        if verdict.progress:
            tell(f"{verdict.progress.doing}…")
    yield ExplainedCall(verdict, call, history, sources)
