"""Another model's recall curve, which stays on the chart when that model has gone."""

from dataclasses import replace

from willviz.app.view.display_state import DisplayState
from willviz.app.why.curve import Curve
from willviz.app.why_state import CurveStep, OtherCurve, question_key


def basis_of(display: DisplayState) -> object:
    """All that decides a curve's prompts and its fact, other than the model."""
    state = display.state
    settings = replace(state.settings, budget=0, cache="reuse")
    question = question_key(display.fitter, None)
    marks = {source: m for source, m in display.chat.marks.items() if source < len(display.history)}
    return question, state.why.fact, settings, marks, state.notes


def as_other(curve: Curve, basis: object) -> OtherCurve | None:
    """What has been measured of it, or None if nothing has."""
    model, pairs = curve.display.state.counted_by, zip(curve.spans, curve.points, strict=True)
    steps = tuple(CurveStep(span.low, span.high, point.score.p) for span, point in pairs if point)
    return OtherCurve(model, basis, curve.stem, steps) if model and curve.stem and steps else None


def other_curve(curve: Curve | None) -> OtherCurve | None:
    """The one to draw with this curve: of the same question and fact, and by another model."""
    if not (curve and (other := curve.why.other_curve)):
        return None
    model = curve.display.state.counted_by
    is_another = model is not None and model.fingerprint != other.model.fingerprint
    return other if is_another and other.basis == basis_of(curve.display) else None
