"""Builds the View of a lesson's page from the step and what happened when it ran."""

from dataclasses import replace

from willviz.app.pane_registry import ordinary_panes
from willviz.app.state import State
from willviz.core.language import Later, sentences, tr, tr_as
from willviz.lessons.format.lesson import LessonStep
from willviz.lessons.player.scenes import Checkpoint, Scenes
from willviz.lessons.player.view import Mode, Phase, View

_MOVED_ON = Later("The chat has changed since this step, so what it showed is no longer in view.")
_UNMEASURED = Later("Nothing has been measured for this step since your change.")
_NO_LONGER = Later(
    "With the handle here, this step's result no longer holds. Drag it back to see it."
)
_CHANGED = Later("After your change, this step's result no longer holds.")
_SINCE_THEN = Later(
    "You have changed something since that attempt. Choose Try again to make another."
)
_UNASKED = Later(
    "Your way sends what the model needs. The recording has no answers for it, so the model"
    " wasn't asked."
)


def page(scenes: Scenes, index: int, phase: Phase, mode: Mode, now: State | None = None) -> View:
    """Once a step has run, its figures and claims are those of `now`, the state in view."""
    lesson = scenes.lesson
    steps, last = lesson.steps, len(lesson.steps) - 1
    at = min(index, last)
    step, scene = steps[at], scenes.at.get(at)
    titles = [*(step.title for step in steps), tr("Explain it back"), ""]
    bare = View(lesson, index, phase, mode, "", "", step.panes, None, "", "", scenes.values)
    if scene is None or (index > last and scene.end is None):
        return replace(bare, title=_unfilled(titles[index]), stack_view=step.stack_view)
    before = scenes.scope(at, scene.start.reading).fill
    after = scenes.scope(at, (scene.end or scene.start).reading).fill
    view = replace(bare, next_title=_unfilled(titles[index + 1]), stack_view=step.stack_view)
    if index > last:
        ending = lesson.explain_back
        fill = scenes.scope(at, (scene.end or scene.start).reading, lesson).fill
        answer = fill(ending.answer) if phase == "answer" else ""
        view = replace(view, written_question=fill(lesson.original.explain_back.ask))
        return replace(view, title=titles[index], text=fill(ending.ask), see=answer)

    seen = phase == "see"
    view = replace(
        view,
        title=before(step.title),
        text=before(step.text),
        point=_then_point(step) if seen else step.point,
        notes=(after if seen else before)(step.notes),
        button=before(step.button),
        challenge=bool(step.solution),
        terms=step.terms,
        remark=scene.remark,
    )
    if asked := step.predict:
        view = replace(view, question=before(asked.ask), choices=tuple(map(before, asked.choices)))
    if written := lesson.original.steps[at].predict:
        choices = tuple(map(before, written.choices))
        view = replace(view, written_question=before(written.ask), written_choices=choices)
    if not seen:
        short = _falls_short(scenes, at, now) if now and step.is_a_drag and not view.busy else ""
        return replace(view, remark=scene.unready or short or scene.remark)
    view = replace(view, outcomes=scene.outcomes, fact=after(step.fact))
    assert scene.end
    changed = now if now and scene.end.differs(now) else None
    if changed and step.solution and (scene.unasked or not scene.held):
        return replace(view, surprise=_SINCE_THEN(), outcomes=())
    if changed and not scene.held:
        return replace(view, see=_MOVED_ON(), outcomes=(), text=view.text if step.do else "")
    if scene.held and scene.unasked:
        return replace(view, see=_UNASKED(), unasked=True)
    if scene.held:
        view = replace(view, headline=after(step.headline), see=after(step.see))
        view = replace(view, answer=asked.answer if asked else None)
        return _as_it_is(view, scenes, scene.end, changed) if changed else view
    missed = [outcome.claim.rstrip(".。") for outcome in scene.outcomes if not outcome.held]
    expected = "; ".join(tr_as("a quotation", "“{text}”", text=claim) for claim in missed)
    if scene.problem:
        surprise = sentences(tr("This step couldn't be done."), scene.problem)
    elif step.solution:
        reasons = (
            o.otherwise or tr("Still to do: “{claim}”.", claim=o.claim)
            for o in scene.outcomes
            if not o.held
        )
        surprise = sentences(tr("Not yet."), *reasons)
        # The replies are in the chat, and would be quoted again for every check.
        view = replace(view, outcomes=tuple(replace(o, measured="") for o in scene.outcomes))
    else:
        surprise = tr(
            "This run went otherwise. The lesson expected {claims}, and that didn't hold.",
            claims=expected,
        )
    judged = bool(step.fact) and not scene.problem and mode != "recorded"
    # A step with nothing to do makes its claims in its text.
    text = view.text if step.do else ""
    return replace(view, surprise=surprise, offers_verdict=judged, text=text)


def _falls_short(scenes: Scenes, index: int, now: State) -> str:
    """Why a place at which the learner has let go of the handle doesn't end the step."""
    start = scenes.at[index].start
    if now.pending or now.gesture != "none" or not start.differs_only_by_the_handle(now):
        return ""
    missed = (o for o in scenes.judge(index, start.moved_to(now)) if o.known and not o.held)
    if (first := next(missed, None)) is None:
        return ""
    return first.otherwise or tr(
        "Not here. Move the handle until this holds: “{claim}”.", claim=first.claim
    )


def _as_it_is(view: View, scenes: Scenes, end: Checkpoint, now: State) -> View:
    """A figure follows the handle, and a tick goes when it stops being true."""
    step = scenes.lesson.steps[view.index]
    gone = replace(view, headline="", outcomes=(), text=view.text if step.do else "")
    if not end.still_speaks_of(now):
        return replace(gone, see=_MOVED_ON())
    moved = end.moved_to(now)
    outcomes, scope = scenes.judge(view.index, moved), scenes.scope(view.index, moved.reading)
    known = tuple(replace(each, measured="") for each in outcomes if each.known)
    if not all(each.held for each in known):
        dragged = end.differs_only_by_the_handle(now)
        return replace(gone, see=_NO_LONGER() if dragged else _CHANGED(), outcomes=known)
    if len(known) < len(outcomes) or not scope.can_fill(step.see if step.do else step.text):
        return replace(gone, see=_UNMEASURED(), outcomes=known)
    text, see = view.text if step.do else scope.fill(step.text), scope.fill(step.see)
    return replace(view, text=text, see=see, headline=scope.fill(step.headline), outcomes=outcomes)


def _then_point(step: LessonStep) -> str:
    """Once a message is sent, the box is empty and the reply is what matters."""
    return step.then_point or ("chat" if step.do and step.point == "message_box" else step.point)


def _unfilled(title: str) -> str:
    return "" if "{" in title else title


def with_every_pane(view: View) -> View:
    return replace(view, panes=ordinary_panes(), point=None, roaming=True)
