"""Plays a lesson from its recording, and keeps all that there is to see at each step."""

from collections.abc import Generator
from dataclasses import dataclass, replace
from functools import partial

from willviz.app.actions.navigation import Drag, Release
from willviz.app.state import State
from willviz.app.why.cuts import Cuts, may_have_cuts, other_budgets, with_verdict
from willviz.app.why.report import is_explaining
from willviz.app.why.scheduler import next_probe
from willviz.core.blocks import Mark
from willviz.core.errors import Refusal
from willviz.core.language import sentences, tr
from willviz.lessons.format.lesson import Lesson
from willviz.lessons.player import pages
from willviz.lessons.player.scenes import Checkpoint, Scenes
from willviz.lessons.player.script_runner import Script
from willviz.lessons.player.view import View
from willviz.lessons.rehearsal.check import Run, RunReport, is_a_choice_of_marks
from willviz.storage.models import catalog
from willviz.why.findings import is_whole
from willviz.worker.protocol import Setup


@dataclass(frozen=True)
class Sight:
    """A page of a lesson, before or after its action."""

    view: View
    cuts: Cuts
    solved: frozenset[int] = frozenset()  # the cuts at which the step is done by hand
    views: tuple[View, ...] = ()  # the page at each cut, once the step has run


@dataclass(frozen=True)
class Visit:
    before: Sight | None  # None for a step with nothing to do
    after: Sight
    # In a challenge that a reader can try: the blocks that may be marked, and a visit for every
    # choice of them. Bit N of a visit's index says whether it has the Nth mark.
    marks: tuple[tuple[int, Mark], ...] = ()
    attempts: tuple["Visit", ...] = ()


def tour(lesson: Lesson) -> tuple[list[Visit], RunReport]:
    """One visit for each page. It refuses a lesson that its recording can't play to the end."""
    run = _Tour(Setup(catalog.default()))
    return run.visits, run.lesson(lesson, "recorded")


class _Tour(Run):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.visits: list[Visit] = []

    def _visit(self, scenes: Scenes, index: int, thorough: bool) -> Script:
        lesson, page = scenes.lesson, partial(pages.page, scenes, mode="recorded")
        step, scene, view = lesson.steps[index], scenes.at[index], page(index, "see")
        self._report(step.id, view.title, scene.outcomes, scene.problem, scene.seconds)
        if scene.problem or not scene.end or not self._steps[-1].recorded:
            text = tr(
                "The recording of {lesson} can't play step {number}, “{title}”.",
                lesson=lesson.name,
                number=index + 1,
                title=view.title,
            )
            advice = tr("Record it again with: {command}", command="willviz lessons record")
            raise Refusal(sentences(text, scene.problem, advice))
        slides = step.record_cuts or not {"budget", "recall"}.isdisjoint(step.panes)
        before, cuts = None, Cuts.around(scene.end.state)
        if step.do:
            before = Sight(page(index, "act"), Cuts.around(scene.start.state))
        if before and slides and step.is_a_drag:
            dragged = yield from self._cuts_from(scenes, scene.start)
            before = Sight(before.view, dragged, _solved(scenes, index, dragged))
        if step.record_cuts or (slides and may_have_cuts(cuts.first)):
            cuts = yield from self._cuts_from(scenes, scene.end)
        views = tuple(page(index, "see", now=display.state) for display in cuts.displays)
        visit = Visit(before, Sight(view, cuts, views=views))
        if step.do and is_a_choice_of_marks(step.solution):
            ended = scene.end
            visit = yield from self._with_attempts(scenes, index, visit)
            scenes.finish(index, ended)
        self.visits.append(visit)
        if (end := index + 1) == len(lesson.steps):
            asked = Sight(page(end, "explain"), cuts)
            self.visits.append(Visit(asked, Sight(page(end, "answer"), cuts)))

    def _with_attempts(
        self, scenes: Scenes, index: int, visit: Visit
    ) -> Generator[float | None, None, Visit]:
        """Plays each choice of the solution's marks. Unless the recording has all, none is kept."""
        page = partial(pages.page, scenes, index, mode="recorded")
        solution, scene = scenes.lesson.steps[index].solution, scenes.at[index]
        attempts, marked = [], []
        for choice in range(2 ** len(solution)):
            acts = [act for bit, act in enumerate(solution) if choice >> bit & 1]
            yield from scenes.ensure(scene.start)
            yield from scenes.run(acts)
            state = self._controller.state
            before = Sight(page("act"), Cuts.around(state))
            if len(acts) == 1:
                marked.append(state.chat.marks.items() - scene.start.state.chat.marks.items())
            yield from scenes.perform(index, acts)
            if scene.problem or not scene.end:
                return visit
            view = page("see")
            attempts.append(Visit(before, Sight(view, Cuts.around(scene.end.state), views=(view,))))
        marks = tuple(min(each) for each in marked if each)
        if len(dict(marks)) < len(solution):
            return visit  # an act changes nothing, or two are about one block
        return replace(visit, marks=marks, attempts=tuple(attempts))

    def _cuts_from(self, scenes: Scenes, here: Checkpoint) -> Generator[float | None, None, Cuts]:
        """Lets go of the slider at each cut. The recording refuses those that it lacks."""
        controller, tried = self._controller, []
        for budget in other_budgets(here.state):
            yield from scenes.ensure(here)
            controller.dispatch(Drag(budget))
            controller.dispatch(Release())
            yield None
            tried.append(controller.state)
        if is_explaining(Cuts.around(here.state).first):
            tried = [with_verdict(state, partial(self._look_up, here.role)) for state in tried]
        return Cuts.around(here.state, tried)

    def _look_up(self, role: str, state: State) -> State:
        """Answers the probes that are owed, until the recording lacks one."""
        recorded = self._source.shipped.for_role(role) if self._source.shipped else None
        while recorded and (order := next_probe(state)).probe:
            if not is_whole(found := recorded.finding(order.key, order.probe)) or found is None:
                break
            state = replace(state, why=state.why.including(order.key, found))
        return state


def _solved(scenes: Scenes, index: int, cuts: Cuts) -> frozenset[int]:
    def holds(state: State) -> bool:
        outcomes = scenes.judge(index, Checkpoint(state, ""))
        return all(outcome.held for outcome in outcomes)

    moved = (at for at in range(len(cuts.displays)) if at != cuts.start)
    return frozenset(at for at in moved if holds(cuts.displays[at].state))
