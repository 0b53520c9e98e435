"""Builds the View of a lesson's page from the step and what happened when it ran."""

from dataclasses import replace

from willviz.app.pane_registry import ordinary_panes
from willviz.lessons.format.lesson import LessonStep
from willviz.lessons.player.scenes import Scenes
from willviz.lessons.player.view import Mode, Phase, View


def page(scenes: Scenes, index: int, phase: Phase, mode: Mode) -> View:
    lesson = scenes.lesson
    steps, last = lesson.steps, len(lesson.steps) - 1
    at = min(index, last)
    step, scene = steps[at], scenes.at.get(at)
    titles = [*(step.title for step in steps), "Explain it back", ""]
    bare = View(lesson, index, phase, mode, "", "", step.panes, None, "", "", scenes.values)
    if scene is None or (index > last and scene.end is None):
        return replace(bare, title=_unfilled(titles[index]), stack_view=step.stack_view)
    before = scenes.scope(at, scene.start.reading).fill
    after = scenes.scope(at, (scene.end or scene.start).reading).fill
    view = replace(bare, next_title=_unfilled(titles[index + 1]), stack_view=step.stack_view)
    if index > last:
        ending = lesson.explain_back
        answer = after(ending.answer) if phase == "answer" else ""
        return replace(view, title=titles[index], text=after(ending.ask), see=answer)

    seen = phase == "see"
    view = replace(
        view,
        title=before(step.title),
        text=before(step.text),
        point=_then_point(step) if seen else step.point,
        notes=(after if seen else before)(step.notes),
        button=before(step.button),
        challenge=bool(step.solution),
    )
    if asked := step.predict:
        view = replace(view, question=before(asked.ask), choices=tuple(map(before, asked.choices)))
    if not seen:
        return replace(view, remark=scene.unready)
    view = replace(view, outcomes=scene.outcomes, fact=after(step.fact))
    if scene.held:
        view = replace(view, headline=after(step.headline))
        return replace(view, see=after(step.see), answer=asked.answer if asked else None)
    missed = [outcome.claim.rstrip(".") for outcome in scene.outcomes if not outcome.held]
    expected = "; ".join(f"“{claim}”" for claim in missed)
    if scene.problem:
        surprise = f"This step couldn't be done. {scene.problem}"
    elif step.solution:
        surprise = f"Not yet. Still to do: {expected}."
        # The replies are in the chat, and would be quoted again for every check.
        view = replace(view, outcomes=tuple(replace(o, measured="") for o in scene.outcomes))
    else:
        surprise = f"This run went otherwise. The lesson expected {expected}, and that didn't hold."
    judged = bool(step.fact) and not scene.problem and mode != "recorded"
    # A step with nothing to do makes its claims in its text.
    text = view.text if step.do else ""
    return replace(view, surprise=surprise, offers_verdict=judged, text=text)


def _then_point(step: LessonStep) -> str:
    """Once a message is sent, the box is empty and the reply is what matters."""
    return step.then_point or ("chat" if step.do and step.point == "message_box" else step.point)


def _unfilled(title: str) -> str:
    return "" if "{" in title else title


def with_every_pane(view: View) -> View:
    return replace(view, panes=ordinary_panes(), point=None, roaming=True)
