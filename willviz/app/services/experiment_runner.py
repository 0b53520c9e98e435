"""Runs one experiment at a time beside the chat, and keeps the latest results of each."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from datetime import date
from typing import Any, Literal

from willviz.app.actions.why import SuspendProbes
from willviz.app.state import State
from willviz.app.store import Host
from willviz.app.view.resolve import resolve
from willviz.app.why_state import question_key
from willviz.core.blocks import Block
from willviz.core.errors import Refusal
from willviz.core.language import Later, tr_as
from willviz.core.model import ModelInfo
from willviz.core.request import TurnRequest
from willviz.experiments.experiment import Experiment, Subject, sample
from willviz.privacy.veil import HIDDEN_TEXT, Veil
from willviz.session.session import Session
from willviz.why.facts import guess
from willviz.worker.protocol import Conduct

# Enough to state a fact. A small model left to itself goes on for a page.
_REPLY, _REPLY_WITH_SCRATCHPAD = 32, 128
_FREE_TEXTS = ("fact", "stem", "reply", "refusal")  # fields of a subject or a result
_LEAST_CONTEXT = 256  # llama.cpp makes no smaller cache
SAMPLE_BUDGET = 384  # holds about half of the sample


@dataclass(frozen=True)
class ExperimentRun:
    experiment: Experiment[Any]
    status: Literal["working", "done", "cancelled", "failed"] = "working"
    results: tuple[Any, ...] = ()
    model: ModelInfo | None = None
    doing: str = field(default_factory=Later("Loading a second copy of the model"))
    problem: str = ""
    veil: Veil | None = None  # for one that was run on the user's chat

    @property
    def model_name(self) -> str:
        model = self.model
        return f"{model.name} {model.quantization}".strip() if model else ""

    @property
    def rows(self) -> list[dict[str, object]]:
        return [asdict(result) for result in self.results]

    def for_others(self) -> "ExperimentRun":
        """Without any answer, fact or opening words that repeat a private note."""
        if (veil := self.veil) is None:
            return self

        def hidden(value: Any) -> Any:
            texts = {name: text for name, text in vars(value).items() if isinstance(text, str)}
            return replace(
                value,
                **{n: HIDDEN_TEXT for n, t in texts.items() if n in _FREE_TEXTS and veil.hides(t)},
            )

        experiment: Any = self.experiment
        experiment = replace(experiment, subject=hidden(experiment.subject))
        results = tuple(map(hidden, self.results))
        return replace(
            self, experiment=experiment, results=results, problem=veil.text(self.problem)
        )


class ExperimentRunner:
    def __init__(self, host: Host, changed: Callable[[], None]) -> None:
        self._host, self._changed = host, changed
        self._session = Session(post=host.post, opener=host.opener)
        self.runs: dict[str, ExperimentRun] = {}
        self.running: str | None = None

    def start(self, name: str, experiment: Experiment[Any]) -> None:
        """It has its own process, for a cache that it can wipe and a clock that nothing shares."""
        self.cancel()
        self.runs[name], self.running = (
            ExperimentRun(experiment, veil=_veil_for(experiment, self._host.state)),
            name,
        )
        context = max(experiment.context, _LEAST_CONTEXT)
        loading = self._session.start(replace(self._host.state.engine.setup, context=context))
        loading.hear = lambda loaded: self._update(
            model=loaded.info, doing=tr_as("a piece of work", "Starting")
        )
        self._session.submit(Conduct(experiment.run), self._hear, self._ended)
        self._host.dispatch(SuspendProbes(True))  # other measuring would spoil the timings
        self._changed()

    def cancel(self) -> None:
        """What has been measured stays."""
        self._session.close()
        self._update(status="cancelled")

    def _hear(self, news: object) -> None:
        if isinstance(news, str):
            self._update(doing=news)
        elif self.running:
            self._update(results=(*self.runs[self.running].results, news))

    def _ended(self, refusal: Refusal | None) -> None:
        self._session.close()
        self._update(status="failed" if refusal else "done", problem=str(refusal or ""))

    def _update(self, **changes: Any) -> None:
        if name := self.running:
            run = self.runs[name] = replace(self.runs[name], **changes)
            self.running = name if run.status == "working" else None
            if not self.running:
                self._host.dispatch(SuspendProbes(False))
            self._changed()


def _veil_for(experiment: Experiment[Any], state: State) -> Veil | None:
    subject: Subject | None = getattr(experiment, "subject", None)
    if subject is None:
        return None
    request = subject.request
    offered = request.extra_inputs.notes if request.settings.memory != "off" else ()
    return Veil(state.document, [note.text for note in offered])


def chat_subject(state: State) -> Subject | None:
    """The question in view, or the last one, with the watched fact or else a guess at it."""
    display = resolve(state).of_chat
    chat, settings = display.chat, state.settings
    if not chat.turns:
        return None
    turn = display.exchange or chat.turns[-1]
    history = chat.history[: turn.asked]
    if not any(block.role == "user" for block in history):
        return None
    most = _REPLY_WITH_SCRATCHPAD if settings.think else _REPLY
    settings = replace(settings, max_tokens=min(settings.max_tokens, most))
    question = TurnRequest(history, settings, extra_inputs=state.extra_inputs(chat))
    why = state.why
    if not why.fact or why.from_a_note:
        told = [block.text for block in history[: turn.start] if _is_told(block)]
        return Subject(question, guess(told, history[-1].text))
    stem = why.stem_of(question_key(display.fitter, state.counted_by))
    return Subject(question, why.fact, stem.text if stem else None)


def _is_told(block: Block) -> bool:
    return block.role != "assistant" and block.origin != "filler"


def sample_subject() -> Subject:
    return sample(date.today().isoformat()).under(max_tokens=_REPLY)


def tight_budget(state: State) -> int:
    """The chat's own budget if that drops something. Or else one that does, where it can."""
    fitter = resolve(state).of_chat.fitter
    least, whole = fitter.needs(1), fitter.needs(fitter.most)
    if whole > state.settings.budget or whole == least:
        return state.settings.budget
    return least + (whole - least) * 2 // 3
