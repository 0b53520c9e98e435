"""Takes a learner, or a room, through a lesson. No method waits for the model."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial, partialmethod

from willviz.app.actions.conversation import Send
from willviz.app.controller import Controller
from willviz.app.state import State
from willviz.app.workspace import Workspace
from willviz.core.blocks import encodable
from willviz.core.conversation.document import Document
from willviz.core.errors import Refusal
from willviz.core.language import Later, sentences, tr
from willviz.lessons.format import blanks, translating
from willviz.lessons.format.lesson import Lesson
from willviz.lessons.player import pages, rehearsal_store
from willviz.lessons.player.answer_source import AnswerSource, is_here
from willviz.lessons.player.learner import Learner, guess_in
from willviz.lessons.player.scenes import Return, Scenes
from willviz.lessons.player.script_runner import Runner, is_stuck
from willviz.lessons.player.view import Mode, View
from willviz.lessons.player.walk import Walk
from willviz.storage import progress
from willviz.storage.models import catalog
from willviz.worker.protocol import Setup

_GUESSED_BEFORE = Later(
    "You have seen this answer before, so this guess isn't the one that counts."
)


class Player:
    """Drives a sandboxed controller: a window's `workspace.lesson`, or the stage's."""

    def __init__(self, controller: Controller, workspace: Workspace | None = None) -> None:
        self._controller, self._workspace = controller, workspace
        self._runner = Runner(controller)
        self._new_source = partial(AnswerSource, controller.session.spawn, self._runner.hurried)
        self._source = self._new_source()
        self._walk: Walk | None = None
        self._values: dict[str, str] = {}  # the learner's own words, which a recording lacks
        self._remark = self._explanation = ""
        self._presenting = self._was_ready = False
        self._saved: object = None
        self.learner = Learner(workspace.saver.run_if_writable if workspace else lambda _: None)
        self._counted: dict[str, progress.Guess] = {}  # the first guesses, by their steps' ids
        controller.listeners.insert(0, self._observe)

    @property
    def view(self) -> View | None:
        if (walk := self._walk) is None:
            return None
        source, info = self._source, self._controller.state.engine.info
        mode, remark = source.mode, self._remark
        if mode == "live" and source.role and info and info.recorded:
            mode = "recorded"
            remark = tr("{model} isn't on this computer, so this is recorded.", model=info.name)
        now = None if walk.judging else self._controller.state
        view = pages.page(walk.scenes, walk.index, walk.phase, mode, now)
        guess, counted = walk.guesses.get(walk.index), self._counted.get(walk.step.id)
        if view.question and guess is not None and counted and counted.guess != guess + 1:
            remark = remark or _GUESSED_BEFORE()
        view = replace(
            view,
            guess=guess,
            explanation=self._explanation,
            strayed=walk.strayed and not walk.judging,
            own_draft=walk.own_draft,
            remark=view.remark or remark,
            can_go_live=is_here(walk.scenes.setup.model),
            has_model=catalog.has(walk.scenes.setup.model),
            can_replay=source.shipped is not None,
        )
        return pages.with_every_pane(view) if walk.roaming else view

    def open(
        self,
        lesson: Lesson,
        mode: Mode | None = None,
        presenting: bool = False,
        step: int | None = None,
    ) -> None:
        """Presenting keeps no progress, and shows none of the learner's own words."""
        lesson = translating.translated(lesson)  # it may have been read before the window opened
        setup, source = self._setup, self._new_source()
        remark = source.choose(lesson, setup, mode, presenting)
        if not self._enter(source):
            return
        known = progress.LearnerProgress() if presenting else self.learner.known()
        place = known.lessons.get(lesson.name, progress.Place())
        self._presenting, self._explanation, self._values = presenting, place.explanation, {}
        with suppress(Refusal):
            self._values = blanks.checked(lesson, known.blanks)
        self._walk, self._saved, self._counted = None, None, dict(place.guesses)
        if step is None:
            step = 0 if place.done and place.step >= len(lesson.steps) else place.step
        self._begin(lesson, setup, remark).go_to(step)

    def present_chat(self, document: Document) -> bool:
        """Keeps the user's notes out of it. True if its rehearsal now answers for the model."""
        setup, source = self._setup, self._new_source()
        with suppress(Refusal):
            source.use_rehearsal(rehearsal_store.folder(document, setup))
        if not self._enter(source):
            return False
        self._controller.dispatch(Return(State(self._controller.state.engine), setup, True))
        return source.mode == "rehearsed"

    def close(self) -> None:
        if self._workspace and self._workspace.in_lesson:
            model, self._walk = self._setup.model, None
            self._runner.cancel()
            self._workspace.leave_lesson(model)

    @property
    def _setup(self) -> Setup:
        if self._walk:
            return self._walk.scenes.setup
        setup = (self._workspace or self._controller).state.engine.setup
        return Setup(setup.model, template=setup.template)

    def _enter(self, source: AnswerSource) -> bool:
        workspace = self._workspace
        if workspace and not workspace.enter_lesson(self.close, lambda: self._runner.running):
            return False
        self._runner.cancel()
        self._source, self._controller.session.connect = source, source.connect
        return True

    def _begin(self, lesson: Lesson, setup: Setup, remark: str = "") -> Walk:
        """Starts with no step run, since results depend on the source and the learner's words."""
        values = self._values if self._source.mode == "live" else {}
        scenes = Scenes(self._controller, lesson, self._source, setup, lesson.defaults | values)
        walk = Walk(self._controller, self._runner, scenes)
        walk.guesses = self._walk.guesses if self._walk else {}
        self._walk, self._remark, self._was_ready = walk, remark, False
        return walk

    def _begin_again(self, setup: Setup | None = None, remark: str = "", say: str = "") -> None:
        if old := self._walk:
            walk = self._begin(old.scenes.lesson, setup or old.scenes.setup, remark)
            walk.go_to(old.index, old.aim if old.busy else old.phase, say)
            walk.roaming = old.roaming and bool(say)

    def _move(self, move: Callable[..., None], *args: int) -> None:
        if self._walk:
            move(self._walk, *args)
            self._controller.refresh()

    forward = partialmethod(_move, Walk.forward)
    back = partialmethod(_move, Walk.back)
    go_to = partialmethod(_move, Walk.go_to)
    restart = partialmethod(_move, Walk.restart)
    guess = partialmethod(_move, Walk.guess)
    try_again = partialmethod(_move, Walk.try_again)
    ask_verdict = partialmethod(_move, Walk.ask_verdict)
    roam = partialmethod(_move, Walk.roam)
    come_back = partialmethod(_move, Walk.come_back)

    def act(self) -> None:
        """Where the step is to say something, words typed over the script's are said instead."""
        walk = self._walk
        says = walk and walk.waiting and walk.step.do[0].verb == "say" and not walk.step.solution
        if walk and says and walk.own_draft and is_here(walk.scenes.setup.model):
            self._controller.dispatch(Send())
        else:
            self._move(Walk.act)

    def solve(self) -> None:
        self._move(lambda walk: walk.act(walk.step.solution, as_it_is=False))

    def explain(self, text: str) -> None:
        self._explanation = encodable(text[: progress.LONGEST_EXPLANATION])
        self._controller.refresh()

    def set_values(self, values: Mapping[str, str]) -> None:
        """Fills the blanks with the learner's words, which only the live model can answer."""
        if walk := self._walk:
            checked = blanks.checked(walk.scenes.lesson, values)
            self._source.require("live", walk.scenes.lesson, walk.scenes.setup)
            self._values, self._source.mode = checked, "live"
            self._begin_again()

    def set_mode(self, mode: Mode) -> None:
        if (walk := self._walk) and mode != self._source.mode:
            self._source.require(mode, walk.scenes.lesson, walk.scenes.setup)
            self._source.mode = mode
            self._begin_again()

    def _observe(self, state: State) -> None:
        if (walk := self._walk) is None:
            return
        engine, source = state.engine, self._source
        # A first crash while loading is answered by another try, without the accelerator.
        lost = is_stuck(state) or (engine.crashes > 0 and self._was_ready)
        self._was_ready = self._was_ready if engine.crashes else engine.status == "ready"
        if walk.scenes.connected and engine.setup.model != walk.scenes.model:
            self._soon(walk, partial(self._take_model, engine.setup.model))
        elif walk.scenes.connected and lost and source.mode == "live" and source.shipped:
            self._soon(walk, partial(self._fall_back, engine.problem))
        elif state.notice and state.notice.unrecorded and self._may_go_live(walk):
            self._soon(walk, partial(self._say_live, state.draft))
        else:
            self._runner.observe()
            walk.observe()
            self._save_progress(walk)

    def _soon(self, walk: Walk, task: Callable[[], None]) -> None:
        self._runner.cancel()
        self._controller.post(lambda: task() if walk is self._walk else None)

    def _may_go_live(self, walk: Walk) -> bool:
        recorded = self._source.mode == "recorded" and not walk.busy
        return recorded and walk.own_draft and is_here(walk.scenes.setup.model)

    def _say_live(self, message: str) -> None:
        """The recording has no answer to the learner's own words, and the model is here."""
        self._source.mode = "live"
        self._begin_again(say=message)

    def _take_model(self, model: str) -> None:
        """The user has picked another, or its download has ended."""
        if self._source.mode == "rehearsed":
            self._source.mode = "live"
        self._begin_again(replace(self._setup, model=model))

    def _fall_back(self, problem: str) -> None:
        self._source.mode = "recorded"
        problem = problem or tr("The model stopped.")
        self._begin_again(None, sentences(problem, tr("The recording carries on.")))

    def _save_progress(self, walk: Walk) -> None:
        lesson = walk.scenes.lesson
        if self._source.mode == "live":
            self._values = dict(walk.scenes.values)
        if self._presenting or not self._workspace:
            return
        shown = walk.phase == "see" and walk.step.predict and walk.step.id not in self._counted
        if shown and (view := self.view) and view.question:
            self._counted[walk.step.id] = guess_in(view)
        done, counted = walk.phase == "answer", dict(self._counted)
        now = (walk.index, done, self._explanation, dict(self._values), counted)
        if now == self._saved:
            return
        explains = walk.phase in ("explain", "answer")
        question = view.written_question if explains and (view := self.view) else ""
        self._saved = now
        own = {name: word for name, word in self._values.items() if word != lesson.defaults[name]}

        def change(known: progress.LearnerProgress) -> None:
            place = known.lessons.setdefault(lesson.name, progress.Place())
            place.step, place.done, place.explanation = now[0], place.done or now[1], now[2]
            place.title, place.number = lesson.original.title, lesson.number
            place.guesses, place.question = counted | place.guesses, question or place.question
            others = {name: word for name, word in known.blanks.items() if name not in now[3]}
            known.last, known.blanks = lesson.name, others | own

        self.learner.change(change)
