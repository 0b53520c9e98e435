"""Plays a lesson with no window, and reports on its claims. It also records and rehearses."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import combinations, takewhile
from pathlib import Path
from time import perf_counter

from willviz.app.actions.navigation import Drag, Release
from willviz.app.actions.options import OpenDocument
from willviz.app.controller import Controller
from willviz.app.panes import plot
from willviz.app.state import State
from willviz.app.view.resolve import resolve
from willviz.app.why.curve import curve_at
from willviz.core.conversation.document import Document
from willviz.core.errors import Refusal
from willviz.core.language import clauses, tr, tr_as
from willviz.core.pace import Pace
from willviz.lessons.format.lesson import Act, Lesson, LessonStep
from willviz.lessons.player.answer_source import AnswerSource, recording_of
from willviz.lessons.player.scenes import Checkpoint, Scenes, take_effect
from willviz.lessons.player.script_runner import Runner, Script, is_stuck
from willviz.lessons.player.view import ClaimOutcome, Mode
from willviz.session.engine_state import EngineState
from willviz.why.spans import spans_of
from willviz.worker.engine_start import Opener, open_llama
from willviz.worker.jobs import end_if_cancelled
from willviz.worker.protocol import SaveCache, Setup
from willviz.worker.replay.recorder import Recorder
from willviz.worker.replay.recording import Recording

_SHORT_SOLUTION = 3  # acts


def _only_asks_why(step: LessonStep) -> bool:
    verbs = {act.verb for act in (*step.prepare, *step.do)}
    return not step.fresh and verbs <= {"why", "explain", "watch", "select"}


def is_a_choice_of_marks(solution: tuple[Act, ...]) -> bool:
    """Whether a recording keeps the answers to every choice of this solution's acts."""
    marks = all(act.verb in ("pin", "leave_out") for act in solution)
    return marks and 0 < len(solution) <= _SHORT_SOLUTION


@dataclass(frozen=True)
class RunProgress:
    index: int
    steps: int
    title: str
    detail: str = ""  # how far a long step has got

    def __str__(self) -> str:
        doing = self.title
        if self.steps:
            doing = tr(
                "Step {number} of {steps}: {title}",
                number=self.index + 1,
                steps=self.steps,
                title=doing,
            )
        return f"{doing} ({self.detail})" if self.detail else doing


@dataclass(frozen=True)
class StepReport:
    id: str
    title: str
    outcomes: tuple[ClaimOutcome, ...]
    problem: str
    seconds: float  # that its action took
    model: str
    recorded: bool

    @property
    def held(self) -> bool:
        return not self.problem and all(outcome.held for outcome in self.outcomes)


@dataclass(frozen=True)
class RunReport:
    lesson: str
    title: str
    model: str
    steps: tuple[StepReport, ...]

    @property
    def held(self) -> bool:
        return all(step.held for step in self.steps)


class Run:
    """One run, on the calling thread, with a controller and an engine of its own."""

    def __init__(
        self,
        setup: Setup,
        opener: Opener = open_llama,
        tell: Callable[[RunProgress], None] = lambda _: None,
        caches: Path | None = None,
    ) -> None:
        """With `caches`, the engine's cache is saved there after every step."""
        self._setup, self._listener, self._caches = setup, tell, caches
        self._told = RunProgress(0, 0, tr_as("progress", "Working"))
        self._controller = controller = Controller(
            State(EngineState(setup)), opener, sandboxed=True
        )
        self._runner = Runner(controller)
        self._runner.hurried.set()
        self._source = AnswerSource(controller.session.spawn, self._runner.hurried)
        self._recorder = self._source.recorder = Recorder()
        self._steps: list[StepReport] = []
        self._every_verdict = True
        self._of_the_curve = ""  # the detail that was last told about it
        controller.session.connect = self._source.connect
        controller.listeners.append(lambda _: self._runner.observe())
        controller.listeners.append(self._follow_the_curve)

    def _tell(self, news: RunProgress) -> None:
        if news != self._told:
            self._told = news
            self._listener(news)

    def _follow_the_curve(self, state: State) -> None:
        is_live = self._source.mode != "recorded" and state.why.fact
        curve = curve_at(resolve(state)) if is_live and not state.why.paused else None
        if curve and plot.is_unfinished(curve):
            self._of_the_curve = plot.progress(curve)[0]
            self._tell(replace(self._told, detail=self._of_the_curve))
        elif self._of_the_curve and self._told.detail == self._of_the_curve:
            self._tell(replace(self._told, detail=""))

    @property
    def recording(self) -> Recording:
        return self._recorder.recording()

    def lesson(
        self,
        lesson: Lesson,
        mode: Mode = "live",
        thorough: bool = False,
        known: Recording | None = None,
        every_verdict: bool = True,
    ) -> RunReport:
        """If thorough, it also goes down the side paths that a recording keeps.

        `known` takes the place of the lesson's recording or rehearsal. With `every_verdict`, those
        paths include the verdicts that follow a drag, from every place that the drag may end at.
        """
        self._every_verdict = every_verdict
        try:
            self._source.shipped = recording_of(lesson)
        except Refusal:
            if mode == "recorded":  # live, it would only stand in for a second model
                raise
        if known:
            self._source.start_from(known)
        self._source.require(mode, lesson, self._setup)
        self._source.mode = mode
        self._play(self._lesson(lesson, thorough))
        return RunReport(lesson.name, lesson.title, self._steps[0].model, tuple(self._steps))

    def chat(self, document: Document) -> RunReport:
        self._play(self._chat(document))
        return RunReport("", document.name, self._steps[0].model, tuple(self._steps))

    def _play(self, script: Script) -> None:
        try:
            self._runner.run(script)
            while self._runner.running:
                end_if_cancelled()
                self._controller.session.mailbox.run_next()
                self._controller.pump()
        finally:
            self._controller.close()

    def _report(
        self, id: str, title: str, outcomes: tuple[ClaimOutcome, ...], problem: str, seconds: float
    ) -> None:
        state = self._controller.state
        if is_stuck(state) and not self._source.role:
            raise Refusal(state.engine.problem)
        info = state.engine.info
        model = f"{info.name} {info.quantization}".strip() if info else self._source.role
        recorded = info is not None and info.recorded
        self._steps.append(StepReport(id, title, outcomes, problem, seconds, model, recorded))

    def _save_cache(self) -> Script:
        if self._caches and self._controller.state.engine.status == "ready":
            self._controller.session.submit(SaveCache(self._caches))
            yield None

    def _lesson(self, lesson: Lesson, thorough: bool) -> Script:
        scenes = Scenes(self._controller, lesson, self._source, self._setup, lesson.defaults)
        for index, step in enumerate(lesson.steps):
            self._tell(RunProgress(index, len(lesson.steps), step.title))
            yield from scenes.reach(index, to_its_end=True)
            yield from self._visit(scenes, index, thorough)

    def _visit(self, scenes: Scenes, index: int, thorough: bool) -> Script:
        """Reports on a step that has just been played."""
        yield from self._save_cache()
        step, scene = scenes.lesson.steps[index], scenes.at[index]
        outcomes, problem, seconds, end = scene.outcomes, scene.problem, scene.seconds, scene.end
        assert end is not None
        title = scenes.scope(index, scene.start.reading).fill(step.title)
        if thorough and not problem and (step.record_cuts or step.solution):
            try:
                budgets, pace = self._cuts() if step.record_cuts else [], Pace()
                for done, budget in enumerate(budgets):
                    left = pace.left("cuts", sum(budgets[:done]) / sum(budgets), perf_counter())
                    count = tr("{done} of {budgets} budgets asked", done=done, budgets=len(budgets))
                    self._tell(replace(self._told, detail=clauses(filter(None, [count, left]))))
                    yield from self._try(budget)
                    if step.is_a_drag and self._every_verdict:
                        yield from self._verdicts_from_here(scenes, index, end)
                self._tell(replace(self._told, detail=""))
                yield from self._half_solutions(scenes, index)
            except Refusal as refusal:
                problem = str(refusal)
            scenes.finish(index, end)
            yield from scenes.ensure(end)
        self._report(step.id, title, outcomes, problem, seconds)

    def _verdicts_from_here(self, scenes: Scenes, index: int, end: Checkpoint) -> Script:
        here = end.moved_to(self._controller.state)
        asking = len(list(takewhile(_only_asks_why, scenes.lesson.steps[index + 1 :])))
        if asking and all(outcome.held for outcome in scenes.judge(index, here)):
            scenes.finish(index, here)
            yield from scenes.reach(index + asking, to_its_end=True)
            yield from scenes.ensure(here)

    def _half_solutions(self, scenes: Scenes, index: int) -> Script:
        """Every part of a short solution, and each start of a long one."""
        solution = scenes.lesson.steps[index].solution
        parts = (part for size in range(len(solution)) for part in combinations(solution, size))
        starts = (solution[:size] for size in range(len(solution)))
        for part in parts if is_a_choice_of_marks(solution) else starts:
            yield from scenes.perform(index, part)
            if problem := scenes.at[index].problem:
                raise Refusal(problem)

    def _cuts(self) -> list[int]:
        """One budget for each way of cutting the prompt, the widest first."""
        state = self._controller.state
        spans = spans_of(resolve(state).of_chat.fitter, state.ceiling)
        return [span.high for span in reversed(spans)]

    def _try(self, budget: int) -> Script:
        yield from take_effect(self._controller, Drag(budget))
        yield from take_effect(self._controller, Release())

    def _chat(self, document: Document) -> Script:
        """The claim of a saved chat is that its last question has an answer at every cut."""
        yield from take_effect(self._controller, OpenDocument(document))
        budgets = self._cuts()
        if not budgets:
            raise Refusal(tr("This chat's last question doesn't fit its budget."))
        for index, budget in enumerate(budgets):
            title = tr("A budget of {budget:,}", budget=budget)
            problem, began = "", perf_counter()
            self._tell(RunProgress(index, len(budgets), title))
            try:
                yield from self._try(budget)
                yield from self._save_cache()
            except Refusal as refusal:
                problem = str(refusal)
            call = resolve(self._controller.state).of_chat.call
            outcome = ClaimOutcome(tr("It answers"), call is not None, call.reply if call else "")
            self._report(str(budget), title, (outcome,), problem, perf_counter() - began)
