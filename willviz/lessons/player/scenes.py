"""Brings the app to any step of a lesson. State is a value, so a step once seen is kept whole."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from time import perf_counter

from willviz.app.actions.conversation import Type
from willviz.app.actions.navigation import DragByCut, GoToTurn
from willviz.app.actions.options import Notify
from willviz.app.actions.requests import interrupt
from willviz.app.actions.why import SetWhy
from willviz.app.controller import Controller
from willviz.app.state import Action, Cursor, State
from willviz.app.view.resolve import resolve
from willviz.app.why.curve import curve_at
from willviz.core import caveats
from willviz.core.calls import Call
from willviz.core.conversation.chat import Chat
from willviz.core.errors import Refusal
from willviz.core.language import ENGLISH, Language, Later, current, sentences, tr
from willviz.core.model import Fingerprint
from willviz.core.settings import DEFAULT_RESERVE, SYSTEM_PROMPT, Settings
from willviz.lessons.format import formulas, translating
from willviz.lessons.format.formulas import Scope
from willviz.lessons.format.lesson import Act, Lesson
from willviz.lessons.format.measures import Reading, Unmeasured, weights_key
from willviz.lessons.player import acts
from willviz.lessons.player.answer_source import AnswerSource
from willviz.lessons.player.script_runner import Script, is_stuck
from willviz.lessons.player.view import ClaimOutcome
from willviz.session.engine_state import EngineState
from willviz.storage.languages import shelf
from willviz.worker.protocol import NotRecorded, Setup, TakeFingerprint

# A reply that always fits its reserve is the same under every budget that makes the same cut.
SETTINGS = Settings(system=SYSTEM_PROMPT, max_tokens=DEFAULT_RESERVE)
_SECONDS_A_CUT = 0.12
_UNRECORDED = Later("The recording lacks this step at your budget, so the lesson moved the handle.")
_OTHERWISE = Later("This step came out otherwise at your budget, so the lesson moved the handle.")


@dataclass(frozen=True)
class Return:
    """Goes back to an earlier state, with the engine as it is now unless it must be another."""

    to: State
    setup: Setup
    restart: bool = False
    undoable: bool = False  # Undo brings back the chat that this replaces

    def apply(self, state: State) -> State:
        state, engine = interrupt(state), state.engine
        if self.restart or replace(engine.setup, gpu=True) != replace(self.setup, gpu=True):
            engine = EngineState(replace(self.setup, gpu=engine.setup.gpu))
        undo = (*self.to.undo, state.snapshot) if self.undoable else self.to.undo
        return replace(
            self.to, engine=engine, requests=state.requests, opened=state.opened + 1, undo=undo
        ).viewed_like(state)


@dataclass(frozen=True)
class _WithoutNotice:
    """Clears the notice first, so that any notice afterwards is about this action."""

    action: Action

    def apply(self, state: State) -> State:
        return self.action.apply(replace(state, notice=None))


@dataclass(frozen=True)
class _Translate:
    translations: dict[str, str]

    def apply(self, state: State) -> State:
        return replace(state, translations=self.translations)


def _require_engine(state: State) -> None:
    if is_stuck(state):
        raise Refusal(state.engine.problem)


def take_effect(controller: Controller, action: Action) -> Script:
    """Raises whatever the app refuses it with."""
    controller.dispatch(_WithoutNotice(action))
    yield _SECONDS_A_CUT if isinstance(action, DragByCut) else None
    _require_engine(state := controller.state)
    warnings = (
        sentences(*map(caveats.shown, state.engine.info.warnings)) if state.engine.info else ""
    )
    if state.notice and state.notice.problem and state.notice.text != warnings:
        raise (NotRecorded if state.notice.unrecorded else Refusal)(state.notice.text)
    if (curve := curve_at(resolve(state))) and curve.failure:
        raise Refusal(curve.failure)


def _take_fingerprint(controller: Controller) -> Script:
    """The window has no button for it, so it is the one act that goes straight to the engine."""
    key, taken = weights_key(controller.state), list[Fingerprint]()

    def heard(news: Fingerprint | float) -> None:
        if isinstance(news, Fingerprint):
            taken.append(news)
        else:
            controller.dispatch(SetWhy("file_read", news))

    taking = controller.session.submit(TakeFingerprint(key), heard)
    try:
        yield None
    finally:
        taking.cancel()  # the learner may have gone elsewhere
    controller.dispatch(SetWhy("file_read", None))
    if not taken:
        raise taking.refusal or Refusal(tr("The model stopped before its file had been read."))
    controller.dispatch(SetWhy("fingerprints", {key: taken[0]}))


def said(state: State) -> list[str]:
    return [block.text for block in state.chat.history if block.role == "user"]


@dataclass(frozen=True)
class Checkpoint:
    state: State
    role: str
    calls: tuple[Call, ...] = ()  # that the step made

    @cached_property
    def reading(self) -> Reading:
        return Reading(self.state, self.calls)

    def differs(self, state: State) -> bool:
        then = self.state
        now = (state.chat, state.settings, state.notes, state.engine.cells, state.why.fact)
        return now != (then.chat, then.settings, then.notes, then.engine.cells, then.why.fact)

    def still_speaks_of(self, state: State) -> bool:
        """Whether its measures mean the same in this state: the same messages, and any fact."""
        return said(state) == said(self.state) and self.state.why.fact in ("", state.why.fact)

    def differs_only_by_the_handle(self, state: State) -> bool:
        def rest(state: State) -> object:
            settings = replace(state.settings, budget=0)
            return said(state), settings, state.chat.marks, state.notes, state.why.fact

        return rest(state) == rest(self.state) and state.settings != self.state.settings

    def moved_to(self, state: State) -> "Checkpoint":
        """Reads the answer in view, and none that the handle passed on its way there."""
        call = resolve(state).of_chat.call
        if call is resolve(self.state).of_chat.call:
            return replace(self, state=state)
        return Checkpoint(state, self.role, (call,) if call and call.stop else ())

    def is_shown(self, state: State) -> bool:
        def look(state: State) -> object:
            why = state.why
            asked = (why.verdict, why.ranking, why.attending, why.head, why.hide_first, why.paused)
            return state.cursor, state.draft, state.engine.setup, state.gesture, asked

        return not self.differs(state) and look(state) == look(self.state)


@dataclass
class StepScene:
    start: Checkpoint
    unready: str = ""  # why it couldn't be prepared
    end: Checkpoint | None = None
    problem: str = ""
    outcomes: tuple[ClaimOutcome, ...] = ()
    seconds: float = 0.0
    dragged: bool = False  # it ends where the learner left the handle
    unasked: bool = False  # the recording lacks this attempt, so only its prompt was checked
    remark: str = ""

    @property
    def held(self) -> bool:
        return not self.problem and all(outcome.held for outcome in self.outcomes)


class Scenes:
    """The lesson as run so far, with one set of words and one source of answers."""

    def __init__(
        self,
        controller: Controller,
        lesson: Lesson,
        source: AnswerSource,
        setup: Setup,
        values: Mapping[str, str],
    ) -> None:
        self._controller, self._source, self.lesson = controller, source, lesson
        self.setup, self.values = setup, dict(values)
        self.at: dict[int, StepScene] = {}
        self.connected = False  # the engine that is running may be another source's
        self._problem, self._unrecorded = "", False
        self._languages = {ENGLISH.tag: ENGLISH}

    @property
    def words(self) -> dict[str, str]:
        return {**self.lesson.texts, **self.values}

    @property
    def model(self) -> str:
        """The one that the engine should be running."""
        return self._source.role or self.setup.model

    @property
    def takes_own_words(self) -> bool:
        return self._source.mode == "live"

    def _first(self, index: int) -> int:
        return next(i for i in range(index, -1, -1) if self.lesson.steps[i].fresh)

    def scope(self, index: int, reading: Reading, author: Lesson | None = None) -> Scope:
        """`author` is the lesson whose texts will be filled, if it isn't the step's own."""
        ends = ((i, self.at[i].end) for i in range(self._first(index), index) if i in self.at)
        earlier = {self.lesson.steps[i].id: end.reading for i, end in ends if end}
        tag = (author or self.lesson.author_of(index)).language
        return Scope(reading, self.words, earlier, partial(self._language_of, tag))

    def _language_of(self, written_in: str, text: str) -> Language:
        if text in self.lesson.translated:
            return current()
        if written_in not in self._languages:
            self._languages[written_in] = shelf.choose("", [written_in])
        return self._languages[written_in]

    def checkpoint(self, since: Checkpoint | None = None) -> Checkpoint:
        state = self._controller.state
        old = {node.call for node in since.state.chat.nodes} if since else set()
        calls = (node.call for node in state.chat.nodes if node.call and node.call not in old)
        return Checkpoint(state, self._source.role, tuple(calls) if since else ())

    def judge(self, index: int, checkpoint: Checkpoint) -> tuple[ClaimOutcome, ...]:
        scope, outcomes = self.scope(index, checkpoint.reading), []
        for check in self.lesson.steps[index].checks:
            claim, otherwise = scope.fill(check.claim), scope.fill(check.otherwise)
            try:
                held, measured = scope.holds(check.that), scope.evidence(check.that)
                outcomes.append(ClaimOutcome(claim, held, measured, otherwise))
            except Unmeasured as reason:
                measured = tr("not measured: {reason}", reason=reason)
                outcomes.append(ClaimOutcome(claim, False, measured, known=False))
        return tuple(outcomes)

    def finish(self, index: int, end: Checkpoint, problem: str = "") -> None:
        """Records how a step ended, and forgets the later steps that built on it."""
        scene = self.at[index]
        scene.end, scene.problem = end, scene.unready or problem
        scene.outcomes, scene.dragged, scene.unasked = self.judge(index, end), False, False
        for later in [i for i in self.at if i > index and self._first(i) <= index]:
            del self.at[later]

    def restore(self, to: State, role: str, undoable: bool = False) -> Script:
        controller = self._controller
        restart = not self.connected or role != self._source.role or is_stuck(controller.state)
        self.connected, self._source.role = True, role
        setup = replace(self.setup, model=self.model, context=to.engine.setup.context)
        controller.dispatch(Return(to, setup, restart, undoable))
        yield None
        if controller.state.engine.status == "ready":
            controller.session.prime(to.engine.last)
        yield None

    def reach(self, index: int, to_its_end: bool = False) -> Script:
        """Runs whatever hasn't been run yet, up to a step."""
        for i in range(self._first(index), index + 1):
            if i not in self.at:
                yield from self._prepare(i)
            if self.at[i].end is None and (i < index or to_its_end):
                yield from self.perform(i, self.lesson.steps[i].solution)

    def make_good(self, index: int) -> Script:
        """If a step fails from where the learner left the handle, it gets the lesson's own drag."""
        scene = self.at[index]
        dragged = [i for i in range(self._first(index), index) if self.at[i].dragged]
        fails = not scene.held if scene.end else bool(scene.unready)
        if fails and dragged and not self.lesson.steps[index].solution:
            yield from self.perform(dragged[0])
            yield from self.reach(index, to_its_end=scene.end is not None)
            if self.at[index].held and not self.at[index].unready:
                self.at[index].remark = (
                    _UNRECORDED() if self._source.mode == "recorded" else _OTHERWISE()
                )

    def ensure(self, checkpoint: Checkpoint) -> Script:
        state = self._controller.state
        if not self.connected or state.pending or is_stuck(state) or not checkpoint.is_shown(state):
            yield from self.restore(
                checkpoint.state, checkpoint.role, state.chat not in self._chats
            )

    @property
    def _chats(self) -> set[Chat]:
        kept = (each for scene in self.at.values() for each in (scene.start, scene.end))
        return {checkpoint.state.chat for checkpoint in kept if checkpoint}

    def _prepare(self, index: int) -> Script:
        step = self.lesson.steps[index]
        if step.fresh:
            engine = replace(self._controller.state.engine, setup=self.setup, last=None)
            settings = replace(SETTINGS, system=self.lesson.systems.get(index, SYSTEM_PROMPT))
            blank = State(engine, settings=settings, title=self.lesson.original.title)
            yield from self.restore(blank, "")
        elif before := self.at[index - 1].end:
            yield from self.ensure(before)
        yield from self.run(step.prepare)
        if step.do and step.do[0].verb == "say" and not step.solution:
            self._controller.dispatch(Type(formulas.fill(step.do[0].value, self.words)))
            chat = self._controller.state.chat
            if step.predict and chat.turns and chat.nodes[chat.head].call:
                # A preview of the next call would give the answer away.
                self._controller.dispatch(GoToTurn(len(chat.turns) - 1))
            yield None
        self.at[index] = scene = StepScene(self.checkpoint(), self._problem)
        if not step.do:
            self.finish(index, scene.start)

    def perform(self, index: int, first: Iterable[Act] = (), as_it_is: bool = False) -> Script:
        scene, began = self.at[index], perf_counter()
        if not as_it_is:
            yield from self.ensure(scene.start)
        since = self.checkpoint()
        yield from self.run((*first, *self.lesson.steps[index].do))
        scene.seconds = perf_counter() - began
        self.finish(index, self.checkpoint(since), self._problem)
        if as_it_is and self._unrecorded:
            yield from self._judge_the_prompt(index, since)

    def _judge_the_prompt(self, index: int, attempt: Checkpoint) -> Script:
        """What an attempt sends is arithmetic, so those claims can be checked with no answer."""
        state = replace(attempt.state, cursor=Cursor(ahead=True))
        outcomes = self.judge(index, Checkpoint(state, attempt.role))
        if any(outcome.known for outcome in outcomes):
            yield from self.restore(state, attempt.role)
            self.finish(index, self.checkpoint())
            scene = self.at[index]
            scene.outcomes, scene.unasked = tuple(each for each in outcomes if each.known), True

    def perform_the_rest(self, index: int) -> Script:
        """The learner has done the first act by hand."""
        yield from self.run(self.lesson.steps[index].do[1:])
        self.finish(index, self.checkpoint(self.at[index].start), self._problem)

    def _translate_messages(self) -> None:
        """It is done for each script, since the learner may have put in words of their own."""
        translations = translating.message_translations(self.lesson, self.values)
        if translations != self._controller.state.translations:
            self._controller.dispatch(_Translate(translations))

    def run(self, script: Iterable[Act]) -> Script:
        """Stops at the first act that is refused."""
        controller, self._problem, self._unrecorded = self._controller, "", False
        try:
            self._translate_messages()
            _require_engine(controller.state)
            for act in script:
                if act.verb == "fingerprint":
                    yield from _take_fingerprint(controller)
                    continue
                if act.verb == "model":
                    self._source.role = act.value
                for action in acts.actions(act, self.words, lambda: controller.state):
                    yield from take_effect(controller, action)
                if act.verb == "new_chat":
                    self._translate_messages()
        except Refusal as refusal:
            self._problem, self._unrecorded = str(refusal), isinstance(refusal, NotRecorded)
        # The lesson says what to try next, and what went wrong.
        controller.dispatch(Notify(None))
