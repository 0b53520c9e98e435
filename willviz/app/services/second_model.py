"""Puts the question in view to a second model, in a process that ends when it has been measured."""

from dataclasses import dataclass, replace
from pathlib import Path

from willviz.app.actions.options import Notify, SetField
from willviz.app.actions.second_model import AddSecondAnswer
from willviz.app.actions.why import SetWhy, SuspendProbes
from willviz.app.controller import Controller
from willviz.app.state import Notice, State
from willviz.app.view.display_state import DisplayState
from willviz.app.view.resolve import resolve
from willviz.app.why import scheduler
from willviz.app.why.curve import Curve, curve_at
from willviz.app.why.other_curve import as_other, basis_of
from willviz.app.why.report import report_at
from willviz.app.why_state import WhyState
from willviz.core.calls import Call
from willviz.core.conversation.chat import Chat
from willviz.core.errors import Refusal
from willviz.core.language import tr, tr_count
from willviz.core.request import TurnRequest
from willviz.session.operation import ignore
from willviz.session.session import Session
from willviz.session.turns import progress_of
from willviz.storage.models import catalog
from willviz.why.two_models import contrast
from willviz.worker import protocol as m
from willviz.worker.mailbox import Task


def cannot_ask_another(display: DisplayState) -> str:
    """Says why no second model can be asked now, or returns an empty string."""
    state, call = display.state, display.of_chat.call
    if state.pending:
        return tr("Wait for the reply to end, and then ask a second model.")
    if call is None or call.stop is None:
        return tr("A second model's answer goes beside a first model's, so ask this model first.")
    if state.why.suspended:
        return tr("Wait for the experiment to end, and then ask a second model.")
    return ""


def offers_a_second_model(display: DisplayState) -> bool:
    """Beside a verdict. The simple view doesn't where the context is known to be at fault."""
    state, verdict = display.state, display.of_chat.verdict
    if not verdict or report_at(display).status != "done":
        return False
    return state.details or not verdict.outcome.is_missing


@dataclass
class _Asking:
    name: str
    opened: int  # the chat's
    chat: Chat  # with its head at the question
    first: Call
    request: TurnRequest
    answer: Call | None = None
    is_shown: bool = False  # the answer is in the chat
    measuring: Controller | None = None  # of the curve
    basis: object = None  # of that curve


class SecondModel:
    """The two models take turns at the cores: its answer, the first's measurements, its curve."""

    def __init__(self, own: Controller) -> None:
        self._own, self._seen = own, own.state
        self._session = Session(post=self._post, opener=own.opener)
        self._asking: _Asking | None = None
        self.doing = ""  # empty unless it is at work
        self.share: float | None = None  # of that stage
        own.listeners.append(self._observe)

    @property
    def pid(self) -> int | None:
        return self._session.pid

    def ask(self, model: str) -> None:
        self.cancel()
        try:
            self._start(model, resolve(self._own.state).of_chat)
        except Refusal as refusal:
            self._own.dispatch(Notify(Notice(str(refusal))))

    def cancel(self) -> None:
        """Frees the model. Its answer, and what was measured of its curve, stay."""
        if self._asking:
            self._asking, self.doing = None, ""
            self._session.close()
            self._session.changed = self._session.crashed = ignore
            self._own.dispatch(SetField("gives_way", False))

    def _start(self, model: str, display: DisplayState) -> None:
        state, first = display.state, display.call
        if (problem := cannot_ask_another(display)) or first is None:
            raise Refusal(problem)
        budget = display.settings.budget
        budget = budget if budget <= state.runnable else first.settings.budget
        setup = m.Setup(model, max(budget, state.runnable), gpu=state.engine.setup.gpu)
        _require_memory(setup, state)
        chat = display.chat.at(display.chat.node_before(len(display.history)))
        settings = replace(first.settings, budget=budget, cache="reuse")
        # No tool is run, so that a model which is only being tried can't write a note.
        request = TurnRequest(
            chat.history,
            settings,
            "again",
            extra_inputs=replace(state.extra_inputs(chat), marks=dict(first.prompt.marks)),
            start=first.start,
            dry=True,
        )
        name = entry.title if (entry := catalog.find(model)) else Path(model).name
        self._asking = _Asking(name, state.opened, chat, first, request)
        self.doing, self.share = tr("Loading {model}…", model=name), None
        self._session.start(setup).hear = self._loaded
        self._session.submit(m.Ask(request), ended=self._answered)
        self._own.dispatch(Notify(None))
        self._own.dispatch(SetField("gives_way", True))

    def _loaded(self, loaded: m.Loaded) -> None:
        assert self._asking
        self._asking.name = name = loaded.info.name
        if loaded.info.fingerprint == self._asking.first.model.fingerprint:
            self._fail(tr("{model} wrote this answer, so choose another model.", model=name))

    def _answered(self, refusal: Refusal | None) -> None:
        if not (asking := self._asking):
            return
        if refusal:
            self._fail(tr("{model} couldn't answer. {refusal}", model=asking.name, refusal=refusal))
        else:
            asking.answer = self._session.engine.last

    def _fail(self, problem: str) -> None:
        self.cancel()
        self._own.dispatch(Notify(Notice(problem)))

    def _post(self, task: Task) -> None:
        def run() -> None:
            task()
            self._go_on()

        self._own.post(run)

    def _observe(self, state: State) -> None:
        """A listener must not dispatch, so the next step is posted."""
        if self._asking and state is not self._seen:
            self._own.post(self._go_on)
        self._seen = state

    def _go_on(self) -> None:
        if not (asking := self._asking):
            return
        state = self._own.state
        if _has_moved_on(state, asking) or state.why.suspended:
            self.cancel()
        elif asking.answer is None:
            if call := self._session.engine.last:
                self.doing = tr(
                    "{model} is answering. {progress}",
                    model=asking.name,
                    progress=progress_of(call),
                )
                self.share = call.cache.cells / call.to_read if call.reading else None
        elif asking.is_shown:
            self._measure(asking, asking.answer)
        elif not state.pending:  # a reply under way would bring its own copy of the chat
            asking.is_shown = True
            said = contrast(asking.first, asking.answer, asking.request.history)
            self._own.dispatch(AddSecondAnswer(asking.chat.head, asking.answer, said))
            self._own.dispatch(SetField("gives_way", False))

    def _measure(self, asking: _Asking, answer: Call) -> None:
        """The curve follows the first model's: the same fact, after the same opening words."""
        state = self._own.state
        display, waits = resolve(state).of_chat, bool(state.pending) or scheduler.busy(state)
        first = curve_at(display) if display.history == asking.request.history else None
        if asking.measuring is None and not waits and first and first.stem:
            asking.measuring, asking.basis = (
                self._measuring(asking, answer, first),
                basis_of(display),
            )
        if (measuring := asking.measuring) is None:
            if waits:
                self.doing = tr(
                    "{model} is waiting for the first model's measurements.", model=asking.name
                )
                self.share = None
            else:
                self.cancel()
            return
        if state.why.paused or not state.why.fact or (first and basis_of(display) != asking.basis):
            self.cancel()
            return
        if measuring.state.why.suspended != waits:
            measuring.dispatch(SuspendProbes(waits))
        else:
            measuring.refresh()
        self._follow(asking, measuring.state)

    def _measuring(self, asking: _Asking, answer: Call, first: Curve) -> Controller:
        state, engine = first.display.state, self._session.engine
        assert first.stem
        ceiling = min(state.runnable, engine.context)
        why = WhyState(
            first.stem.word,
            stem=first.stem.text,
            literal=state.why.literal,
            whole_curve=state.why.whole_curve,
            from_a_note=state.why.from_a_note,
        )
        own = State(
            engine,
            asking.chat.add(asking.chat.head, answer.block, answer),
            replace(state.settings, budget=answer.settings.budget),
            notes=state.notes,
            notes_are_planted=state.notes_are_planted,
            ceiling=ceiling,
            why=why,
        )
        return Controller(own, self._own.opener, sandboxed=True, session=self._session)

    def _follow(self, asking: _Asking, state: State) -> None:
        curve = curve_at(resolve(state))
        other = curve and as_other(curve, asking.basis)
        if other and other != self._own.state.why.other_curve:
            self._own.dispatch(SetWhy("other_curve", other))
        done, every = len(other.steps) if other else 0, len(curve.wanted) if curve else 0
        self.doing = tr_count(
            "Measuring the recall curve of {model}: {done} of {count} point",
            "Measuring the recall curve of {model}: {done} of {count} points",
            every,
            model=asking.name,
            done=done,
        )
        self.share = done / every if every else None
        failure = (curve and curve.failure) or self._session.counter.refusal
        if failure := failure or state.engine.problem:
            self._fail(
                tr(
                    "The recall curve of {model} wasn't measured. {failure}",
                    model=asking.name,
                    failure=failure,
                )
            )
        elif curve and (not curve.owed or not (state.why.suspended or scheduler.busy(state))):
            self.cancel()  # its answers under the other budgets would be shown nowhere


def _has_moved_on(state: State, asking: _Asking) -> bool:
    """Whether the question has left the chat, or the user has sent another."""
    path = asking.chat.path
    if state.opened != asking.opened or state.chat.path[: len(path)] != path:
        return True
    has_sent = state.pending is not None and state.pending.question.cause == "send"
    return has_sent or state.chat.history[: len(path)] != asking.chat.history


def _require_memory(setup: m.Setup, state: State) -> None:
    from willviz.storage.models.footprint import require_memory  # psutil would slow the start

    first = state.engine.setup.model
    beside = entry.path if (entry := catalog.find(first)) else catalog.as_path(first)
    require_memory(catalog.locate(setup.model), setup.context, beside)
