"""Where a learner is in a lesson: predict, act, see, and on to the next step."""

from collections.abc import Iterable

from willviz.app.actions.conversation import Send, Type
from willviz.app.actions.why import ExplainFact, Watch
from willviz.app.controller import Controller
from willviz.app.state import State
from willviz.lessons.format import blanks, formulas
from willviz.lessons.format.lesson import Act, LessonStep
from willviz.lessons.player.scenes import Checkpoint, Scenes, StepScene, said
from willviz.lessons.player.script_runner import Runner, Script, is_settled
from willviz.lessons.player.view import Phase


class Walk:
    def __init__(self, controller: Controller, runner: Runner, scenes: Scenes) -> None:
        self._controller, self._runner, self.scenes = controller, runner, scenes
        self.index = 0
        self.phase: Phase = "preparing"
        self.aim: Phase = "act"  # while busy, the phase that it is on its way to
        self.guesses: dict[int, int] = {}
        self.roaming = self.judging = False
        self._attempt: Checkpoint | None = None  # at a challenge, as it was before being checked
        self._judged: object = None

    @property
    def _steps(self) -> tuple[LessonStep, ...]:
        return self.scenes.lesson.steps

    @property
    def step(self) -> LessonStep:
        """On the last page, the last step."""
        return self._steps[min(self.index, len(self._steps) - 1)]

    @property
    def _scene(self) -> StepScene:
        return self.scenes.at[min(self.index, len(self._steps) - 1)]

    @property
    def busy(self) -> bool:
        return self.phase in ("preparing", "working")

    @property
    def waiting(self) -> bool:
        return self.phase in ("predict", "act")

    @property
    def _expected(self) -> Checkpoint:
        return self._scene.start if self.waiting else self._scene.end or self._scene.start

    @property
    def strayed(self) -> bool:
        """Whether the chat has left the script. Changing it during a challenge doesn't count."""
        if self.busy or (self.waiting and self.step.solution):
            return False
        state = self._controller.state
        if self.waiting:  # a switch or a drag may be half of doing the step by hand
            return said(state) != said(self._expected.state) and not state.pending
        if state.pending or state.gesture != "none" or not self._expected.differs(state):
            return False
        return not self._expected.differs_only_by_the_handle(state)

    @property
    def own_draft(self) -> bool:
        draft = self._controller.state.draft
        scene = self.scenes.at.get(self.index)
        return bool(draft.strip()) and (scene is None or draft != scene.start.state.draft)

    def _run(self, script: Script, meanwhile: Phase, aim: Phase, paced: bool = False) -> None:
        self.phase, self.aim, self.judging = meanwhile, aim, False
        if paced:
            self._runner.hurried.clear()
        else:
            self._runner.hurried.set()
        self._runner.run(self._until(script, aim))

    def _until(self, script: Script, aim: Phase) -> Script:
        yield from script
        self.phase = self._arrival(aim)

    def _arrival(self, aim: Phase) -> Phase:
        self._runner.hurried.clear()  # what the learner does by hand is worth watching
        if self.index == len(self._steps):
            return "answer" if aim == "answer" else "explain"
        if aim == "see" or not self.step.do:
            return "see"
        return "predict" if self.step.predict and self.index not in self.guesses else "act"

    def go_to(self, index: int, aim: Phase = "act", then_say: str = "") -> None:
        self.index = index = max(0, min(index, len(self._steps)))
        at = min(index, len(self._steps) - 1)
        ended = aim == "see" or index > at

        def script() -> Script:
            yield from self.scenes.reach(at, ended)
            yield from self.scenes.make_good(at)
            scene = self.scenes.at[at]
            yield from self.scenes.ensure(scene.end or scene.start if ended else scene.start)
            if then_say:
                self._controller.dispatch(Type(then_say))
                self._controller.dispatch(Send())

        self.roaming, self._attempt = False, None
        self._run(script(), "preparing", aim)

    def forward(self) -> None:
        if self.busy:
            self._runner.hurried.set()
        elif self.waiting:
            self.act(self.step.solution, as_it_is=False)
        elif self.phase == "see":
            self.go_to(self.index + 1)
        else:
            self.phase = "answer"

    def back(self) -> None:
        if self.phase == "answer":
            self.phase = "explain"
        elif self.phase in ("see", "working") and self.step.do:
            self.go_to(self.index)
        elif self.index:
            self.go_to(self.index - 1, "see")

    def guess(self, choice: int) -> None:
        if self.waiting and self.step.predict and 0 <= choice < len(self.step.predict.choices):
            self.guesses[self.index], self.phase = choice, "act"

    def act(self, first: Iterable[Act] = (), as_it_is: bool = True) -> None:
        """A challenge is checked as the learner has left it. Any other step starts as written."""
        if self.busy or self.index == len(self._steps) or not self.step.do:
            return
        as_it_is = as_it_is and bool(self.step.solution) and self.waiting
        self._attempt, self.roaming = self.scenes.checkpoint() if as_it_is else None, False

        def script() -> Script:
            yield from self.scenes.perform(self.index, first, as_it_is)
            yield from self.scenes.make_good(self.index)

        self._run(script(), "working", "see", paced=True)

    def try_again(self) -> None:
        if (attempt := self._attempt) and self.phase == "see":
            self._run(self.scenes.restore(attempt.state, attempt.role), "preparing", "act")
        elif self.index < len(self._steps):
            self.go_to(self.index)

    def restart(self) -> None:
        self.guesses.clear()
        self.go_to(0)

    def roam(self) -> None:
        self.roaming = True

    def come_back(self) -> None:
        self.go_to(self.index, self.aim if self.busy else self.phase)

    def ask_verdict(self) -> None:
        if self.phase == "see" and self.step.fact:
            self.judging = True
            self._controller.dispatch(Watch(formulas.fill(self.step.fact, self.scenes.words)))
            self._controller.dispatch(ExplainFact(literal=True))

    def _adopt(self, words: str) -> None:
        """Fills the blanks from the words that the learner typed over the script's."""
        first, scenes = self.step.do[0], self.scenes
        if first.verb == "say" and scenes.takes_own_words:
            scenes.values |= blanks.typed_over(first.value, words, scenes.words, scenes.lesson)

    def observe(self) -> None:
        """Notices when the learner has done the step by hand."""
        state = self._controller.state
        drags_on = self.phase == "see" and self.step.is_a_drag
        if not (self.waiting or drags_on) or self.roaming or self.step.solution:
            return
        before = self._expected
        if state.gesture != "none" or state is self._judged or not before.differs(state):
            return
        if not is_settled(self._controller):
            return
        self._judged, now = state, self.scenes.checkpoint(before)
        new, answered = said(state)[len(said(before.state)) :], bool(now.calls)
        if self.step.is_a_drag:
            self._take_the_drag(before, state)
        elif self.step.do[0].verb == "say" and new and answered:
            self._adopt(new[-1])
            self.phase, self.aim = "working", "see"
            self._runner.run_soon(self._until(self.scenes.perform_the_rest(self.index), "see"))
        elif self._holds(now) and (answered or not self._holds(before)):
            self.scenes.finish(self.index, now)
            self.phase = "see"

    def _take_the_drag(self, before: Checkpoint, state: State) -> None:
        """The lesson goes on from the last place of the handle at which the claims held."""
        now, scene = before.moved_to(state), self._scene
        is_new = now.calls or not self._holds(scene.start)
        if before.differs_only_by_the_handle(state) and is_new and self._holds(now):
            self.scenes.finish(self.index, now)
            self.phase, scene.dragged = "see", True

    def _holds(self, now: Checkpoint) -> bool:
        return all(outcome.held for outcome in self.scenes.judge(self.index, now))
